package exec

import (
	"context"
	"runtime"
	"sync/atomic"

	"github.com/fmmplan/fmm/exec/replay"
	"github.com/fmmplan/fmm/internal/octree"
	"github.com/fmmplan/fmm/internal/parallel"
	"github.com/fmmplan/fmm/plan"
)

// Direct computes a call by the float64 direct sum: a tree of one box, at full accuracy.
func Direct(ctx context.Context, problem *plan.Problem, call Call) error {
	method := &plan.Method{Root: octree.NewRoot(problem.Bounds(), 1), Levels: make([]plan.Level, 1), Eps: 0x1p-52}
	layout, err := plan.Sketch(plan.NewTree(problem, method.Root), problem, method, false, 1)
	if err != nil {
		return err
	}
	whole := layout.Whole()
	tasks := []plan.Task{whole[0]}
	for g := range int32(len(layout.Lists.Groups)) {
		tasks = append(tasks, plan.Task{Op: plan.Near, Items: plan.Span{Lo: g, Hi: g + 1}})
	}
	p, err := Bind(ctx, layout, append(tasks, whole[len(whole)-1]))
	if err != nil {
		return err
	}
	defer p.Close()
	return p.Apply(ctx, forkJoin(min(runtime.GOMAXPROCS(0), len(layout.Lists.Groups))), call)
}

// forkJoin runs the first task, then the middle ones on so many workers, then the last.
type forkJoin int

func (f forkJoin) Workers() int { return int(f) }

func (f forkJoin) Each(ctx context.Context, body replay.Body, n int) error {
	return f.each(ctx, n, func(worker, i int) { _ = body.Do(worker, i) }) // a scan cannot fail
}

func (f forkJoin) each(ctx context.Context, n int, do func(worker, i int)) error {
	var claimed atomic.Int64
	return parallel.For(ctx, int(f), func(worker int) {
		for i := int(claimed.Add(1)) - 1; i < n && ctx.Err() == nil; i = int(claimed.Add(1)) - 1 {
			do(worker, i)
		}
	})
}

func (f forkJoin) Replay(ctx context.Context, p *Program) error {
	last := len(p.tasks) - 1
	p.load(p.tasks[0].Items)
	err := f.each(ctx, last-1, func(worker, i int) { p.workers[worker].near(p.tasks[1+i].Items) })
	if err == nil {
		p.store(p.tasks[last].Items)
	}
	return err
}
