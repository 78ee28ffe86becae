package exec

import (
	"github.com/fmmplan/fmm/internal/comm"
	"github.com/fmmplan/fmm/plan"
)

// messageBytes is the size of the message of a task in the batch under way.
func (p *Program) messageBytes(t plan.Task) int {
	if _, _, rows := p.rowsOf(t.Field); rows > 0 {
		return 8 * rows * t.Items.Len()
	}
	return p.rhs * int(p.layout.MessageBytes(t))
}

// rowsOf returns where a field of points lies. Other fields have no rows.
func (p *Program) rowsOf(f plan.Field) (in planes, first, rows int) {
	switch f {
	case plan.Strengths:
		return p.sources, 3, 2 * p.rhs * p.in
	case plan.NearSums:
		return p.nearSums, 0, 2 * p.rhs * p.out
	case plan.FarSums:
		return p.farSums, 0, 2 * p.rhs * p.out
	}
	return planes{}, 0, 0
}

// move fills the parts that are written from a buffer, or the buffer from those that are read.
func (p *Program) move(parts []plan.Access, buffer []byte) {
	for i := range parts {
		a := &parts[i]
		if in, first, rows := p.rowsOf(a.Field); rows > 0 {
			buffer = in.move(first, rows, a.Items, buffer, a.Write)
		} else {
			buffer = p.far.move(a, buffer)
		}
	}
}

// move copies some points of some rows, and returns the rest of the buffer.
func (p planes) move(first, rows int, points []plan.Span, buffer []byte, write bool) []byte {
	for row := first; row < first+rows; row++ {
		for _, s := range points {
			buffer = moveBytes(comm.Bytes(p.from(row, s.Lo)[:s.Len()]), buffer, write)
		}
	}
	return buffer
}

func (ls *levels[T]) move(a *plan.Access, buffer []byte) []byte {
	f := &ls.at[a.Level].incoming
	if a.Field == plan.Outgoing {
		f = &ls.at[a.Level].outgoing
	}
	ring := f.size / int(ls.layout.Method.Levels[a.Level].Rings())
	for r := range ls.rhs {
		for _, boxes := range a.Items {
			for box := boxes.Lo; box < boxes.Hi; box++ {
				buffer = moveBytes(comm.Bytes(f.of(box, r)[int(a.Rings.Lo)*ring:int(a.Rings.Hi)*ring]), buffer, a.Write)
			}
		}
	}
	return buffer
}

func moveBytes(field, buffer []byte, write bool) []byte {
	if write {
		copy(field, buffer[:len(field)])
	} else {
		copy(buffer[:len(field)], field)
	}
	return buffer[len(field):]
}
