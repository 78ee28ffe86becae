package exec

import (
	"context"
	"runtime"
	"sync/atomic"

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

func (f forkJoin) Replay(ctx context.Context, p *Program) error {
	last := len(p.tasks) - 1
	p.load(p.tasks[0].Items)
	var claimed atomic.Int64
	err := parallel.For(ctx, int(f), func(worker int) {
		for task := claimed.Add(1); task < int64(last) && ctx.Err() == nil; task = claimed.Add(1) {
			p.workers[worker].near(p.tasks[task].Items)
		}
	})
	if err == nil {
		p.store(p.tasks[last].Items)
	}
	return err
}
