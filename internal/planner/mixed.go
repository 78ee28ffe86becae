package planner

import (
	"context"
	"slices"

	"github.com/fmmplan/fmm/costmodel"
	"github.com/fmmplan/fmm/partition"
	"github.com/fmmplan/fmm/plan"
	"github.com/fmmplan/fmm/schedule"
)

const (
	// fillerShare is the part of the GPUs' time that the workers spend on the near field.
	// They also load and store, and must not be the last to end.
	fillerShare = 0.7
	// mostPieces bounds the blocks of a stage on one GPU.
	mostPieces = 64
)

// mixOf describes a machine by its first worker and its first GPU.
func mixOf(machine *costmodel.Machine) (m partition.Mix) {
	for _, lane := range slices.Backward(machine.Lanes) {
		if lane.GPU {
			m.GPU, m.GPUs = lane.Costs, m.GPUs+1
		} else {
			m.CPU, m.Workers = lane.Costs, m.Workers+1
		}
	}
	return m
}

// Costs returns what work costs on a machine, for choosing a method. With GPUs, each
// unit runs at the speed of all lanes together. The scale stays that of one core, for
// the unit that gains most.
func Costs(machine *costmodel.Machine) plan.Costs {
	m := mixOf(machine)
	if m.GPUs == 0 {
		return m.CPU
	}
	var costs plan.Costs
	scale := 1.0
	for u := range costs {
		if m.CPU[u] > 0 && m.GPU[u] > 0 {
			costs[u] = 1 / (float64(m.Workers)/m.CPU[u] + float64(m.GPUs)/m.GPU[u])
			scale = max(scale, m.CPU[u]/costs[u])
		}
	}
	for u := range costs {
		costs[u] *= scale
	}
	return costs
}

// scheduleMixed places a layout on a machine with GPUs. If their memory is short, it also
// tries them on the near field alone, which needs little. The workers do the whole product if they are faster.
func scheduleMixed(ctx context.Context, l *plan.Layout, machine *costmodel.Machine, ranks *partition.Division) (plan.Pass, error) {
	mix := mixOf(machine)
	best, tight, err := scheduleSides(ctx, l, mix, machine, ranks)
	keep := func(pass plan.Pass) {
		if err == nil && pass.Makespan() <= best.Makespan() {
			best = pass
		}
	}
	var pass plan.Pass
	if mix.NearOnly = true; tight && err == nil {
		pass, _, err = scheduleSides(ctx, l, mix, machine, ranks)
		keep(pass)
	}
	if err == nil && float64(best.Makespan()) > Nanos(l, &mix.CPU, false)/float64(mix.Workers) {
		pass, err = scheduleEven(ctx, l, withGPUMemory(machine, func(int) int64 { return 0 }), ranks)
		keep(pass)
	}
	return best, err
}

// scheduleSides starts with one block of each stage for each GPU, and cuts finer while that
// pays. It also reports whether a block that was meant for a GPU ended up on a CPU.
func scheduleSides(ctx context.Context, l *plan.Layout, mix partition.Mix, machine *costmodel.Machine, ranks *partition.Division,
) (best plan.Pass, tight bool, err error) {
	var onGPUs, onCPUs float64
	for _, whole := range l.Whole() {
		if gpu, cpu := mix.Split(l, whole); gpu < cpu {
			onGPUs += gpu
		} else {
			onCPUs += cpu
		}
	}
	grain := max(finest, min(coarsest, max(onGPUs, onCPUs)/12))
	for pieces := 1; pieces <= mostPieces && ctx.Err() == nil; pieces *= 2 {
		tasks, onGPU := mix.Blocks(l, grain, pieces, max(0, fillerShare*onGPUs-onCPUs))
		problem, err := rankedProblem(l, tasks, ranks)
		if err != nil {
			return best, tight, err
		}
		for _, t := range problem.Tasks {
			problem.ForGPU = append(problem.ForGPU, onGPU(t))
		}
		pass, displaced, err := withinMemory(l, problem, machine)
		if err != nil {
			return best, tight, err
		}
		if best.Tasks != nil && float64(pass.Makespan()) > 0.995*float64(best.Makespan()) {
			break
		}
		best, tight = pass, displaced
	}
	return best, tight, ctx.Err()
}

// withinMemory schedules a problem so that each GPU holds all that its tasks need. The
// scheduler counts only fields, so it is offered less until tables and scratch fit as well.
func withinMemory(l *plan.Layout, problem *schedule.Problem, machine *costmodel.Machine) (pass plan.Pass, tight bool, err error) {
	for offered, round := machine, 0; ; round++ {
		static, err := schedule.Plan(problem, offered)
		if err != nil {
			return pass, tight, err
		}
		over := map[int]bool{}
		for lane, tasks := range static.ByLane() {
			if lane != plan.Floating && machine.Lanes[lane].GPU {
				if space := machine.Lanes[lane].Space; l.Footprint(tasks).Total(l.Problem.RHS) > machine.Spaces[space].Bytes {
					over[space] = true
				}
			}
		}
		for t, at := range static.Order {
			lane := static.Slots[t].Lane
			tight = tight || problem.ForGPU[at] && (lane == plan.Floating || !machine.Lanes[lane].GPU)
		}
		if len(over) == 0 {
			return static.Pass, tight, nil
		}
		before := offered
		offered = withGPUMemory(machine, func(space int) int64 {
			if bytes := before.Spaces[space].Bytes; !over[space] {
				return bytes
			} else if round < 12 {
				return min(bytes, static.Bytes[space]) * 3 / 4
			}
			return 0
		})
	}
}

func withGPUMemory(machine *costmodel.Machine, bytes func(space int) int64) *costmodel.Machine {
	m := *machine
	m.Spaces = slices.Clone(m.Spaces)
	for i := range m.Spaces {
		if m.Spaces[i].GPU {
			m.Spaces[i].Bytes = bytes(i)
		}
	}
	return &m
}
