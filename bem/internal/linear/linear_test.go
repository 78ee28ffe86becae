package linear

import (
	"context"
	"errors"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/cmplxs"

	"github.com/fmmplan/fmm/kernels"
)

// randomMatrix returns diagonal times the identity plus noise whose eigenvalues fill the unit disc.
func randomMatrix(n int, diagonal complex128) Matrix {
	rng := rand.New(rand.NewPCG(3, 4))
	a := NewMatrix(n, n)
	for i := range a.Data {
		a.Data[i] = complex(rng.NormFloat64(), rng.NormFloat64()) / complex(math.Sqrt(2*float64(n)), 0)
	}
	for i := range n {
		a.Row(i)[i] += diagonal
	}
	return a
}

func sparseOf[T kernels.Float](a Matrix) *Sparse[T] {
	const height = 8
	s := NewSparse[T](a.Rows, height)
	var columns []int32
	for j := range a.Cols {
		columns = append(columns, int32(j))
	}
	for lo := 0; lo < a.Rows; lo += height {
		transpose := a.band(lo, min(height, a.Rows-lo)).adjoint()
		for i, z := range transpose.Data {
			transpose.Data[i] = cmplx.Conj(z)
		}
		s.SetPanel(lo, columns, transpose)
	}
	return s
}

// bidiagonal returns a preconditioner whose patches overlap.
func bidiagonal[T kernels.Float](n int) *Patches[T] {
	const width = 5
	p := NewPatches[T](n, width)
	for lo := 0; lo < n; lo += width {
		values := NewMatrix(min(width+1, n-lo), min(width, n-lo))
		var rows []int32
		for i := range values.Rows {
			rows = append(rows, int32(lo+i))
			for j := range values.Cols {
				values.Row(i)[j] = map[int]complex128{0: 1 + 1i, 1: 0.1}[i-j]
			}
		}
		p.Set(lo, rows, values)
	}
	return p
}

func solverOf[T kernels.Float](a Matrix, tol float64, restart int) *Solver[T] {
	s := &Solver[T]{Preconditioner: bidiagonal[T](a.Rows), Tol: tol, MaxIterations: 500, Restart: restart, Round: 2, Progress: func(int, int, float64) {}}
	matrix := sparseOf[T](a)
	s.Apply = func(_ context.Context, dst, src Block[T]) error {
		clear(dst.data)
		matrix.AddProduct(dst, src, &s.Workspace)
		return nil
	}
	return s
}

// checkSweep solves for waves whose rank grows with spread, and for a zero
// vector, and measures each residual in float64. It returns the number of groups.
func checkSweep[T kernels.Float](t *testing.T, s *Solver[T], a Matrix, items int, spread float64) (groups int) {
	t.Helper()
	wave := func(item int, b []complex128) {
		for i := 0; i < len(b) && item != 1; i++ {
			b[i] = cmplx.Rect(float64(1+item), spread*float64(item*i)/float64(items*len(b)))
		}
	}
	residuals, finished := slices.Repeat([]float64{math.NaN()}, items), 0
	err := s.Solve(t.Context(), Sweep{
		N: a.Rows, Items: items, Width: 1,
		Fill: func(item int, b [][]complex128) { wave(item, b[0]) },
		Use: func(item int, x [][]complex128) {
			b := make([]complex128, a.Rows)
			wave(item, b)
			residuals[item] = cmplxs.Distance(a.times(Matrix{a.Rows, 1, x[0]}).Data, b, 2) / max(cmplxs.Norm(b, 2), 1e-300)
		},
		Finished: func(n int) error { groups, finished = groups+1, n; return nil },
	})
	if worst := slices.Max(residuals); err != nil || finished != items || !(worst <= 1.01*s.Residual+s.Tol/100) || s.Residual > s.Tol {
		t.Errorf("%d finished with residual %g, reported %+v, error %v", finished, worst, s.Stats, err)
	}
	return groups
}

func TestSolve(t *testing.T) {
	a := randomMatrix(301, 1.5i)
	single := solverOf[float32](a, 1e-4, 0)
	if checkSweep(t, single, a, 100, 20); single.Solved > 14 {
		t.Errorf("solved %d right-hand sides for waves of rank about 11", single.Solved)
	}
	checkSweep(t, solverOf[float32](a, 1e-4, 12), a, 3, 20)
	checkSweep(t, solverOf[float64](a, 1e-10, 0), a, 40, 5)
	if groups := checkSweep(t, solverOf[float32](a, 1e-3, 0), a, 200, 1500); groups < 2 {
		t.Error("a sweep of high rank finished nothing before its end")
	}
	for n := 1; n < 7; n++ { // more right-hand sides than unknowns
		tiny := randomMatrix(n, 0.5)
		checkSweep(t, solverOf[float32](tiny, 1e-4, 0), tiny, 20, 9)
	}
}

// On a cyclic shift GMRES makes no progress at all until its last step.
func TestStagnation(t *testing.T) {
	const n = 30
	a := NewMatrix(n, n)
	for i := range n {
		a.Row((i + 1) % n)[i] = 1
	}
	s := solverOf[float32](a, 1e-4, 0)
	err := s.Solve(t.Context(), Sweep{
		N: n, Items: 1, Width: 1,
		Fill: func(_ int, b [][]complex128) { b[0][0] = 1 },
		Use:  func(int, [][]complex128) {}, Finished: func(int) error { return nil },
	})
	if err != nil || s.Iterations > n {
		t.Errorf("%+v, %v", s.Stats, err)
	}
}

func TestSingularSystemIsAnError(t *testing.T) {
	a := randomMatrix(20, 2)
	clear(a.Row(0))
	err := solverOf[float32](a, 1e-3, 0).Solve(t.Context(), Sweep{N: 20, Items: 1, Width: 1, Fill: func(_ int, b [][]complex128) { b[0][0], b[0][1] = 1, 1 }})
	if !errors.Is(err, ErrNotConverged) {
		t.Errorf("got %v", err)
	}
}

func TestEliminate(t *testing.T) {
	a := randomMatrix(30, 0)
	x, ok := Eliminate(randomMatrix(30, 0), 7)
	if !ok || !cmplxs.EqualApprox(a.times(x).Data, identity(30).columns(23, 7).Data, 1e-10) {
		t.Error("the columns do not invert the matrix")
	}
	if _, ok := Eliminate(NewMatrix(3, 3), 1); ok {
		t.Error("inverted zero")
	}
}
