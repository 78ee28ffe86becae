package exec

import (
	"math"

	"github.com/fmmplan/fmm/internal/octree"
	"github.com/fmmplan/fmm/kernels"
	"github.com/fmmplan/fmm/plan"
)

// worker is the scratch space for the near field.
type worker struct {
	single stage[float32]
	double stage[float64]
}

func newWorker(p *Program, room capacity) *worker {
	return &worker{newStage[float32](p, room), newStage[float64](p, room)}
}

// groupFrames centres a frame on each group. Its unit is the power of two just
// above the group's reach, so that scaling is exact.
func groupFrames(l *plan.Layout) []frame {
	frames := make([]frame, len(l.Lists.Groups))
	for i := range frames {
		g := &l.Lists.Groups[i]
		_, exp := math.Frexp(g.Reach)
		frames[i] = frame{octree.BoundsOf(l.TargetsOf(g)).Centre(), math.Ldexp(1, exp)}
	}
	return frames
}

// near computes the near sums of a span of groups.
func (w *worker) near(groups plan.Span) {
	p := w.single.Program
	all := p.layout.Lists.Groups
	p.nearSums.clear(2*p.rhs*p.out, plan.Span{Lo: all[groups.Lo].Targets.Lo, Hi: all[groups.Hi-1].Targets.Hi})
	for i := groups.Lo; i < groups.Hi; i++ {
		if !p.layout.Exact[i] {
			sumGroup(&w.single, &all[i], &p.frames[i], w.single.enter(&p.frames[i]))
			continue
		}
		// Even a shift would round away the distance between the closest pairs.
		rho := w.double.enter(&p.frames[i])
		for axis := range 3 {
			m := &w.double.maps[axis]
			m.Shift, m.Fill = 0, m.Fill+m.Shift*m.Scale
		}
		sumGroup(&w.double, &all[i], &p.frames[i], rho)
	}
}

func sumGroup[T kernels.Float](s *stage[T], g *octree.Group, f *frame, rho float64) {
	s.takeTargets(g.Targets)
	b := &s.block
	b.Targets, b.TargetStride, b.NumTargets = s.targets, stageStride, g.Targets.Len()
	b.Form, b.Eps = s.form, plan.NearEps(s.layout.Method.Eps)
	b.K, b.Reach = s.layout.Problem.K*complex(f.unit, 0), g.Reach/f.unit
	b.Out, b.OutStride = s.nearSums.from(0, g.Targets.Lo), s.nearSums.stride
	b.Scale, b.GradientScale = rho, rho*rho
	s.sum(s.layout.RunsOf(g))
}
