package planner

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/fmmplan/fmm/internal/octree"
	"github.com/fmmplan/fmm/plan"
)

// Request is a problem with the conditions under which to solve it.
type Request struct {
	Problem *plan.Problem
	Costs   plan.Costs
	GPU     bool    // count the work as a GPU does it
	Eps     float64 // the relative error allowed in each kind of interaction
	Double  bool    // rule out float32 fields
	Quick   bool    // take the first method with fields, and search no further
	Memory  int64   // the bytes that there are, or 0 if unknown
	// Progress, if set, hears how many of the roots have been tried.
	Progress func(done, total int)
}

const (
	// roots is how many root sizes are tried within a factor of two. The size
	// fixes the leaves' edge, which matters as much as the depth.
	roots = 6
	// setupShare is the weight of building the tables against one product.
	setupShare = 1.0 / 1000
	// byteNanos is the time that a byte of memory is worth: of two methods that are about
	// as fast, the leaner wins. A fast machine values it at no more than bytePairs near pairs.
	byteNanos, bytePairs = 0.15, 1.0 / 3
	// overMemory is how much slower a method may be to stay within memory.
	overMemory = 4
	// retryRisk is the premium on a method that may fail its proof, and so give way to a tighter one.
	retryRisk = 1.15
	// linkNanos is less than any pair of boxes costs in a product.
	linkNanos = 4
)

// choice is a point in the space that is searched.
type choice struct {
	*ladder
	double bool
	top    int     // the first level with fields
	dense  int     // how many levels after the natural one the dense levels start
	leaf   float64 // a factor on the sizes at which pairs are split
	levels int     // if set, how many there are at most
	// Boxes with edges above crowded, if it is set, sum nothing directly. Where nearly all of them are split
	// anyway, even a small pair is cheaper among their children.
	crowded float64
	// With touching, only neighbours are summed directly, which may let derivatives use a cheaper kernel.
	touching bool
}

// candidate is a method with its predicted cost.
type candidate struct {
	choice
	method  *plan.Method
	asked   []plan.Level // its levels before the tree trimmed them
	nanos   float64
	bytes   int64
	busiest int  // the level with the most translations
	even    bool // few points lie in leaves far above that level
}

// finest is the edge of the smallest boxes.
func (c candidate) finest() float64 { return c.root.BoxEdge(len(c.method.Levels) - 1) }

// shallower is the same choice without its last level.
func (c candidate) shallower() choice {
	c.levels = len(c.method.Levels) - 1
	return c.choice
}

type search struct {
	Request
	ctx    context.Context
	tree   *octree.Tree
	cutoff float64
	best   candidate
}

