package bem

import (
	"math"
	"math/cmplx"
	"testing"

	"gonum.org/v1/gonum/cmplxs"

	"github.com/fmmplan/fmm/bem/internal/linear"
	"github.com/fmmplan/fmm/mesh"
)

// denseSolve integrates every pair of triangles accurately and eliminates.
func denseSolve(t *testing.T, s *surface, b []complex128) []complex128 {
	n := s.unknowns()
	matrix, e := linear.NewMatrix(n, n), &tester{surface: s}
	for i := range s.triangles {
		e.aim(&s.triangles[i])
		for j := range s.triangles {
			z := e.accurate(&s.triangles[j])
			for a, row := range s.triangles[i].unknown {
				for c, column := range s.triangles[j].unknown {
					if row >= 0 && column >= 0 {
						matrix.Row(int(row))[column] += z[a][c]
					}
				}
			}
		}
	}
	inverse, ok := linear.Eliminate(matrix, n)
	if !ok {
		t.Fatal("the dense matrix is singular")
	}
	x := make([]complex128, n)
	for i := range x {
		for j, v := range inverse.Row(i) {
			x[i] += v * b[j]
		}
	}
	return x
}

func TestAgainstDenseSolve(t *testing.T) {
	m := join(mesh.Sphere(0.5, 3), mesh.Plate(1, 1, 6, 6), vec{X: 0.3, Z: 0.6})
	travel, patterns := Direction{50, 20}.wave()
	sound, damped := newHelmholtz(3, 1), newHelmholtz(-2+1i, 1)
	for _, c := range []struct {
		k       complex128
		e       equation
		pattern field
		within  float64
	}{
		{0.5, maxwell{0.5}, patterns[0], 1e-2}, // one point to a triangle, against three
		{4, maxwell{4}, patterns[1], 1e-4},
		{sound.k, soft{sound}, field{s: 1}, 1e-4},
		{damped.k, newRigid(damped, m), patterns[0], 1e-4},
	} {
		options := uncalibrated()
		options.Tol = 1e-6
		if err := options.complete(); err != nil {
			t.Fatal(err)
		}
		s := must(newSystem(t.Context(), m, c.k, c.e, 1, 1, options))
		defer s.plan.Close()
		if c.k == 4 { // as a large problem would: one density to a product, and small patches
			s.layout = newLayout(1<<20, 1<<20)
			if err := build[float64](t.Context(), s, s.batch(1)); err != nil {
				t.Fatal(err)
			}
			defer s.plan.Close()
		}
		b := make([]complex128, s.unknowns())
		s.excite([][]complex128{b}, travel, c.pattern)
		got, want := must(s.solveOnce(t.Context(), travel, c.pattern))[0], denseSolve(t, s.surface, b)
		if difference := cmplxs.Distance(got, want, 2) / cmplxs.Norm(want, 2); !(difference < c.within) {
			t.Errorf("%T at k = %g is %.2g from the dense solution", c.e, c.k, difference)
		}
	}
}

func TestClosedFormPotentials(t *testing.T) {
	const k, n = 0.5 + 0.1i, 200
	m := must(mesh.New([]vec{{}, {X: 1, Z: 0.2}, {X: 0.3, Y: 0.8}}, [][3]int32{{0, 1, 2}}))
	source := &newSurface(m, k, soft{}).triangles[0]
	var rule []node // the centres of n² equal parts
	for i := range n {
		for j := range n - i {
			rule = append(rule, node{(float64(i) + 1.0/3) / n, (float64(j) + 1.0/3) / n, 1.0 / (n * n)})
			if i+j < n-1 {
				rule = append(rule, node{(float64(i) + 2.0/3) / n, (float64(j) + 2.0/3) / n, 1.0 / (n * n)})
			}
		}
	}
	size := func(a cvec) float64 { return math.Hypot(cmplx.Abs(a.x), math.Hypot(cmplx.Abs(a.y), cmplx.Abs(a.z))) }
	for _, x := range []vec{
		source.centre.Add(source.normal.Scale(0.03)), source.corner[1].Sub(source.normal.Scale(0.05)),
		source.at(node{u: 1.3}), source.at(node{u: 0.6, v: 0.6}), {X: 2, Y: -1, Z: 1},
	} {
		got, want := source.exact(k, x), source.sampled(k, x, rule)
		if worst := max(cmplx.Abs(got.single/want.single-1), size(got.moment.add(want.moment.times(-1)))/cmplx.Abs(want.single),
			size(got.gradient.add(want.gradient.times(-1)))/size(want.gradient)); !(worst < 3e-3) {
			t.Errorf("at %v the potentials differ by %.2g", x, worst)
		}
	}
}
