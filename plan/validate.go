package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// Stage is a pass together with all that follows from it.
type Stage struct {
	*Pass
	Layout *Layout
	Graph  *Graph
}

// Open validates p and derives the layout and the dependencies of each pass.
// A plan that opens does every piece of work once, in bounds, and cannot hang.
func (p *Plan) Open() ([]Stage, error) {
	if err := p.Problem.Check(); err != nil {
		return nil, err
	}
	if err := p.Method.check(&p.Problem); err != nil {
		return nil, err
	}
	layouts, err := Layouts(&p.Problem, &p.Method)
	if err != nil {
		return nil, err
	}
	return p.Stages(layouts)
}

// Stages validates the passes of p against layouts that belong to it.
func (p *Plan) Stages(layouts []*Layout) ([]Stage, error) {
	if len(p.Passes) != len(layouts) {
		return nil, fmt.Errorf("there are %d passes where the problem has %d", len(p.Passes), len(layouts))
	}
	if err := cmp.Or(p.checkCrew(), p.checkRanks()); err != nil {
		return nil, err
	}
	stages := make([]Stage, len(layouts))
	for i, l := range layouts {
		pass := &p.Passes[i]
		if err := cmp.Or(pass.checkSlots(), l.checkCover(pass.Tasks)); err != nil {
			return nil, err
		}
		graph, err := l.Graph(pass.Tasks)
		if err != nil {
			return nil, err
		}
		stages[i] = Stage{pass, l, graph}
	}
	return stages, nil
}

func (p *Plan) checkCrew() error {
	if p.Ranks < 1 || p.Workers < 1 || p.Ranks > MaxWorkers || p.Workers > MaxWorkers/p.Ranks {
		return fmt.Errorf("%d ranks of %d workers are out of range", p.Ranks, p.Workers)
	}
	return nil
}

func (p *Pass) checkSlots() error {
	if len(p.Slots) != len(p.Tasks) {
		return errors.New("the schedule and the tasks differ in length")
	}
	for i, s := range p.Slots {
		if s.Lane < Floating || s.Lane >= 2*MaxWorkers || s.Start < 0 || s.End < s.Start || s.End > 1<<52 {
			return fmt.Errorf("task %d has an impossible lane or time", i)
		}
	}
	return nil
}

// checkCover reports whether tasks cut those of Whole into blocks of items, and
// each block into ranges of rings, with nothing missing, repeated or added.
func (l *Layout) checkCover(tasks []Task) error {
	order := func(a, b Task) int {
		return cmp.Or(cmp.Compare(a.Op, b.Op), cmp.Compare(a.Level, b.Level),
			cmp.Compare(a.Items.Lo, b.Items.Lo), cmp.Compare(a.Rings.Lo, b.Rings.Lo))
	}
	rest := slices.DeleteFunc(slices.Clone(tasks), func(t Task) bool { return t.Op.IsMessage() }) // Graph checks those
	slices.SortFunc(rest, order)
	for _, whole := range slices.SortedFunc(slices.Values(l.Whole()), order) {
		next := whole
		for next.Items.Lo < whole.Items.Hi {
			if len(rest) > 0 {
				next.Rings.Hi, next.Rank = rest[0].Rings.Hi, rest[0].Rank
				if next.Rings.Lo == 0 {
					next.Items.Hi = rest[0].Items.Hi
				}
			}
			if len(rest) == 0 || rest[0] != next || next.Items.Hi <= next.Items.Lo || next.Items.Hi > whole.Items.Hi ||
				next.Rings.Hi <= next.Rings.Lo || next.Rings.Hi > whole.Rings.Hi {
				return fmt.Errorf("the %v tasks of level %d do not cover their work exactly", whole.Op, whole.Level)
			}
			if rest, next.Rings.Lo = rest[1:], next.Rings.Hi; next.Rings.Lo == whole.Rings.Hi {
				next.Items.Lo, next.Rings.Lo = next.Items.Hi, 0
			}
		}
	}
	if len(rest) > 0 {
		return fmt.Errorf("a %v task at level %d has no work to do", rest[0].Op, rest[0].Level)
	}
	return nil
}
