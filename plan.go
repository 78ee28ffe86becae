package fmm

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"

	"github.com/fmmplan/fmm/exec"
	"github.com/fmmplan/fmm/exec/replay"
	"github.com/fmmplan/fmm/internal/atomicfile"
	"github.com/fmmplan/fmm/plan"
)

// ErrClosed is the result of using a plan after Close.
var ErrClosed = errors.New("the plan is closed")

// Plan is a product that is ready to be applied.
//
// Its methods may be called from many goroutines. Products on one plan take
// turns, since each uses all of its workers; different plans run side by side.
//
// A Plan that was built for several ranks does the work of all of them in this
// process. [LoadPart] runs it across processes.
type Plan struct {
	file    *plan.Plan
	engines []*engine     // one for each pass
	turn    chan struct{} // holds a token while a call is under way
	options RunOptions
	last    *engine // of the last recorded product
	closed  bool
}

func newPlan(file *plan.Plan, stages []plan.Stage) *Plan {
	p := &Plan{file: file, turn: make(chan struct{}, 1)}
	for _, stage := range stages {
		e := &engine{Stage: stage, memory: stage.Layout.Memory(), ranks: file.Ranks}
		p.engines = append(p.engines, e)
		runtime.AddCleanup(p, (*engine).close, e)
	}
	return p
}

// Load reads and validates a plan that Save wrote. Its tables and fields are made
// by Prepare or by the first product.
func Load(path string) (*Plan, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	file, err := plan.Read(f)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	stages, err := file.Open()
	if err != nil {
		return nil, fmt.Errorf("%s: the plan is not valid: %w", path, err)
	}
	p := newPlan(file, stages)
	if err := p.place(); err != nil {
		return nil, fmt.Errorf("%s: the plan is not valid: %w", path, err)
	}
	return p, nil
}

// Save writes the plan to a file. An earlier file is replaced only on success.
// A plan for several ranks is written with the share of each, for [LoadPart].
func (p *Plan) Save(path string) error {
	if p.file.Ranks == 1 {
		return atomicfile.Write(path, p.file.Write)
	}
	outline, dealer, err := p.dealer()
	if err != nil {
		return err
	}
	return atomicfile.Write(path, func(w io.Writer) error { return p.file.WriteShared(w, outline, dealer) })
}

// Apply sets v = G u: the potentials at the targets from charges at the sources.
// For several right-hand sides, both have the shape (N, R) in C order.
func (p *Plan) Apply(ctx context.Context, v, u []complex128) error {
	return p.Eval(ctx, Fields{Scalar: v}, Fields{Scalar: u})
}

// Eval computes potentials, gradients or both from charges, dipoles or both.
// The number of right-hand sides follows from the lengths.
//
// The result has the same bits on every run. Once a plan has served a call of
// some shape, others like it allocate nothing. If the arguments are wrong, out is
// left as it was. If ctx ends, out is left in part written and the plan stays usable.
func (p *Plan) Eval(ctx context.Context, out, in Fields) error {
	return p.apply(ctx, exec.Call{Out: out, In: in})
}

// Adjoint applies the conjugate transpose of Eval, so in lives on the targets and
// out on the sources. A vector in needs Options.Gradient, and one out needs Options.Dipoles.
func (p *Plan) Adjoint(ctx context.Context, out, in Fields) error {
	return p.apply(ctx, exec.Call{Out: out, In: in, Conjugate: true})
}

// apply completes a call and runs it. The kernel is symmetric, so the adjoint is
// its conjugate with sources and targets swapped.
func (p *Plan) apply(ctx context.Context, call exec.Call) (err error) {
	if call.RHS, err = countRHS(&p.file.Problem, call.Out, call.In, call.Conjugate); err != nil {
		return err
	}
	if err := p.enter(ctx); err != nil {
		return err
	}
	defer p.leave()
	e := p.engine(call.Conjugate)
	call.Batch = e.batch()
	if err := e.prepare(ctx, p.options, min(call.Batch, call.RHS)); err != nil {
		return err
	}
	p.last = nil
	if err = e.program.Apply(ctx, e, call); err == nil && p.options.Record {
		p.last = e
	}
	return err
}

// Prepare builds the tables, fields and workers that the first product would otherwise wait for.
func (p *Plan) Prepare(ctx context.Context) error { return p.PrepareFor(ctx, 1, false) }

// PrepareFor is Prepare for calls with so many right-hand sides, of Eval or of Adjoint.
func (p *Plan) PrepareFor(ctx context.Context, rhs int, adjoint bool) error {
	if err := p.enter(ctx); err != nil {
		return err
	}
	defer p.leave()
	return p.engine(adjoint).reserve(ctx, p.options, max(1, rhs))
}

func (p *Plan) engine(adjoint bool) *engine {
	if adjoint {
		return p.engines[len(p.engines)-1]
	}
	return p.engines[0]
}

// RunOptions says how products are run. None of it changes a bit of their results.
type RunOptions struct {
	Schedule replay.Schedule
	Workers  int  // the most threads to use; 0 means as planned
	Pin      bool // keep each worker on one CPU
	OwnNear  bool // each rank sums its own near field, and lends none to idle ranks
	Record   bool // time every task, for Profile and RecordedTrace
}

// Configure sets how later products are run.
func (p *Plan) Configure(options RunOptions) error {
	if options.Workers < 0 || options.Schedule > replay.Steal {
		return fmt.Errorf("there is no such way to run: schedule %d on %d workers", options.Schedule, options.Workers)
	}
	if err := p.enter(context.Background()); err != nil {
		return err
	}
	defer p.leave()
	p.options, p.last = options, nil
	return nil
}

// Close waits for a product under way, then frees the plan's workers and fields.
// A plan that is merely forgotten frees them when it is collected.
func (p *Plan) Close() {
	if p.enter(context.Background()) != nil {
		return
	}
	defer p.leave()
	p.closed = true
	for _, e := range p.engines {
		e.close()
	}
}

// enter waits for the turn of a plan that is open.
func (p *Plan) enter(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case p.turn <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	if p.closed {
		p.leave()
		return ErrClosed
	}
	return nil
}

func (p *Plan) leave() { <-p.turn }
