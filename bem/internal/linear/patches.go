package linear

import (
	"sync"

	"github.com/fmmplan/fmm/internal/parallel"
	"github.com/fmmplan/fmm/kernels"
)

// Patches is the transpose of a [Sparse] in form: a matrix cut into runs of
// consecutive columns, each dense in the rows that it uses.
type Patches[T kernels.Float] struct {
	width   int
	patches []patch[T]

	index   sync.Once
	starts  []int32 // of each row in slots, and the end
	slots   []int32 // where the parts of each row lie in partial
	partial []T     // the product of each patch, before they are summed
}

type patch[T kernels.Float] struct {
	rows   []int32
	values []T // for each row, the real parts and then the imaginary parts
	slot   int // of its first row
}

// NewPatches returns an empty matrix of n columns, in runs of width.
func NewPatches[T kernels.Float](n, width int) *Patches[T] {
	return &Patches[T]{width: width, patches: make([]patch[T], (n+width-1)/width), starts: make([]int32, n+1)}
}

// Set stores the columns from first on: row i of values belongs to row rows[i].
// Different runs may be set concurrently, and all before the first product.
func (p *Patches[T]) Set(first int, rows []int32, values Matrix) {
	p.patches[first/p.width] = patch[T]{rows: append([]int32(nil), rows...), values: split[T](values, p.width)}
}

// indexRows lists the slots of each row.
func (p *Patches[T]) indexRows() {
	total := 0
	for i := range p.patches {
		p.patches[i].slot = total
		total += len(p.patches[i].rows)
		for _, row := range p.patches[i].rows {
			p.starts[row]++
		}
	}
	for row := 1; row < len(p.starts); row++ {
		p.starts[row] += p.starts[row-1]
	}
	p.slots = make([]int32, total)
	for _, patch := range p.patches {
		for i, row := range patch.rows {
			p.starts[row]--
			p.slots[p.starts[row]] = int32(patch.slot + i)
		}
	}
}

// AddProduct adds p·src to dst.
func (p *Patches[T]) AddProduct(dst, src Block[T], w *Workspace[T]) {
	const most = 8 // vectors at once, which bounds the partial products
	p.index.Do(p.indexRows)
	for lo := 0; lo < src.Count; lo += most {
		count := min(most, src.Count-lo)
		if len(p.partial) < 2*count*len(p.slots) {
			p.partial = make([]T, 2*count*len(p.slots))
		}
		p.multiply(src.Slice(lo, count), w)
		parallel.Split(dst.N, chunk, func(first, end int) {
			for v := range count {
				re, im := dst.Vector(lo + v)
				for row := first; row < end; row++ {
					for _, slot := range p.slots[p.starts[row]:p.starts[row+1]] {
						at := 2 * (int(slot)*count + v)
						re[row] += p.partial[at]
						im[row] += p.partial[at+1]
					}
				}
			}
		})
	}
}

// multiply fills partial.
func (p *Patches[T]) multiply(src Block[T], w *Workspace[T]) {
	entries, width := w.transpose(src)
	parallel.Ranges(len(p.patches), 4, func() func(int, int) {
		var sums []T
		return func(lo, hi int) {
			for i, patch := range p.patches[lo:hi] {
				first := (lo + i) * p.width
				if size := 2 * len(patch.rows) * width; len(sums) < size {
					sums = kernels.Aligned[T](size)
				}
				kernels.Gemm(view(sums, width, lanes), view(patch.values, p.width, 1), view(entries[first*width:], width, lanes),
					2*len(patch.rows), width/lanes, min(p.width, src.N-first), false)
				for row := range patch.rows {
					ofRe, ofIm := sums[2*row*width:], sums[(2*row+1)*width:]
					out := p.partial[2*(patch.slot+row)*src.Count:][:2*src.Count]
					for j := 0; j < len(out); j += 2 {
						out[j], out[j+1] = ofRe[j]-ofIm[j+1], ofRe[j+1]+ofIm[j]
					}
				}
			}
		}
	})
}
