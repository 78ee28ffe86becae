package exec

import (
	"cmp"
	"context"
	"runtime"

	"github.com/fmmplan/fmm/kernels"
	"github.com/fmmplan/fmm/plan"
)

const (
	// probeSlices is how many slices a probe takes the sources in, unless they would have fewer than leastSlice.
	probeSlices = 32
	leastSlice  = 256
	// tableBytes is the most bytes of one translation table that a probe holds, for each source.
	tableBytes = 12
)

// Probe computes a product at a few targets, with the bodies of the product's own
// tasks and a small part of its memory. It holds the outgoing fields of two levels
// at most, and makes large translation tables anew, ring by ring, as it needs them.
type Probe struct {
	program *Program
	runner  Runner
	plan    *plan.Probe
}

// NewProbe builds the tables that a probe keeps.
func NewProbe(ctx context.Context, probe *plan.Probe) (*Probe, error) {
	program, err := Bind(ctx, probe.Layout, nil)
	if err != nil {
		return nil, err
	}
	p := &Probe{program: program, plan: probe}
	switch far := program.far.(type) {
	case *levels[float32]:
		p.runner = newSweep(far, probe)
	case *levels[float64]:
		p.runner = newSweep(far, probe)
	}
	return p, nil
}

// Close frees the memory of a probe, which may be nil.
func (p *Probe) Close() {
	if p != nil {
		p.program.Close()
	}
}

// Apply computes a call of one right-hand side, whose output has a row for each target of the probe.
func (p *Probe) Apply(ctx context.Context, call Call) error {
	wanted, n := call.Out, len(p.plan.Layout.Lists.Targets.Points)
	call.RHS, call.Batch, call.Out = 1, 1, Fields{Scalar: make([]complex128, n)}
	if wanted.Vector != nil {
		call.Out.Vector = make([]complex128, 3*n)
	}
	if err := p.program.Apply(ctx, p.runner, call); err != nil {
		return err
	}
	for i, row := range p.plan.Rows {
		if wanted.Scalar != nil {
			wanted.Scalar[i] = call.Out.Scalar[row]
		}
		if wanted.Vector != nil {
			copy(wanted.Vector[3*i:][:3], call.Out.Vector[3*int(row):])
		}
	}
	return nil
}

// sweep runs a probe. It points one program at each slice of the sources in turn, so all share its tables.
type sweep[T kernels.Float] struct {
	*levels[T]
	probe *plan.Probe
	forkJoin
	outgoing []arena // of each level
	incoming arena
	points   planes // of the slice under way
	staging  arena  // that holds them
}

func newSweep[T kernels.Float](ls *levels[T], probe *plan.Probe) *sweep[T] {
	for i := range ls.at { // so that Reserve makes no fields: they come and go level by level
		ls.at[i].outgoing.plane, ls.at[i].incoming.plane = 0, 0
	}
	return &sweep[T]{levels: ls, probe: probe, forkJoin: forkJoin(runtime.GOMAXPROCS(0)), outgoing: make([]arena, len(ls.at))}
}

func (s *sweep[T]) Replay(ctx context.Context, _ *Program) (err error) {
	defer func() {
		s.drop(0)
		s.incoming.free()
		s.staging.free()
		s.points = planes{}
		for i := range s.at {
			s.at[i].incoming.data = nil
		}
	}()
	for top, bottom := s.probe.Cut, len(s.at)-1; top >= 0; top, bottom = top-1, top-1 {
		if err := s.ascend(ctx, top, bottom); err != nil {
			return err
		}
		s.drop(bottom + 1)
		for level := bottom; level >= top; level-- {
			if err := s.translate(ctx, level); err != nil {
				return err
			}
			s.drop(max(level, top+1))
		}
	}
	s.drop(0)
	for _, t := range s.layout.Whole() {
		if err == nil && (t.Op == plan.Load || t.Op > plan.Translate) {
			err = s.run(ctx, t)
		}
	}
	return err
}

// drop frees the outgoing fields from a level down.
func (s *sweep[T]) drop(level int) {
	for ; level < len(s.at); level++ {
		s.outgoing[level].free()
		s.at[level].outgoing.data = nil
	}
}

