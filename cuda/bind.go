//go:build cuda

package cuda

import (
	"fmt"
	"iter"
	"slices"

	"gorgonia.org/cu"

	"github.com/fmmplan/fmm/exec"
	"github.com/fmmplan/fmm/internal/spell"
	"github.com/fmmplan/fmm/plan"
)

const (
	// moveWords is the most that one block copies in one go.
	moveWords = 4096
	// copyBlocks keep a link busy, and leave most of a GPU to the other kernels.
	copyBlocks = 64
)

// binder turns a job into tables, fields and launches on a device.
type binder struct {
	*session
	*exec.Job
	footprint    plan.Footprint
	value        int64 // the bytes of a real in a field
	scratch      pointer
	arrays       map[plan.Array]*array
	tables       map[*byte]pointer
	shifts       map[uint8]pointer
	matrices     map[matrixKey]pointer
	translations map[uint8]*translations
	launches     []launch // of the task at hand
}

// array is a window of one of the host's. Its pointers are to item 0, which may lie outside it.
type array struct {
	data, host  pointer
	plane       int64  // in bytes
	coordinates planes // of points
}

// Bind is an exec.Driver. If there are fewer GPUs than a plan has, they take turns.
func Bind(number int, job *exec.Job) (exec.Device, error) {
	s, err := open(number)
	if err != nil {
		return nil, err
	}
	var tasks []plan.Task
	for _, step := range job.Steps {
		tasks = append(tasks, step.Task)
	}
	b := &binder{
		session: s, Job: job, footprint: job.Layout.Footprint(tasks), value: 4 + 4*flag(job.Layout.Method.Double),
		arrays: map[plan.Array]*array{}, tables: map[*byte]pointer{}, shifts: map[uint8]pointer{},
		matrices: map[matrixKey]pointer{}, translations: map[uint8]*translations{},
	}
	var d *device
	if err := s.within(func() { d = b.bind() }); err != nil {
		s.Close()
		return nil, err
	}
	return d, nil
}

func (b *binder) bind() *device {
	free, _, err := cu.MemInfo()
	if need := b.footprint.Total(b.Room.RHS); b.check("asking for its memory", err) && need > free {
		b.err = fmt.Errorf("%s has %s of memory free, and the plan needs %s there: free some, or build the plan "+
			"for a platform that states what there is", b.name, spell.Bytes(free), spell.Bytes(need))
	}
	d := newDevice(b.session)
	b.scratch = b.allocate(b.footprint.Scratch * int64(b.Room.RHS))
	for _, step := range b.Steps {
		if b.launches = nil; b.err != nil {
			return nil
		}
		for part := range b.parts(step.Task) {
			b.task(part)
		}
		d.addStep(b.copies(step.Fetch, false), b.launches, b.copies(step.Return, true))
	}
	b.check("copying the tables", cu.Synchronize())
	return d
}

// parts cuts a task into as few as fit the scratch space.
func (b *binder) parts(t plan.Task) iter.Seq[plan.Task] {
	return func(yield func(plan.Task) bool) {
		part, held := t, int64(0)
		for i := t.Items.Lo; i < t.Items.Hi; i++ {
			need := b.Layout.ItemScratch(t, i)
			if held += need; held > b.footprint.Scratch {
				if part.Items.Hi = i; !yield(part) {
					return
				}
				part.Items, held = plan.Span{Lo: i, Hi: t.Items.Hi}, need
			}
		}
		yield(part)
	}
}

func (b *binder) task(t plan.Task) {
	dense := func(level uint8) bool { return b.Layout.Method.Levels[level].Kind == plan.Dense }
	switch leaves := t.Op == plan.Aggregate || t.Op == plan.Disaggregate; {
	case t.Op == plan.Near:
		b.near(t)
	case leaves && dense(t.Level):
		b.denseLeaves(t)
	case leaves:
		b.waveLeaves(t)
	case t.Op == plan.Translate && !dense(t.Level):
		b.translate(t)
	case t.Op == plan.Interpolate && !dense(t.Level):
		b.interpolate(t)
	case t.Op == plan.Anterpolate && !dense(t.Level-1):
		b.anterpolate(t)
	default:
		b.applyDense(t)
	}
}

