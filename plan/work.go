package plan

import (
	"math"

	"github.com/fmmplan/fmm/internal/octree"
	"github.com/fmmplan/fmm/internal/operators"
	"github.com/fmmplan/fmm/kernels"
)

// WorkVersion changes whenever the counting of work does, so that stored calibrations expire.
const WorkVersion = 4

// Meter counts the work of the elementary steps of a product.
type Meter struct {
	*Method
	RHS     float64
	In, Out int // components, as in Layout
	Damped  bool
	// A GPU has none of the CPU's short cuts: it takes each pair whole, the leaves of a dense level through
	// their check points, and those of a plane-wave level on the level's own grid.
	GPU bool
}

// Meter returns the CPU's meter for a batch of right-hand sides.
func (l *Layout) Meter(rhs int) Meter {
	return Meter{Method: l.Method, RHS: float64(rhs), In: l.In, Out: l.Out, Damped: imag(l.Problem.K) != 0}
}

// Work counts what a task does on a CPU for a batch of right-hand sides.
func (l *Layout) Work(t Task, rhs int) Work { return l.WorkOn(false, t, rhs) }

// WorkOn is Work on a GPU or on a CPU.
func (l *Layout) WorkOn(gpu bool, t Task, rhs int) Work {
	w := Work{UnitTask: 1}
	m, at := l.Meter(rhs), int(t.Level)
	m.GPU = gpu
	level, lists := l.Method.Levels[at], &l.Lists.Levels[at]
	share := float64(t.Rings.Len()) / float64(level.Rings())
	switch t.Op {
	case Load:
		w[UnitPoint] = float64(t.Items.Len()*l.In) * m.RHS
	case Store:
		w[UnitPoint] = float64(t.Items.Len()*l.Out) * m.RHS
		w[UnitByte] = 32 * w[UnitPoint]
	case Send, Receive: // a cache line is about as dear to move as one scattered value
		w[UnitByte] = 2 * float64(l.MessageBytes(t)) * m.RHS
		w[UnitPoint] = w[UnitByte] / (2 * 64)
	case Aggregate, Disaggregate:
		boxes := lists.Sources
		if t.Op == Disaggregate {
			boxes = lists.Targets
		}
		var leaves, points float64
		for _, b := range boxes[t.Items.Lo:t.Items.Hi] {
			if b.Leaf() {
				leaves, points = leaves+1, points+float64(b.Points.Len())
			}
		}
		m.Leaves(&w, level, l.Kappa(at), leaves, points, t.Op == Aggregate)
	case Interpolate:
		var children float64
		for _, b := range lists.Sources[t.Items.Lo:t.Items.Hi] {
			children += float64(b.Children.Len())
		}
		m.Moves(&w, l.Method.Levels[at+1], level, children, share, true)
	case Anterpolate:
		var children float64
		for _, b := range lists.Targets[t.Items.Lo:t.Items.Hi] {
			if b.Parent >= 0 {
				children++
			}
		}
		m.Moves(&w, level, l.Method.Levels[at-1], children, share, false)
	case Translate:
		sources, offsets := linked(lists, t.Items)
		links, operators := share*float64(len(lists.LinksOf(t.Items))), float64(offsets.count())
		if level.Kind == Dense {
			operators = min(operators, 20+operators/8) * float64(2*level.Order) * level.transferFill(m.Steep) // mirror images share one
			// The products read matrices by columns, which is slow once they have left the cache.
			overflow := min(1, operators*m.bytes(level)/cachedMatrixBytes)
			operators *= 1 + 7*overflow*overflow
		} else if operators > cachedOperators {
			links *= 1.5 - 0.5*cachedOperators/operators
		}
		m.Links(&w, level, links)
		w[UnitByte] += share * m.bytes(level) * (operators + m.RHS*float64(sources.count()+t.Items.Len()))
	case Near:
		for i := t.Items.Lo; i < t.Items.Hi; i++ {
			m.group(&w, l.Problem.K, &l.Lists.Groups[i], l.Exact[i])
		}
	}
	return w
}

// cachedOperators is how many diagonal operators keep a direction in the
// first-level cache. A top level can have more, which are then half as slow again.
const cachedOperators = 320

// cachedMatrixBytes is about how much of a dense level's matrices the last cache holds.
const cachedMatrixBytes = 40 << 20

// transferFill is the mean cost of a compressed dense translation, as a share of a full
// one. The power is a fit to the factors that package operators finds.
func (l Level) transferFill(steep bool) float64 {
	if steep {
		return 0.35 * min(1, math.Pow(28/float64(l.Order), 0.25))
	}
	return 0.62 * min(1, math.Pow(28/float64(l.Order), 0.42))
}

