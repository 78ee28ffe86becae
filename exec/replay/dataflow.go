package replay

import (
	"cmp"
	"slices"
	"sync/atomic"

	"github.com/fmmplan/fmm/plan"
)

// dataflow is what the run-time schedulers share: priorities, and the counts
// that tell when a task becomes ready. Of the plan it uses only the predicted
// durations.
type dataflow struct {
	duration []int64
	rank     []int64   // the longest predicted path from a task's start to the end
	succs    [][]int32 // by rising rank
	roots    []int32
	sinks    int32
	degree   []int32 // the predecessors of each task
	pending  []int32 // those that have not ended; atomic during a run
	_        pad
	open     atomic.Int32 // the sinks that have not ended
	_        pad
}

func (d *dataflow) init(slots []plan.Slot, graph *plan.Graph) {
	n := len(slots)
	d.duration, d.rank = make([]int64, n), make([]int64, n)
	d.degree, d.pending = make([]int32, n), make([]int32, n)
	fanOut := make([]int, n)
	order := make([]int32, n)
	for t := n - 1; t >= 0; t-- {
		order[t] = int32(t)
		d.duration[t] = max(1, slots[t].End-slots[t].Start)
		d.rank[t] += d.duration[t]
		for _, p := range graph.Preds(t) {
			d.rank[p] = max(d.rank[p], d.rank[t])
			d.degree[t]++
			fanOut[p]++
		}
	}
	d.succs = make([][]int32, n)
	edges := make([]int32, len(graph.Pred))
	for t, count := range fanOut {
		d.succs[t], edges = edges[:0:count], edges[count:]
		if count == 0 {
			d.sinks++
		}
		if d.degree[t] == 0 {
			d.roots = append(d.roots, int32(t))
		}
	}
	slices.SortFunc(order, func(a, b int32) int { return cmp.Or(cmp.Compare(d.rank[a], d.rank[b]), cmp.Compare(b, a)) })
	for _, t := range order {
		for _, p := range graph.Preds(int(t)) {
			d.succs[p] = append(d.succs[p], t)
		}
	}
}

// restart makes every task pending, and deals the roots to the workers in
// runs of neighbours, last first.
func (d *dataflow) restart(workers int, push func(worker int, task int32)) {
	copy(d.pending, d.degree)
	d.open.Store(d.sinks)
	for i, t := range slices.Backward(d.roots) {
		push(i*workers/len(d.roots), t)
	}
}

// release ends a task and calls ready for each task that has become so.
func (d *dataflow) release(task int, ready func(task int32)) {
	if len(d.succs[task]) == 0 {
		d.open.Add(-1)
	}
	for _, t := range d.succs[task] {
		if d.degree[t] == 1 || atomic.AddInt32(&d.pending[t], -1) == 0 {
			ready(t)
		}
	}
}

// nothing is the answer to a worker that found every queue empty.
func (d *dataflow) nothing() int {
	if d.open.Load() == 0 {
		return exhausted
	}
	return blocked
}
