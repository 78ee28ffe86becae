package bem

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/cmplx"
	"runtime/debug"

	"github.com/fmmplan/fmm"
	"github.com/fmmplan/fmm/bem/internal/linear"
	"github.com/fmmplan/fmm/kernels"
	"github.com/fmmplan/fmm/mesh"
)

// system is an assembled equation, with its precision hidden.
type system struct {
	*surface
	options    Options
	productTol float64
	plan       *fmm.Plan
	stats      *linear.Stats
	solve      func(context.Context, linear.Sweep) error
}

// newSystem checks a problem and assembles it. Products will be of up to
// vectors at once. Rounding errors in the matrix grow by the factor cancellation.
func newSystem(ctx context.Context, m *mesh.Mesh, k complex128, e equation, vectors int, cancellation float64, options Options) (*system, error) {
	if cmplx.IsNaN(k) || cmplx.IsInf(k) || imag(k) < 0 {
		return nil, fmt.Errorf("the wavenumber %v must be finite, with no negative imaginary part", k)
	}
	if err := m.Check(); err != nil {
		return nil, err
	}
	if err := Resolution(m, k); err != nil {
		return nil, err
	}
	s := &system{surface: newSurface(m, k, e), options: options}
	if s.unknowns() == 0 {
		return nil, errors.New("the mesh has no inner edge or vertex to carry an unknown; refine it")
	}
	if err := s.fits(); err != nil {
		return nil, err
	}
	var single bool
	if s.productTol, single = s.accuracy(options.Tol, cancellation); single {
		return s, build[float32](ctx, s, s.batch(vectors))
	}
	return s, build[float64](ctx, s, s.batch(vectors))
}

// build makes the plan, the matrices and the solver in precision T.
func build[T kernels.Float](ctx context.Context, s *system, batch batch) (err error) {
	s.plan, err = fmm.Build(ctx, s.cloud(), s.k, fmm.Options{
		Tol: s.productTol, Gradient: s.gradient, RHS: batch.vectors * batch.densities, Platform: s.options.Platform, Progress: s.planning,
	})
	if err != nil {
		return err
	}
	// Planning and assembly each leave much garbage, which would add to the next peak.
	debug.FreeOSMemory()
	correction, preconditioner, err := assemble[T](ctx, s.surface, &s.options)
	if err != nil {
		s.plan.Close()
		return err
	}
	debug.FreeOSMemory()
	solver := &linear.Solver[T]{Preconditioner: preconditioner, Tol: s.options.Tol, MaxIterations: s.options.MaxIterations, Round: batch.vectors}
	solver.Apply = newOperator(s.surface, s.plan, batch, correction, &solver.Workspace).apply
	s.stats = &solver.Stats
	s.solve = func(ctx context.Context, sweep linear.Sweep) error {
		sweep.N = s.unknowns()
		solver.Progress = func(lo, hi int, residual float64) {
			const total = 1000
			part := min(max(math.Log(residual)/math.Log(solver.Tol), 0), 1)
			done := (float64(lo) + part*float64(hi-lo)) / float64(sweep.Items*sweep.Width)
			s.options.Progress(Progress{"solving", int(total * done), total, residual})
		}
		return solver.Solve(ctx, sweep)
	}
	return nil
}

func (s *system) planning(stage string, done, total int) {
	s.options.Progress(Progress{Stage: stage, Done: done, Total: total})
}

// solveOnce solves for the incident fields pattern·e^{ik travel·x}.
func (s *system) solveOnce(ctx context.Context, travel vec, patterns ...field) (solutions [][]complex128, err error) {
	err = s.solve(ctx, linear.Sweep{
		Items: 1, Width: len(patterns),
		Fill: func(_ int, b [][]complex128) { s.excite(b, travel, patterns...) },
		Use: func(_ int, x [][]complex128) {
			for _, vector := range x {
				solutions = append(solutions, append([]complex128(nil), vector...))
			}
		},
		Finished: func(int) error { return nil },
	})
	return solutions, err
}

func (s *system) report() Report {
	return Report{
		Formulation: s.name(s.closed, s.open), Unknowns: s.unknowns(), Points: s.pointCount(), ProductTol: s.productTol,
		Solved: s.stats.Solved, Iterations: s.stats.Iterations, Products: s.stats.Products, Residual: s.stats.Residual,
	}
}

// attributes returns the real part, the imaginary part and the magnitude of a
// quantity of one or three components at the centre of each triangle.
func (s *surface) attributes(name string, width int, value func(t *triangle) [3]complex128) []mesh.Attribute {
	n := len(s.triangles)
	re, im, magnitude := make([]float64, width*n), make([]float64, width*n), make([]float64, n)
	for i := range s.triangles {
		t := &s.triangles[i]
		at, components := int(t.index), value(t)
		for c, z := range components[:width] {
			re[width*at+c], im[width*at+c] = real(z), imag(z)
			magnitude[at] = math.Hypot(magnitude[at], cmplx.Abs(z))
		}
	}
	return []mesh.Attribute{{Name: name + "_magnitude", Values: magnitude}, {Name: name + "_real", Values: re}, {Name: name + "_imag", Values: im}}
}