func bits(double bool) string { return [...]string{"32", "64"}[flag(double)] }

// add appends a launch in the precision of the fields, unless it has nothing to do.
func add[T any](b *binder, name string, blocks int64, args T) {
	if blocks > 0 {
		b.launches = append(b.launches, newLaunch(b.kernel(name+bits(b.value == 8)), blocks, args))
	}
}

// table returns the device's copy of one of the host's tables.
func (b *binder) table(data []byte) pointer {
	if len(data) == 0 {
		return 0
	}
	if b.tables[&data[0]] == 0 {
		b.tables[&data[0]] = upload(b.session, data...)
	}
	return b.tables[&data[0]]
}

// rowsOf is the planes of a field for each right-hand side: as copyArgs has it, and at most.
func (b *binder) rowsOf(f plan.Field) (kind, most int64) {
	switch {
	case f == plan.Strengths:
		return 1, 2 * int64(b.Room.In)
	case f.OfPoints():
		return 2, 2 * int64(b.Room.Out)
	}
	return 0, 1
}

// array returns the device's part of an array, which it makes on first use.
func (b *binder) array(f plan.Field, level uint8) *array {
	name := plan.Array{Field: f, Level: level}.Stored()
	if a := b.arrays[name]; a != nil {
		return a
	}
	window, item := b.footprint.Windows[name], int64(b.Host[name].Item)
	_, rows := b.rowsOf(f)
	a := &array{plane: ceil(length(window)*item, 32) * 32}
	a.data = b.allocate(a.plane*rows*int64(b.Room.RHS)) - int64(window.Lo)*item
	if f.OfPoints() {
		cloud, n := b.Layout.Lists.Targets, window.Len()
		if f == plan.Strengths {
			cloud = b.Layout.Lists.Sources
		}
		coordinates := make([]float64, 3*n)
		for i, p := range cloud.Points[window.Lo:window.Hi] {
			coordinates[i], coordinates[n+i], coordinates[2*n+i] = p[0], p[1], p[2]
		}
		a.coordinates = planes{upload(b.session, coordinates...) - 8*int64(window.Lo), int64(n)}
	}
	b.arrays[name] = a
	return a
}

func (a *array) values() planes { return planes{a.data, a.plane / 8} }

// field returns a level's field, and the values from one right-hand side to the next.
func (b *binder) field(f plan.Field, level uint8) (data pointer, plane int64) {
	a := b.array(f, level)
	return a.data, a.plane / b.value
}

// copies returns one launch for each array that some pieces lie in.
func (b *binder) copies(pieces []plan.Access, outwards bool) (list []launch) {
	var names []plan.Array
	moves := map[plan.Array][]move{}
	for _, p := range pieces {
		name := p.Stored()
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
		item, ring := int64(b.Host[name].Item/8), int64(b.Host[name].Ring/8)
		run := func(at, words int64) {
			for end := at + words; at < end; at += moveWords {
				moves[name] = append(moves[name], move{at, min(moveWords, end-at)})
			}
		}
		for _, items := range p.Items {
			if ring*length(p.Rings) == item {
				run(int64(items.Lo)*item, length(items)*item)
				continue
			}
			for i := int64(items.Lo); i < int64(items.Hi); i++ {
				run(i*item+int64(p.Rings.Lo)*ring, length(p.Rings)*ring)
			}
		}
	}
	for _, name := range names {
		a, host := b.array(name.Field, name.Level), b.Host[name]
		if a.host == 0 {
			a.host = b.pin(host.Data) + int64(host.First)
		}
		kind, rows := b.rowsOf(name.Field)
		count := int64(len(moves[name]))
		list = append(list, b.copy(count*rows*int64(b.Room.RHS), copyArgs{
			moves: upload(b.session, moves[name]...), host: a.host, device: a.data,
			hostPlane: int64(host.Plane / 8), devicePlane: a.plane / 8, count: count, rows: kind, outwards: flag(outwards),
		}))
	}
	return list
}

func (s *session) copy(moves int64, args copyArgs) launch {
	l := newLaunch(s.kernel("transfer"), min(moves, copyBlocks), args)
	l.copies = true
	return l
}