// TransferEps is the error allowed in compressing the translations of a dense level.
func (l *Layout) TransferEps(level int) float64 {
	if l.Method.Steep {
		return 4 * operators.RankError(l.Kappa(level), int(l.Method.Levels[level].Order))
	}
	return 0.8 * l.Method.Eps
}

// NearEps is the accuracy of kernel values in the near field.
func NearEps(eps float64) float64 { return eps / 4 }

// bytes is the size of the field of one box, for one right-hand side.
func (m Meter) bytes(l Level) float64 {
	if m.Double {
		return 16 * float64(l.Size())
	}
	return 8 * float64(l.Size())
}

func (m Meter) group(w *Work, k complex128, g *octree.Group, exact bool) {
	targets, sources := float64(g.Targets.Len()), float64(g.Sources)
	// Padding, and the sum across lanes that ends each target, cost about a group of sources.
	m.Pairs(w, targets, sources+kernels.Lanes, k, g.Reach, NearEps(m.Eps), exact)
	w[UnitBox] += 2
	w[UnitCopy] += (sources + 2*kernels.Lanes*float64(g.Runs.Len())) * (3 + 2*m.RHS*float64(m.In))
	w[UnitByte] += targets * (24 + 16*m.RHS*float64(m.In+m.Out))
}

// Pairs adds the work of summing all pairs of so many targets and sources, within a reach and to an accuracy.
func (m Meter) Pairs(w *Work, targets, sources float64, k complex128, reach, eps float64, double bool) {
	n, derivatives := targets*sources, m.In/4+m.Out/4
	value, term := UnitPair32.In(double), UnitTerm32.In(double)
	if kernels.Short(k, reach, eps) {
		value = UnitShort32.In(double)
	}
	if degree := float64(kernels.Quasistatic(k, reach, eps)); !m.GPU && derivatives > 0 && degree > 0 {
		w[value] += n * 0.4
		w[term] += n * m.RHS * ([...]float64{1: 4.2, 2: 7}[derivatives] + degree/2)
		if k != 0 { // the moments of the smooth part, and its polynomial
			w[term] += m.RHS * degree * degree * (sources + 6*targets)
		}
		return
	}
	if !m.GPU && derivatives == 0 && kernels.QuasistaticBatch(k, reach, eps, int(m.RHS)) {
		n += kernels.Lanes / 2 * sources // the targets are padded
		w[value] += n
		w[UnitDense32.In(double)] += m.RHS * 3 * n // two products, and adding them to the results
		w[term] += m.RHS * (3*sources + 30*targets)
		return
	}
	w[value] += n * [...]float64{1, 1.2, 1.2}[derivatives]
	if m.Damped {
		w[value] += n * 0.5
	}
	w[term] += n * m.RHS * [...]float64{1, 4.5, 12}[derivatives]
}

// Moves adds the work of moving the fields of n children up or down, for a share of the rings written.
func (m Meter) Moves(w *Work, child, parent Level, n, share float64, up bool) {
	n *= m.RHS
	w[UnitByte] += n * (m.bytes(child) + m.bytes(parent)/4) * share
	m.convert(w, child, parent, n, share, up)
}

// convert is the part of Moves that takes n fields from one form to another within the cache.
func (m Meter) convert(w *Work, child, parent Level, n, share float64, up bool) {
	from, to := child, parent
	if !up {
		from, to = parent, child
	}
	w[UnitBox] += n
	w[UnitCopy] += n * (m.bytes(from) + share*m.bytes(to)) / 4
	a, b := float64(from.Order), float64(to.Order)
	switch {
	case parent.Kind == Dense:
		w[UnitDense32.In(m.Double)] += n * 4 * a * b
	case child.Kind == Dense:
		w[UnitResample32.In(m.Double)] += n * share * 4 * float64(parent.Size()*operators.Checks(int(child.Order)))
		w[UnitPoint] += n * float64(child.Order) / 2
	default:
		w[UnitResample32.In(m.Double)] += n * share * kernels.Cell * a * b * (a + b)
	}
}

// Links adds the work of n translations.
func (m Meter) Links(w *Work, l Level, n float64) {
	size := float64(l.Size())
	if l.Kind == Waves {
		w[UnitDiagonal32.In(m.Double)] += n * m.RHS * size
		return
	}
	w[UnitDense32.In(m.Double)] += n * m.RHS * 4 * size * size * l.transferFill(m.Steep)
	w[UnitCopy] += n * m.RHS * (m.bytes(l)/2 + 16)
}
