package fmm

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"runtime/debug"
	"slices"

	"github.com/fmmplan/fmm/costmodel"
	"github.com/fmmplan/fmm/internal/planner"
	"github.com/fmmplan/fmm/plan"
)

// DefaultTol is the tolerance of a plan that names none.
const DefaultTol = 1e-3

// Options says what a plan is for. The zero value asks for potentials from
// charges, at the sources themselves, on this machine.
type Options struct {
	// Tol bounds the relative l2 error of each output against the direct sum, for
	// random and for smooth densities. It lies between 1e-12 and 0.1.
	Tol float64
	// Targets are the points at which the field is wanted. Nil means the sources.
	Targets [][3]float64
	// Dipoles allows dipole sources, and Gradient the gradient at the targets.
	Dipoles, Gradient bool
	// RHS is the number of right-hand sides to tune for. Any number can be applied.
	RHS int
	// Workers is the number of threads on each rank. Zero means the platform's cores.
	Workers int
	// Ranks is the number of processes. Zero means one for each of the platform's nodes.
	Ranks int
	// Shares, if set, gives the relative amount of work for each rank, as for nodes of unequal speed.
	Shares []float64
	// Platform is the machine to plan for. Nil means this one, which is calibrated
	// on first use and then remembered.
	Platform *costmodel.Platform
	// Progress, if set, hears of each stage of the work. Total is 0 if unknown.
	Progress func(stage string, done, total int)
}

const (
	// firstShare of the tolerance is the error first allowed in each interaction.
	firstShare = 0.4
	// safeShare of the tolerance is the most that a proof may find. The rest is for
	// the targets and the densities that it did not try.
	safeShare = 0.5
	// attempts is how many methods are tried before the direct sum.
	attempts = 6
	// leanAbove is the memory from which a plan for one rank is proved without its whole
	// product, as those for several always are. A smaller one keeps the tables of its proof.
	leanAbove = 2 << 30
)

// Build plans the product for these points and the wavenumber k, whose imaginary
// part, the damping, is not negative. It copies the points. The same arguments
// and platform give the same plan.
func Build(ctx context.Context, sources [][3]float64, k complex128, opt Options) (*Plan, error) {
	problem := plan.Problem{
		Sources: sources, Targets: opt.Targets, K: k, Tol: cmp.Or(opt.Tol, DefaultTol),
		Dipoles: opt.Dipoles, Gradient: opt.Gradient, RHS: min(cmp.Or(opt.RHS, 1), plan.MaxRHS),
	}
	if err := problem.Check(); err != nil {
		return nil, err
	}
	problem.Sources, problem.Targets = slices.Clone(sources), slices.Clone(opt.Targets)
	b, err := newBuilder(ctx, opt)
	if err != nil {
		return nil, err
	}
	request := planner.Request{
		Problem: &problem, Costs: planner.Costs(b.machine), Eps: firstShare * problem.Tol, Memory: b.memory(),
		GPU:      slices.ContainsFunc(b.machine.Lanes, func(l costmodel.Lane) bool { return l.GPU }),
		Progress: func(done, total int) { b.progress("choosing the tree", done, total) },
	}
	proof := newProof(&problem)
	for attempt, before := 0, math.Inf(1); ; attempt++ {
		method := planner.Direct(&problem)
		if attempt < attempts {
			b.progress("choosing the tree", 0, 0)
			if method, err = planner.Choose(ctx, request); err != nil {
				return nil, err
			}
		}
		p, err := b.assemble(ctx, &problem, method)
		if err != nil {
			return nil, err
		}
		found, err := proof.measure(ctx, p, p.file.Ranks > 1 || p.engines[0].memory.Total(1) > leanAbove, b.progress)
		if err == nil && found <= safeShare*problem.Tol {
			p.file.MeasuredError = proof.worst
			return p, p.place() // the proof has run on the CPU, so the plan is the same with or without GPUs
		}
		p.Close()
		switch {
		case err != nil:
			return nil, err
		case attempt == attempts:
			return nil, fmt.Errorf("the tolerance %g is not reachable: on these points even the float64 direct sum "+
				"is uncertain by %.2g", problem.Tol, found)
		}
		// An error that does not follow the accuracy asked for is rounding.
		request.Double = request.Double || !(found < 0.9*before) && attempt > 1 || !(found < 1)
		factor := 1e-3
		if found < 1 {
			factor = max(factor, min(math.Pow(0.7, float64(attempt+1)), firstShare*problem.Tol/found))
		}
		request.Eps, before = max(request.Eps*factor, 1e-15), found
	}
}

