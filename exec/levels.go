package exec

import (
	"cmp"
	"context"

	"github.com/fmmplan/fmm/internal/octree"
	"github.com/fmmplan/fmm/internal/parallel"
	"github.com/fmmplan/fmm/kernels"
	"github.com/fmmplan/fmm/plan"
)

// level is a level of boxes with its fields and tables.
type level[T kernels.Float] struct {
	*octree.Level
	order              int
	edge               float64 // in the user's units
	rho                float64 // the root's edge in box edges
	kappa              complex128
	outgoing, incoming field[T]
	above, below       *level[T]
	translated         plan.Span // the rings that this program translates

	// At most one of these is set.
	waves *waveTables[T]
	dense *denseTables[T]
}

// field holds one array of values for each box and right-hand side.
type field[T kernels.Float] struct {
	data  []T
	size  int // the values of one box
	pitch int // from one box to the next
	plane int // from one right-hand side to the next
}

func newField[T kernels.Float](l plan.Level, boxes int) field[T] {
	f := field[T]{size: 2 * l.Size(), pitch: 2 * l.Size()}
	if l.Kind == plan.Waves {
		f.pitch |= kernels.Cell // an odd number of cells spreads one direction of many boxes over the cache
	}
	f.plane = boxes * f.pitch
	return f
}

func (f *field[T]) of(box int32, r int) []T { return f.data[r*f.plane+int(box)*f.pitch:][:f.size] }

// levels is the far field of a program in one precision.
type levels[T kernels.Float] struct {
	*Program
	at      []level[T]
	batches [][]denseBatch // for each task on a dense level that applies a list of matrices
	workers []*boxWorker[T]
}

// boxWorker is the scratch space for tasks on boxes.
type boxWorker[T kernels.Float] struct {
	stage[T]
	a, b, c     []T
	coarse      []T // the fields of one leaf on a grid of its own
	potentials  []float64
	translation kernels.Translation[T]
	leaves      []int32
	span        [1]plan.Span
}

func bindLevels[T kernels.Float](ctx context.Context, p *Program) (*levels[T], error) {
	layout := p.layout
	ls := &levels[T]{Program: p, at: make([]level[T], len(layout.Lists.Levels))}
	translated := layout.TranslatedRings(p.tasks)
	err := parallel.For(ctx, len(ls.at), func(i int) {
		lists, method := &layout.Lists.Levels[i], layout.Method.Levels[i]
		l := &ls.at[i]
		l.Level, l.order, l.kappa = lists, int(method.Order), layout.Kappa(i)
		l.translated = translated[i]
		l.edge, l.rho = layout.Method.Root.BoxEdge(i), float64(uint64(1)<<i)
		l.outgoing, l.incoming = newField[T](method, len(lists.Sources)), newField[T](method, len(lists.Targets))
		switch {
		case len(lists.Sources)+len(lists.Targets) == 0:
		case method.Kind == plan.Waves:
			l.waves = newWaveTables(l, layout.Meter(1), method)
		case method.Kind == plan.Dense:
			l.dense = newDenseTables(l, layout.Method)
		}
	})
	err = cmp.Or(err, parallel.For(ctx, len(ls.at)-1, func(i int) { ls.at[i+1].join(&ls.at[i]) }))
	for i := 0; i < len(ls.at) && err == nil; i++ {
		if l := &ls.at[i]; l.waves != nil {
			err = l.bindWaveLinks(ctx, &p.tables)
		} else if l.dense != nil {
			err = l.bindTransfers(ctx, layout.TransferEps(i))
		}
	}
	if err != nil {
		return nil, err
	}
	ls.batches = make([][]denseBatch, len(p.tasks))
	return ls, parallel.For(ctx, len(p.tasks), func(i int) { ls.batches[i] = ls.at[p.tasks[i].Level].denseBatches(p.tasks[i]) })
}

