package main

import (
	"context"
	"fmt"
	"time"

	"github.com/fmmplan/fmm"
	"github.com/fmmplan/fmm/exec/replay"
	"github.com/fmmplan/fmm/internal/cli"
	"github.com/fmmplan/fmm/internal/clouds"
)

// checkedPoints are compared with the direct sum.
const checkedPoints = 1000

// timing is a product's time with its error.
type timing struct {
	First   float64   `json:"first_seconds"`
	Seconds []float64 `json:"seconds"` // of the products after the first
	Error   float64   `json:"error"`
}

func (t timing) median() float64 { return cli.Median(t.Seconds) }

// cost is in pair-times per point and right-hand side.
func (t timing) cost(w workload, unit float64) float64 {
	return t.median() / float64(w.N*w.RHS) / unit
}

func (t timing) within(w workload) error {
	if !(t.Error <= w.Tol) {
		return fmt.Errorf("%v: the error is %.1e, so the time does not count", w, t.Error)
	}
	return nil
}

func stopwatch(work func() error) (seconds float64, err error) {
	start := time.Now()
	err = work()
	return time.Since(start).Seconds(), err
}

// repeatedly times work once, and then repeat times more, or with repeat 0 for
// about a second.
func repeatedly(repeat int, work func() error) (t timing, err error) {
	t.First, err = stopwatch(work)
	if repeat == 0 {
		repeat = min(max(int(1/t.First), 5), 2000)
	}
	t.Seconds = make([]float64, repeat)
	for i := 0; i < repeat && err == nil; i++ {
		t.Seconds[i], err = stopwatch(work)
	}
	return t, err
}

// trial is a plan with fields to run it on.
type trial struct {
	workload
	plan    *fmm.Plan
	in, out fmm.Fields
}

// build plans w in this process. The caller closes the plan.
func build(ctx context.Context, w workload) (p *fmm.Plan, seconds float64, err error) {
	points, err := w.points()
	if err != nil {
		return nil, 0, err
	}
	options, err := w.options(points)
	if err != nil {
		return nil, 0, err
	}
	seconds, err = stopwatch(func() error {
		p, err = fmm.Build(ctx, points, w.k(), options)
		return err
	})
	if err != nil {
		return nil, 0, fmt.Errorf("%v: %w", w, err)
	}
	return p, seconds, nil
}

// withTrial plans w in this process and hands it to use.
func withTrial(ctx context.Context, w workload, use func(*trial) error) error {
	p, _, err := build(ctx, w)
	if err != nil {
		return err
	}
	defer p.Close()
	return use(newTrial(w, p))
}

// timeHere plans and times *w in this process, and fills in its size.
func timeHere(ctx context.Context, w *workload) (t timing, err error) {
	err = withTrial(ctx, *w, func(trial *trial) error {
		*w = trial.workload
		if t, err = trial.time(ctx); err != nil {
			return err
		}
		return t.within(*w)
	})
	return t, err
}

func newTrial(w workload, p *fmm.Plan) *trial {
	w.N = p.Info().Sources // there are as many targets
	t := &trial{workload: w, plan: p}
	t.in.Scalar, t.out.Scalar = clouds.Normal(w.N*w.RHS, 1), make([]complex128, w.N*w.RHS)
	vectorIn, vectorOut := w.vectors()
	if vectorIn {
		t.in.Vector = clouds.Normal(3*w.N*w.RHS, 2)
	}
	if vectorOut {
		t.out.Vector = make([]complex128, 3*w.N*w.RHS)
	}
	return t
}

// vectors says whether the input and the output have a vector part.
func (o operator) vectors() (in, out bool) {
	if o.Adjoint {
		return o.Gradient, o.Dipoles
	}
	return o.Dipoles, o.Gradient
}

func (t *trial) product(ctx context.Context) error {
	if t.Adjoint {
		return t.plan.Adjoint(ctx, t.out, t.in)
	}
	return t.plan.Eval(ctx, t.out, t.in)
}

func (t *trial) configure(record bool) error {
	schedule, err := replay.ParseSchedule(t.Schedule)
	if err != nil {
		return err
	}
	return t.plan.Configure(fmm.RunOptions{Schedule: schedule, Record: record})
}

// check returns the error of the last product's worse output.
func (t *trial) check(ctx context.Context) (float64, error) {
	errs, err := t.plan.Check(ctx, t.out, t.in, min(checkedPoints, t.N), t.Adjoint)
	return max(errs.Scalar, errs.Vector), err
}

func (t *trial) time(ctx context.Context) (result timing, err error) {
	if err := t.configure(false); err != nil {
		return result, err
	}
	if err := t.plan.PrepareFor(ctx, t.RHS, t.Adjoint); err != nil {
		return result, err
	}
	if result, err = repeatedly(t.Repeat, func() error { return t.product(ctx) }); err != nil {
		return result, err
	}
	result.Error, err = t.check(ctx)
	return result, err
}

// timeInTurns gives each trial several short turns, so that a change in the machine's speed
// reaches them all. The first product of a turn only refills the caches.
func timeInTurns(ctx context.Context, trials []*trial) ([]timing, error) {
	const rounds, turnSeconds = 12, 0.08
	timings := make([]timing, len(trials))
	for round := range rounds {
		for i, t := range trials {
			if err := t.configure(false); err != nil {
				return nil, err
			}
			repeat := t.Repeat
			if repeat == 0 && round > 0 {
				repeat = int(turnSeconds / timings[i].median())
			}
			turn, err := repeatedly(max(1, repeat), func() error { return t.product(ctx) })
			if err != nil {
				return nil, err
			}
			timings[i].Seconds = append(timings[i].Seconds, turn.Seconds...)
		}
	}
	for i, t := range trials {
		var err error
		if timings[i].Error, err = t.check(ctx); err != nil {
			return nil, err
		}
		if err := timings[i].within(t.workload); err != nil {
			return nil, err
		}
	}
	return timings, nil
}

// profile records two products and returns the faster one's times.
func (t *trial) profile(ctx context.Context) (kinds []fmm.TaskTime, err error) {
	if err := t.configure(true); err != nil {
		return nil, err
	}
	var best float64
	for i := range 2 {
		seconds, err := stopwatch(func() error { return t.product(ctx) })
		if err != nil {
			return nil, err
		}
		if i == 0 || seconds < best {
			best, kinds = seconds, append([]fmm.TaskTime{}, t.plan.Profile()...)
		}
	}
	return kinds, nil
}
