package linear

import (
	"math"
	"unsafe"

	"gonum.org/v1/gonum/cmplxs"

	"github.com/fmmplan/fmm/internal/parallel"
	"github.com/fmmplan/fmm/kernels"
)

const (
	lanes = kernels.Lanes
	// chunk is the stretch of the vectors that one kernel call covers.
	chunk = 256
)

func padded(n int) int { return (n + lanes - 1) / lanes * lanes }

// Bytes returns the size of one complex value in precision T.
func Bytes[T kernels.Float]() int { return 2 * int(unsafe.Sizeof(T(0))) }

// Block holds Count complex vectors of length N.
type Block[T kernels.Float] struct {
	N, Count int
	stride   int
	data     []T // the real part of each vector, then its imaginary part, padded with zeros
}

// NewBlock returns count vectors of n zeros.
func NewBlock[T kernels.Float](n, count int) Block[T] {
	stride := padded(n) | lanes // an odd number of groups spreads the rows over the cache
	return Block[T]{n, count, stride, kernels.Aligned[T](2 * count * stride)}
}

// Vector returns the parts of vector v.
func (b Block[T]) Vector(v int) (re, im []T) {
	return b.data[2*v*b.stride:][:b.N], b.data[(2*v+1)*b.stride:][:b.N]
}

// At returns entry i of vector v.
func (b Block[T]) At(v, i int) complex128 {
	return complex(float64(b.data[2*v*b.stride+i]), float64(b.data[(2*v+1)*b.stride+i]))
}

// Slice returns count vectors from vector lo on, sharing their storage.
func (b Block[T]) Slice(lo, count int) Block[T] {
	return Block[T]{b.N, count, b.stride, b.data[2*lo*b.stride:][:2*count*b.stride]}
}

// Set stores factor·x as vector v.
func (b Block[T]) Set(v int, factor float64, x []complex128) {
	re, im := b.Vector(v)
	for i, z := range x {
		re[i], im[i] = T(factor*real(z)), T(factor*imag(z))
	}
}

// Get copies factor times vector v to x.
func (b Block[T]) Get(x []complex128, factor float64, v int) {
	re, im := b.Vector(v)
	for i := range x {
		x[i] = complex(factor*float64(re[i]), factor*float64(im[i]))
	}
}

// Workspace holds the scratch space of operations on blocks. It serves one at a time.
type Workspace[T kernels.Float] struct{ transposed []T }

// transpose returns b with one row for each index, and the width of those rows.
func (w *Workspace[T]) transpose(b Block[T]) ([]T, int) {
	width := padded(2 * b.Count)
	if len(w.transposed) < b.N*width {
		w.transposed = kernels.Aligned[T](b.N * width)
	}
	out := w.transposed
	parallel.Split(b.N, 4*chunk, func(lo, hi int) {
		for ; lo < hi; lo += 64 {
			n := min(64, hi-lo)
			tile := out[lo*width:][:n*width]
			clear(tile)
			for row := range 2 * b.Count {
				for i, v := range b.data[row*b.stride+lo:][:n] {
					tile[i*width+row] = v
				}
			}
		}
	})
	return out, width
}

// inner returns Vᴴb, where V is the blocks of basis side by side.
func (w *Workspace[T]) inner(b Block[T], basis ...Block[T]) Matrix {
	const most = 12 // vectors of the basis in one task
	type task struct {
		Block[T]
		first int
	}
	var tasks []task
	total := 0
	for _, v := range basis {
		for lo := 0; lo < v.Count; lo += most {
			tasks = append(tasks, task{v.Slice(lo, min(most, v.Count-lo)), total + lo})
		}
		total += v.Count
	}
	out := NewMatrix(total, b.Count)
	if total == 0 || b.Count == 0 {
		return out
	}
	columns, width := w.transpose(b)
	parallel.Ranges(len(tasks), 1, func() func(int, int) {
		sums := kernels.Aligned[T](2 * most * width)
		return func(t, _ int) {
			v := tasks[t]
			for lo := 0; lo < b.N; lo += chunk {
				const stretch = 4 * chunk // summed in T before it is added in float64
				kernels.Gemm(view(sums, width, lanes), view(v.data[lo:], v.stride, 1), view(columns[lo*width:], width, lanes),
					2*v.Count, width/lanes, min(chunk, b.N-lo), lo%stretch != 0)
				if next := lo + chunk; next < b.N && next%stretch != 0 {
					continue
				}
				for i := range v.Count {
					re, im, row := sums[2*i*width:], sums[(2*i+1)*width:], out.Row(v.first+i)
					for j := range row {
						row[j] += complex(float64(re[2*j]+im[2*j+1]), float64(re[2*j+1]-im[2*j]))
					}
				}
			}
		}
	})
	return out
}

