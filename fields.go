package fmm

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/fmmplan/fmm/exec"
	"github.com/fmmplan/fmm/plan"
)

// Fields holds values at N points for R right-hand sides, in C order.
//
// Scalar has the shape (N, R) and holds charges or potentials. Vector has the
// shape (N, 3, R) and holds dipoles or gradients. Either may be nil. A dipole d
// at y adds d·∇_y G, and the gradient is with respect to the target.
type Fields = exec.Fields

func newFields(n int, scalar, vector bool) (f Fields) {
	if scalar {
		f.Scalar = make([]complex128, n)
	}
	if vector {
		f.Vector = make([]complex128, 3*n)
	}
	return f
}

// ends returns the points of the input and those of the output.
func ends(p *plan.Problem, adjoint bool) (from, to [][3]float64) {
	if adjoint {
		return p.TargetPoints(), p.Sources
	}
	return p.Sources, p.TargetPoints()
}

// countRHS returns the number of right-hand sides in a call, or why it does not fit the problem.
func countRHS(p *plan.Problem, out, in Fields, adjoint bool) (rhs int, err error) {
	from, to := ends(p, adjoint)
	return countRows(p, out, in, adjoint, len(from), len(to))
}

// countRows is countRHS for so many rows of input and of output. With none at all, it returns 0.
func countRows(p *plan.Problem, out, in Fields, adjoint bool, from, to int) (rhs int, err error) {
	atSources, atTargets := in, out
	if adjoint {
		atSources, atTargets = out, in
	}
	switch {
	case atSources.Vector != nil && !p.Dipoles:
		return 0, errors.New("the plan was not built for dipoles at the sources: build it with --dipoles (Options.Dipoles)")
	case atTargets.Vector != nil && !p.Gradient:
		return 0, errors.New("the plan was not built for gradients at the targets: build it with --gradient (Options.Gradient)")
	case from > 0 && in.Scalar == nil && in.Vector == nil:
		return 0, errors.New("there is no input")
	case to > 0 && out.Scalar == nil && out.Vector == nil:
		return 0, errors.New("there is no output")
	}
	parts := [...]struct {
		name   string
		values []complex128
		rows   int
	}{
		{"input", in.Scalar, from}, {"vector input", in.Vector, 3 * from},
		{"output", out.Scalar, to}, {"vector output", out.Vector, 3 * to},
	}
	for i, part := range parts {
		switch n := len(part.values); {
		case part.values == nil || n == 0 && part.rows == 0:
			continue
		case rhs == 0 && (n == 0 || part.rows == 0 || n%part.rows != 0):
			return 0, fmt.Errorf("the %s has %d values, and the plan needs %d for each right-hand side", part.name, n, part.rows)
		case rhs == 0:
			rhs = n / part.rows
		case n != rhs*part.rows:
			return 0, fmt.Errorf("the %s has %d values, and the plan needs %d for %d right-hand sides", part.name, n, rhs*part.rows, rhs)
		}
		for _, other := range parts[:i] {
			if i >= 2 && overlap(part.values, other.values) {
				return 0, fmt.Errorf("the %s shares memory with the %s", part.name, other.name)
			}
		}
	}
	return rhs, nil
}

func overlap(a, b []complex128) bool {
	start := func(s []complex128) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(s))) }
	return len(b) > 0 && start(a) < start(b)+16*uintptr(len(b)) && start(b) < start(a)+16*uintptr(len(a))
}
