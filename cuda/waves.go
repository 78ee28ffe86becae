//go:build cuda

package cuda

import (
	"slices"

	"github.com/fmmplan/fmm/internal/operators"
	"github.com/fmmplan/fmm/kernels"
	"github.com/fmmplan/fmm/plan"
)

const lanes, cell = kernels.Lanes, kernels.Cell

func (b *binder) order(level uint8) int64 { return int64(b.Layout.Method.Levels[level].Order) }

func (b *binder) translate(t plan.Task) {
	l, lists, n := &b.Levels[t.Level], &b.Layout.Lists.Levels[t.Level], b.order(t.Level)
	args := translateArgs{
		first: upload(b.session, lists.First[t.Items.Lo:t.Items.Hi+1]...), links: upload(b.session, lists.LinksOf(t.Items)...),
		table: b.table(l.Translations), pitch: int64(l.Pitch), offsets: int64(len(lists.Offsets)), tileCells: kernels.TileCells,
		targets: length(t.Items), firstCell: int64(t.Rings.Lo) * n, endCell: int64(t.Rings.Hi) * n,
	}
	args.from, args.fromPlane = b.field(plan.Outgoing, t.Level)
	args.to, args.toPlane = b.field(plan.Incoming, t.Level)
	args.to += int64(t.Items.Lo) * args.pitch * b.value
	add(b, "translate", ceil(args.targets, threads/4)*(ceil(args.endCell, 2)-args.firstCell/2), args)
}

// shiftsOf returns the shifts of a level, octant after octant, and the values in each.
func (b *binder) shiftsOf(level uint8) (table pointer, size int64) {
	shifts := b.Levels[level].Shifts
	if b.shifts[level] == 0 {
		b.shifts[level] = upload(b.session, slices.Concat(shifts[:]...)...)
	}
	return b.shifts[level], int64(len(shifts[0])) / b.value
}

// resampling is one launch of products by lanes.
type resampling struct {
	resampleArgs
	sumList  []sum
	termList []term
}

func (r *resampling) add(to int64, terms ...term) {
	r.sumList, r.termList = append(r.sumList, sum{to, int32(len(r.termList)), int32(len(terms))}), append(r.termList, terms...)
}

func (r *resampling) launch(b *binder, name string) {
	r.sums, r.terms, r.count = upload(b.session, r.sumList...), upload(b.session, r.termList...), int64(len(r.sumList))
	add(b, name, ceil(r.count*ceil(r.rows, 16/b.value)*r.cols, threads), r.resampleArgs)
}

// newMove returns the two products that take fields of n rings to some rings of
// fields of m, through scratch, and the values of one field there. The strides choose
// the child's matrices or their transposes, as in package exec.
func (b *binder) newMove(child uint8, n, m int64, rings plan.Span, row, col int64) (first, second resampling, size int64) {
	l, scratchPlane := &b.Levels[child], b.footprint.Scratch/b.value
	row, col = row*lanes, col*lanes
	first.resampleArgs = resampleArgs{
		a: b.table(l.Rings) + int64(rings.Lo)*row*b.value, aRow: row, aCol: col, bRow: n * cell, bCol: cell,
		c: b.scratch, cRow: n * cell, cCol: cell, cPlane: scratchPlane, rows: length(rings), cols: n, depth: n,
	}
	second.resampleArgs = resampleArgs{
		a: b.table(l.Around), aRow: row, aCol: col, b: b.scratch, bRow: cell, bCol: n * cell, bPlane: scratchPlane,
		cRow: cell, cCol: m * cell, rows: m, cols: length(rings), depth: n,
	}
	return first, second, length(rings) * n * cell
}

// columns is the width of a dense level's radiation matrix.
func (b *binder) columns(level uint8) int64 { return 2 * int64(operators.Checks(int(b.order(level)))) }

