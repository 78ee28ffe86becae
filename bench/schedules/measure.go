package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/fmmplan/fmm"
	"github.com/fmmplan/fmm/exec/replay"
	"github.com/fmmplan/fmm/internal/cli"
	"github.com/fmmplan/fmm/internal/clouds"
	"github.com/fmmplan/fmm/plan"
)

// result is what was measured on one plan. Times are in seconds.
type result struct {
	Points     int         `json:"points"`
	Tasks      int         `json:"tasks"`
	Workers    int         `json:"workers"`
	Error      float64     `json:"error"`
	Predicted  float64     `json:"predicted_seconds"`
	OneWorker  float64     `json:"one_worker_seconds"`
	Efficiency float64     `json:"efficiency"`
	Quiet      *comparison `json:"seconds"`
	Disturbed  *comparison `json:"disturbed_seconds,omitempty"`
	Overhead   *comparison `json:"overhead_seconds_per_task"`
}

// comparison holds medians over the rounds.
type comparison struct {
	Static  float64 `json:"static"`
	Dynamic float64 `json:"dynamic"`
	Steal   float64 `json:"steal"`
	Ratio   float64 `json:"static_over_better"` // of times in the same round
}

// The rivals are the three schedules in their order, then static on one worker.
const schedules = 3

// samples holds each rival's time in each round.
type samples [][]float64

func (s samples) comparison() *comparison {
	return &comparison{cli.Median(s[replay.Static]), cli.Median(s[replay.Dynamic]), cli.Median(s[replay.Steal]),
		max(s.ratio(replay.Static, replay.Dynamic), s.ratio(replay.Static, replay.Steal))}
}

func (s samples) ratio(a, b replay.Schedule) float64 {
	ratios := slices.Clone(s[a])
	for round := range ratios {
		ratios[round] /= s[b][round]
	}
	return cli.Median(ratios)
}

func measure(ctx context.Context, n int, opt options) (*result, error) {
	cloud, err := clouds.ByName(opt.cloud)
	if err != nil {
		return nil, err
	}
	p, err := fmm.Build(ctx, cloud.Points(n), complex(cloud.K(n), 0), fmm.Options{Tol: opt.tol})
	if err != nil {
		return nil, err
	}
	defer p.Close()
	info := p.Info()
	r := &result{Points: n, Tasks: info.Tasks, Workers: info.Workers, Predicted: info.PredictedSeconds}

	u, v, want := clouds.Normal(n, 1), make([]complex128, n), make([]complex128, n)
	if err := p.Apply(ctx, want, u); err != nil {
		return nil, err
	}
	errs, err := p.Check(ctx, fmm.Fields{Scalar: want}, fmm.Fields{Scalar: u}, min(n, 200), false)
	if err != nil {
		return nil, err
	}
	if r.Error = errs.Scalar; !(r.Error <= info.Tol) {
		return nil, fmt.Errorf("the error %.1e is over the tolerance", r.Error)
	}
	products := func(rival int) (float64, error) {
		run := fmm.RunOptions{Schedule: replay.Schedule(rival), Workers: info.Workers, Pin: opt.pin}
		if rival == schedules {
			run.Schedule, run.Workers = replay.Static, 1
		}
		if err := p.Configure(run); err != nil {
			return 0, err
		}
		if err := p.Prepare(ctx); err != nil {
			return 0, err
		}
		clear(v)
		seconds, err := timeBatch(opt.batch, func() error { return p.Apply(ctx, v, u) })
		if err == nil && !slices.Equal(v, want) {
			err = fmt.Errorf("the result changed under %+v", run)
		}
		return seconds, err
	}

	times, err := inTurn(opt.rounds, opt.least, schedules+1, products)
	if err != nil {
		return nil, err
	}
	r.Quiet, r.OneWorker = times.comparison(), cli.Median(times[schedules])
	r.Efficiency = times.ratio(schedules, replay.Static) / float64(info.Workers)
	if r.Overhead, err = overhead(ctx, p, opt); err != nil || !opt.disturb {
		return r, err
	}
	stop, err := disturb(ctx)
	if err != nil {
		return nil, err
	}
	defer stop()
	if times, err = inTurn(opt.rounds, opt.least, schedules, products); err != nil {
		return nil, err
	}
	r.Disturbed = times.comparison()
	return r, nil
}

type bodyFunc func()

func (f bodyFunc) Do(int, int) error { f(); return nil }

// overhead replays the plan's graph with tasks that do nothing.
func overhead(ctx context.Context, p *fmm.Plan, opt options) (*comparison, error) {
	t, err := p.PredictedTrace()
	if err != nil {
		return nil, err
	}
	pass := &plan.Pass{Tasks: t.Tasks, Slots: t.Planned}
	times, err := inTurn(opt.rounds, opt.least/10, schedules, func(rival int) (float64, error) {
		runner := replay.New(pass, t.Graph, replay.Config{Schedule: replay.Schedule(rival), Workers: len(t.Lanes)})
		defer runner.Close()
		seconds, err := timeBatch(opt.batch/10, func() error { return runner.Run(ctx, bodyFunc(func() {}), nil) })
		return seconds / float64(len(t.Tasks)), err
	})
	if err != nil {
		return nil, err
	}
	return times.comparison(), nil
}

// inTurn times at least so many rounds, for at least so long. The rivals take
// turns and a different one starts each round, so that a change in the machine hits all alike.
func inTurn(rounds int, least time.Duration, rivals int, batch func(rival int) (float64, error)) (samples, error) {
	times := make(samples, rivals)
	for round, start := 0, time.Now(); round < rounds || time.Since(start) < least; round++ {
		for i := range rivals {
			rival := (round + i) % rivals
			seconds, err := batch(rival)
			if err != nil {
				return nil, err
			}
			times[rival] = append(times[rival], seconds)
		}
	}
	return times, nil
}

// timeBatch gives the mean seconds of a call. A median would hide the few
// short products that meet another process's time slice.
func timeBatch(least time.Duration, call func() error) (float64, error) {
	start := time.Now()
	for calls := 1; ; calls++ {
		if err := call(); err != nil {
			return 0, err
		}
		if elapsed := time.Since(start); elapsed >= least {
			return elapsed.Seconds() / float64(calls), nil
		}
	}
}
