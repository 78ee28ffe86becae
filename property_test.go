package fmm_test

import (
	"math/cmplx"
	"math/rand/v2"
	"testing"

	"github.com/fmmplan/fmm"
	"github.com/fmmplan/fmm/internal/clouds"
)

// forRandomProblems calls check with seeded problems over shapes, sizes and wavenumbers.
func forRandomProblems(t *testing.T, check func(rng *rand.Rand, points [][3]float64, k complex128, p *fmm.Plan)) {
	shapes := []func(int) [][3]float64{clouds.Sphere, clouds.Cube, clouds.Torus, clouds.Graded, clouds.Plate}
	for seed, shape := range shapes {
		rng := rand.New(rand.NewPCG(uint64(seed), 0))
		points := shape(500 + rng.IntN(2500))
		k := complex(30*rng.Float64()-15, float64(seed%2)*rng.Float64())
		check(rng, points, k, build(t, points, k, fmm.Options{}))
	}
}

func TestLinearity(t *testing.T) {
	forRandomProblems(t, func(rng *rand.Rand, points [][3]float64, k complex128, p *fmm.Plan) {
		x, y := clouds.Normal(len(points), rng.Uint64()), clouds.Normal(len(points), rng.Uint64())
		a := complex(rng.NormFloat64(), rng.NormFloat64())
		want, gy := apply(t, p, x), apply(t, p, y)
		for i := range x {
			x[i], want[i] = x[i]+a*y[i], want[i]+a*gy[i]
		}
		if found := distance(apply(t, p, x), want); !(found < 2e-4) {
			t.Errorf("k = %v: G(x+ay) differs from Gx+aGy by %g", k, found)
		}
	})
}

func TestReciprocity(t *testing.T) {
	forRandomProblems(t, func(rng *rand.Rand, points [][3]float64, k complex128, p *fmm.Plan) {
		x, y := clouds.Normal(len(points), rng.Uint64()), clouds.Normal(len(points), rng.Uint64())
		gx, gy := apply(t, p, x), apply(t, p, y)
		var difference complex128
		var size float64
		for i := range x {
			difference += y[i]*gx[i] - x[i]*gy[i]
			size += cmplx.Abs(y[i]*gx[i]) * cmplx.Abs(y[i]*gx[i])
		}
		if found := cmplx.Abs(difference * difference); !(found < 1e-6*size) {
			t.Errorf("k = %v: y·Gx - x·Gy = %v", k, difference)
		}
	})
}

func TestMovingAndReorderingThePoints(t *testing.T) {
	forRandomProblems(t, func(rng *rand.Rand, points [][3]float64, k complex128, p *fmm.Plan) {
		u := clouds.Normal(len(points), rng.Uint64())
		v := apply(t, p, u)
		turn, shift := cmplx.Rect(1, rng.Float64()), 100*rng.NormFloat64()
		var moved [][3]float64
		var movedU, want []complex128
		for _, i := range rng.Perm(len(points)) {
			z := turn * complex(points[i][0], points[i][2])
			moved = append(moved, [3]float64{points[i][1] + shift, real(z), imag(z) - shift})
			movedU, want = append(movedU, u[i]), append(want, v[i])
		}
		if found := distance(apply(t, build(t, moved, k, fmm.Options{}), movedU), want); !(found < 1e-3) {
			t.Errorf("k = %v: the result moved by %g", k, found)
		}
	})
}
