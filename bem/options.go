package bem

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"github.com/fmmplan/fmm/bem/internal/linear"
	"github.com/fmmplan/fmm/costmodel"
	"github.com/fmmplan/fmm/internal/parallel"
)

// ErrNotConverged is the cause of a solve that stopped above its tolerance.
var ErrNotConverged = linear.ErrNotConverged

// The defaults and limits of [Options].
const (
	MinTol               = 1e-7
	MaxTol               = 1e-2
	DefaultTol           = 1e-3
	DefaultMaxIterations = 2000
)

// Options adjust a solver. The zero value is good.
type Options struct {
	// Tol bounds the relative residual of every right-hand side, from MinTol
	// to MaxTol. The tolerance of the product follows from it.
	Tol float64
	// MaxIterations bounds GMRES on each group of right-hand sides.
	MaxIterations int
	// Platform is the machine that the product is planned for; nil is this one.
	Platform *costmodel.Platform
	// Progress, if set, is called often, by one goroutine at a time.
	Progress func(Progress)
}

// Progress says how far a stage of the work has come.
type Progress struct {
	Stage       string
	Done, Total int     // Total is zero if unknown
	Residual    float64 // zero unless GMRES is running
}

// Report describes a solver and its work so far.
type Report struct {
	Formulation string  `json:"formulation"`
	Unknowns    int     `json:"unknowns"`
	Points      int     `json:"points"`      // in the product
	ProductTol  float64 `json:"product_tol"` // of the product
	Solved      int     `json:"solved"`      // independent right-hand sides
	Iterations  int     `json:"iterations"`
	Products    int     `json:"products"` // vectors that the matrix was applied to
	// Residual bounds ‖b − Ax‖/‖b‖ for every incident wave, with Ax from a
	// fresh product and not from GMRES's own recurrence.
	Residual float64 `json:"residual"`
}

// complete fills in the defaults and checks the rest.
func (o *Options) complete() error {
	o.Tol, o.MaxIterations = cmp.Or(o.Tol, DefaultTol), cmp.Or(o.MaxIterations, DefaultMaxIterations)
	if !(o.Tol >= MinTol && o.Tol <= MaxTol) {
		return fmt.Errorf("the tolerance must be from %g to %g, not %g", MinTol, MaxTol, o.Tol)
	}
	if o.MaxIterations < 0 {
		return fmt.Errorf("the limit on iterations must be positive, not %d", o.MaxIterations)
	}
	if o.Progress == nil {
		o.Progress = func(Progress) {}
	}
	return nil
}

// loop is [parallel.Ranges] with progress, which stops at an error or a cancellation.
func (o *Options) loop(ctx context.Context, stage string, n, grain int, start func() func(lo, hi int) error) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var mutex sync.Mutex
	done := 0
	o.Progress(Progress{Stage: stage, Total: n})
	parallel.Ranges(n, grain, func() func(int, int) {
		body := start()
		return func(lo, hi int) {
			if ctx.Err() != nil {
				return
			}
			if err := body(lo, hi); err != nil {
				stop(err)
			}
			mutex.Lock()
			defer mutex.Unlock()
			done += hi - lo
			o.Progress(Progress{Stage: stage, Done: done, Total: n})
		}
	})
	return context.Cause(ctx)
}
