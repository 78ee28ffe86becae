package replay

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/fmmplan/fmm/plan"
)

// builder makes a pass and its graph task by task, each as early as its lane
// and its predecessors allow. Floating tasks are predicted to take no time.
type builder struct {
	pass  plan.Pass
	graph plan.Graph
	free  map[int]int64
}

func newBuilder() *builder {
	return &builder{graph: plan.Graph{First: []int32{0}}, free: map[int]int64{}}
}

func (b *builder) add(lane int, preds ...int32) int32 {
	slices.Sort(preds)
	slot := plan.Slot{Lane: int32(lane), Start: b.free[lane]}
	for _, p := range slices.Compact(preds) {
		b.graph.Pred = append(b.graph.Pred, p)
		b.graph.Bytes = append(b.graph.Bytes, 4096)
		slot.Start = max(slot.Start, b.pass.Slots[p].End)
	}
	if slot.End = slot.Start; lane != plan.Floating {
		slot.End += 1000
		b.free[lane] = slot.End
	}
	b.graph.First = append(b.graph.First, int32(len(b.graph.Pred)))
	b.pass.Tasks = append(b.pass.Tasks, plan.Task{})
	b.pass.Slots = append(b.pass.Slots, slot)
	return int32(len(b.pass.Tasks) - 1)
}

func (b *builder) runner(t testing.TB, cfg Config) *Runner {
	r := New(&b.pass, &b.graph, cfg)
	t.Cleanup(r.Close)
	return r
}

// randomPass has edges between all kinds of task, near and far.
func randomPass(seed uint64, tasks, lanes int) *builder {
	rng := rand.New(rand.NewPCG(seed, 1))
	b := newBuilder()
	for t := range tasks {
		var preds []int32
		for range min(t, rng.IntN(6)) {
			preds = append(preds, int32(t-1-rng.IntN(min(t, 1<<rng.IntN(9)))))
		}
		b.add(rng.IntN(lanes+1)-1, preds...)
	}
	return b
}

// layeredPass is shaped like a product: levels of blocks that read their
// neighbours on the level before, and floating tasks between the first and last.
func layeredPass(width, levels, reach, lanes int) *builder {
	b := newBuilder()
	around := func(level, i, reach int) (preds []int32) {
		for j := max(0, i-reach); level >= 0 && j <= min(width-1, i+reach); j++ {
			preds = append(preds, int32(level*width+j))
		}
		return preds
	}
	for level := range levels {
		for i := range width {
			b.add(i*lanes/width, around(level-1, i, reach)...)
		}
	}
	for i := range width {
		b.add(plan.Floating, around(0, i, 1)...)
	}
	for i := range width {
		b.add(i*lanes/width, append(around(levels-1, i, 0), around(levels, i, 0)...)...)
	}
	return b
}

type bodyFunc func(worker, task int) error

func (f bodyFunc) Do(worker, task int) error { return f(worker, task) }

var idle = bodyFunc(func(int, int) error { return nil })

// checker is a Body that fails if a task runs twice or too early. Its memory is
// plain, so the race detector checks the ordering too.
type checker struct {
	graph *plan.Graph
	round int
	ended []int // the last round in which each task ran
	calls []int // by worker
	extra func(worker, task int) error
}

func newChecker(b *builder, r *Runner) *checker {
	return &checker{graph: &b.graph, ended: make([]int, b.graph.Len()), calls: make([]int, r.Workers()), extra: idle}
}

func (c *checker) Do(worker, task int) error {
	c.calls[worker]++
	for _, p := range c.graph.Preds(task) {
		if c.ended[p] != c.round {
			return fmt.Errorf("task %d ran before task %d", task, p)
		}
	}
	if c.ended[task] == c.round {
		return fmt.Errorf("task %d ran twice", task)
	}
	err := c.extra(worker, task)
	c.ended[task] = c.round
	return err
}

// complete makes one run and checks that it did everything.
func (c *checker) complete(t *testing.T, r *Runner, record []plan.Slot) {
	t.Helper()
	c.round++
	if err := r.Run(t.Context(), c, record); err != nil {
		t.Fatal(err)
	}
	if i := slices.IndexFunc(c.ended, func(round int) bool { return round != c.round }); i >= 0 {
		t.Fatalf("task %d did not run", i)
	}
}

func setProcs(t testing.TB, n int) {
	before := runtime.GOMAXPROCS(n)
	t.Cleanup(func() { runtime.GOMAXPROCS(before) })
}

func eachSchedule(t *testing.T, test func(t *testing.T, s Schedule)) {
	for s := range Steal + 1 {
		t.Run(s.String(), func(t *testing.T) { test(t, s) })
	}
}