// join builds the tables that move fields between a level and its parent.
func (l *level[T]) join(parent *level[T]) {
	l.above, parent.below = parent, l
	switch {
	case parent.waves != nil && l.waves != nil:
		l.waves.joinWaves(parent.waves)
	case parent.waves != nil && l.dense != nil:
		l.dense.joinWaves(parent.waves)
	case parent.dense != nil && l.dense != nil:
		l.dense.joinDense(parent.dense)
	}
}

func (ls *levels[T]) reserve(a *arena, room capacity) {
	var scratch, coarse, potentials int
	for i := range ls.at {
		l := &ls.at[i]
		l.outgoing.data = allocate[T](a, room.rhs*l.outgoing.plane)
		l.incoming.data = allocate[T](a, room.rhs*l.incoming.plane)
		if l.waves != nil && 3*l.translated.Len() < 2*l.order { // of most boxes, a rank touches only its rings
			sparse(l.outgoing.data)
			sparse(l.incoming.data)
		}
		if l.waves != nil {
			scratch = max(scratch, l.outgoing.size, tableSize, leafChunk*kernels.Cell*room.rhs*room.out)
			coarse = max(coarse, room.rhs*l.waves.coarse.order*l.waves.coarse.order*kernels.Cell)
		} else if l.dense != nil {
			p, rows := l.dense.leaves, max(denseRows, room.rhs)
			potentials = max(potentials, rows*2*l.dense.checks+kernels.Cell)
			scratch = max(scratch, potentials, rows*max(p.Pitch, p.Sorted), kernels.MomentScratch(p.Degree))
		}
	}
	ls.workers = make([]*boxWorker[T], room.workers)
	for i := 0; i < len(ls.workers) && scratch > 0; i++ {
		ls.workers[i] = &boxWorker[T]{
			stage: newStage[T](ls.Program, room),
			a:     allocate[T](a, scratch), b: allocate[T](a, scratch), c: allocate[T](a, scratch),
			coarse:     allocate[T](a, coarse),
			potentials: allocate[float64](a, potentials),
			leaves:     make([]int32, 0, denseRows),
		}
	}
}

func (ls *levels[T]) do(worker, task int) {
	w, t := ls.workers[worker], ls.tasks[task]
	l := &ls.at[t.Level]
	switch dense := l.dense != nil; {
	case t.Op == plan.Aggregate && dense:
		for s := t.Items; w.nextLeaves(l.Sources, &s); {
			w.aggregateDense(l)
		}
	case t.Op == plan.Aggregate:
		for s := t.Items; w.nextLeaves(l.Sources, &s); {
			w.aggregateWaves(l)
		}
	case t.Op == plan.Disaggregate && dense:
		for s := t.Items; w.nextLeaves(l.Targets, &s); {
			w.disaggregateDense(l)
		}
	case t.Op == plan.Disaggregate:
		for s := t.Items; w.nextLeaves(l.Targets, &s); {
			w.disaggregateWaves(l)
		}
	case t.Op == plan.Translate && !dense:
		w.translateWaves(l, t)
	case t.Op == plan.Interpolate && !dense:
		w.interpolate(l, l.below, t)
	case t.Op == plan.Anterpolate && l.above.waves != nil:
		w.anterpolate(l.above, l, t)
	default:
		w.applyDense(l, t, ls.batches[task])
	}
}

// nextLeaves moves a few leaves from the front of a span of boxes into w.leaves,
// and reports whether there were any.
func (w *boxWorker[T]) nextLeaves(boxes []octree.Box, s *plan.Span) bool {
	w.leaves = w.leaves[:0]
	for size := max(1, denseRows/w.rhs); s.Lo < s.Hi && len(w.leaves) < size; s.Lo++ {
		if boxes[s.Lo].Leaf() {
			w.leaves = append(w.leaves, s.Lo)
		}
	}
	return len(w.leaves) > 0
}

// enterBox sets the frame of a box.
func (w *boxWorker[T]) enterBox(l *level[T], b *octree.Box) { w.enter(&frame{b.Centre, l.edge}) }

// only is the list of one run.
func (w *boxWorker[T]) only(points plan.Span) []plan.Span {
	w.span[0] = points
	return w.span[:]
}
