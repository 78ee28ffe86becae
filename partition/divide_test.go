package partition

import (
	"math"
	"slices"
	"testing"

	"github.com/fmmplan/fmm/costmodel"
	"github.com/fmmplan/fmm/internal/clouds"
	"github.com/fmmplan/fmm/internal/octree"
	"github.com/fmmplan/fmm/plan"
)

func even(ranks int) []float64 { return slices.Repeat([]float64{1}, ranks) }

// The example of table 3.1 in the thesis, where a fixed mean gives 20, 25, 20 and 37.
func TestDealRecomputesTheMean(t *testing.T) {
	weights := []float64{20, 15, 10, 10, 10, 13, 24}
	for _, c := range []struct{ shares, want []float64 }{
		{even(4), []float64{20, 25, 33, 24}},
		{[]float64{3, 1}, []float64{78, 24}},
		{even(9), []float64{20, 15, 10, 10, 10, 13, 24, 0, 0}},
	} {
		var loads []float64
		for _, s := range Deal(weights, c.shares) {
			loads = append(loads, sum(weights[s.Lo:s.Hi]))
		}
		if !slices.Equal(loads, c.want) {
			t.Errorf("shares %v: got %v, want %v", c.shares, loads, c.want)
		}
	}
}

// waveLayout has plane waves from level 2 down, and leaves of some tens of points.
func waveLayout(t *testing.T, points [][3]float64, orders ...int32) *plan.Layout {
	problem := &plan.Problem{Sources: points, K: 20, Tol: 1e-3, RHS: 1}
	method := &plan.Method{Root: octree.NewRoot(problem.Bounds(), 1), Levels: make([]plan.Level, 2), Eps: 1e-3}
	for _, order := range orders {
		method.Levels = append(method.Levels, plan.Level{Kind: plan.Waves, Order: order, SplitAbove: 900})
	}
	layouts, err := plan.Layouts(problem, method)
	if err != nil {
		t.Fatal(err)
	}
	return layouts[0]
}

func divide(l *plan.Layout, shares []float64) (*Division, []plan.Task) {
	costs := costmodel.Prior()
	d := Divide([]*plan.Layout{l}, &costs, shares)
	return d, d.Assign(l, Blocks(l, &costs, len(shares), 50e3))
}

func TestRanksGetTheirShares(t *testing.T) {
	sphere, graded := waveLayout(t, clouds.Sphere(20000), 24, 14, 8, 5), waveLayout(t, clouds.Graded(20000), 24, 14, 8, 5, 5, 5, 5, 5, 5)
	for _, c := range []struct {
		layout *plan.Layout
		shares []float64
	}{{sphere, even(2)}, {sphere, []float64{3, 1}}, {sphere, even(70)}, {graded, even(5)}} {
		d, tasks := divide(c.layout, c.shares)
		loads, costs := make([]float64, len(c.shares)), costmodel.Prior()
		for _, task := range tasks {
			if work := c.layout.Work(task, 1); !task.Op.IsMessage() {
				loads[task.Rank] += costs.Time(&work)
			}
		}
		for rank, load := range loads {
			if over := load / sum(loads) / (c.shares[rank] / sum(c.shares)); math.Abs(over-1) > 0.03+0.002*float64(len(loads)) {
				t.Errorf("rank %d of %d has %.2f of its due, cut at level %d", rank, len(loads), over, d.Level)
			}
		}
		if c.layout == graded && d.ByLeaves || len(loads) == 2 && c.shares[0] == 1 && !d.ByLeaves {
			t.Errorf("%d ranks: by leaves is %t", len(loads), d.ByLeaves)
		}
	}
}

func TestRanksMayOutnumberTopBoxes(t *testing.T) {
	l := waveLayout(t, clouds.Sphere(20000), 24, 14, 8, 5)
	ranks := len(l.Lists.Levels[2].Targets) + 8
	_, tasks := divide(l, even(ranks))
	for _, op := range []plan.Op{plan.Interpolate, plan.Translate} {
		busy := map[int32]bool{}
		for _, task := range tasks {
			if task.Op == op && task.Level == 2 {
				busy[task.Rank] = true
			}
		}
		if len(busy) != ranks {
			t.Errorf("%d of %d ranks %v at the top", len(busy), ranks, op)
		}
	}
}

