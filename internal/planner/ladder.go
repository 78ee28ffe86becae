package planner

import (
	"math"
	"math/cmplx"
	"math/rand/v2"

	"github.com/fmmplan/fmm/internal/octree"
	"github.com/fmmplan/fmm/internal/operators"
	"github.com/fmmplan/fmm/plan"
)

// The shape of a typical tree, which is that of a surface. It serves only for
// first guesses, which the search then corrects with real counts.
const (
	branching  = 4  // children of a box
	neighbours = 12 // of a box, with itself
	leafPoints = 30
	farBoxes   = neighbours * (branching - 1)
)

// ladder knows which orders reach the accuracy at each level under one root.
type ladder struct {
	*search
	root  octree.Root
	rings map[int][2]order // in float32 and in float64
}

// order is a number of rings, or 0 where plane waves fail.
type order struct {
	count    int
	doubtful bool // they may be too few for the proof
}

func (s *search) newLadder(root octree.Root) *ladder {
	return &ladder{s, root, map[int][2]order{}}
}

func (l *ladder) kappa(level int) complex128 {
	return l.Problem.K * complex(l.root.BoxEdge(level), 0)
}

func (s *search) derivatives() bool { return s.Problem.Dipoles || s.Problem.Gradient }

// eps is the error allowed in a translation, for a kind of level whose
// derivatives lose so much more than its potentials.
func (l *ladder) eps(loss float64) float64 {
	if l.derivatives() {
		return l.Eps / loss
	}
	return l.Eps
}

// order finds the rings of a plane-wave level.
func (l *ladder) order(level int, double bool) order {
	rings, known := l.rings[level]
	if !known && operators.Waveable(l.kappa(level)) {
		errors := operators.NewTruncation(l.kappa(level), l.positions(level))
		// A ring more is cheap in large boxes and dear in small ones, so those get more of the error.
		size := cmplx.Abs(l.kappa(level))
		share := max(0.35, min(1.4, 3/math.Sqrt(size)))
		for i, roundoff := range [2]float64{0x1p-23, 0x1p-51} {
			// Derivatives lose more in smaller boxes. Where rounding forbids the rings for that, fewer often
			// pass the proof, and cost far less than a dense level.
			if rings[i].count = errors.Rings(share*l.eps(math.Hypot(1.2, 6.5/size)), roundoff); rings[i].count == 0 {
				rings[i] = order{errors.Rings(share*l.eps(1.7), roundoff), true}
			}
		}
		l.rings[level] = rings
	}
	if double {
		return rings[1]
	}
	return rings[0]
}

// waves is the plane-wave form of a level. Its order is 0 if there is none.
func (l *ladder) waves(level int, double bool) plan.Level {
	return plan.Level{Kind: plan.Waves, Order: int32(l.order(level, double).count)}
}

// basis is the dense form of a level, for a share of the error. Its order is 0 if there is none.
func (l *ladder) basis(level int, share float64) plan.Level {
	return plan.Level{Kind: plan.Dense, Order: int32(operators.Rank(l.kappa(level), share*l.eps(3.4)))}
}

// sharpen raises the ranks of the steep levels above the busiest. Each level adds about as much to the error of a
// derivative, so the least work lets a level's squared error go with its number of translations.
func (l *ladder) sharpen(layout *plan.Layout) {
	var most, above int
	for i, lists := range layout.Lists.Levels {
		if layout.Method.Levels[i].Kind == plan.Dense {
			most = max(most, len(lists.Links))
		}
	}
	for i, lists := range layout.Lists.Levels {
		if level := &layout.Method.Levels[i]; level.Kind == plan.Dense && most > 0 {
			above = max(above, len(lists.Links))
			level.Order = max(level.Order, l.basis(i, max(0.35, math.Sqrt(float64(above)/float64(most)))).Order)
		}
	}
}

// positions samples where points sit within the boxes of a level, so that a
// lattice on the boxes' corners gets the order that it needs.
func (l *ladder) positions(level int) [][3]float64 {
	rng := rand.New(rand.NewPCG(uint64(level), 3))
	positions := make([][3]float64, 2048)
	for i := range positions {
		points := l.Problem.Sources
		if i%2 == 0 {
			points = l.Problem.TargetPoints()
		}
		for axis, x := range points[rng.IntN(len(points))] {
			_, within := math.Modf((x - l.root.Corner[axis]) / l.root.BoxEdge(level))
			positions[i][axis] = within - 0.5
		}
	}
	return positions
}

