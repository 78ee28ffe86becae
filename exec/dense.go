package exec

import (
	"context"

	"github.com/fmmplan/fmm/internal/operators"
	"github.com/fmmplan/fmm/internal/parallel"
	"github.com/fmmplan/fmm/kernels"
	"github.com/fmmplan/fmm/plan"
)

// denseRows is the most fields that one matrix product takes.
const denseRows = 48

// denseTables are the operators of a dense level. Its fields are rows of
// interleaved real and imaginary parts.
type denseTables[T kernels.Float] struct {
	basis              *operators.Basis
	signs              []T // the mirror image of a field, for each lane
	checks             int
	points             []T               // planes of the check points
	outgoing, incoming operators.Real[T] // from and to them
	leaves             *operators.Polynomials[T]

	transfers [][]operators.Real[T] // the factors for each shape of offset
	shapes    []int32               // of each offset
	lanes     []uint8               // of each offset

	ascent, descent []operators.Real[T] // to and from a dense parent
	radiation       []T                 // to a plane-wave parent
}

func newDenseTables[T kernels.Float](l *level[T], m *plan.Method) *denseTables[T] {
	b := operators.NewBasis(l.kappa, l.order, m.Steep)
	t := &denseTables[T]{basis: b, signs: operators.Signs[T](b), points: operators.CheckPoints[T](b)}
	t.checks, t.leaves = len(t.points)/3, operators.NewPolynomials[T](b, m.Eps)
	t.outgoing, t.incoming = operators.LeafMaps[T](b)
	return t
}

func (t *denseTables[T]) joinDense(parent *denseTables[T]) {
	m := operators.Ascent(t.basis, parent.basis)
	t.ascent = append(t.ascent, operators.Embed[T](m, 1))
	t.descent = append(t.descent, operators.Embed[T](m.Transpose(), 1))
}

func (t *denseTables[T]) joinWaves(parent *waveTables[T]) {
	t.radiation = operators.Radiation[T](t.basis, parent.grid)
}

// bindTransfers builds one translation for each set of offsets that mirror each other.
func (l *level[T]) bindTransfers(ctx context.Context, eps float64) error {
	t := l.dense
	var shapes [][3]float64
	index := map[[3]float64]int32{}
	for _, d := range l.Offsets {
		shape, lane := operators.Fold(d)
		if _, seen := index[shape]; !seen {
			index[shape], shapes = int32(len(shapes)), append(shapes, shape)
		}
		t.shapes, t.lanes = append(t.shapes, index[shape]), append(t.lanes, uint8(lane))
	}
	t.transfers = make([][]operators.Real[T], len(shapes))
	return parallel.For(ctx, len(shapes), func(i int) {
		scale := l.rho
		for _, factor := range t.basis.Transfer(shapes[i], eps) {
			t.transfers[i], scale = append(t.transfers[i], operators.Embed[T](factor, scale)), 1
		}
	})
}

// denseBatch lists the fields that one matrix takes and those that it adds to,
// each with the mirror that brings it to the matrix's orientation.
type denseBatch struct {
	shape    int32
	from, to []kernels.Term
}

// denseBatches sorts the work of a task between dense fields by matrix.
func (l *level[T]) denseBatches(t plan.Task) []denseBatch {
	if l.dense == nil {
		return nil
	}
	var batches []denseBatch
	index := make([]int, len(l.dense.transfers)+1)
	add := func(shape int32, other *level[T], from, to int32, lane uint8) {
		if index[shape] == 0 {
			batches = append(batches, denseBatch{shape: shape})
			index[shape] = len(batches)
		}
		b := &batches[index[shape]-1]
		b.from, b.to = append(b.from, other.term(from, lane)), append(b.to, l.term(to, lane))
	}
	for i := t.Items.Lo; i < t.Items.Hi; i++ {
		switch t.Op {
		case plan.Translate:
			for _, link := range l.LinksOf(plan.Span{Lo: i, Hi: i + 1}) {
				add(l.dense.shapes[link.Offset], l, link.Source, i, l.dense.lanes[link.Offset])
			}
		case plan.Interpolate:
			for child := l.Sources[i].Children.Lo; child < l.Sources[i].Children.Hi; child++ {
				add(0, l.below, child, i, l.below.Sources[child].Octant)
			}
		case plan.Anterpolate:
			if box := &l.Targets[i]; box.Parent >= 0 && l.above.dense != nil {
				add(0, l.above, box.Parent, i, box.Octant)
			}
		}
	}
	return batches
}

