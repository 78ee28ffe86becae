package bem

import (
	"context"
	"slices"

	"github.com/fmmplan/fmm/bem/internal/linear"
	"github.com/fmmplan/fmm/kernels"
)

// nearField holds the elements between each triangle and its neighbours while
// the sparse matrices are made.
type nearField[T kernels.Float] struct {
	*surface
	options    *Options
	neighbours [][]int32
	elements   [][]packed[T]
}

// packed is an element in the solver's precision.
type packed[T kernels.Float] [3][3][2]T

func (p *packed[T]) add(sign float64, z element) {
	for a := range z {
		for b, v := range z[a] {
			p[a][b][0] += T(sign * real(v))
			p[a][b][1] += T(sign * imag(v))
		}
	}
}

func (p *packed[T]) at(a, b int) complex128 { return complex(float64(p[a][b][0]), float64(p[a][b][1])) }

// assemble returns the sparse correction to the point product, and the preconditioner.
func assemble[T kernels.Float](ctx context.Context, s *surface, options *Options) (correction *linear.Sparse[T], preconditioner *linear.Patches[T], err error) {
	n := nearField[T]{s, options, make([][]int32, len(s.triangles)), make([][]packed[T], len(s.triangles))}
	if err = n.integrate(ctx, "near integrals", 1, (*tester).accurate); err != nil {
		return nil, nil, err
	}
	if preconditioner, err = n.invertPatches(ctx); err != nil {
		return nil, nil, err
	}
	if err = n.integrate(ctx, "point terms", -1, (*tester).asProduct); err != nil {
		return nil, nil, err
	}
	correction, err = n.gatherPanels(ctx)
	return correction, preconditioner, err
}

// integrate adds sign times the element of every near pair.
func (n *nearField[T]) integrate(ctx context.Context, stage string, sign float64, element func(*tester, *triangle) element) error {
	return n.options.loop(ctx, stage, len(n.triangles), 64, func() func(int, int) error {
		e := &tester{surface: n.surface}
		var found []int32
		return func(lo, hi int) error {
			for i := lo; i < hi; i++ {
				t := &n.triangles[i]
				if n.neighbours[i] == nil {
					found = n.tree.near(found[:0], n.triangles, t.centre, t.reach)
					n.neighbours[i], n.elements[i] = slices.Clone(found), make([]packed[T], len(found))
				}
				e.aim(t)
				for j, source := range n.neighbours[i] {
					n.elements[i][j].add(sign, element(e, &n.triangles[source]))
				}
			}
			return nil
		}
	})
}

// selection is a list of unknowns that also knows the position of each.
type selection struct {
	list     []int32
	position []int32 // plus one; zero if absent
}

// set replaces the list.
func (s *selection) set(list []int32) {
	for _, u := range s.list {
		s.position[u] = 0
	}
	s.list = append(s.list[:0], list...)
	for i, u := range s.list {
		s.position[u] = int32(i + 1)
	}
}

// find returns the position of an unknown, which may be −1, or −1.
func (s *selection) find(unknown int32) int {
	if unknown < 0 {
		return -1
	}
	return int(s.position[unknown]) - 1
}

// selectColumns selects the unknowns that the rows from lo to hi meet in near pairs.
func (n *nearField[T]) selectColumns(s *selection, lo, hi int) {
	s.set(nil)
	for _, piece := range n.shapes(lo, hi) {
		t, _ := piece.split()
		for _, source := range n.neighbours[t] {
			for _, u := range n.triangles[source].unknown {
				if u >= 0 && s.position[u] == 0 {
					s.list = append(s.list, u)
					s.position[u] = int32(len(s.list))
				}
			}
		}
	}
}

// addRow adds the near entries of a row, in the selected columns, to every stride-th value of dst.
func (n *nearField[T]) addRow(dst []complex128, stride, row int, columns *selection) {
	for _, piece := range n.shapes(row, row+1) {
		t, a := piece.split()
		for j, source := range n.neighbours[t] {
			for b, u := range n.triangles[source].unknown {
				if column := columns.find(u); column >= 0 {
					dst[column*stride] += n.elements[t][j].at(a, b)
				}
			}
		}
	}
}

// zeros returns a matrix of zeros in m's storage if that is large enough.
func zeros(m linear.Matrix, rows, cols int) linear.Matrix {
	return linear.Matrix{Rows: rows, Cols: cols, Data: append(m.Data[:0], make([]complex128, rows*cols)...)}
}

// gatherPanels sums the elements into a sparse matrix.
func (n *nearField[T]) gatherPanels(ctx context.Context) (*linear.Sparse[T], error) {
	matrix := linear.NewSparse[T](n.unknowns(), n.layout.panel)
	return matrix, n.options.loop(ctx, "correction", n.unknowns(), n.layout.panel, func() func(int, int) error {
		columns := &selection{position: make([]int32, n.unknowns())}
		var panel linear.Matrix
		return func(lo, hi int) error {
			n.selectColumns(columns, lo, hi)
			panel = zeros(panel, len(columns.list), hi-lo)
			for row := lo; row < hi; row++ {
				n.addRow(panel.Data[row-lo:], panel.Cols, row, columns)
			}
			matrix.SetPanel(lo, columns.list, panel)
			return nil
		}
	})
}