// method returns the method that c stands for, or nil if its top level can have no fields.
func (c choice) method() *plan.Method {
	m := c.bare(c.root, 1024)
	if c.levels > 0 {
		m.Levels = m.Levels[:min(c.levels, len(m.Levels))]
	}
	m.Double, m.Steep, m.Coarse = c.double, c.derivatives(), true
	p := pricer{c, plan.Meter{
		Method: m, RHS: float64(c.Problem.RHS), In: plan.Components(c.Problem.Dipoles), Out: plan.Components(c.Problem.Gradient),
		Damped: imag(c.Problem.K) != 0, GPU: c.GPU,
	}}
	turn := c.top
	for ; turn < len(m.Levels); turn++ {
		w, d := c.waves(turn, c.double), c.basis(turn, 1)
		if w.Order == 0 || d.Order > 0 && p.box(turn, d) < p.box(turn, w) {
			break
		}
	}
	turn += c.dense
	m.Coarse = turn > c.top
	for i := c.top; i < len(m.Levels); i++ {
		level := c.basis(i, 1)
		if i < turn {
			level = c.waves(i, c.double)
		}
		if level.Order == 0 {
			m.Levels = m.Levels[:i]
			break
		}
		level.TranslateAbove = int64(p.link(level) / (p.pair(i) + p.gather()))
		if c.touching || c.inner(i) {
			level.TranslateAbove = 0
		}
		m.Levels[i] = level
	}
	if len(m.Levels) <= c.top {
		return nil
	}
	for i := range len(m.Levels) - 1 {
		if i >= c.top {
			m.Levels[i].SplitAbove = int64(c.leaf * p.breakEven(i, m.Levels[i], m.Levels[i+1]))
		} else if m.Cutoff == 0 {
			m.Levels[i].SplitAbove = max(1024, m.Levels[c.top].TranslateAbove)
		}
		if c.inner(i) {
			m.Levels[i].SplitAbove = 0
		}
	}
	return m
}

func (c choice) inner(level int) bool { return c.crowded > 0 && c.root.BoxEdge(level) > c.crowded }

// doubtful reports whether a level in use has doubtful rings.
func (c choice) doubtful(layout *plan.Layout) bool {
	for i, level := range layout.Method.Levels {
		if level.Kind == plan.Waves && len(layout.Lists.Levels[i].Links) > 0 && c.order(i, c.double).doubtful {
			return true
		}
	}
	return false
}

// pricer gives the nanoseconds of single steps.
type pricer struct {
	choice
	meter plan.Meter
}

func (p pricer) pair(level int) float64 {
	var w plan.Work
	p.meter.Pairs(&w, leafPoints, neighbours*leafPoints, p.kappa(level), 2*math.Sqrt(3), plan.NearEps(p.Eps), p.Eps < plan.MinSingleEps)
	return p.Costs.Time(&w) / (neighbours * leafPoints * leafPoints)
}

// gather is for fetching one more source for one of a typical group of targets.
func (p pricer) gather() float64 {
	return p.Costs[plan.UnitCopy] * (3 + 2*p.meter.RHS*float64(p.meter.In)) * 8 / leafPoints
}

func (p pricer) link(l plan.Level) float64 {
	var w plan.Work
	p.meter.Links(&w, l, 1)
	return p.Costs.Time(&w)
}

// leaves is for aggregation and disaggregation.
func (p pricer) leaves(level int, l plan.Level, leaves, points float64) float64 {
	var w plan.Work
	p.meter.Leaves(&w, l, p.kappa(level), leaves, points, true)
	p.meter.Leaves(&w, l, p.kappa(level), leaves, points, false)
	return p.Costs.Time(&w)
}

// move is for one child, up and down.
func (p pricer) move(child, parent plan.Level) float64 {
	var w plan.Work
	p.meter.Moves(&w, child, parent, 2, 1, true)
	return p.Costs.Time(&w)
}

// box is for all that a typical box of a level costs, if one in four is a leaf.
func (p pricer) box(level int, l plan.Level) float64 {
	return farBoxes*p.link(l) + p.move(l, l) + p.leaves(level, l, 1, leafPoints)/4
}

// breakEven is the square of the number of points at which a typical box costs
// as much whole as split.
func (p pricer) breakEven(level int, l, child plan.Level) float64 {
	// With m points, splitting saves a·m² + b·m and costs c.
	a := neighbours * (p.pair(level) - p.pair(level+1)/branching)
	b := (p.leaves(level, l, 0, leafPoints) - p.leaves(level+1, child, 0, leafPoints)) / leafPoints
	c := branching*(farBoxes*p.link(child)+p.move(child, l)+p.leaves(level+1, child, 1, 0)) - p.leaves(level, l, 1, 0)
	m := (math.Sqrt(max(0, b*b+4*a*c)) - b) / (2 * a)
	if !(m > 8) { // also where a platform's costs make no sense
		m = 8
	}
	return min(m*m, 1<<40)
}
