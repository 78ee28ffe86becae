package fmm_test

import (
	"fmt"
	"math"
	"math/cmplx"
	"testing"

	"github.com/fmmplan/fmm"
	"github.com/fmmplan/fmm/internal/clouds"
)

// A long input is searched for its largest value by all workers, in pieces.
func TestOneOddValueInALongInput(t *testing.T) {
	const n, rhs = 3001, 5
	sources, targets := clouds.Sphere(n), clouds.Cube(3)
	p := build(t, sources, 1, fmm.Options{Targets: targets, Dipoles: true, Workers: 3})
	in := fmm.Fields{Scalar: clouds.Normal(n*rhs, 1), Vector: clouds.Normal(3*n*rhs, 2)}
	got, want := make([]complex128, 3*rhs), make([]complex128, 3*rhs)
	for what, values := range map[string][]complex128{"value": in.Scalar, "vector": in.Vector} {
		for _, at := range []int{0, len(values) / 2, len(values) - 1} {
			before := values[at]
			values[at] = complex(math.NaN(), 0)
			place := fmt.Sprintf("%s at point %d of right-hand side %d", what, at/(len(values)/n), at%rhs)
			wantError(t, p.Eval(ctx, fmm.Fields{Scalar: got}, in), place)
			wantError(t, fmm.Direct(ctx, fmm.Fields{Scalar: want}, in, sources, targets, 1), place)

			values[at] = 1e200i // far beyond float32
			if err := fmm.Direct(ctx, fmm.Fields{Scalar: want}, in, sources, targets, 1); err != nil {
				t.Fatal(err)
			}
			err := p.Eval(ctx, fmm.Fields{Scalar: got}, in)
			for i := range got {
				if err != nil || !(cmplx.Abs(got[i]/want[i]-1) < 1e-3) {
					t.Fatalf("with a huge %s, result %d is %v and not %v (%v)", place, i, got[i], want[i], err)
				}
			}
			values[at] = before
		}
	}
}
