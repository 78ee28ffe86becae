package exec

import (
	"github.com/fmmplan/fmm/kernels"
	"github.com/fmmplan/fmm/plan"
)

const (
	// stageSize is the most points that are staged at once.
	stageSize = 512
	// stageStride leaves Gather its slack, and keeps the planes in different cache sets.
	stageStride = stageSize + 3*kernels.Cell
)

// frame is a local system of coordinates, in the user's units.
type frame struct {
	origin [3]float64
	unit   float64
}

// stage is a worker's space for points and strengths in local coordinates and in
// the precision of a kernel.
type stage[T kernels.Float] struct {
	*Program
	sources, targets []T // planes, stageStride apart
	block            kernels.Block[T]
	maps             []kernels.Affine
	runs             []kernels.Run
}

func newStage[T kernels.Float](p *Program, room capacity) stage[T] {
	planes := 3 + 2*room.rhs*room.in
	return stage[T]{
		Program: p,
		sources: kernels.Aligned[T](planes * stageStride),
		targets: kernels.Aligned[T](3 * stageStride),
		block:   kernels.Block[T]{Scratch: kernels.Aligned[T](kernels.PairScratch)},
		maps:    make([]kernels.Affine, planes, planes+8), // the spare room keeps workers off each other's cache lines
		runs:    make([]kernels.Run, 0, stageSize),
	}
}

// enter sets the frame for the points staged next, and returns the root's edge in its units.
// Padding lies two units out along each axis, clear of any point.
func (s *stage[T]) enter(f *frame) (rho float64) {
	for axis, x := range f.origin {
		m := &s.maps[axis] // copying a literal would wait for all earlier stores to reach the cache
		m.Shift, m.Scale, m.Fill = x, 1/f.unit, 2
	}
	rho = s.layout.Method.Root.Edge / f.unit
	for plane, component := 3, s.firstComponent(); plane < 3+2*s.rhs*s.in; plane += 2 {
		scale := 1.0
		if component > 0 {
			scale = rho
		}
		s.maps[plane].Scale, s.maps[plane+1].Scale = scale, scale
		if component++; component == s.firstComponent()+s.in {
			component = s.firstComponent()
		}
	}
	return rho
}

// takeSources stages as many sources as fit, from the first run less its first
// skip points. It returns their number and where to go on.
func (s *stage[T]) takeSources(runs []plan.Span, skip int32) (n int, rest []plan.Span, restSkip int32) {
	s.runs = s.runs[:0]
	for room := int32(stageSize); room > 0 && len(runs) > 0; {
		run := kernels.Run{Lo: runs[0].Lo + skip, Hi: runs[0].Hi}
		if run.Hi-run.Lo > room {
			run.Hi, skip = run.Lo+room, skip+room
		} else {
			runs, skip = runs[1:], 0
		}
		s.runs, room = append(s.runs, run), room-(run.Hi-run.Lo)
	}
	from := s.Program.sources
	return kernels.Gather(s.sources, stageStride, from.data, from.stride, s.maps[:3+2*s.rhs*s.in], s.runs), runs, skip
}

// takeTargets stages a span of at most stageSize targets.
func (s *stage[T]) takeTargets(points plan.Span) {
	from := s.Program.targets
	s.runs = append(s.runs[:0], kernels.Run(points))
	kernels.Gather(s.targets, stageStride, from.data, from.stride, s.maps[:3], s.runs)
}

// fillBlock is takeSources for the block, whose sources it sets.
func (s *stage[T]) fillBlock(runs []plan.Span, skip int32) (rest []plan.Span, restSkip int32) {
	b := &s.block
	b.Sources, b.Strengths, b.SourceStride, b.RHS = s.sources, s.sources[3*stageStride:], stageStride, s.rhs
	b.NumSources, rest, restSkip = s.takeSources(runs, skip)
	b.NumSources = kernels.Padded[T](b.NumSources)
	return rest, restSkip
}

// sum adds to the block's output the pairs between its targets and runs of sources.
func (s *stage[T]) sum(runs []plan.Span) {
	for skip := int32(0); len(runs) > 0; {
		runs, skip = s.fillBlock(runs, skip)
		kernels.Pairs(&s.block)
	}
}
