package exec

import (
	"math"

	"github.com/fmmplan/fmm/internal/octree"
	"github.com/fmmplan/fmm/internal/operators"
	"github.com/fmmplan/fmm/kernels"
	"github.com/fmmplan/fmm/plan"
)

const (
	// leafChunk is the most points of a leaf whose plane waves are tabulated at once.
	leafChunk = 48
	// tableSize is the most values in that table, which should stay in the first-level cache.
	tableSize = 5 << 10
)

// leafWaves turns real tables of plane waves into exp(-i kappa s·y). All
// right-hand sides and components share a table.
//
// For real kappa one table of cos+sin serves: the mirror map recovers the
// exponential from opposite directions. With damping, the cosine and the sine
// each have a table.
type leafWaves[T kernels.Float] struct {
	order        int // the rings of the grid that the tables are for
	resampler[T]     // to the level's grid, if that is finer
	frequencies  []T
	damping      T
	eps          float64
	parts        []leafPart[T]
}

type leafPart[T kernels.Float] struct {
	phase   T      // of the table's cosine, in turns
	factors [4][]T // for a charge, and for each component of a dipole
	// emitMix and receiveMix mirror the sums of a table of cos+sin.
	emitMix, receiveMix kernels.Mix
}

// newLeafWaves makes tables for a grid, which is the level's own or a coarser one.
func newLeafWaves[T kernels.Float](g, level *operators.Grid, kappa complex128, eps float64) leafWaves[T] {
	lw := leafWaves[T]{
		order:       g.N,
		frequencies: operators.Frequencies[T](g, real(kappa)),
		damping:     T(2 * math.Pi * imag(kappa) / real(kappa)),
		eps:         eps / (2 + 2*operators.Gain(kappa, level.N)),
	}
	if g.N < level.N {
		lw.resampler = newResampler[T](g, level)
	}
	add := func(phase T, factor complex128) {
		part := leafPart[T]{phase: phase}
		for c := range part.factors {
			part.factors[c] = operators.Sample[T](g, func(s [3]float64) complex128 {
				if c == 0 {
					return factor
				}
				return factor * -1i * kappa * complex(s[c-1], 0)
			})
		}
		lw.parts = append(lw.parts, part)
	}
	if imag(kappa) == 0 {
		add(-1.0/8, math.Sqrt2)
		lw.parts[0].emitMix, lw.parts[0].receiveMix = kernels.MirrorFirst, kernels.MirrorLast
	} else {
		add(0, 1)
		add(-1.0/4, -1i)
	}
	return lw
}

// tabulate fills w.a for n staged points and as many cells from first on as fit.
// It returns the end of those cells.
func (w *boxWorker[T]) tabulate(lw *leafWaves[T], part *leafPart[T], points []T, n, first int) (end int) {
	rest, most := lw.order*lw.order-first, tableSize/(kernels.Lanes*max(n, 2))
	end = first + rest
	if rest > most {
		end = first + rest/((rest+most-1)/most)
	}
	kernels.Waves(w.a, (end-first)*kernels.Lanes, points[:n], points[stageStride:][:n], points[2*stageStride:][:n],
		lw.frequencies[3*kernels.Lanes*first:3*kernels.Lanes*end], part.phase, lw.damping, lw.eps)
	return end
}

// leafWaves chooses the grid for a leaf with so many components at each point.
func (w *boxWorker[T]) leafWaves(l *level[T], box *octree.Box, components int) *leafWaves[T] {
	if n := l.waves.coarse.order; n > 0 && plan.ByCoarseGrid(n, l.order, box.Points.Len(), w.rhs, components) {
		return &l.waves.coarse
	}
	return &l.waves.leaf
}

// leafField is a box's field on the grid of the tables: the level's own, or one in w.coarse.
func (w *boxWorker[T]) leafField(lw *leafWaves[T], f *field[T], box int32, r int) []T {
	if size := lw.order * lw.order * kernels.Cell; size < f.size {
		return w.coarse[r*size:][:size]
	}
	return f.of(box, r)
}

