package exec

import (
	"context"

	"github.com/fmmplan/fmm/internal/octree"
	"github.com/fmmplan/fmm/internal/operators"
	"github.com/fmmplan/fmm/kernels"
	"github.com/fmmplan/fmm/plan"
)

// waveTables are the operators of a plane-wave level.
type waveTables[T kernels.Float] struct {
	grid         *operators.Grid
	shifts       [8][]T        // from the child in each octant
	leaf         leafWaves[T]  // set if the level has leaves
	coarse       leafWaves[T]  // and if they may use a coarser grid
	resampler[T]               // to the parent's grid
	table        []T           // translations
	first        int32         // the ring at which table starts
	rows         []kernels.Row // of each target box
	terms        []kernels.Term
}

func newWaveTables[T kernels.Float](l *level[T], m plan.Meter, method plan.Level) *waveTables[T] {
	t := &waveTables[T]{grid: operators.NewGrid(l.order)}
	var leaves, inner bool
	for _, boxes := range [2][]octree.Box{l.Sources, l.Targets} {
		for i := range boxes {
			leaves, inner = leaves || boxes[i].Leaf(), inner || !boxes[i].Leaf()
		}
	}
	for octant := 0; inner && octant < 8; octant++ {
		t.shifts[octant] = operators.Shift[T](t.grid, l.kappa, octant)
	}
	if leaves {
		t.leaf = newLeafWaves[T](t.grid, t.grid, l.kappa, m.Eps)
		if n := m.CoarseRings(method, l.kappa); n < l.order {
			t.coarse = newLeafWaves[T](operators.NewGrid(n), t.grid, l.kappa, m.Eps)
		}
	}
	return t
}

func (t *waveTables[T]) joinWaves(parent *waveTables[T]) {
	t.resampler = newResampler[T](t.grid, parent.grid)
}

// resampler leads to the rings and to the azimuths of a finer grid.
type resampler[T kernels.Float] struct{ rings, around []T }

func newResampler[T kernels.Float](from, to *operators.Grid) (r resampler[T]) {
	r.rings, r.around = operators.Resampling[T](from, to)
	return r
}

// bindWaveLinks builds the translation table and the lists that index it.
func (l *level[T]) bindWaveLinks(ctx context.Context, a *arena) error {
	t, cells := l.waves, uint32(l.outgoing.pitch/kernels.Cell)
	t.rows, t.terms = make([]kernels.Row, len(l.Targets)), make([]kernels.Term, len(l.Links))
	for i := range t.rows {
		t.rows[i] = kernels.Row{At: uint32(i) * cells, End: uint32(l.First[i+1])}
	}
	for i, link := range l.Links {
		t.terms[i] = kernels.Term{At: uint32(link.Source) * cells, Op: uint32(link.Offset)}
	}
	if l.translated.Len() == 0 {
		return nil
	}
	if t.table = allocate[T](a, l.order*l.ringValues()); a.err != nil {
		return a.err
	}
	return l.fillTable(ctx, l.translated)
}

// ringValues is the size of one ring of the translation table.
func (l *level[T]) ringValues() int {
	return operators.TranslationSize(l.order, len(l.Offsets)) / l.order
}

// fillTable computes some rings of the translation table.
func (l *level[T]) fillTable(ctx context.Context, rings plan.Span) error {
	table := l.waves.table[int(rings.Lo-l.waves.first)*l.ringValues():]
	return operators.Translations(ctx, table, l.waves.grid, int(rings.Lo), int(rings.Hi), l.kappa, l.Offsets, l.rho)
}

func (w *boxWorker[T]) translateWaves(l *level[T], t plan.Task) {
	skipped := int(l.waves.first) * l.order
	w.translation = kernels.Translation[T]{
		Dst: l.incoming.data[skipped*kernels.Cell:], Src: l.outgoing.data[skipped*kernels.Cell:], Ops: l.waves.table, NumOps: len(l.Offsets),
		From: int(t.Rings.Lo)*l.order - skipped, To: int(t.Rings.Hi)*l.order - skipped,
		Planes: w.rhs, DstPlane: l.incoming.plane, SrcPlane: l.outgoing.plane,
		Rows: l.waves.rows[t.Items.Lo:t.Items.Hi], Terms: l.waves.terms, First: int(l.First[t.Items.Lo]),
	}
	kernels.Diagonal(&w.translation)
}

// ringsOf is the part of a field of n rings that lies in a span of them.
func ringsOf[T kernels.Float](field []T, n int, rings plan.Span) []T {
	return field[int(rings.Lo)*n*kernels.Cell : int(rings.Hi)*n*kernels.Cell]
}

// interpolate sums the children's outgoing fields, resampled and shifted, into each parent's.
func (w *boxWorker[T]) interpolate(l, below *level[T], t plan.Task) {
	for r := range w.rhs {
		for i := t.Items.Lo; i < t.Items.Hi; i++ {
			children := l.Sources[i].Children
			sum := ringsOf(l.outgoing.of(i, r), l.order, t.Rings)
			for child := children.Lo; child < children.Hi; child++ {
				from := below.outgoing.of(child, r)
				if below.dense != nil {
					w.radiate(below.dense, from, l.order, t.Rings)
				} else {
					kernels.Butterfly(w.a[:len(from)], from, false)
					w.resample(&below.waves.resampler, below.order, l.order, t.Rings, below.order, 1)
				}
				shift := ringsOf(l.waves.shifts[below.Sources[child].Octant], l.order, t.Rings)
				kernels.MulAdd(sum, shift, w.c[:len(sum)], kernels.ButterflyFirst, child > children.Lo)
			}
		}
	}
}

// anterpolate adds each parent's incoming field, shifted and resampled, to its children's.
func (w *boxWorker[T]) anterpolate(above, l *level[T], t plan.Task) {
	for r := range w.rhs {
		for i := t.Items.Lo; i < t.Items.Hi; i++ {
			child := &l.Targets[i]
			if child.Parent < 0 {
				continue
			}
			kernels.MulAdd(w.a, above.waves.shifts[7-child.Octant], above.incoming.of(child.Parent, r), kernels.ButterflyLast, false)
			if l.dense != nil {
				w.absorb(l.dense, l.incoming.of(i, r), above.order)
				continue
			}
			w.resample(&l.waves.resampler, above.order, l.order, t.Rings, 1, l.order)
			sum := ringsOf(l.incoming.of(i, r), l.order, t.Rings)
			kernels.Butterfly(sum, w.c[:len(sum)], true)
		}
	}
}

// resample takes the parity classes in w.a, on a grid of n rings, to some rings
// of a grid of m in w.c. The strides, in groups, choose the matrices or
// their transposes.
func (w *boxWorker[T]) resample(t *resampler[T], n, m int, rings plan.Span, row, col int) {
	const cell = kernels.Cell
	row, col = row*kernels.Lanes, col*kernels.Lanes
	kernels.LaneGemm(view(w.b, n*cell, cell), view(t.rings[int(rings.Lo)*row:], row, col), view(w.a, n*cell, cell),
		rings.Len(), n, n, false)
	kernels.LaneGemm(view(w.c, cell, m*cell), view(t.around, row, col), view(w.b, cell, n*cell),
		m, rings.Len(), n, false)
}

func view[T kernels.Float](data []T, row, col int) kernels.View[T] {
	return kernels.View[T]{Data: data, Row: row, Col: col}
}
