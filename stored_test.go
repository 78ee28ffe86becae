package fmm_test

import (
	"testing"

	"github.com/fmmplan/fmm"
	"github.com/fmmplan/fmm/internal/clouds"
	"github.com/fmmplan/fmm/plan/trace"
)

// The files in plans/ were written in the format version that they name, and are never written again.
func TestStoredPlansStillRun(t *testing.T) {
	sources, targets := clouds.Graded(1500), clouds.Torus(700)
	for name, k := range map[string]complex128{"graded-v1.plan": 7, "two-ranks-v1.plan": 9 + 0.5i, "coarse-v2.plan": 9, "steep-v2.plan": 1} {
		p, err := fmm.Load("plans/" + name)
		if err != nil {
			t.Fatal(err)
		}
		defer p.Close()
		if !p.Info().SeparateTargets {
			holds(t, p, sources, k)
			continue
		}
		in, out := randomFields(len(sources), 1), randomFields(len(targets), 3)
		if err := p.Eval(ctx, out, in); err != nil {
			t.Fatal(err)
		}
		if found := errorsOf(out, in, sources, targets, k); !(max(found.Scalar, found.Vector) <= p.Info().Tol) {
			t.Errorf("%s: errors %+v", name, found)
		}
	}
}

func TestStoredTraceStillOpens(t *testing.T) {
	stored, err := trace.Load("plans/graded-v1.trace.json")
	if err != nil {
		t.Fatal(err)
	}
	if stored.Source != trace.Measured || len(stored.Actual) != len(stored.Tasks) || stored.Makespan() <= 0 {
		t.Errorf("a %s trace of %d tasks and %d slots", stored.Source, len(stored.Tasks), len(stored.Actual))
	}
}