// Choose returns the method with the least predicted time.
func Choose(ctx context.Context, r Request) (*plan.Method, error) {
	bounds := r.Problem.Bounds()
	root := octree.NewRoot(bounds, 1)
	s := &search{Request: r, ctx: ctx, tree: plan.NewTree(r.Problem, root), best: candidate{nanos: math.Inf(1)}}
	s.cutoff = cutoff(ctx, s.tree.Clouds, r.Problem.K, r.Eps, bounds.Diameter())
	pairs := int64(len(s.tree.Clouds[0].Points)) * int64(len(s.tree.Clouds[1].Points))
	if pairs < 1<<20 || pairs > 1<<32 {
		s.consider(choice{}, s.bare(root, math.MaxInt64))
	}
	if pairs > 1<<14 && (pairs <= 1<<32 || s.cutoff > 0) {
		// Compact groups of targets can stay in float32, and skip what is beyond the cutoff.
		limit := max(2048, pairs>>14)
		if s.cutoff > 0 {
			limit = 1024
		}
		s.consider(choice{}, s.bare(root, limit))
	}
	if pairs > 1<<16 && (r.Memory == 0 || s.best.bytes <= r.Memory) { // fields only add to that
		s.expand(bounds)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if r.Memory > 0 && s.best.bytes > r.Memory {
		return nil, fmt.Errorf("the plan would need %.3g GiB of memory, and the platform has %.3g GiB: "+
			"use a looser tolerance, fewer right-hand sides in a batch, or more nodes",
			float64(s.best.bytes)/(1<<30), float64(r.Memory)/(1<<30))
	}
	return s.best.method, nil
}

// Direct returns the method that sums every pair in float64.
func Direct(p *plan.Problem) *plan.Method {
	return &plan.Method{Root: octree.NewRoot(p.Bounds(), 1), Levels: make([]plan.Level, 1), Eps: min(p.Tol*1e-4, 1e-8)}
}

// bare is the method without fields that splits pairs above a size.
func (s *search) bare(root octree.Root, splitAbove int64) *plan.Method {
	m := &plan.Method{Root: root, Levels: make([]plan.Level, root.Depth()+1), Cutoff: s.cutoff, Eps: s.Eps}
	for i := range m.Levels {
		m.Levels[i].SplitAbove = splitAbove
	}
	return m
}

// expand searches the methods with fields: the top level at one root, then the
// other roots, then one parameter at a time around the best.
func (s *search) expand(bounds octree.Bounds) {
	c := choice{ladder: s.newLadder(s.tree.Root), double: s.Double || s.Eps < plan.MinSingleEps, leaf: 1}
	found := candidate{nanos: math.Inf(1)}
	try := func(c choice) (better bool) {
		m := c.method()
		if found.method != nil && m != nil && slices.Equal(m.Levels, found.asked) && m.Root == found.root && m.Double == found.double {
			return false
		}
		next, _ := s.consider(c, m)
		if better = next.nanos < found.nanos; better {
			found = next
		}
		return better
	}
	// tryShallower also tries c without its last level, if that is finer than the best method's. Pairs are
	// split one by one, and so can open a level that does not pay as a whole.
	tryShallower := func(c choice) {
		finest := found.finest()
		next, _ := s.consider(c, c.method())
		if next.nanos < found.nanos {
			found = next
		}
		if next.method != nil && next.finest() < finest {
			try(next.shallower())
		}
	}
	for c.top = 2; c.top <= c.root.Depth(); c.top++ {
		next, layout := s.consider(c, c.method())
		if next.nanos < found.nanos {
			found = next
		}
		if next.method == nil {
			continue
		}
		if s.Quick && layout != nil {
			s.best = next
			return
		}
		// Going on pays while the top level's boxes are few, as between distant bodies.
		if layout == nil || c.top >= len(layout.Lists.Levels) ||
			next.nanos > found.nanos && len(layout.Lists.Levels[c.top].Targets)+len(layout.Lists.Levels[c.top].Sources) > 128 {
			break
		}
		for c.top+1 < len(layout.Lists.Levels) && len(layout.Lists.Levels[c.top].Links) == 0 && len(layout.Lists.Levels[c.top+1].Links) == 0 {
			c.top++
		}
	}
	if found.method == nil {
		return
	}
	if c = found.choice; found.even {
		c.crowded = math.Sqrt2 * c.root.BoxEdge(found.busiest)
		if try(c) && s.derivatives() {
			c.touching = true
			try(c)
		}
	}
	first := found.choice
	try(found.shallower())
	for i := 1; i < roots; i++ {
		if s.Progress != nil {
			s.Progress(i, roots+1)
		}
		c, scale := first, math.Pow(2, float64(i)/roots)
		c.ladder = s.newLadder(octree.NewRoot(bounds, scale))
		tryShallower(c)
		if c.method() == nil || 2*i > roots && c.top > 2 { // the boxes below are now the closer in size
			c.top++
			tryShallower(c)
		}
	}
	for _, step := range []func(c *choice){
		func(c *choice) { c.top++ },
		func(c *choice) { c.top = max(2, c.top-1) },
		func(c *choice) { c.touching = !c.touching && c.crowded > 0 && s.derivatives() },
		func(c *choice) { c.leaf *= 2 },
		func(c *choice) { c.leaf /= 2 },
		func(c *choice) { c.dense++ },
		func(c *choice) { c.dense-- },
		func(c *choice) { c.double = c.double || s.Eps < 1e-4 },
	} {
		for range 4 {
			c := found.choice
			if step(&c); c == found.choice || !try(c) {
				break
			}
		}
	}
}

// consider predicts the cost of a method, which may be nil, and keeps it if it is
// the best so far. There is no layout if the method is sure to cost far more.
func (s *search) consider(c choice, m *plan.Method) (candidate, *plan.Layout) {
	next := candidate{choice: c, method: m, nanos: math.Inf(1)}
	if m == nil || s.ctx.Err() != nil {
		return next, nil
	}
	next.asked = slices.Clone(m.Levels)
	if s.tree.Root != m.Root {
		s.tree.Reset(m.Root)
	}
	layout, err := plan.Sketch(s.tree, s.Problem, m, false, int64(min(s.best.nanos/linkNanos+1<<12, 1<<40)))
	if err != nil {
		return next, nil
	}
	m.Levels = m.Levels[:len(layout.Lists.Levels)]
	for i, lists := range layout.Lists.Levels {
		if len(lists.Links) > len(layout.Lists.Levels[next.busiest].Links) {
			next.busiest = i
		}
	}
	next.even = evenDownTo(layout, next.busiest)
	if m.Steep {
		c.sharpen(layout)
	}
	next.nanos = Nanos(layout, &s.Costs, s.GPU) + setupShare*float64(s.Problem.RHS)*setupNanos(layout)
	if c.doubtful(layout) {
		next.nanos *= retryRisk
	}
	next.bytes = layout.Memory().Total(s.Problem.RHS)
	next.nanos += min(byteNanos, bytePairs*s.Costs[plan.UnitPair32]) * float64(next.bytes)
	if s.Memory > 0 && next.bytes > s.Memory || !layout.Addressable() {
		next.nanos *= overMemory
	}
	if next.nanos < s.best.nanos {
		s.best = next
	}
	return next, layout
}

// evenDownTo reports whether splitting every box above a level would add few boxes.
func evenDownTo(l *plan.Layout, level int) bool {
	added := 0
	for i, lists := range l.Lists.Levels[:max(0, level-1)] {
		for _, boxes := range [2][]octree.Box{lists.Sources, lists.Targets} {
			for b := range boxes {
				if boxes[b].Leaf() {
					added += boxes[b].Points.Len() * (level - i)
				}
			}
		}
	}
	return added < (len(l.Lists.Sources.Points)+len(l.Lists.Targets.Points))/4
}

// Nanos is the time that one device with these costs would take for a product.
func Nanos(l *plan.Layout, costs *plan.Costs, gpu bool) (nanos float64) {
	for _, t := range l.Whole() {
		work := l.WorkOn(gpu, t, l.Problem.RHS)
		nanos += costs.Time(&work)
	}
	return nanos
}

// setupNanos is a rough time for building the tables of a layout.
func setupNanos(l *plan.Layout) (nanos float64) {
	for i, lists := range l.Lists.Levels {
		level := l.Method.Levels[i]
		size, order := float64(level.Size()), float64(level.Order)
		switch {
		case len(lists.Sources) == 0:
		case level.Kind == plan.Waves:
			nanos += size * (float64(plan.Shapes(lists.Offsets))*order + 3*float64(len(lists.Offsets)))
		case level.Kind == plan.Dense:
			nanos += float64(plan.Shapes(lists.Offsets)+20) * size * size * (200 + size)
		}
	}
	return nanos
}
