package plan

import (
	"errors"
	"math"
	"math/cmplx"
	"slices"

	"github.com/fmmplan/fmm/internal/octree"
)

// Layout is the geometry of one pass: which boxes hold fields, and what is
// translated or summed directly. In the adjoint pass, sources and targets have
// swapped roles.
type Layout struct {
	Problem *Problem
	Method  *Method
	Lists   *octree.Lists
	// In and Out count the components at a source and at a target: 1, or 4 with
	// dipoles or gradients.
	In, Out int
	// Exact marks the groups of targets whose near field needs float64.
	Exact []bool
	// Messages is set only in a share: it holds those that the rank sends and receives.
	Messages Messages
}

// NewTree returns the unsplit tree of a problem's distinct points.
func NewTree(p *Problem, root octree.Root) *octree.Tree {
	sources := octree.NewCloud(p.Sources)
	if p.Targets == nil {
		return octree.NewTree(root, sources, sources)
	}
	return octree.NewTree(root, sources, octree.NewCloud(p.Targets))
}

// Layouts returns the layout of each pass.
func Layouts(p *Problem, m *Method) ([]*Layout, error) {
	tree := NewTree(p, m.Root)
	layouts := make([]*Layout, 1, 2)
	if p.Targets != nil {
		layouts = layouts[:2]
	}
	for pass := range layouts {
		l, err := Sketch(tree, p, m, pass == 1, math.MaxInt64)
		if err != nil {
			return nil, err
		}
		if !l.Addressable() {
			return nil, errors.New("the fields of one level pass the limit of 2^33 complex values")
		}
		layouts[pass] = l
	}
	for _, l := range layouts {
		l.findClosePairs()
	}
	return layouts, nil
}

// Sketch returns a layout that is good for predicting costs: it has not been
// searched for pairs too close for float32. It gives up beyond maxPairs pairs of boxes.
func Sketch(tree *octree.Tree, p *Problem, m *Method, adjoint bool, maxPairs int64) (*Layout, error) {
	points := int64(len(p.Sources) + len(p.TargetPoints()))
	rules := octree.Rules{Cutoff: m.Cutoff, MaxPairs: min(maxPairs, 1<<20+256*points, math.MaxInt32)}
	for _, l := range m.Levels {
		rules.Levels = append(rules.Levels,
			octree.Rule{Expands: l.Kind != Bare, SplitAbove: l.SplitAbove, TranslateAbove: l.TranslateAbove})
	}
	lists, err := tree.Lists(rules, adjoint)
	if err != nil {
		return nil, err
	}
	if from, to := lists.Sources.Points, lists.Targets.Points; len(from) == 1 && slices.Equal(from, to) {
		// With all points at one place there is no pair, and no length to relate k to.
		lists.Groups[0] = octree.Group{Targets: lists.Groups[0].Targets}
	}
	l := &Layout{Problem: p, Method: m, Lists: lists, In: Components(p.Dipoles), Out: Components(p.Gradient)}
	if adjoint {
		l.In, l.Out = l.Out, l.In
	}
	size := cmplx.Abs(p.K)
	l.Exact = make([]bool, len(lists.Groups))
	for i, g := range lists.Groups {
		// Float32 must hold the phase, and neither damping nor the scale may exhaust its range.
		l.Exact[i] = m.Eps < MinSingleEps || size*g.Reach*singleRoundoff > m.Eps/4 ||
			imag(p.K)*g.Reach > 40 || g.Reach < 1e-11*m.Root.Edge
	}
	return l, nil
}

// Components is the number of complex values at a point, with or without a vector.
func Components(vector bool) int {
	if vector {
		return 4
	}
	return 1
}

const (
	singleRoundoff = 0x1p-24
	// MinSingleEps is the least Method.Eps that float32 can serve.
	MinSingleEps = 2e-6
)

// Kappa is the wavenumber times the edge of a level's boxes.
func (l *Layout) Kappa(level int) complex128 {
	return l.Problem.K * complex(l.Method.Root.BoxEdge(level), 0)
}