// classes launches spread or absorb for some fields of a dense level, whose cells follow each other in scratch.
func (b *binder) classes(name string, f plan.Field, level uint8, fields []int64) {
	members := slices.Repeat([]int32{-1}, int(b.columns(level))/2*lanes)
	for j, m := range b.Levels[level].Members {
		members[m.Slot*lanes+m.Class] = int32(j)
	}
	args := classArgs{
		fields: upload(b.session, fields...), members: upload(b.session, members...),
		cells: b.scratch, cellPlane: b.footprint.Scratch / b.value, count: int64(len(fields)), places: int64(len(members)),
	}
	args.field, args.fieldPlane = b.field(f, level)
	add(b, name, ceil(args.count*args.places, threads), args)
}

func (b *binder) interpolate(t plan.Task) {
	below, levels := t.Level+1, b.Layout.Lists.Levels
	n, m, dense := b.order(below), b.order(t.Level), b.Layout.Method.Levels[below].Kind == plan.Dense
	first, second, size := b.newMove(below, n, m, t.Rings, n, 1)
	if dense {
		columns := b.columns(below)
		second.a, second.aRow = b.table(b.Levels[below].Radiation)+int64(t.Rings.Lo)*m*columns*lanes*b.value, columns*lanes
		second.rows, second.cols, second.depth, size = length(t.Rings)*m, 1, columns, columns*cell
	}
	var shift int64
	second.shifts, shift = b.shiftsOf(t.Level)
	var fields []int64
	ring := int64(t.Rings.Lo) * m * cell
	for i := t.Items.Lo; i < t.Items.Hi; i++ {
		var terms []term
		for children := levels[t.Level].Sources[i].Children; children.Len() > 0; children.Lo++ {
			at, from := int64(len(fields))*size, int64(children.Lo)*int64(b.Levels[below].Pitch)
			fields, terms = append(fields, from), append(terms, term{at, int64(levels[below].Sources[children.Lo].Octant)*shift + ring})
			first.add(at, term{from: from})
		}
		if terms != nil {
			second.add(int64(i)*int64(b.Levels[t.Level].Pitch)+ring, terms...)
		}
	}
	if dense {
		b.classes("spread", plan.Outgoing, below, fields)
	} else {
		first.b, first.bPlane = b.field(plan.Outgoing, below)
		first.launch(b, "resampleFirst")
	}
	second.c, second.cPlane = b.field(plan.Outgoing, t.Level)
	second.launch(b, "resampleSecond")
}

func (b *binder) anterpolate(t plan.Task) {
	above := t.Level - 1
	n, m, dense := b.order(above), b.order(t.Level), b.Layout.Method.Levels[t.Level].Kind == plan.Dense
	first, second, size := b.newMove(t.Level, n, m, t.Rings, 1, m)
	if dense {
		columns := b.columns(t.Level)
		first.a, first.aCol, first.bRow, first.cRow = b.table(b.Levels[t.Level].Radiation), columns*lanes, cell, cell
		first.rows, first.cols, first.depth, size = columns, 1, n*n, columns*cell
	}
	var shift int64
	first.shifts, shift = b.shiftsOf(above)
	var fields []int64
	for i := t.Items.Lo; i < t.Items.Hi; i++ {
		if box := &b.Layout.Lists.Levels[t.Level].Targets[i]; box.Parent >= 0 {
			at, to := int64(len(fields))*size, int64(i)*int64(b.Levels[t.Level].Pitch)
			fields = append(fields, to)
			first.add(at, term{int64(box.Parent) * int64(b.Levels[above].Pitch), int64(7-box.Octant) * shift})
			second.add(to+int64(t.Rings.Lo)*m*cell, term{from: at})
		}
	}
	first.b, first.bPlane = b.field(plan.Incoming, above)
	first.launch(b, "resampleFirst")
	if dense {
		b.classes("absorb", plan.Incoming, t.Level, fields)
		return
	}
	second.resampleArgs.add = 1
	second.c, second.cPlane = b.field(plan.Incoming, t.Level)
	second.launch(b, "resampleSecond")
}
