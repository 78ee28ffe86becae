package fmm

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/fmmplan/fmm/costmodel"
	"github.com/fmmplan/fmm/internal/clouds"
	"github.com/fmmplan/fmm/plan"
)

// deepTrees is a platform on which small clouds get deep trees.
func deepTrees() *costmodel.Platform {
	costs := costmodel.Prior()
	for u := plan.UnitPair32; u <= plan.UnitShort64; u++ {
		costs[u] *= 30
	}
	return costmodel.Host(costs)
}

// With plane waves alone the results have the same bits. Dense levels add their
// translations in an order that depends on the blocks.
func TestLeanProofFindsWhatTheWholeProductGives(t *testing.T) {
	for name, c := range map[string]struct {
		sources [][3]float64
		k       complex128
		options Options
		kinds   []string
	}{
		"waves":       {clouds.Sphere(5000), 30, Options{Tol: 1e-2}, []string{"waves"}},
		"dense":       {clouds.Cube(3000), 0, Options{Tol: 1e-2, Gradient: true}, []string{"dense"}},
		"both kinds":  {clouds.Graded(3000), 16 + 0.5i, Options{Dipoles: true, Gradient: true}, []string{"waves", "dense"}},
		"targets":     {clouds.Graded(3000), 8, Options{Tol: 1e-2, Targets: clouds.Graded(2500), Dipoles: true}, []string{"waves", "dense"}},
		"float64":     {clouds.Duplicates(3000), 2, Options{Tol: 1e-6}, []string{"dense"}},
		"direct sums": {clouds.Sphere(200), 900, Options{Targets: clouds.Duplicates(90), Gradient: true}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			c.options.Platform, c.options.Ranks, c.options.Workers = deepTrees(), 2, 1
			p, err := Build(t.Context(), c.sources, c.k, c.options)
			if err != nil {
				t.Fatal(err)
			}
			defer p.Close()
			var kinds []string
			for _, l := range p.Info().Levels {
				kinds = append(kinds, l.Kind)
			}
			if kinds = slices.Compact(kinds); !slices.Equal(kinds, c.kinds) {
				t.Fatalf("the levels are %v", kinds)
			}
			if p.engines[0].program != nil {
				t.Error("planning for ranks made the whole product's tables")
			}
			lean, whole, quiet := newProof(&p.file.Problem), newProof(&p.file.Problem), func(string, int, int) {}
			got, err := lean.measure(t.Context(), p, true, quiet)
			if err != nil {
				t.Fatal(err)
			}
			want, err := whole.measure(t.Context(), p, false, quiet)
			if err != nil || !(math.Abs(got-want) <= 0.01*want) || lean.worst != p.Info().MeasuredError {
				t.Fatalf("the lean proof finds %g and the whole product %g, error %v", got, want, err)
			}
			for i, trial := range lean.trials {
				ref := *trial.reference
				ref.want = whole.trials[i].reference.got
				found, most := ref.errors(0), 0.0
				if slices.Contains(kinds, "dense") {
					most = 0.01 * p.Info().Tol
				}
				if !(max(found.Scalar, found.Vector) <= most) {
					t.Errorf("trial %d: the results differ by %+v", i, found)
				}
			}
		})
	}
}

func TestPlansForRanksNeedNotFitThisMachine(t *testing.T) {
	defer func(real func() int64) { hostMemory = real }(hostMemory)
	hostMemory = func() int64 { return 1 << 16 }
	options := Options{Platform: deepTrees(), Ranks: 4, Workers: 1}
	p, err := Build(t.Context(), clouds.Sphere(2000), 8, options)
	if err != nil {
		t.Fatal(err)
	}
	defer p.Close()
	if err := p.Prepare(t.Context()); err == nil || !strings.Contains(err.Error(), "this machine has") {
		t.Errorf("the whole product here: %v", err)
	}
}
