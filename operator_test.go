package fmm_test

import (
	"fmt"
	"math/cmplx"
	"slices"
	"testing"

	"github.com/fmmplan/fmm"
	"github.com/fmmplan/fmm/internal/clouds"
)

func randomFields(n int, seed uint64) fmm.Fields {
	return fmm.Fields{Scalar: clouds.Normal(n, seed), Vector: clouds.Normal(3*n, seed+1)}
}

func dot(a, b fmm.Fields) (sum complex128) {
	x, y := slices.Concat(a.Scalar, a.Vector), slices.Concat(b.Scalar, b.Vector)
	for i := range x {
		sum += cmplx.Conj(x[i]) * y[i]
	}
	return sum
}

// placements are the ways in which targets can lie to sources on the unit sphere.
func placements(n int) map[string][][3]float64 {
	return map[string][][3]float64{
		"same":    nil,
		"overlap": append(clouds.Torus(n), clouds.Sphere(3000)[:50]...),
		"far":     clouds.Transform(clouds.Cube(n), [3]float64{1, 1, 1}, [3]float64{40, 7, 0}),
	}
}

func TestWholeOperator(t *testing.T) {
	sources := clouds.Sphere(3000)
	cases := []struct {
		k   complex128
		tol float64
	}{{10 + 0.2i, 1e-3}, {0, 1e-3}, {10, 1e-3}, {4, 2e-5}, {1 + 1i, 5e-6}}
	if testing.Short() {
		cases = cases[:2]
	}
	for name, separate := range placements(2000) {
		for _, c := range cases {
			t.Run(fmt.Sprint(name, c), func(t *testing.T) {
				p := build(t, sources, c.k, fmm.Options{Tol: c.tol, Targets: separate, Dipoles: true, Gradient: true})
				targets := separate
				if targets == nil {
					targets = sources
				}
				if kinds(p) == "" {
					t.Error("the plan is a direct sum")
				}
				x, y := randomFields(len(sources), 1), randomFields(len(targets), 3)
				ax := randomFields(len(targets), 5)
				for _, in := range []fmm.Fields{{Scalar: clouds.Smooth(sources)}, {Vector: x.Vector}, x} {
					for _, out := range []fmm.Fields{{Scalar: ax.Scalar}, {Vector: ax.Vector}, ax} {
						if err := p.Eval(ctx, out, in); err != nil {
							t.Fatal(err)
						}
						if found := errorsOf(out, in, sources, targets, c.k); !(max(found.Scalar, found.Vector) <= c.tol) {
							t.Errorf("charges %t, dipoles %t: errors %+v", in.Scalar != nil, in.Vector != nil, found)
						}
					}
				}

				// The adjoint is the sum with the conjugate kernel, from the targets.
				ay := randomFields(len(sources), 7)
				if err := p.Adjoint(ctx, ay, y); err != nil {
					t.Fatal(err)
				}
				if found := errorsOf(ay, y, targets, sources, -cmplx.Conj(c.k)); !(max(found.Scalar, found.Vector) <= c.tol) {
					t.Errorf("adjoint: errors %+v", found)
				}
				if left, right := dot(y, ax), dot(ay, x); cmplx.Abs(left-right) > c.tol*cmplx.Abs(left)*10 {
					t.Errorf("<y, Ax> = %v but <A*y, x> = %v", left, right)
				}
			})
		}
	}
}

func TestNeutralDensityFromAfar(t *testing.T) {
	sources := clouds.Sphere(3000)
	targets := clouds.Transform(clouds.Sphere(1000), [3]float64{1, 1, 1}, [3]float64{0, 20, 0})
	p := build(t, sources, 0, fmm.Options{Targets: targets})
	if kinds(p) == "" {
		t.Error("the plan is a direct sum")
	}
	for axis := range 3 {
		u := make([]complex128, len(sources))
		for i, y := range sources {
			u[i] = complex(y[axis], 0)
		}
		found := errorsOf(fmm.Fields{Scalar: apply(t, p, u)}, fmm.Fields{Scalar: u}, sources, targets, 0).Scalar
		if !(found <= 1e-3) {
			t.Errorf("linear along axis %d: error %g", axis, found)
		}
	}
}

// column extracts one right-hand side.
func column(values []complex128, r, rhs int) (one []complex128) {
	for i := r; i < len(values); i += rhs {
		one = append(one, values[i])
	}
	return one
}

func TestManyRightHandSides(t *testing.T) {
	const n, rhs = 1500, 200
	points := clouds.Graded(n)
	u := clouds.Normal(n*rhs, 1)
	for workers, batch := range map[int]int{1: 0, 2: 7, 8: 200} {
		p := build(t, points, 6, fmm.Options{Workers: workers, RHS: batch})
		v := apply(t, p, u)
		for _, r := range []int{0, 6, 7, 101, 199} {
			out, in := fmm.Fields{Scalar: column(v, r, rhs)}, fmm.Fields{Scalar: column(u, r, rhs)}
			if found := errorsOf(out, in, points, points, 6).Scalar; !(found <= 1e-3) {
				t.Errorf("%d workers, right-hand side %d: error %g", workers, r, found)
			}
		}
	}
}

func TestBatchesOfDipolesAndGradients(t *testing.T) {
	const n, rhs = 2500, 5
	points := clouds.Duplicates(n)
	for _, k := range []complex128{0.3, 9} {
		p := build(t, points, k, fmm.Options{Dipoles: true, Gradient: true, RHS: 3})
		in, out := randomFields(n*rhs, 1), randomFields(n*rhs, 3)
		if err := p.Eval(ctx, out, in); err != nil {
			t.Fatal(err)
		}
		for r := range rhs {
			one := func(f fmm.Fields) fmm.Fields {
				return fmm.Fields{Scalar: column(f.Scalar, r, rhs), Vector: column(f.Vector, r, rhs)}
			}
			if found := errorsOf(one(out), one(in), points, points, k); !(max(found.Scalar, found.Vector) <= 1e-3) {
				t.Errorf("k = %v, right-hand side %d: errors %+v", k, r, found)
			}
		}
	}
}