func (l *level[T]) term(box int32, lane uint8) kernels.Term {
	groups := uint32(l.outgoing.pitch / kernels.Lanes)
	return kernels.Term{At: uint32(box) * groups, Op: uint32(lane) * groups}
}

// applyDense runs an Interpolate, Translate or Anterpolate task between dense fields.
func (w *boxWorker[T]) applyDense(l *level[T], t plan.Task, batches []denseBatch) {
	other, from, to, factors := l, &l.outgoing, &l.incoming, []operators.Real[T](nil)
	switch t.Op {
	case plan.Interpolate:
		other, from, to, factors = l.below, &l.below.outgoing, &l.outgoing, l.below.dense.ascent
	case plan.Anterpolate:
		other, from, factors = l.above, &l.above.incoming, l.dense.descent
	}
	for r := range w.rhs {
		for i := t.Items.Lo; i < t.Items.Hi; i++ {
			if t.Op == plan.Translate || t.Op == plan.Interpolate && !l.Sources[i].Leaf() {
				clear(to.of(i, r))
			}
		}
	}
	for _, b := range batches {
		if t.Op == plan.Translate {
			factors = l.dense.transfers[b.shape]
		}
		first, last := &factors[0], &factors[len(factors)-1]
		for r := range w.rhs {
			for lo := 0; lo < len(b.from); lo += denseRows {
				hi := min(lo+denseRows, len(b.from))
				rows, spare := w.a, w.b
				kernels.Pick(rows, first.Rows, from.data[r*from.plane:], other.dense.signs, b.from[lo:hi], first.Rows/kernels.Lanes)
				for i := range factors {
					factors[i].Apply(spare, rows, hi-lo)
					rows, spare = spare, rows
				}
				kernels.Place(to.data[r*to.plane:], rows, last.Width(), l.dense.signs, b.to[lo:hi], last.Groups)
			}
		}
	}
}

// radiate puts into w.c the parity classes of a dense field's plane waves, on
// some rings of a grid of n. A coefficient and i times it meet the real and the
// imaginary column of its slot.
func (w *boxWorker[T]) radiate(t *denseTables[T], field []T, n int, rings plan.Span) {
	const cell, lanes = kernels.Cell, kernels.Lanes
	columns := 2 * t.checks / lanes
	clear(w.a[:columns*cell])
	for j, m := range t.basis.Members {
		re, im, at := field[2*j], field[2*j+1], w.a[2*m.Slot*cell+m.Class:]
		at[0], at[lanes], at[cell], at[cell+lanes] = re, im, -im, re
	}
	kernels.LaneGemm(view(w.c, cell, 0), view(t.radiation[int(rings.Lo)*n*columns*lanes:], columns*lanes, lanes),
		view(w.a, cell, 0), rings.Len()*n, 1, columns, false)
}

// absorb adds to a dense field the plane waves whose parity classes are in w.a.
// It is the transpose of radiate for the opposite directions.
func (w *boxWorker[T]) absorb(t *denseTables[T], field []T, n int) {
	const cell, lanes = kernels.Cell, kernels.Lanes
	columns := 2 * t.checks / lanes
	kernels.LaneGemm(view(w.c, cell, 0), view(t.radiation, lanes, columns*lanes), view(w.a, cell, 0), columns, 1, n*n, false)
	opposite := t.signs[7*len(field):]
	for j, m := range t.basis.Members {
		at := w.c[2*m.Slot*cell+m.Class:]
		field[2*j] += opposite[2*j] * (at[0] - at[cell+lanes])
		field[2*j+1] += opposite[2*j] * (at[lanes] + at[cell])
	}
}
