package linear

import (
	"math"
	"math/cmplx"

	"gonum.org/v1/gonum/cmplxs"
)

// Matrix is a small dense matrix in row-major order.
type Matrix struct {
	Rows, Cols int
	Data       []complex128
}

// NewMatrix returns a matrix of zeros.
func NewMatrix(rows, cols int) Matrix { return Matrix{rows, cols, make([]complex128, rows*cols)} }

func identity(n int) Matrix {
	m := NewMatrix(n, n)
	for i := range n {
		m.Row(i)[i] = 1
	}
	return m
}

// Row returns row i, sharing its storage.
func (m Matrix) Row(i int) []complex128 { return m.Data[i*m.Cols:][:m.Cols] }

// band returns n rows from row lo on, sharing their storage.
func (m Matrix) band(lo, n int) Matrix { return Matrix{n, m.Cols, m.Data[lo*m.Cols:][:n*m.Cols]} }

// columns returns a copy of n columns from column lo on.
func (m Matrix) columns(lo, n int) Matrix {
	c := NewMatrix(m.Rows, n)
	for i := range m.Rows {
		copy(c.Row(i), m.Row(i)[lo:])
	}
	return c
}

func (m Matrix) adjoint() Matrix {
	h := NewMatrix(m.Cols, m.Rows)
	for i := range m.Rows {
		for j, v := range m.Row(i) {
			h.Row(j)[i] = cmplx.Conj(v)
		}
	}
	return h
}

// addProduct adds factor·a·b to m.
func (m Matrix) addProduct(factor complex128, a, b Matrix) {
	for i := range a.Rows {
		for p, v := range a.Row(i) {
			if v != 0 {
				cmplxs.AddScaled(m.Row(i), factor*v, b.Row(p))
			}
		}
	}
}

func (m Matrix) times(b Matrix) Matrix {
	c := NewMatrix(m.Rows, b.Cols)
	c.addProduct(1, m, b)
	return c
}

func square(z complex128) float64 { return real(z)*real(z) + imag(z)*imag(z) }

// Eliminate returns the last n columns of the inverse of a. It overwrites a,
// and reports false if a is singular.
func Eliminate(a Matrix, n int) (Matrix, bool) {
	size := a.Rows
	x := NewMatrix(size, n)
	copy(x.band(size-n, n).Data, identity(n).Data)
	touched := size - n // the rows of x above this one are still zero
	for k := range size {
		pivot, largest := k, 4*square(a.Row(k)[k]) // an exchange must be worth the fill
		for i := k + 1; i < size; i++ {
			if s := square(a.Row(i)[k]); s > largest {
				pivot, largest = i, s
			}
		}
		if !(largest > 0) {
			return x, false
		}
		if pivot != k {
			swap(a.Row(k), a.Row(pivot))
			swap(x.Row(k), x.Row(pivot))
			if pivot >= touched {
				touched = min(touched, k)
			}
		}
		inverse := 1 / a.Row(k)[k]
		cmplxs.Scale(inverse, a.Row(k)[k+1:])
		cmplxs.Scale(inverse, x.Row(k))
		for i := k + 1; i < size; i++ {
			if factor := -a.Row(i)[k]; factor != 0 {
				cmplxs.AddScaled(a.Row(i)[k+1:], factor, a.Row(k)[k+1:])
				if k >= touched {
					cmplxs.AddScaled(x.Row(i), factor, x.Row(k))
				}
			}
		}
	}
	for k := size - 2; k >= 0; k-- {
		for j := k + 1; j < size; j++ {
			cmplxs.AddScaled(x.Row(k), -a.Row(k)[j], x.Row(j))
		}
	}
	return x, true
}

func swap(a, b []complex128) {
	for i := range a {
		a[i], b[i] = b[i], a[i]
	}
}

// selection is the result of [dominant].
type selection struct {
	mix      Matrix    // V·mix is orthonormal
	lengths  []float64 // of each candidate
	rest     []float64 // the length of each candidate outside the span of V·mix
	smallest float64   // the last pivot
}

// dominant is Gram–Schmidt with pivoting on the candidates V·weights, known by
// gram = VᴴV alone. It stops when what is left of each is shorter than floor,
// or than fraction times the longest, and it has a multiple of round vectors.
func dominant(gram, weights Matrix, floor, fraction float64, round int) selection {
	n := weights.Rows
	s := selection{lengths: make([]float64, weights.Cols), rest: make([]float64, weights.Cols)}
	image := gram.times(weights)
	for i := range n {
		for a, w := range weights.Row(i) {
			s.rest[a] += real(cmplx.Conj(w) * image.Row(i)[a])
		}
	}
	longest := 0.0
	for a, d := range s.rest {
		s.lengths[a] = math.Sqrt(max(d, 0))
		longest = max(longest, s.lengths[a])
	}
	floor = max(floor, fraction*longest)
	picked, overlaps := NewMatrix(n, n), NewMatrix(n, weights.Cols) // one row for each vector
	count := 0
	for ; count < n; count++ {
		best := 0
		for a, d := range s.rest {
			if d > s.rest[best] {
				best = a
			}
		}
		pivot := math.Sqrt(s.rest[best])
		if !(pivot > floor || count%round != 0 && pivot > floor/10) {
			break
		}
		s.smallest = pivot
		vector, overlap := picked.Row(count), overlaps.Row(count)
		copy(vector, weights.columns(best, 1).Data)
		for j := range count {
			cmplxs.AddScaled(vector, -overlaps.Row(j)[best], picked.Row(j))
		}
		cmplxs.ScaleReal(1/pivot, vector)
		for i, v := range vector {
			cmplxs.AddScaled(overlap, cmplx.Conj(v), image.Row(i))
		}
		for a, v := range overlap {
			s.rest[a] -= square(v)
		}
		s.rest[best] = 0
	}
	for a, d := range s.rest {
		s.rest[a] = math.Sqrt(max(d, 0))
	}
	s.mix = NewMatrix(n, count)
	for j := range count {
		for i, v := range picked.Row(j) {
			s.mix.Row(i)[j] = v
		}
	}
	return s
}
