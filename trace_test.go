package fmm_test

import (
	"bytes"
	"slices"
	"testing"

	"github.com/fmmplan/fmm"
	"github.com/fmmplan/fmm/exec/replay"
	"github.com/fmmplan/fmm/internal/clouds"
	"github.com/fmmplan/fmm/plan/diff"
	"github.com/fmmplan/fmm/plan/trace"
)

// throughFile returns a trace as it reads back from its file.
func throughFile(t *testing.T, get func() (*trace.Trace, error)) *trace.Trace {
	t.Helper()
	var file bytes.Buffer
	got, err := get()
	if err == nil {
		err = got.Write(&file)
	}
	if err == nil {
		got, err = trace.Read(&file)
	}
	if err != nil {
		t.Fatal(err)
	}
	return got
}

func TestTracesMatchTheirPlan(t *testing.T) {
	const n = 3000
	p := build(t, clouds.Sphere(n), 9, fmm.Options{})
	u := clouds.Normal(n, 1)
	want := apply(t, p, u)
	if _, err := p.RecordedTrace(); err == nil {
		t.Error("an unrecorded product has a trace")
	}
	predicted := throughFile(t, p.PredictedTrace)
	if got := float64(predicted.Makespan()) / 1e9; got != p.Info().PredictedSeconds {
		t.Errorf("the prediction is of %v s", got)
	}
	for schedule := range replay.Steal + 1 {
		if err := p.Configure(fmm.RunOptions{Schedule: schedule, Record: true}); err != nil {
			t.Fatal(err)
		}
		if !slices.Equal(apply(t, p, u), want) {
			t.Errorf("%v changes the result", schedule)
		}
		recorded := throughFile(t, p.RecordedTrace)
		r := diff.Compare("plan", predicted, "run", recorded)
		if !r.SameProblem || r.Changes.Common != p.Info().Tasks || r.B.Makespan < r.B.LowerBound || r.B.Work <= 0 {
			t.Errorf("%v: notes %q, changes %+v, run %+v", schedule, r.Notes, r.Changes, r.B)
		}
		if !slices.Equal(recorded.Planned, predicted.Planned) || !slices.Equal(recorded.Work, predicted.Work) {
			t.Errorf("%v: the trace holds another plan", schedule)
		}
	}

	apply(t, p, clouds.Normal(8*n, 2))
	if batch := throughFile(t, p.RecordedTrace); int64(batch.Drift().Planned) < 3*predicted.Makespan()/2 {
		t.Errorf("eight right-hand sides are predicted to take %v, and one %d ns", batch.Drift().Planned, predicted.Makespan())
	}
}

func TestTracesTellProblemsApart(t *testing.T) {
	points := clouds.Cube(50)
	first := throughFile(t, build(t, points, 1, fmm.Options{}).PredictedTrace)
	if same := throughFile(t, build(t, points, 1, fmm.Options{Workers: 1}).PredictedTrace); !slices.Equal(first.Problem, same.Problem) {
		t.Errorf("%v became %v", first.Problem, same.Problem)
	}
	moved := slices.Clone(points)
	moved[49][2] += 1e-9
	for _, p := range []*fmm.Plan{build(t, moved, 1, fmm.Options{}), build(t, points, 1+1i, fmm.Options{})} {
		if other := throughFile(t, p.PredictedTrace); slices.Equal(first.Problem, other.Problem) {
			t.Errorf("two problems are both %v", first.Problem)
		}
	}
}