// ascend makes the outgoing fields that the probe keeps of some levels. The level below must have them all.
func (s *sweep[T]) ascend(ctx context.Context, top, bottom int) error {
	kept, windows, sources := make([][]T, len(s.at)), make([][]T, len(s.at)), s.sources
	for i := range s.at {
		if l := &s.at[i]; i >= top && i <= bottom {
			if l.outgoing.data = allocate[T](&s.outgoing[i], len(l.Sources)*l.outgoing.pitch); s.outgoing[i].err != nil {
				return s.outgoing[i].err
			}
		}
		kept[i] = s.at[i].outgoing.data
	}
	defer func() {
		s.point(s.probe.Layout, sources)
		for i := range s.at {
			s.at[i].outgoing.data = kept[i]
		}
	}()
	for slice := range s.probe.Slices(top, bottom, max(leastSlice, s.probe.Sources()/probeSlices)) {
		cloud := slice.Layout.Lists.Sources
		if n := len(cloud.Points); n+kernels.Lanes > s.points.stride {
			s.staging.free()
			if s.points = newPlanes(&s.staging, 3+2*s.room.in, n+n/4); s.staging.err != nil {
				return s.staging.err
			}
		}
		s.points.setCoordinates(cloud)
		s.point(slice.Layout, s.points)
		for i, boxes := range slice.Boxes {
			if f := &s.at[i].outgoing; i <= s.probe.Cut {
				f.data = kept[i][int(boxes.Lo)*f.pitch:]
			} else if n := boxes.Len() * f.pitch; n > len(windows[i]) {
				windows[i] = kernels.Aligned[T](n + n/4)
				f.data = windows[i]
			}
		}
		for _, t := range slice.Tasks {
			if err := s.run(ctx, t); err != nil {
				return err
			}
		}
		for i := s.probe.Cut + 1; i <= bottom; i++ {
			for box := range int32(slice.Boxes[i].Len()) {
				if at, ok := s.probe.Kept(i, slice.Boxes[i].Lo+box); ok {
					f := &s.at[i].outgoing
					copy(kept[i][int(at)*f.pitch:], f.of(box, 0))
				}
			}
		}
	}
	return nil
}

// point makes the program work on the boxes and the sources of a layout.
func (s *sweep[T]) point(l *plan.Layout, sources planes) {
	s.layout, s.sources = l, sources
	for i := range s.at {
		s.at[i].Level = &l.Lists.Levels[i]
	}
}

// translate makes the incoming fields of a level, before its parents' share.
func (s *sweep[T]) translate(ctx context.Context, level int) (err error) {
	l, rings := &s.at[level], s.layout.Method.Levels[level].Rings()
	if l.incoming.data = allocate[T](&s.incoming, len(l.Targets)*l.incoming.pitch); s.incoming.err != nil || len(l.Links) == 0 {
		return s.incoming.err
	}
	t := plan.Task{Op: plan.Translate, Level: uint8(level), Items: plan.Span{Hi: int32(len(l.Targets))}, Rings: plan.Span{Hi: rings}}
	if l.waves == nil || l.waves.table != nil {
		return s.run(ctx, t)
	}
	ringBytes := int64(len(l.Offsets)) * s.layout.ItemBytes(plan.Array{Field: plan.Outgoing, Level: t.Level})
	step, memory := int32(max(1, min(tableBytes*int64(s.probe.Sources())/ringBytes, int64(rings)))), &s.tables
	if step < rings {
		memory = new(arena)
		defer func() { memory.free(); l.waves.table = nil }()
	}
	l.waves.table = allocate[T](memory, l.ringValues()*int(step))
	err = memory.err
	for l.waves.first = 0; l.waves.first < rings && err == nil; l.waves.first += step {
		t.Rings = plan.Span{Lo: l.waves.first, Hi: min(l.waves.first+step, rings)}
		err = cmp.Or(l.fillTable(ctx, t.Rings), s.run(ctx, t))
	}
	l.waves.first = 0
	return err
}

// run cuts a task into a few for each worker, and runs them all.
func (s *sweep[T]) run(ctx context.Context, t plan.Task) error {
	parts := int64(4 * s.Workers())
	blocks := min(parts, int64(t.Items.Len()))
	bands := min(max(1, parts/(2*blocks)), int64(t.Rings.Len()))
	part := func(s plan.Span, i, n int64) plan.Span {
		return plan.Span{Lo: s.Lo + int32(int64(s.Len())*i/n), Hi: s.Lo + int32(int64(s.Len())*(i+1)/n)}
	}
	s.tasks, s.batches = make([]plan.Task, blocks*bands), make([][]denseBatch, blocks*bands)
	return s.each(ctx, len(s.tasks), func(worker, i int) {
		piece := t
		piece.Items, piece.Rings = part(t.Items, int64(i)/bands, blocks), part(t.Rings, int64(i)%bands, bands)
		s.tasks[i], s.batches[i] = piece, s.at[t.Level].denseBatches(piece)
		_ = s.Do(worker, i) // only devices fail
	})
}
