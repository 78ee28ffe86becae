package operators

import (
	"math"
	"math/cmplx"
	"unsafe"

	"github.com/fmmplan/fmm/kernels"
)

// Matrix is a complex matrix stored by rows. (gonum factors only real ones.)
type Matrix struct {
	Rows, Cols int
	Data       []complex128
}

func newMatrix(rows, cols int) Matrix { return Matrix{rows, cols, make([]complex128, rows*cols)} }

func tabulate(rows, cols int, f func(i, j int) complex128) Matrix {
	m := newMatrix(rows, cols)
	for i := range rows {
		for j := range cols {
			m.Data[i*cols+j] = f(i, j)
		}
	}
	return m
}

// At is the entry in row i and column j.
func (m Matrix) At(i, j int) complex128 { return m.Data[i*m.Cols+j] }

func (m Matrix) row(i int) []complex128 { return m.Data[i*m.Cols : (i+1)*m.Cols] }

// Transpose returns the transpose, without conjugation.
func (m Matrix) Transpose() Matrix {
	return tabulate(m.Cols, m.Rows, func(i, j int) complex128 { return m.At(j, i) })
}

func (m Matrix) adjoint() Matrix {
	return tabulate(m.Cols, m.Rows, func(i, j int) complex128 { return cmplx.Conj(m.At(j, i)) })
}

// corner copies the leading rows and columns, with zeros for those that m lacks.
func (m Matrix) corner(rows, cols int) Matrix {
	c := newMatrix(rows, cols)
	for i := range min(rows, m.Rows) {
		copy(c.row(i), m.row(i))
	}
	return c
}

// Real is a complex matrix as the real one that acts on row vectors of
// interleaved real and imaginary parts. Its rows are padded to whole groups.
type Real[T kernels.Float] struct {
	Rows, Groups int
	Data         []T
}

// Embed returns factor times m as a real matrix.
func Embed[T kernels.Float](m Matrix, factor float64) Real[T] {
	r := Real[T]{Rows: 2 * m.Rows, Groups: (2*m.Cols + kernels.Lanes - 1) / kernels.Lanes}
	width := r.Width()
	r.Data = kernels.Aligned[T](r.Rows * width)
	for i := range m.Rows {
		upper, lower := r.Data[2*i*width:], r.Data[(2*i+1)*width:]
		for j, z := range m.row(i) {
			re, im := T(factor*real(z)), T(factor*imag(z))
			upper[2*j], upper[2*j+1], lower[2*j], lower[2*j+1] = re, im, -im, re
		}
	}
	return r
}

// Width is the padded number of columns.
func (r *Real[T]) Width() int { return r.Groups * kernels.Lanes }

// Apply multiplies n rows of src, each r.Rows long, into rows of dst, each r.Width() long.
func (r *Real[T]) Apply(dst, src []T, n int) { r.applyStrided(dst, r.Width(), src, r.Rows, n) }

// applyStrided is Apply for rows that lie so many values apart.
func (r *Real[T]) applyStrided(dst []T, dstPitch int, src []T, srcPitch, n int) {
	kernels.Gemm(
		kernels.View[T]{Data: dst, Row: dstPitch, Col: kernels.Lanes},
		kernels.View[T]{Data: src, Row: srcPitch, Col: 1},
		kernels.View[T]{Data: r.Data, Row: r.Width(), Col: kernels.Lanes},
		n, r.Groups, r.Rows, false)
}

func reals(z []complex128) []float64 {
	return unsafe.Slice((*float64)(unsafe.Pointer(unsafe.SliceData(z))), 2*len(z))
}

// times is the product m·n.
func (m Matrix) times(n Matrix) Matrix {
	right := Embed[float64](n, 1)
	return m.apply(&right).corner(m.Rows, n.Cols)
}

// apply is the product m·right, with right's padding.
func (m Matrix) apply(right *Real[float64]) Matrix {
	product := newMatrix(m.Rows, right.Width()/2)
	right.Apply(reals(product.Data), reals(m.Data), m.Rows)
	return product
}

// inner is the sum of x·conj(y).
func inner(x, y []complex128) (sum complex128) {
	for i, z := range y[:len(x)] {
		sum += x[i] * cmplx.Conj(z)
	}
	return sum
}

func energy(x []complex128) (sum float64) {
	for _, z := range x {
		sum += abs2(z)
	}
	return sum
}

// subtract removes from x its part along the unit vector q. It returns the
// size of that part and the energy of the rest.
func subtract(x, q []complex128) (part complex128, rest float64) {
	part = inner(x, q)
	for i, z := range q[:len(x)] {
		x[i] -= part * z
		rest += abs2(x[i])
	}
	return part, rest
}

// skeleton is a greedy factorisation of matrices with the same shape: each is
// close to its weights times its basis, whose orthonormal rows span its rows at
// the picks.
type skeleton struct {
	picks          []int
	weights, basis []Matrix
}

