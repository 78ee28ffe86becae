package operators

import (
	"math"
	"testing"

	"github.com/fmmplan/fmm/kernels"
)

// leafError passes the field of a source through a basis and its polynomials, and returns the relative errors of
// the potential and the gradient in the box.
func leafError(b *Basis, source [3]float64) (potential, gradient float64) {
	p, points := NewPolynomials[float64](b, 0.1), inBox(200)
	field := b.inner.apply(b.Members, 1, func(_, j int) complex128 { return green(b.kappa, along(source, -1, b.inner.at(j))) })
	sorted, n := make([]float64, p.Sorted), len(points)
	e := kernels.Expansion[float64]{Degree: p.Degree, Places: p.Places, Data: make([]float64, p.Pitch), Pitch: p.Pitch}
	p.Sort(sorted, reals(field.Data))
	p.Incoming(e.Data, sorted, 1)
	block := kernels.Block[float64]{
		Targets: make([]float64, 3*n), TargetStride: n, NumTargets: n, RHS: 1, Form: kernels.Gradient,
		Out: make([]float64, 8*n), OutStride: n, Scale: 1, GradientScale: 1,
	}
	for i := range block.Targets {
		block.Targets[i] = points[i%n][i/n]
	}
	kernels.Evaluate(&block, &e)
	var wrong, all [2]float64
	for i, x := range points {
		d := along(x, -1, source)
		g, r := green(b.kappa, d), norm(d)
		for c := range 4 {
			want, kind := g, min(c, 1)
			if c > 0 {
				want *= scale(1i*b.kappa-complex(1/r, 0), d[c-1]/r)
			}
			wrong[kind] += abs2(complex(block.Out[2*c*n+i], block.Out[(2*c+1)*n+i]) - want)
			all[kind] += abs2(want)
		}
	}
	return math.Sqrt(wrong[0] / all[0]), math.Sqrt(wrong[1] / all[1])
}

func TestPolynomialsKeepTheAccuracyOfTheBasis(t *testing.T) {
	for _, kappa := range []complex128{0, 0.1, 3, -6, 1 + 0.5i} {
		for _, eps := range []float64{4e-3, 4e-4, 1e-5} {
			for _, steep := range []bool{false, true} {
				b := NewBasis(kappa, Rank(kappa, eps), steep)
				if potential, gradient := leafError(b, [3]float64{2.2, -0.7, 0.4}); !(potential < 2.5*eps && gradient < 60*eps) {
					t.Errorf("kappa %v, steep %t: errors %.2g and %.2g for %g", kappa, steep, potential, gradient, eps)
				}
			}
		}
	}
}

// Far from a source its gradient is a small part of its field, which only a steep basis resolves.
func TestSteepBasesHoldTheGradientsOfDistantSources(t *testing.T) {
	source := [3]float64{24, -15, 10}
	_, flat := leafError(NewBasis(0, 44, false), source)
	_, steep := leafError(NewBasis(0, 44, true), source)
	if !(steep < 2e-4 && steep < flat/3) {
		t.Errorf("the errors are %.2g with a steep basis and %.2g without", steep, flat)
	}
}

func TestRankErrorInvertsRank(t *testing.T) {
	for _, kappa := range []complex128{0, 2, 3i} {
		for rank := 20; rank <= 600; rank += 4 {
			if got := Rank(kappa, RankError(kappa, rank)); got != rank {
				t.Fatalf("kappa %v: rank %d comes back as %d", kappa, rank, got)
			}
		}
	}
}
