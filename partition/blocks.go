package partition

import (
	"math"
	"slices"

	"github.com/fmmplan/fmm/plan"
)

const (
	// nearGrain is the longest near interval in nanoseconds: a worker that fills
	// a wait with one is late for its own next task by no more.
	nearGrain = 80e3
	// nearTurns is how many near intervals are enough for each worker.
	nearTurns = 64
	// leastGrain is the shortest task that is worth making.
	leastGrain = 4e3
	// blockLinks is how many translations a block should have. With fewer, each
	// operator is fetched for few uses; with more, the sources fall out of cache.
	blockLinks = 10000
)

// Blocks cuts the work of a layout into tasks of about grain nanoseconds, in an
// order of data flow. Blocks are runs of boxes, in Morton order, of equal weight.
// Where the boxes are few or large, they are also cut by rings of directions.
func Blocks(l *plan.Layout, costs *plan.Costs, workers int, grain float64) []plan.Task {
	var tasks []plan.Task
	for _, whole := range l.Whole() {
		tasks = appendBlocks(tasks, l, whole, costs, workers, grain)
	}
	return tasks
}

// JoinNear joins the near intervals among some blocks, up to the grain, while enough remain. Neighbouring
// groups then find their sources in the cache. It does not suit workers that poll for messages between tasks.
func JoinNear(tasks []plan.Task, workers int, grain float64) []plan.Task {
	var joined []plan.Task
	near := 0
	for _, t := range tasks {
		if t.Op == plan.Near {
			near++
		}
	}
	most, held := min(near/(nearTurns*workers), int(grain/nearGrain)), 0
	for _, t := range tasks {
		if last := len(joined) - 1; t.Op == plan.Near && held < most && last >= 0 && joined[last].Op == plan.Near {
			joined[last].Items.Hi, held = t.Items.Hi, held+1
		} else {
			joined, held = append(joined, t), 1
		}
	}
	return joined
}

// appendBlocks cuts one stage.
func appendBlocks(tasks []plan.Task, l *plan.Layout, whole plan.Task, costs *plan.Costs, workers int, grain float64) []plan.Task {
	work := l.Work(whole, l.Problem.RHS)
	parts := costs.Time(&work) / grain
	blocks := parts
	switch whole.Op {
	case plan.Near:
		blocks = max(parts*grain/nearGrain, min(3*parts, parts*grain/leastGrain))
	case plan.Load, plan.Store: // nothing overlaps the start and the end
		blocks = max(parts, min(float64(2*workers), parts*grain/leastGrain))
	case plan.Translate:
		// A batch must not shrink the blocks, or each operator would serve fewer boxes.
		parts = max(parts/float64(2*l.Problem.RHS), min(parts, float64(8*workers)))
		links := float64(len(l.Lists.Levels[whole.Level].Links))
		blocks = max(math.Ceil(links/blockLinks), min(parts, float64(8*workers))/float64(whole.Rings.Len()))
		if whole.Rings.Len() > 1 {
			blocks = max(blocks, parts/float64(4*whole.Rings.Len()))
		} else {
			// Every block reads all the matrices, which should stay a small part of its time.
			reading := costs[plan.UnitByte] * work[plan.UnitByte]
			blocks = min(blocks, parts, max(float64(workers), costs.Time(&work)/(2*reading+1)))
		}
	}
	spans := cut(whole.Items, int(math.Round(blocks)), weigher(l, whole, costs, false))
	slices := int32(max(1, min(math.Floor(parts/float64(len(spans))), float64(whole.Rings.Len()))))
	for _, items := range spans {
		for s := range slices {
			t := whole
			t.Items, t.Rings = items, plan.Span{Lo: whole.Rings.Hi * s / slices, Hi: whole.Rings.Hi * (s + 1) / slices}
			tasks = append(tasks, t)
		}
	}
	return tasks
}

// weigher returns the relative cost of each item of a task, or nil if all are alike.
func weigher(l *plan.Layout, whole plan.Task, costs *plan.Costs, gpu bool) func(int32) float64 {
	level := &l.Lists.Levels[whole.Level]
	switch whole.Op {
	case plan.Load, plan.Store:
		return nil
	case plan.Translate:
		return func(i int32) float64 { return float64(level.First[i+1]-level.First[i]) + 2 }
	}
	return func(i int32) float64 {
		whole.Items = plan.Span{Lo: i, Hi: i + 1}
		work := l.WorkOn(gpu, whole, l.Problem.RHS)
		work[plan.UnitTask] = 0
		return costs.Time(&work)
	}
}

// cut divides items into at most n spans, none empty, of nearly equal weight.
func cut(items plan.Span, n int, weight func(int32) float64) []plan.Span {
	n = max(1, min(n, items.Len()))
	spans := make([]plan.Span, 0, n)
	if weight == nil || n == 1 {
		for i := range n {
			spans = append(spans, plan.Span{Lo: int32(items.Len() * i / n), Hi: int32(items.Len() * (i + 1) / n)})
		}
		return spans
	}
	weights := make([]float64, items.Len())
	for i := range weights {
		weights[i] = weight(int32(i))
	}
	spans = Deal(weights, slices.Repeat([]float64{1}, n))
	return slices.DeleteFunc(spans, func(s plan.Span) bool { return s.Len() == 0 })
}