// newSkeleton picks up to most rows from the first eligible ones by Gram-Schmidt,
// always the one with the most left over all the matrices. It stops early once
// the squared norm of what is left is within enough.
func newSkeleton(matrices []Matrix, eligible, most int, enough float64) skeleton {
	var s skeleton
	rest := make([]Matrix, len(matrices))
	left := make([]float64, matrices[0].Rows)
	noise := 0.0
	for c, m := range matrices {
		rest[c] = m.corner(m.Rows, m.Cols)
		s.weights = append(s.weights, newMatrix(m.Rows, most))
		s.basis = append(s.basis, newMatrix(most, m.Cols))
		for i := range left {
			left[i] += energy(m.row(i))
			noise = max(noise, 1e-31*left[i])
		}
	}
	for step := range most {
		pick, total := 0, 0.0
		for i, e := range left {
			total += e
			if i < eligible && e > left[pick] {
				pick = i
			}
		}
		if total < enough {
			break
		}
		s.picks = append(s.picks, pick)
		clear(left)
		for c, m := range rest {
			q := s.basis[c].row(step)
			for before := range step { // a second pass keeps the basis orthogonal
				subtract(m.row(pick), s.basis[c].row(before))
			}
			if size := energy(m.row(pick)); size > noise {
				for j, z := range m.row(pick) {
					q[j] = scale(z, 1/math.Sqrt(size))
				}
			}
			for i := range left {
				w, e := subtract(m.row(i), q)
				s.weights[c].row(i)[step] = w
				left[i] += e
			}
		}
	}
	return s
}

// solve returns the matrix that turns the picked rows of matrix c into its basis.
func (s skeleton) solve(c int) Matrix {
	inverse := newMatrix(len(s.picks), len(s.picks))
	for i, pick := range s.picks {
		lower, row := s.weights[c].row(pick), inverse.row(i)
		if lower[i] == 0 {
			continue // only rounding noise was left of this row
		}
		row[i] = 1 / lower[i]
		for j := range i {
			w := lower[j] * row[i]
			for k, z := range inverse.row(j)[:j+1] {
				row[k] -= w * z
			}
		}
	}
	return inverse
}

// principal returns a unitary matrix whose rows are the right singular vectors
// of m, in no order, and the squared singular values. It uses Jacobi's one-sided
// rotations, which keep small singular values accurate.
func principal(m Matrix) (vectors Matrix, energies []float64) {
	columns, n := m.adjoint(), m.Cols
	vectors, energies = newMatrix(n, n), make([]float64, n)
	for i := range n {
		vectors.row(i)[i], energies[i] = 1, energy(columns.row(i))
	}
	for sweep, settled := 0, false; !settled && sweep < 30; sweep++ {
		settled = true
		for i := range n {
			for j := i + 1; j < n; j++ {
				overlap := inner(columns.row(i), columns.row(j))
				if abs2(overlap) <= 1e-6*energies[i]*energies[j] {
					continue // the basis is ordered well enough, and stays exactly orthonormal
				}
				settled = false
				size := cmplx.Abs(overlap)
				zeta := (energies[j] - energies[i]) / (2 * size)
				tan := math.Copysign(1, zeta) / (math.Abs(zeta) + math.Hypot(1, zeta))
				cos := 1 / math.Hypot(1, tan)
				sin := scale(overlap, cos*tan/size)
				for _, a := range [2]Matrix{columns, vectors} {
					x, y := a.row(i), a.row(j)
					for k := range x {
						x[k], y[k] = scale(x[k], cos)-sin*y[k], cmplx.Conj(sin)*x[k]+scale(y[k], cos)
					}
				}
				energies[i], energies[j] = energy(columns.row(i)), energy(columns.row(j))
			}
		}
	}
	return vectors, energies
}

// factors returns two narrow matrices whose product is a square one, up to an allowed squared error, or that one
// alone if it is cheaper to apply. Their width is a multiple of 4. A skeleton of the rows and then one of its
// weights come close to a singular value decomposition.
func (m Matrix) factors(allowed float64) []Matrix {
	n := m.Rows
	rows := newSkeleton([]Matrix{m}, n, n*2/3, allowed/8)
	width := len(rows.picks)
	if width == 0 || width == n*2/3 {
		return []Matrix{m}
	}
	columns := newSkeleton([]Matrix{rows.weights[0].corner(n, width).Transpose()}, width, width, 0)
	left, right := columns.basis[0].Transpose(), columns.weights[0].Transpose().times(rows.basis[0].corner(width, n))
	for allowed *= 7.0 / 8; width > 1 && energy(right.row(width-1)) <= allowed; width-- {
		allowed -= energy(right.row(width - 1))
	}
	if width = (width + 3) &^ 3; width > n*2/5 { // two factors pay only well below half the rank
		return []Matrix{m}
	}
	return []Matrix{left.corner(n, width), right.corner(width, n)}
}