// builder holds the machine that plans are made for.
type builder struct {
	platform []byte
	machine  *costmodel.Machine
	shares   []float64
	assumed  bool // no platform was named, so this machine stands for each rank's
	progress func(stage string, done, total int)
}

func newBuilder(ctx context.Context, opt Options) (*builder, error) {
	b := &builder{progress: opt.Progress, assumed: opt.Platform == nil}
	if b.progress == nil {
		b.progress = func(string, int, int) {}
	}
	var err error
	platform := opt.Platform
	if platform == nil {
		if platform, err = hostPlatform(ctx, b.progress); err != nil {
			return nil, err
		}
	}
	if b.machine, err = platform.Machine(opt.Ranks, opt.Workers); err != nil {
		return nil, err
	}
	if err := b.evenRanks(platform, opt.Shares); err != nil {
		return nil, err
	}
	b.platform, err = platform.Marshal()
	return b, err
}

// evenRanks gives every rank as many workers as the one with the fewest, and checks their shares.
func (b *builder) evenRanks(platform *costmodel.Platform, shares []float64) (err error) {
	workers := make([]int, b.machine.Ranks)
	if shares != nil && len(shares) != len(workers) {
		return fmt.Errorf("there are %d shares for %d ranks", len(shares), len(workers))
	}
	for rank, share := range shares {
		if !(share >= 1e-6 && share <= 1e6) {
			return fmt.Errorf("the share of rank %d is %g; it must lie between 1e-6 and 1e6", rank, share)
		}
	}
	for _, lane := range b.machine.Lanes {
		if !lane.GPU {
			workers[lane.Rank]++
		}
	}
	b.shares = shares
	b.machine, err = platform.Machine(len(workers), slices.Min(workers))
	return err
}

// memory is the bytes that all ranks have together, or 0 if unknown.
func (b *builder) memory() (bytes int64) {
	for rank := range b.machine.Ranks {
		bytes += b.machine.Spaces[b.machine.HostSpace(rank)].Bytes
	}
	if b.assumed { // the ranks may each get a machine like this one
		return bytes * int64(b.machine.Ranks)
	}
	return bytes
}

// assemble schedules a method.
func (b *builder) assemble(ctx context.Context, problem *plan.Problem, method *plan.Method) (*Plan, error) {
	b.progress("scheduling", 0, 0)
	file := &plan.Plan{Problem: *problem, Method: *method, Platform: b.platform, Ranks: b.machine.Ranks}
	for _, lane := range b.machine.Lanes {
		if lane.Rank == 0 && !lane.GPU {
			file.Workers++
		}
	}
	layouts, err := plan.Layouts(&file.Problem, &file.Method)
	if err != nil {
		return nil, err
	}
	ranks := planner.Divide(layouts, b.machine, b.shares)
	for _, l := range layouts {
		pass, err := planner.Schedule(ctx, l, b.machine, ranks)
		if err != nil {
			return nil, err
		}
		file.Passes = append(file.Passes, pass)
	}
	stages, err := file.Stages(layouts)
	if err != nil {
		return nil, err
	}
	return newPlan(file, stages), nil
}

// shedGarbage returns the heap's free memory to the system if a problem is large.
// Fields are mapped outside the heap, so they could not reuse it.
func shedGarbage(p *plan.Problem) {
	if len(p.Sources)+len(p.Targets) > 1<<16 {
		debug.FreeOSMemory()
	}
}
