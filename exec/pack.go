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
			p.eachPiece(a, func(piece []byte) { buffer = moveBytes(piece, buffer, a.Write) })
		}
	}
}

// eachPiece visits the memory of an access to boxes, one box and right-hand side at a time.
func (p *Program) eachPiece(a *plan.Access, visit func([]byte)) {
	for r := range p.rhs {
		for _, boxes := range a.Items {
			for box := boxes.Lo; box < boxes.Hi; box++ {
				visit(p.far.piece(a, box, r))
			}
		}
	}
}

// A message needs no buffers if it has at most mostPieces, each of leastPiece bytes or more.
// Smaller ones would be dear to start, and more to poll.
const (
	leastPiece = 16 << 10
	mostPieces = 512
)

// inPlace reports whether a message of the batch under way travels from field to field, piece
// by piece. Both of its ends come to the same answer.
func (p *Program) inPlace(parts []plan.Access) bool {
	pieces := 0
	for _, a := range parts {
		// A rank may translate into the memory in which it later receives the field with its parent's share.
		reused := a.Field == plan.Incoming && a.Level > 0 && p.layout.Method.Levels[a.Level-1].Kind != plan.Bare
		if reused || p.layout.ItemBytes(a.Array)*int64(a.Rings.Len()) < leastPiece {
			return false
		}
		for _, boxes := range a.Items {
			pieces += p.rhs * boxes.Len()
		}
	}
	return pieces <= mostPieces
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

func (ls *levels[T]) piece(a *plan.Access, box int32, r int) []byte {
	f := &ls.at[a.Level].incoming
	if a.Field == plan.Outgoing {
		f = &ls.at[a.Level].outgoing
	}
	ring := f.size / int(ls.layout.Method.Levels[a.Level].Rings())
	return comm.Bytes(f.of(box, r)[int(a.Rings.Lo)*ring : int(a.Rings.Hi)*ring])
}

func moveBytes(field, buffer []byte, write bool) []byte {
	if write {
		copy(field, buffer[:len(field)])
	} else {
		copy(buffer[:len(field)], field)
	}
	return buffer[len(field):]
}