// TargetsOf lists the points of a group.
func (l *Layout) TargetsOf(g *octree.Group) [][3]float64 {
	return l.Lists.Targets.Points[g.Targets.Lo:g.Targets.Hi]
}

// RunsOf lists the runs of sources that a group sums directly.
func (l *Layout) RunsOf(g *octree.Group) []Span { return l.Lists.Runs[g.Runs.Lo:g.Runs.Hi] }

// findClosePairs marks the groups that hold a pair whose distance would lose too
// many digits in float32 coordinates measured from the middle of the group.
func (l *Layout) findClosePairs() {
	const crowd = 1024                      // more candidates than this cost more to check than to sum in float64
	powers := float64(1 + l.In/4 + l.Out/4) // of 1/r in the kernel
	for i := range l.Lists.Groups {
		if l.Exact[i] {
			continue
		}
		g := &l.Lists.Groups[i]
		targets := l.TargetsOf(g)
		around := octree.BoundsOf(targets)
		// The second term keeps powers of 1/r within range.
		least := max(around.Extent()*powers*singleRoundoff/l.Method.Eps, 1e-5*g.Reach)
		for axis := range 3 {
			around.Min[axis] -= least
			around.Max[axis] += least
		}
		candidates := 0
		for _, run := range l.RunsOf(g) {
			for j := run.Lo; j < run.Hi && !l.Exact[i]; j++ {
				if source := &l.Lists.Sources.Points[j]; around.Contains(source) {
					candidates++
					l.Exact[i] = candidates > crowd || anyWithin(targets, source, least)
				}
			}
		}
	}
}

// anyWithin reports whether a point other than p lies within the distance of it.
func anyWithin(points [][3]float64, p *[3]float64, distance float64) bool {
	for i := range points {
		x, y, z := points[i][0]-p[0], points[i][1]-p[1], points[i][2]-p[2]
		if x*x+y*y+z*z < distance*distance && points[i] != *p {
			return true
		}
	}
	return false
}

// Whole lists, in an order of data flow, one task for all that each operation
// has to do at each level. The tasks of a pass are these, cut into blocks.
func (l *Layout) Whole() []Task {
	var tasks []Task
	add := func(op Op, level, items int, needed bool) {
		t := Task{Op: op, Level: uint8(level), Items: Span{Hi: int32(items)}, Rings: Span{Hi: 1}}
		if op.SplitsRings() {
			t.Rings.Hi = l.Method.Levels[level].Rings()
		}
		if needed && items > 0 {
			tasks = append(tasks, t)
		}
	}
	add(Load, 0, len(l.Lists.Sources.Points), true)
	levels := l.Lists.Levels
	for level := len(levels) - 1; level >= 0; level-- {
		boxes := levels[level].Sources
		leaves := countLeaves(boxes)
		add(Aggregate, level, len(boxes), leaves > 0)
		add(Interpolate, level, len(boxes), leaves < len(boxes))
	}
	for level := range levels {
		boxes := levels[level].Targets
		add(Translate, level, len(boxes), true)
		add(Anterpolate, level, len(boxes), l.inherits(level))
		add(Disaggregate, level, len(boxes), countLeaves(boxes) > 0)
	}
	add(Near, 0, len(l.Lists.Groups), true)
	add(Store, 0, len(l.Lists.Targets.Points), true)
	return tasks
}

// SplitsRings reports whether a task of op may cover only some rings of its
// boxes. The Rings of other tasks are [0, 1), and they cover whole fields.
func (op Op) SplitsRings() bool { return op == Interpolate || op == Translate || op == Anterpolate }

// inherits reports whether any target box of a level has a parent with a field.
func (l *Layout) inherits(level int) bool {
	if level > 0 {
		for i := range l.Lists.Levels[level-1].Targets {
			if !l.Lists.Levels[level-1].Targets[i].Leaf() {
				return true
			}
		}
	}
	return false
}

func countLeaves(boxes []octree.Box) (n int) {
	for i := range boxes {
		if boxes[i].Leaf() {
			n++
		}
	}
	return n
}
