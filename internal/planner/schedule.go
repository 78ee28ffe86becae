package planner

import (
	"context"
	"slices"

	"github.com/fmmplan/fmm/costmodel"
	"github.com/fmmplan/fmm/partition"
	"github.com/fmmplan/fmm/plan"
	"github.com/fmmplan/fmm/schedule"
)

// The range of block sizes in nanoseconds. Longer tasks would be slow to cancel,
// and shorter ones spend their time on starting.
const (
	coarsest = 500e3
	finest   = 8e3
)

// Schedule cuts a layout into tasks and places them on a machine. A machine of several
// ranks needs their division.
func Schedule(ctx context.Context, l *plan.Layout, machine *costmodel.Machine, ranks *partition.Division) (plan.Pass, error) {
	if mixOf(machine).GPUs > 0 {
		return scheduleMixed(ctx, l, machine, ranks)
	}
	return scheduleEven(ctx, l, machine, ranks)
}

// scheduleEven cuts for the CPU workers. It tries finer and finer blocks for as long as the predicted time falls.
func scheduleEven(ctx context.Context, l *plan.Layout, machine *costmodel.Machine, ranks *partition.Division) (plan.Pass, error) {
	var best plan.Pass
	costs, lanes := &machine.Lanes[0].Costs, len(machine.Lanes)
	share := Nanos(l, costs, false) / float64(lanes)
	for grain := max(finest, min(coarsest, share/12)); grain >= finest; grain /= 2.5 {
		tasks := partition.Blocks(l, costs, lanes, grain)
		if ranks == nil {
			tasks = partition.JoinNear(tasks, lanes, grain)
		}
		problem, err := rankedProblem(l, tasks, ranks)
		if err != nil {
			return best, err
		}
		pass, err := schedule.HEFT(problem, machine)
		if err != nil {
			return best, err
		}
		if best.Tasks != nil && float64(pass.Makespan()) > 0.995*float64(best.Makespan()) {
			break
		}
		if best = pass; float64(best.Makespan()) < 1.02*share || ctx.Err() != nil {
			break
		}
	}
	return best, ctx.Err()
}

// rankedProblem is Problem for blocks that ranks, if there are several, have yet to divide.
func rankedProblem(l *plan.Layout, tasks []plan.Task, ranks *partition.Division) (*schedule.Problem, error) {
	if ranks != nil {
		tasks = ranks.Assign(l, tasks)
	}
	problem, err := Problem(l, tasks)
	if ranks != nil && problem.Rank == nil { // too small to share
		problem.Rank = make([]int32, len(tasks))
	}
	return problem, err
}

// Problem gives tasks their dependencies and their work.
func Problem(l *plan.Layout, tasks []plan.Task) (*schedule.Problem, error) {
	graph, err := l.Graph(tasks)
	p := &schedule.Problem{Tasks: tasks, Graph: graph, Work: make([]plan.Work, len(tasks)), GPUWork: make([]plan.Work, len(tasks))}
	for i, t := range tasks {
		p.Work[i], p.GPUWork[i] = l.Work(t, l.Problem.RHS), l.WorkOn(true, t, l.Problem.RHS)
	}
	if slices.ContainsFunc(tasks, func(t plan.Task) bool { return t.Rank != 0 }) {
		for _, t := range tasks {
			p.Rank = append(p.Rank, t.Rank)
		}
	}
	return p, err
}
