package plan

import (
	"errors"
	"fmt"
	"slices"

	"github.com/fmmplan/fmm/internal/octree"
)

// Share is what one rank needs of a plan. Each of its passes is complete in
// itself: it has its own points, boxes and lists, numbered from 0, and what other
// ranks contribute is written by its Receive tasks.
type Share struct {
	// Sources and Targets list the user's points that the rank owns, in rising order.
	// They are the rows of its vectors.
	Sources, Targets []int32
	Passes           []SharedPass
}

// SharedPass is one rank's part of a pass. Of a box or a point that its tasks only
// read or receive, the layout holds no more than the place.
type SharedPass struct {
	Pass
	Layout *Layout
	Origin []int32 // where each task is in the whole pass
}

// Stage derives the dependencies of a pass that may have been copied from another process.
func (p *SharedPass) Stage() (Stage, error) {
	l := p.Layout
	if l.Lists.Targets == nil {
		l.Lists.Targets = l.Lists.Sources
	}
	l.Problem.Sources = l.Lists.Sources.Points
	if l.Lists.Targets != l.Lists.Sources {
		l.Problem.Targets = l.Lists.Targets.Points
	}
	graph, err := l.Graph(p.Tasks)
	return Stage{Pass: &p.Pass, Layout: l, Graph: graph}, err
}

// Dealer cuts shares out of the stages of a plan.
type Dealer struct {
	stages   []Stage
	messages []Messages
}

// NewDealer takes stages that Open has validated.
func NewDealer(stages []Stage) *Dealer {
	d := &Dealer{stages: stages}
	for _, s := range stages {
		d.messages = append(d.messages, s.Layout.messagesOf(s.Tasks))
	}
	return d
}

// Share returns the share of a rank, whose lanes in the whole plan are given.
// It shares no large array with the plan.
func (d *Dealer) Share(rank int32, lanes Span) (*Share, error) {
	first := d.stages[0]
	share := &Share{Sources: users(first.Layout.Lists.Sources, first.owned(Load)[rank])}
	if share.Targets = share.Sources; len(d.stages) > 1 {
		share.Targets = users(first.Layout.Lists.Targets, first.owned(Store)[rank])
	}
	in, out := share.Sources, share.Targets
	for i, s := range d.stages {
		var pass SharedPass
		for at, t := range s.Tasks {
			slot := s.Slots[at]
			if t.Rank != rank {
				continue
			} else if slot.Lane >= lanes.Lo && slot.Lane < lanes.Hi {
				slot.Lane -= lanes.Lo
			} else if slot.Lane != Floating {
				return nil, fmt.Errorf("task %d of rank %d is on a lane of another", at, rank)
			}
			pass.Tasks, pass.Slots, pass.Origin = append(pass.Tasks, t), append(pass.Slots, slot), append(pass.Origin, int32(at))
		}
		pass.Layout = selectFor(s.Layout, d.messages[i], pass.Tasks, false).share(pass.Tasks, in, out)
		share.Passes, in, out = append(share.Passes, pass), out, in
	}
	return share, nil
}

// owned lists the points that each rank loads, or stores.
func (p *Pass) owned(op Op) map[int32][]Span {
	points := map[int32][]Span{}
	for _, t := range p.Tasks {
		if t.Op == op {
			points[t.Rank] = append(points[t.Rank], t.Items)
		}
	}
	for rank, spans := range points {
		points[rank] = octree.Merge(spans)
	}
	return points
}

// checkRanks reports whether every task has a rank, and every point the same one
// in the product and in its adjoint.
func (p *Plan) checkRanks() error {
	for i := range p.Passes {
		pass := &p.Passes[i]
		for at, t := range pass.Tasks {
			if t.Rank < 0 || int(t.Rank) >= p.Ranks {
				return fmt.Errorf("task %d belongs to rank %d of %d", at, t.Rank, p.Ranks)
			}
		}
		loaded, stored := pass.owned(Load), p.Passes[len(p.Passes)-1-i].owned(Store)
		for rank, points := range loaded {
			if !slices.Equal(points, stored[rank]) {
				return errors.New("the ranks do not store the points that they load")
			}
		}
	}
	return nil
}

// users lists the user's indices at some points, in rising order.
func users(c *octree.Cloud, points []Span) (list []int32) {
	for _, s := range points {
		list = slices.Grow(list, s.Len())
		for i := s.Lo; i < s.Hi; i++ {
			for user := range c.Users(i) {
				list = append(list, user)
			}
		}
	}
	slices.Sort(list)
	return list
}
