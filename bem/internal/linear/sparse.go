package linear

import (
	"github.com/fmmplan/fmm/internal/parallel"
	"github.com/fmmplan/fmm/kernels"
)

// Sparse is a matrix cut into panels of consecutive rows. A panel is dense in
// the columns that any of its rows uses, so it multiplies at the kernels' speed.
type Sparse[T kernels.Float] struct {
	height int // a multiple of lanes/2
	panels []panel[T]
}

type panel[T kernels.Float] struct {
	columns []int32
	values  []T // for each column, the real parts of its rows and then their imaginary parts
}

// NewSparse returns an empty matrix of n rows, in panels of height rows, a multiple of four.
func NewSparse[T kernels.Float](n, height int) *Sparse[T] {
	return &Sparse[T]{height, make([]panel[T], (n+height-1)/height)}
}

// SetPanel stores the panel that begins at row first, from its transpose: row i
// of that holds column columns[i]. Different panels may be set concurrently.
func (s *Sparse[T]) SetPanel(first int, columns []int32, transpose Matrix) {
	s.panels[first/s.height] = panel[T]{append([]int32(nil), columns...), split[T](transpose, s.height)}
}

// split returns each row of m as width real parts and width imaginary parts.
func split[T kernels.Float](m Matrix, width int) []T {
	values := make([]T, 2*width*m.Rows)
	for i := range m.Rows {
		for j, z := range m.Row(i) {
			values[2*width*i+j], values[2*width*i+width+j] = T(real(z)), T(imag(z))
		}
	}
	return values
}

// AddProduct adds s·src to dst.
func (s *Sparse[T]) AddProduct(dst, src Block[T], w *Workspace[T]) {
	rows, width := w.transpose(src)
	h := s.height
	parallel.Ranges(len(s.panels), 1+512/h, func() func(int, int) {
		var gathered []T
		sums := kernels.Aligned[T](2 * src.Count * 2 * h)
		return func(lo, hi int) {
			for i, p := range s.panels[lo:hi] {
				gathered = gathered[:0]
				for _, c := range p.columns {
					gathered = append(gathered, rows[int(c)*width:][:width]...)
				}
				kernels.Gemm(view(sums, 2*h, lanes), view(gathered, 1, width), view(p.values, 2*h, lanes),
					2*src.Count, 2*h/lanes, len(p.columns), false)
				first := (lo + i) * h
				for v := range src.Count {
					re, im := dst.Vector(v)
					ofRe, ofIm := sums[4*h*v:], sums[4*h*v+2*h:]
					for row := range min(h, dst.N-first) {
						re[first+row] += ofRe[row] - ofIm[h+row]
						im[first+row] += ofRe[h+row] + ofIm[row]
					}
				}
			}
		}
	})
}
