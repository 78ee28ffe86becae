package exec

import (
	"github.com/fmmplan/fmm/internal/operators"
	"github.com/fmmplan/fmm/kernels"
	"github.com/fmmplan/fmm/plan"
)

// The leaves of a dense level go through polynomials, or through check points where the plan's meter finds that
// cheaper. The two agree to a fraction of the level's error.

func (w *boxWorker[T]) byCheckPoints(l *level[T], components int) bool {
	return plan.ByCheckPoints(l.order, l.dense.leaves.Degree, w.rhs, components)
}

func (w *boxWorker[T]) aggregateDense(l *level[T]) {
	if w.byCheckPoints(l, w.in) {
		w.sumAtCheckPoints(l)
	} else {
		w.sumMoments(l)
	}
}

func (w *boxWorker[T]) disaggregateDense(l *level[T]) {
	if w.byCheckPoints(l, w.out) {
		w.sumCheckCharges(l)
	} else {
		w.evaluatePolynomials(l)
	}
}

// expansions is the part of w.a for the leaf in a row of w.leaves.
func (w *boxWorker[T]) expansions(p *operators.Polynomials[T], row int) kernels.Expansion[T] {
	return kernels.Expansion[T]{Degree: p.Degree, Places: p.Places, Data: w.a[row*w.rhs*p.Pitch:], Pitch: p.Pitch}
}

// sumMoments finds the moments of the leaves, and from them their fields.
func (w *boxWorker[T]) sumMoments(l *level[T]) {
	p, rows := l.dense.leaves, len(w.leaves)*w.rhs
	w.block.Form = w.form
	for row, i := range w.leaves {
		w.enterBox(l, &l.Sources[i])
		for axis := range 3 {
			w.maps[axis].Fill = 0
		}
		moments := w.expansions(p, row)
		for runs, skip := w.only(l.Sources[i].Points), int32(0); len(runs) > 0; {
			add := skip > 0
			runs, skip = w.fillBlock(runs, skip)
			kernels.Moments(&moments, &w.block, w.c, add)
		}
	}
	p.Outgoing(w.b, w.a, rows)
	for row := range rows {
		p.Unsort(l.outgoing.of(w.leaves[row/w.rhs], row%w.rhs), w.b[row*p.Sorted:])
	}
}

// evaluatePolynomials turns the leaves' fields into polynomials, and evaluates those.
func (w *boxWorker[T]) evaluatePolynomials(l *level[T]) {
	p, rows := l.dense.leaves, len(w.leaves)*w.rhs
	for row := range rows {
		p.Sort(w.b[row*p.Sorted:], l.incoming.of(w.leaves[row/w.rhs], row%w.rhs))
	}
	p.Incoming(w.a, w.b, rows)
	b := &w.block
	b.Form, b.RHS, b.Scale, b.GradientScale = w.form, w.rhs, 1, l.rho
	b.Targets, b.TargetStride, b.OutStride = w.targets, stageStride, w.farSums.stride
	for row, i := range w.leaves {
		box, coefficients := &l.Targets[i], w.expansions(p, row)
		w.enterBox(l, box)
		w.farSums.clear(2*w.rhs*w.out, box.Points)
		for lo := box.Points.Lo; lo < box.Points.Hi; lo += stageSize {
			points := plan.Span{Lo: lo, Hi: min(lo+stageSize, box.Points.Hi)}
			w.takeTargets(points)
			b.NumTargets, b.Out = points.Len(), w.farSums.from(0, lo)
			kernels.Evaluate(b, &coefficients)
		}
	}
}

// leafBlock prepares the pairs between the points of a leaf and its check points.
func (w *boxWorker[T]) leafBlock(l *level[T]) *kernels.Block[T] {
	b := &w.block
	b.Form, b.RHS, b.K, b.Reach, b.Eps = kernels.Charges, w.rhs, l.kappa, operators.CheckReach, plan.LeafEps(w.layout.Method.Eps)
	b.Scale = 1
	return b
}

// sumAtCheckPoints finds the leaves' potentials at the check points, and from them their fields.
func (w *boxWorker[T]) sumAtCheckPoints(l *level[T]) {
	t, rows := l.dense, len(w.leaves)*w.rhs
	values := rows * 2 * t.checks
	clear(w.potentials[:values])
	b := w.leafBlock(l)
	b.Targets, b.TargetStride, b.NumTargets, b.OutStride = t.points, t.checks, t.checks, t.checks
	for row, i := range w.leaves {
		w.enterBox(l, &l.Sources[i])
		for axis := range 3 {
			w.maps[axis].Fill = 0 // the centre is clear of the check points
		}
		b.Out = w.potentials[row*w.rhs*2*t.checks:]
		w.sum(w.only(l.Sources[i].Points))
	}
	w.maps[0], w.runs = kernels.Affine{Scale: 1}, append(w.runs[:0], kernels.Run{Hi: int32(values)})
	kernels.Gather(w.a, 0, w.potentials, 0, w.maps[:1], w.runs)
	t.outgoing.Apply(w.b, w.a, rows)
	for row := range rows {
		copy(l.outgoing.of(w.leaves[row/w.rhs], row%w.rhs), w.b[row*l.outgoing.size:])
	}
}

// sumCheckCharges turns the leaves' fields into charges on the check points, and sums those.
func (w *boxWorker[T]) sumCheckCharges(l *level[T]) {
	t, rows := l.dense, len(w.leaves)*w.rhs
	for row := range rows {
		copy(w.a[row*l.incoming.size:], l.incoming.of(w.leaves[row/w.rhs], row%w.rhs))
	}
	t.incoming.Apply(w.b, w.a, rows)
	b := w.leafBlock(l)
	b.Sources, b.SourceStride, b.NumSources = t.points, t.checks, t.checks
	b.Targets, b.TargetStride, b.OutStride = w.targets, stageStride, w.farSums.stride
	for row, i := range w.leaves {
		box := &l.Targets[i]
		w.enterBox(l, box)
		w.farSums.clear(2*w.rhs, box.Points)
		b.Strengths = w.b[row*w.rhs*2*t.checks:]
		for lo := box.Points.Lo; lo < box.Points.Hi; lo += stageSize {
			points := plan.Span{Lo: lo, Hi: min(lo+stageSize, box.Points.Hi)}
			w.takeTargets(points)
			b.NumTargets, b.Out = points.Len(), w.farSums.from(0, lo)
			kernels.Pairs(b)
		}
	}
}
