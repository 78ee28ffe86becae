package exec

import (
	"cmp"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/fmmplan/fmm/internal/comm"
	"github.com/fmmplan/fmm/internal/octree"
	"github.com/fmmplan/fmm/kernels"
	"github.com/fmmplan/fmm/plan"
)

const (
	// parcelNanos is the most work in a parcel. In a smaller one, more of the points
	// are halo; a larger one would keep the borrower from its own tasks.
	parcelNanos = 1e6
	// parcelsInPass is how many parcels should fit in the time of a pass.
	parcelsInPass = 100
)

// A parcel is a run of near intervals that can be summed on another rank. It
// travels with its geometry the first time and with its strengths every time, so
// no rank holds any of another's points in advance. The borrower stages the same
// values in the same order, which gives the same bits.
type parcel struct {
	first           int         // its earliest task
	groups, targets plan.Span   // as the owner numbers them
	sources         []plan.Span // the points that go with it
	lists           []byte      // a parcelHead, then groups, frames, runs and exact, renumbered
	state           atomic.Int32
	back            bool  // its sums have returned
	awaiting        []int // tasks that were started before that
}

// The states of a parcel within a batch.
const (
	parcelSpare = iota
	parcelKept
	parcelLent
)

// parcelHead counts what follows. After the lists come the planes of the targets,
// unless they lie among the sources, and then those of the sources.
type parcelHead struct {
	groups, runs, sources, targets int64
	targetsAt                      int64 // among the sources, or -1
}

// take moves a spare parcel to another state.
func (c *parcel) take(state int32, spare *atomic.Int32) bool {
	if c.state.Load() != parcelSpare || !c.state.CompareAndSwap(parcelSpare, state) {
		return false
	}
	spare.Add(-1)
	return true
}

// keep claims a parcel for its owner, unless it has been lent.
func (c *parcel) keep(spare *atomic.Int32) bool {
	return c.take(parcelKept, spare) || c.state.Load() == parcelKept
}

// cutParcels bundles the floating near tasks, and notes each one's parcel in indexOf.
func cutParcels(p *Program, slots []plan.Slot, indexOf []int32) []parcel {
	var tasks []int
	for i, t := range p.tasks {
		if t.Op == plan.Near && slots[i].Lane == plan.Floating {
			tasks = append(tasks, i)
		}
	}
	slices.SortFunc(tasks, func(a, b int) int { return cmp.Compare(p.tasks[a].Items.Lo, p.tasks[b].Items.Lo) })
	most, all := min(parcelNanos, (&plan.Pass{Slots: slots}).Makespan()/parcelsInPass), p.layout.Lists.Groups
	var parcels []parcel
	var nanos int64
	for _, task := range tasks {
		groups, last := p.tasks[task].Items, len(parcels)-1
		targets := plan.Span{Lo: all[groups.Lo].Targets.Lo, Hi: all[groups.Hi-1].Targets.Hi}
		if nanos += slots[task].End - slots[task].Start; last < 0 || nanos > most ||
			parcels[last].groups.Hi != groups.Lo || parcels[last].targets.Hi != targets.Lo {
			parcels = append(parcels, parcel{first: task, groups: groups, targets: targets})
			last, nanos = last+1, slots[task].End-slots[task].Start
		}
		c := &parcels[last]
		c.first, c.groups.Hi, c.targets.Hi, indexOf[task] = min(c.first, task), groups.Hi, targets.Hi, int32(last)
	}
	return parcels
}

