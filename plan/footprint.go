package plan

import (
	"github.com/fmmplan/fmm/internal/operators"
	"github.com/fmmplan/fmm/kernels"
)

// maxScratch is the most scratch space, for each right-hand side, that a device
// spends on a task. A larger task takes several launches.
const maxScratch = 48 << 20

// Footprint is what a device with its own memory holds in order to run some tasks.
type Footprint struct {
	// Windows has, for each stored array that the tasks touch, the items from the first to the last.
	Windows map[Array]Span
	Scratch int64 // bytes for each right-hand side
	Memory        // an upper estimate
}

// Stored is the array whose memory holds a.
func (a Array) Stored() Array {
	if a.Field == Translated {
		a.Field = Incoming
	}
	return a
}

// OfPoints reports whether the items of a field are points, and not boxes.
func (f Field) OfPoints() bool { return f == Strengths || f >= NearSums }

// Footprint returns the needs of a device that runs these tasks.
func (l *Layout) Footprint(tasks []Task) Footprint {
	f := Footprint{Windows: map[Array]Span{}}
	tables := map[Task]int64{}
	for _, t := range tasks {
		for _, a := range l.Accesses(t) {
			if len(a.Items) == 0 {
				continue
			}
			w := Span{Lo: a.Items[0].Lo, Hi: a.Items[len(a.Items)-1].Hi}
			if old, ok := f.Windows[a.Stored()]; ok {
				w = Span{Lo: min(w.Lo, old.Lo), Hi: max(w.Hi, old.Hi)}
			}
			f.Windows[a.Stored()] = w
		}
		var all, largest int64
		for i := t.Items.Lo; i < t.Items.Hi; i++ {
			n := l.ItemScratch(t, i)
			all, largest = all+n, max(largest, n)
		}
		f.Scratch = max(f.Scratch, largest, min(all, maxScratch))
		f.Lists += l.deviceLists(t)
		tables[Task{Op: t.Op, Level: t.Level}] = l.deviceTables(t)
	}
	for _, n := range tables {
		f.Tables += n
	}
	f.Fields = f.Scratch
	for a, w := range f.Windows {
		n := int64(w.Len())
		if a.Field.OfPoints() {
			f.Lists, f.Fields = f.Lists+26*n, f.Fields+(n+16)*l.ItemBytes(a)
			continue
		}
		level := l.Method.Levels[a.Level]
		f.Lists += 48 * n * int64(level.Rings())
		f.Fields += n * int64(level.Size()+kernels.Lanes) * l.Method.complexBytes()
	}
	return f
}

// ItemScratch is the bytes that a device needs between the launches for one item of
// a task, for one right-hand side.
func (l *Layout) ItemScratch(t Task, item int32) int64 {
	level, lists, value := l.Method.Levels[t.Level], &l.Lists.Levels[t.Level], l.Method.complexBytes()
	move := func(child, parent, from Level) int64 {
		switch {
		case parent.Kind == Dense:
			return int64(level.Order) * value
		case child.Kind == Dense:
			return 2 * kernels.Lanes * int64(operators.Checks(int(child.Order))) * value
		}
		return kernels.Lanes * int64(t.Rings.Len()) * int64(from.Order) * value
	}
	switch {
	case t.Op == Interpolate:
		below := l.Method.Levels[t.Level+1]
		return int64(lists.Sources[item].Children.Len()) * move(below, level, below)
	case t.Op == Anterpolate:
		above := l.Method.Levels[t.Level-1]
		return move(level, above, above)
	case t.Op == Near || level.Kind != Dense:
		return 0
	case t.Op == Translate:
		return 2 * int64(lists.First[item+1]-lists.First[item]) * int64(level.Order) * value
	}
	return 16 * kernels.Lanes * int64(operators.Checks(int(level.Order)))
}

// deviceLists bounds the bytes of the lists that steer a task's launches.
func (l *Layout) deviceLists(t Task) int64 {
	const patch, launches = 128, 4 << 10
	level, lists, n := l.Method.Levels[t.Level], &l.Lists.Levels[t.Level], int64(t.Items.Len())
	switch t.Op {
	case Near:
		return launches + patch*n + 8*int64(l.Lists.Groups[t.Items.Hi-1].Runs.Hi-l.Lists.Groups[t.Items.Lo].Runs.Lo)
	case Translate:
		links := int64(len(lists.LinksOf(t.Items)))
		if level.Kind == Dense {
			return launches + 16*n + 80*links
		}
		return launches + n + 36*links
	case Disaggregate:
		return launches + 2*patch*n + 2*int64(lists.Targets[t.Items.Hi-1].Points.Hi-lists.Targets[t.Items.Lo].Points.Lo)
	}
	return launches + patch*n*int64(4+level.Order/64)
}

// deviceTables bounds the bytes of the operators that a kind of task applies.
func (l *Layout) deviceTables(t Task) int64 {
	level, lists, value := l.Method.Levels[t.Level], &l.Lists.Levels[t.Level], l.Method.complexBytes()
	size := int64(level.Size())
	switch {
	case t.Op == Near:
		return 0
	case t.Op == Interpolate || t.Op == Anterpolate:
		child := int(t.Level)
		if t.Op == Interpolate {
			child++
		}
		below, columns := l.Method.Levels[child], int64(10)
		if below.Kind == Dense {
			columns += 2 * int64(below.Order)
		}
		return (columns*int64(l.Method.Levels[child-1].Size()) + 16*int64(below.Size())) * value
	case t.Op == Translate && level.Kind == Waves:
		return int64(Shapes(lists.Offsets)) * (size + 8*kernels.Lanes) * value
	case t.Op == Translate:
		return (2*int64(Shapes(lists.Offsets))*size + 8) * size * value
	case level.Kind == Waves:
		return 2 * size * value
	}
	return kernels.Lanes * int64(operators.Checks(int(level.Order))) * (2*size*value + 24)
}

// ByLane lists the tasks of each lane, and under Floating those that have none.
func (p *Pass) ByLane() map[int32][]Task {
	tasks := map[int32][]Task{}
	for i, slot := range p.Slots {
		tasks[slot.Lane] = append(tasks[slot.Lane], p.Tasks[i])
	}
	return tasks
}
