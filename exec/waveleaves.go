package exec

import (
	"math"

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
	frequencies []T
	damping     T
	eps         float64
	parts       []leafPart[T]
}

type leafPart[T kernels.Float] struct {
	phase   T      // of the table's cosine, in turns
	factors [4][]T // for a charge, and for each component of a dipole
	// emitMix and receiveMix mirror the sums of a table of cos+sin.
	emitMix, receiveMix kernels.Mix
}

func newLeafWaves[T kernels.Float](g *operators.Grid, kappa complex128, eps float64) leafWaves[T] {
	lw := leafWaves[T]{
		frequencies: operators.Frequencies[T](g, real(kappa)),
		damping:     T(2 * math.Pi * imag(kappa) / real(kappa)),
		eps:         eps / (2 + 2*operators.Gain(kappa, g.N)),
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
func (w *boxWorker[T]) tabulate(l *level[T], part *leafPart[T], points []T, n, first int) (end int) {
	lw := &l.waves.leaf
	rest, most := l.order*l.order-first, tableSize/(kernels.Lanes*max(n, 2))
	end = first + rest
	if rest > most {
		end = first + rest/((rest+most-1)/most)
	}
	kernels.Waves(w.a, (end-first)*kernels.Lanes, points[:n], points[stageStride:][:n], points[2*stageStride:][:n],
		lw.frequencies[3*kernels.Lanes*first:3*kernels.Lanes*end], part.phase, lw.damping, lw.eps)
	return end
}

func (w *boxWorker[T]) aggregateWaves(l *level[T]) {
	for _, i := range w.leaves {
		box := &l.Sources[i]
		w.enterBox(l, box)
		for rest := box.Points; rest.Len() > 0; rest.Lo = rest.Piece(leafChunk).Hi {
			n, _, _ := w.takeSources(w.only(rest.Piece(leafChunk)), 0)
			for p := range l.waves.leaf.parts {
				w.emit(l, i, &l.waves.leaf.parts[p], n, p > 0 || rest != box.Points)
			}
		}
	}
}

// emit sets, or adds to, the outgoing field of a box from n staged sources.
func (w *boxWorker[T]) emit(l *level[T], box int32, part *leafPart[T], n int, add bool) {
	for first, end := 0, 0; first < l.order*l.order; first = end {
		end = w.tabulate(l, part, w.sources, n, first)
		cells, lo, hi := end-first, first*kernels.Cell, end*kernels.Cell
		sum, strengths := w.b[:hi-lo], w.sources[3*stageStride:]
		for r := range w.rhs {
			for c := range w.in {
				kernels.Gemm(view(sum, kernels.Lanes, kernels.Cell), view(strengths[2*(r*w.in+c)*stageStride:], stageStride, 1),
					view(w.a, cells*kernels.Lanes, kernels.Lanes), 2, cells, n, false)
				kernels.MulAdd(l.outgoing.of(box, r)[lo:hi], part.factors[w.firstComponent()+c][lo:hi], sum, part.emitMix, add || c > 0)
			}
		}
	}
}

// disaggregateWaves is the transpose of aggregateWaves at the negated points.
func (w *boxWorker[T]) disaggregateWaves(l *level[T]) {
	for _, i := range w.leaves {
		box := &l.Targets[i]
		w.enter(&frame{box.Centre, -l.edge})
		w.farSums.clear(2*w.rhs*w.out, box.Points)
		for rest := box.Points; rest.Len() > 0; rest.Lo = rest.Piece(leafChunk).Hi {
			w.takeTargets(rest.Piece(leafChunk))
			for p := range l.waves.leaf.parts {
				w.receive(l, i, &l.waves.leaf.parts[p], rest.Piece(leafChunk))
			}
		}
	}
}

// receive adds the incoming field of a box to the far sums of the staged targets.
func (w *boxWorker[T]) receive(l *level[T], box int32, part *leafPart[T], points plan.Span) {
	n := points.Len()
	for first, end := 0, 0; first < l.order*l.order; first = end {
		end = w.tabulate(l, part, w.targets, n, first)
		cells, lo, hi := end-first, first*kernels.Cell, end*kernels.Cell
		weights := w.b[:hi-lo]
		for r := range w.rhs {
			for c := range w.out {
				kernels.MulAdd(weights, part.factors[c][lo:hi], l.incoming.of(box, r)[lo:hi], part.receiveMix, false)
				plane := r*w.out + c
				sums := w.c[plane*n*kernels.Cell:]
				kernels.LaneGemm(view(sums, kernels.Cell, 0), view(w.a, cells*kernels.Lanes, kernels.Lanes),
					view(weights, kernels.Cell, 0), n, 1, cells, first > 0)
				if end < l.order*l.order {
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