func view[T kernels.Float](data []T, row, col int) kernels.View[T] {
	return kernels.View[T]{Data: data, Row: row, Col: col}
}

// add adds sign·V·mix to b, where V is the blocks of basis side by side.
func (b Block[T]) add(sign T, mix Matrix, basis ...Block[T]) {
	if b.Count == 0 {
		return
	}
	width := 2 * b.Count
	factors := make([]T, 2*mix.Rows*width)
	for i := range mix.Rows {
		ofRe, ofIm := factors[2*i*width:], factors[(2*i+1)*width:]
		for j, z := range mix.Row(i) {
			re, im := sign*T(real(z)), sign*T(imag(z))
			ofRe[2*j], ofRe[2*j+1], ofIm[2*j], ofIm[2*j+1] = re, im, -im, re
		}
	}
	parallel.Split(padded(b.N), 2*chunk, func(lo, hi int) {
		first := 0
		for _, v := range basis {
			for row := 0; row < 2*v.Count; row += 64 {
				kernels.Gemm(view(b.data[lo:], b.stride, lanes), view(factors[(first+row)*width:], 1, width),
					view(v.data[row*v.stride+lo:], v.stride, lanes), width, (hi-lo)/lanes, min(64, 2*v.Count-row), true)
			}
			first += 2 * v.Count
		}
	})
}

// combine sets the first vectors of b to V·mix and returns them.
func (b Block[T]) combine(mix Matrix, basis ...Block[T]) Block[T] {
	b = b.Slice(0, mix.Cols)
	clear(b.data)
	b.add(1, mix, basis...)
	return b
}

// extend returns orthonormal vectors fresh = b·mix − V·overlap that are
// orthogonal to the orthonormal basis V. It leaves out directions of b that
// reach less than floor outside V, or that rounding hides, and overwrites b.
//
// It always makes two passes. After one, the loss of orthogonality compounds
// from step to step, until GMRES stalls at a residual of that size.
func (w *Workspace[T]) extend(b Block[T], floor float64, basis ...Block[T]) (fresh Block[T], mix, overlap Matrix) {
	const (
		resolution = 3e-3 // of a Gram matrix in single precision
		noise      = 1e-5 // of a projection in single precision
	)
	overlap = w.project(b, basis...)
	for _, z := range overlap.Data {
		floor = max(floor, noise*math.Abs(real(z)), noise*math.Abs(imag(z)))
	}
	mix = dominant(w.inner(b, b), identity(b.Count), floor, resolution, 1).mix
	overlap, fresh = overlap.times(mix), NewBlock[T](b.N, mix.Cols).combine(mix, b)
	if fresh.Count == 0 {
		return fresh, mix, overlap
	}
	b = b.Slice(0, fresh.Count)
	copy(b.data, fresh.data)
	cmplxs.Add(overlap.Data, w.project(b, basis...).Data)
	second := dominant(w.inner(b, b), identity(b.Count), 0.1, 0, 1).mix
	return fresh.combine(second, b), mix.times(second), overlap.times(second)
}

// project removes from b its part V·overlap along the orthonormal basis V.
func (w *Workspace[T]) project(b Block[T], basis ...Block[T]) (overlap Matrix) {
	overlap = w.inner(b, basis...)
	b.add(-1, overlap, basis...)
	return overlap
}
