package exec

import (
	"context"

	"github.com/fmmplan/fmm/exec/replay"
	"github.com/fmmplan/fmm/internal/octree"
	"github.com/fmmplan/fmm/kernels"
	"github.com/fmmplan/fmm/plan"
)

// Fields holds values at points, in C order with the right-hand sides last.
// Either part may be nil.
type Fields struct {
	Scalar []complex128 // (N, R): charges or potentials
	Vector []complex128 // (N, 3, R): dipoles or gradients
}

// Call is one application of a program. Its lengths must fit the layout.
type Call struct {
	Out, In   Fields
	RHS       int  // the number of right-hand sides
	Batch     int  // the most to take at once
	Conjugate bool // apply the conjugate of the kernel
	// Largest, if set, is what the function Largest gives for an input of which In is only a part.
	Largest []uint64
}

// BatchSize is the size of the fewest even batches that serve c.
func (c Call) BatchSize() int {
	batches := (c.RHS + c.Batch - 1) / c.Batch
	return (c.RHS + batches - 1) / batches
}

// Program is a list of tasks bound to tables and memory. It serves one call at a time.
type Program struct {
	layout *plan.Layout
	tasks  []plan.Task
	frames []frame // of each group of targets
	far    farField

	tables, fields arena
	room           capacity
	exposed        bool // transfers that never ended may still touch the fields

	// sources holds the planes x, y and z, then for each right-hand side the real
	// and imaginary planes of each component. The sums hold the latter only.
	sources, targets  planes
	nearSums, farSums planes
	workers           []*worker
	offload           *Offload // set if devices run some of the tasks
	scan              scan

	batch
}

// farField runs the tasks on boxes in one precision.
type farField interface {
	reserve(a *arena, room capacity)
	do(worker, task int)
	describe(j *Job)
	piece(a *plan.Access, box int32, r int) []byte
}

// capacity is what the fields and scratch space can serve.
type capacity struct{ workers, rhs, in, out int }

// batch describes the right-hand sides under way.
type batch struct {
	call       Call
	first, rhs int
	form       kernels.Form
	in, out    int       // components at a source and at a target
	scales     []float64 // the factor on each right-hand side of the call
}

// planes is a matrix with a row for each real quantity and a column for each point.
type planes struct {
	data   []float64
	stride int
}

func newPlanes(a *arena, rows, points int) planes {
	stride := kernels.Lanes * ((points/kernels.Lanes + 2) | 1) // slack for Gather, and never a power of two
	return planes{allocate[float64](a, rows*stride), stride}
}

// from returns the data that starts at a row and a point.
func (p planes) from(row int, point int32) []float64 { return p.data[row*p.stride+int(point):] }

func (p planes) clear(rows int, points plan.Span) {
	for row := range rows {
		clear(p.from(row, points.Lo)[:points.Len()])
	}
}

func (p planes) setCoordinates(c *octree.Cloud) {
	for i, point := range c.Points {
		p.data[i], p.data[p.stride+i], p.data[2*p.stride+i] = point[0], point[1], point[2]
	}
}

// Bind builds the tables for tasks that plan.Open has validated against the layout.
func Bind(ctx context.Context, layout *plan.Layout, tasks []plan.Task) (*Program, error) {
	p := &Program{layout: layout, tasks: tasks, frames: groupFrames(layout)}
	var err error
	if layout.Method.Double {
		p.far, err = bindLevels[float64](ctx, p)
	} else {
		p.far, err = bindLevels[float32](ctx, p)
	}
	if err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

// Close frees the program's memory. It must not be used again.
func (p *Program) Close() {
	p.offload.release()
	p.tables.free()
	if !p.exposed {
		p.fields.free()
	}
	*p = Program{}
}

// Reserve makes room for so many workers and right-hand sides at once, with so many
// components at the sources and the targets. Apply calls it, and it only ever grows.
func (p *Program) Reserve(workers, rhs, in, out int) error {
	room := capacity{max(workers, p.room.workers), max(rhs, p.room.rhs), max(in, p.room.in), max(out, p.room.out)}
	if room == p.room {
		return nil
	}
	p.offload.release()
	p.fields.free()
	p.room, p.fields.pinnable = capacity{}, p.offload != nil
	lists := p.layout.Lists
	p.sources = newPlanes(&p.fields, 3+2*room.rhs*room.in, len(lists.Sources.Points))
	p.targets = p.sources
	if lists.Targets != lists.Sources {
		p.targets = newPlanes(&p.fields, 3, len(lists.Targets.Points))
	}
	p.nearSums = newPlanes(&p.fields, 2*room.rhs*room.out, len(lists.Targets.Points))
	p.farSums = newPlanes(&p.fields, 2*room.rhs*room.out, len(lists.Targets.Points))
	p.far.reserve(&p.fields, room)
	if p.fields.err != nil {
		return p.fields.err
	}
	p.sources.setCoordinates(lists.Sources)
	if lists.Targets != lists.Sources {
		p.targets.setCoordinates(lists.Targets)
	}
	p.workers = make([]*worker, room.workers)
	for i := range p.workers {
		p.workers[i] = newWorker(p, room)
	}
	if p.room = room; p.offload != nil {
		return p.offload.bind()
	}
	return nil
}

// Runner calls Do once for each task of a program, after those that it depends on.
type Runner interface {
	Workers() int
	Replay(ctx context.Context, p *Program) error
	// Each calls body for each number below n, in any order.
	Each(ctx context.Context, body replay.Body, n int) error
}

// Apply computes a call in batches of even size. It leaves the output untouched
// if the input is not finite, and in part written if ctx ends.
func (p *Program) Apply(ctx context.Context, runner Runner, call Call) error {
	b := &p.batch
	b.form, b.in, b.out = 0, 0, plan.Components(call.Out.Vector != nil)
	if call.In.Scalar != nil {
		b.form, b.in = kernels.Charges, 1
	}
	if call.In.Vector != nil {
		b.form, b.in = b.form|kernels.Dipoles, b.in+3
	}
	if call.Out.Vector != nil {
		b.form |= kernels.Gradient
	}
	b.call = call
	defer func() { b.call = Call{} }()

	size := call.BatchSize()
	err := p.findScales(ctx, runner)
	if err == nil {
		err = p.Reserve(runner.Workers(), size, b.in, b.out)
	}
	for b.first = 0; b.first < call.RHS && err == nil; b.first += size {
		b.rhs = min(size, call.RHS-b.first)
		err = runner.Replay(ctx, p)
	}
	return err
}

// Do runs one task of the batch under way, with one worker's scratch space.
func (p *Program) Do(worker, task int) error {
	switch t := p.tasks[task]; t.Op {
	case plan.Load:
		p.load(t.Items)
	case plan.Store:
		p.store(t.Items)
	case plan.Near:
		p.workers[worker].near(t.Items)
	case plan.Send, plan.Receive: // all ranks are in this one memory
	default:
		p.far.do(worker, task)
	}
	return nil
}

// LastBatch describes the last batch that ran: its right-hand sides, and the
// components, 1 or 4, at each source and each target.
func (p *Program) LastBatch() (rhs, in, out int) {
	return p.rhs, plan.Components(p.in > 1), p.out
}