func (w *boxWorker[T]) aggregateWaves(l *level[T]) {
	for _, i := range w.leaves {
		box := &l.Sources[i]
		lw := w.leafWaves(l, box, w.in)
		w.enterBox(l, box)
		for rest := box.Points; rest.Len() > 0; rest.Lo = rest.Piece(leafChunk).Hi {
			n, _, _ := w.takeSources(w.only(rest.Piece(leafChunk)), 0)
			for p := range lw.parts {
				w.emit(lw, &l.outgoing, i, &lw.parts[p], n, p > 0 || rest != box.Points)
			}
		}
		for r := 0; r < w.rhs && lw.order < l.order; r++ {
			w.regrid(l.outgoing.of(i, r), w.leafField(lw, &l.outgoing, i, r), &lw.resampler, lw.order, l.order)
		}
	}
}

// regrid resamples a whole field from a grid of n rings to one of m.
func (w *boxWorker[T]) regrid(dst, src []T, by *resampler[T], n, m int) {
	kernels.Butterfly(w.a[:len(src)], src, false)
	if n < m {
		w.resample(by, n, m, plan.Span{Hi: int32(m)}, n, 1)
	} else {
		w.resample(by, n, m, plan.Span{Hi: int32(m)}, 1, m)
	}
	kernels.Butterfly(dst, w.c[:len(dst)], false)
}

// emit sets, or adds to, the outgoing field of a box from n staged sources.
func (w *boxWorker[T]) emit(lw *leafWaves[T], f *field[T], box int32, part *leafPart[T], n int, add bool) {
	for first, end := 0, 0; first < lw.order*lw.order; first = end {
		end = w.tabulate(lw, part, w.sources, n, first)
		cells, lo, hi := end-first, first*kernels.Cell, end*kernels.Cell
		sum, strengths := w.b[:hi-lo], w.sources[3*stageStride:]
		for r := range w.rhs {
			field := w.leafField(lw, f, box, r)[lo:hi]
			for c := range w.in {
				kernels.Gemm(view(sum, kernels.Lanes, kernels.Cell), view(strengths[2*(r*w.in+c)*stageStride:], stageStride, 1),
					view(w.a, cells*kernels.Lanes, kernels.Lanes), 2, cells, n, false)
				kernels.MulAdd(field, part.factors[w.firstComponent()+c][lo:hi], sum, part.emitMix, add || c > 0)
			}
		}
	}
}

// disaggregateWaves is the transpose of aggregateWaves at the negated points.
func (w *boxWorker[T]) disaggregateWaves(l *level[T]) {
	for _, i := range w.leaves {
		box := &l.Targets[i]
		lw := w.leafWaves(l, box, w.out)
		for r := 0; r < w.rhs && lw.order < l.order; r++ {
			w.regrid(w.leafField(lw, &l.incoming, i, r), l.incoming.of(i, r), &lw.resampler, l.order, lw.order)
		}
		w.enter(&frame{box.Centre, -l.edge})
		w.farSums.clear(2*w.rhs*w.out, box.Points)
		for rest := box.Points; rest.Len() > 0; rest.Lo = rest.Piece(leafChunk).Hi {
			w.takeTargets(rest.Piece(leafChunk))
			for p := range lw.parts {
				w.receive(l, lw, i, &lw.parts[p], rest.Piece(leafChunk))
			}
		}
	}
}

// receive adds the incoming field of a box to the far sums of the staged targets.
func (w *boxWorker[T]) receive(l *level[T], lw *leafWaves[T], box int32, part *leafPart[T], points plan.Span) {
	n := points.Len()
	for first, end := 0, 0; first < lw.order*lw.order; first = end {
		end = w.tabulate(lw, part, w.targets, n, first)
		cells, lo, hi := end-first, first*kernels.Cell, end*kernels.Cell
		weights := w.b[:hi-lo]
		for r := range w.rhs {
			field := w.leafField(lw, &l.incoming, box, r)[lo:hi]
			for c := range w.out {
				kernels.MulAdd(weights, part.factors[c][lo:hi], field, part.receiveMix, false)
				plane := r*w.out + c
				sums := w.c[plane*n*kernels.Cell:]
				kernels.LaneGemm(view(sums, kernels.Cell, 0), view(w.a, cells*kernels.Lanes, kernels.Lanes),
					view(weights, kernels.Cell, 0), n, 1, cells, first > 0)
				if end < lw.order*lw.order {
					continue
				}
				scale := 1.0
				if c > 0 {
					scale = -l.rho
				}
				kernels.SumLanes(w.farSums.from(2*plane, points.Lo)[:n], w.farSums.from(2*plane+1, points.Lo)[:n], sums, kernels.Cell, scale)
			}
		}
	}
}