// describe makes the lists that travel with a parcel.
func (c *parcel) describe(p *Program) {
	l := p.layout
	groups := slices.Clone(l.Lists.Groups[c.groups.Lo:c.groups.Hi])
	firstRun := groups[0].Runs.Lo
	runs := slices.Clone(l.Lists.Runs[firstRun:groups[len(groups)-1].Runs.Hi])
	var sources octree.Selection
	sources.Add(runs...)
	shared := l.Lists.Sources == l.Lists.Targets
	if shared {
		sources.Add(c.targets)
	}
	sources.Settle()
	for i := range runs {
		runs[i] = sources.Span(runs[i])
	}
	for i := range groups {
		g := &groups[i]
		g.Targets = plan.Span{Lo: g.Targets.Lo - c.targets.Lo, Hi: g.Targets.Hi - c.targets.Lo}
		g.Runs = plan.Span{Lo: g.Runs.Lo - firstRun, Hi: g.Runs.Hi - firstRun}
	}
	head := parcelHead{int64(len(groups)), int64(len(runs)), int64(sources.Len()), int64(c.targets.Len()), -1}
	if shared {
		head.targetsAt = int64(sources.Span(c.targets).Lo)
	}
	c.sources = slices.Clone(sources.Spans())
	c.lists = slices.Concat(comm.Bytes([]parcelHead{head}), comm.Bytes(groups), comm.Bytes(p.frames[c.groups.Lo:c.groups.Hi]),
		comm.Bytes(runs), comm.Bytes(l.Exact[c.groups.Lo:c.groups.Hi]), make([]byte, -len(groups)&7))
}

// parcelSlack follows the planes, for Gather to read past the last.
const parcelSlack = 8 * kernels.Lanes

// pack puts a parcel into a buffer: its geometry if asked, and then the strengths of
// the batch under way. It also returns the size of the geometry within the buffer.
func (c *parcel) pack(p *Program, buffer []byte, withGeometry bool) (packed []byte, geometry int) {
	if c.lists == nil {
		c.describe(p)
	}
	head, _ := take[parcelHead](c.lists, 1)
	sources, rows, targetRows := int(head[0].sources), 2*p.rhs*p.in, 0
	if head[0].targetsAt < 0 {
		targetRows = 3
	}
	if withGeometry {
		geometry = len(c.lists) + 8*(targetRows*c.targets.Len()+3*sources)
	}
	if packed = resize(buffer, geometry+8*rows*sources+parcelSlack); withGeometry {
		rest := p.targets.move(0, targetRows, []plan.Span{c.targets}, packed[copy(packed, c.lists):], false)
		p.sources.move(0, 3, c.sources, rest, false)
	}
	p.sources.move(3, rows, c.sources, packed[geometry:], false)
	return packed, geometry
}

// take views the start of a buffer as n values, and returns the rest too.
func take[T any](buffer []byte, n int64) ([]T, []byte) {
	var value T
	size := (n*int64(unsafe.Sizeof(value)) + 7) &^ 7
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(buffer[:size]))), n), buffer[size:]
}

// A guest is the program of one worker's borrowed parcels.
type guest struct {
	Program
	near *worker
}

func newGuest(host *Program) *guest {
	g := &guest{}
	g.layout = &plan.Layout{Problem: host.layout.Problem, Method: host.layout.Method, Lists: &octree.Lists{}}
	g.room, g.near = host.room, newWorker(&g.Program, host.room)
	return g
}

// sum computes the near sums of a packed parcel into a buffer.
func (g *guest) sum(host *Program, packed, buffer []byte) []byte {
	g.form, g.rhs, g.in, g.out = host.form, host.rhs, host.in, host.out
	heads, rest := take[parcelHead](packed, 1)
	head, l := &heads[0], g.layout
	l.Lists.Groups, rest = take[octree.Group](rest, head.groups)
	g.frames, rest = take[frame](rest, head.groups)
	l.Lists.Runs, rest = take[plan.Span](rest, head.runs)
	l.Exact, rest = take[bool](rest, head.groups)
	values, _ := take[float64](rest, int64(len(rest)/8))
	if head.targetsAt < 0 {
		g.targets, values = planes{values, int(head.targets)}, values[3*head.targets:]
	} else {
		g.targets = planes{values[head.targetsAt:], int(head.sources)}
	}
	g.sources = planes{values, int(head.sources)}
	buffer = resize(buffer, 16*g.rhs*g.out*int(head.targets))
	g.nearSums.data, _ = take[float64](buffer, int64(len(buffer)/8))
	g.nearSums.stride = int(head.targets)
	g.near.near(plan.Span{Hi: int32(head.groups)})
	return buffer
}