// The messages are counted again here, one ring of one item at a time.
func TestMessagesHoldJustWhatPeersRead(t *testing.T) {
	l := waveLayout(t, clouds.Torus(4000), 8, 6, 4)
	_, tasks := divide(l, even(7))
	type cell struct {
		plan.Array
		item, ring, reader int32
	}
	writer, read, want := map[cell]int32{}, map[cell]bool{}, map[plan.Route]int{}
	for _, task := range tasks {
		for _, a := range l.Accesses(task) {
			for _, items := range a.Items {
				for i := range int32(items.Len() * a.Rings.Len()) {
					c := cell{Array: a.Array, item: items.Lo + i%int32(items.Len()), ring: a.Rings.Lo + i/int32(items.Len())}
					if from, written := writer[c]; a.Write {
						writer[c] = task.Rank
					} else if c.reader = task.Rank; written && from != task.Rank && !read[c] {
						read[c] = true
						want[plan.Route{Array: a.Array, From: from, To: task.Rank}]++
					}
				}
			}
		}
	}
	ends := 0
	for _, task := range tasks {
		if task.Op.IsMessage() {
			if ends++; task.Items.Len() != want[task.Route()] {
				t.Errorf("%+v carries %d cells, want %d", task.Route(), task.Items.Len(), want[task.Route()])
			}
		}
	}
	if ends == 0 || ends != 2*len(want) {
		t.Errorf("%d ends of %d messages", ends, len(want))
	}
}

func TestPlansWithWrongMessagesDoNotOpen(t *testing.T) {
	l := waveLayout(t, clouds.Torus(3000), 8, 6, 4)
	_, good := divide(l, even(3))
	first := func(op plan.Op) int { return slices.IndexFunc(good, func(t plan.Task) bool { return t.Op == op }) }
	send, receive := first(plan.Send), first(plan.Receive)
	for name, spoil := range map[string]func(ts []plan.Task) []plan.Task{
		"":                func(ts []plan.Task) []plan.Task { return ts },
		"no send":         func(ts []plan.Task) []plan.Task { return slices.Delete(ts, send, send+1) },
		"two receives":    func(ts []plan.Task) []plan.Task { return append(ts, ts[receive]) },
		"late send":       func(ts []plan.Task) []plan.Task { return slices.Delete(append(ts, ts[send]), send, send+1) },
		"late receive":    func(ts []plan.Task) []plan.Task { return slices.Delete(append(ts, ts[receive]), receive, receive+1) },
		"wrong size":      func(ts []plan.Task) []plan.Task { ts[receive].Items.Hi++; return ts },
		"wrong peer":      func(ts []plan.Task) []plan.Task { ts[send].Peer = 99; return ts },
		"wrong level":     func(ts []plan.Task) []plan.Task { ts[send].Level = 200; return ts },
		"no such rank":    func(ts []plan.Task) []plan.Task { ts[0].Rank = 3; return ts },
		"moved store":     func(ts []plan.Task) []plan.Task { ts[first(plan.Store)].Rank++; return ts },
		"peer of no task": func(ts []plan.Task) []plan.Task { ts[0].Peer = 1; return ts },
	} {
		tasks := spoil(slices.Clone(good))
		p := plan.Plan{Ranks: 3, Workers: 1, Passes: []plan.Pass{{Tasks: tasks, Slots: make([]plan.Slot, len(tasks))}}}
		if _, err := p.Stages([]*plan.Layout{l}); (err == nil) != (name == "") {
			t.Errorf("%q: got %v", name, err)
		}
	}
}

func TestPlacementKeepsNeighboursUnderOneSwitch(t *testing.T) {
	l := waveLayout(t, clouds.Sphere(20000), 24, 14, 8, 5)
	distance := func(a, b int) int { return 1 + (a+b)%2 } // even ranks on one switch, odd ones on another
	crossing := func(tasks []plan.Task) (bytes int64) {
		for _, task := range tasks {
			if task.Op == plan.Send && task.Level == 5 && distance(int(task.Rank), int(task.Peer)) > 1 {
				bytes += l.MessageBytes(task)
			}
		}
		return bytes
	}
	d, blind := divide(l, even(16))
	d.Place(l, distance)
	if before, after := crossing(blind), crossing(d.Assign(l, l.Whole())); before == 0 || after > before*2/3 {
		t.Errorf("%d bytes of the lowest halos cross, and %d before", after, before)
	}
}
