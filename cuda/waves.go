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

// launch gives a pair of threads so many bytes of each of a column's lanes.
func (r *resampling) launch(b *binder, name string, bytes int64) {
	r.sums, r.terms, r.count = upload(b.session, r.sumList...), upload(b.session, r.termList...), int64(len(r.sumList))
	add(b, name, ceil(2*r.count*ceil(r.rows, bytes/b.value)*r.cols, threads), r.resampleArgs)
}

func (r *resampling) launchFirst(b *binder)  { r.launch(b, "resampleFirst", firstBytes) }
func (r *resampling) launchSecond(b *binder) { r.launch(b, "resampleSecond", secondBytes) }

type matrixKey struct {
	data *byte
	up   bool
}

// spareRows is how many rows the kernels may read beyond the last of a matrix.
const spareRows = 8

// setMatrix makes the left factor some rows of one of the host's matrices of groups. That has
// a column for each of the child's samples, and is transposed unless the fields move up.
func (r *resampling) setMatrix(b *binder, data []byte, childSamples int64, up bool, firstRow int64) {
	group := lanes * b.value
	groups := int64(len(data)) / group
	rows, key := childSamples, matrixKey{&data[0], up}
	if up {
		rows = groups / childSamples
	}
	if b.matrices[key] == 0 {
		byColumns := append(slices.Clone(data), make([]byte, spareRows*group)...)
		for i := int64(0); up && i < groups; i++ {
			copy(byColumns[(i%childSamples*rows+i/childSamples)*group:], data[i*group:][:group])
		}
		b.matrices[key] = upload(b.session, byColumns...)
	}
	r.a, r.aCol = b.matrices[key]+firstRow*group, rows*lanes
}

// newMove returns the two products that take fields of n rings to some rings of fields
// of m, through scratch, and the values of one field there. A dense child leaves their matrices unset.
func (b *binder) newMove(child uint8, n, m int64, rings plan.Span, up bool) (first, second resampling, size int64) {
	l, scratchPlane := &b.Levels[child], b.footprint.Scratch/b.value
	first.resampleArgs = resampleArgs{
		bRow: n * cell, bCol: cell, c: b.scratch, cRow: n * cell, cCol: cell, cPlane: scratchPlane, rows: length(rings), cols: n, depth: n,
	}
	second.resampleArgs = resampleArgs{
		b: b.scratch, bRow: cell, bCol: n * cell, bPlane: scratchPlane, cRow: cell, cCol: m * cell, rows: m, cols: length(rings), depth: n,
	}
	if len(l.Rings) > 0 {
		first.setMatrix(b, l.Rings, b.order(child), up, int64(rings.Lo))
		second.setMatrix(b, l.Around, b.order(child), up, 0)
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
	first, second, size := b.newMove(below, n, m, t.Rings, true)
	if dense {
		columns := b.columns(below)
		second.setMatrix(b, b.Levels[below].Radiation, columns, true, int64(t.Rings.Lo)*m)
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
		first.launchFirst(b)
	}
	second.c, second.cPlane = b.field(plan.Outgoing, t.Level)
	second.launchSecond(b)
}

func (b *binder) anterpolate(t plan.Task) {
	above := t.Level - 1
	n, m, dense := b.order(above), b.order(t.Level), b.Layout.Method.Levels[t.Level].Kind == plan.Dense
	first, second, size := b.newMove(t.Level, n, m, t.Rings, false)
	if dense {
		columns := b.columns(t.Level)
		first.setMatrix(b, b.Levels[t.Level].Radiation, columns, false, 0)
		first.bRow, first.cRow = cell, cell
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
	first.launchFirst(b)
	if dense {
		b.classes("absorb", plan.Incoming, t.Level, fields)
		return
	}
	second.resampleArgs.add = 1
	second.c, second.cPlane = b.field(plan.Incoming, t.Level)
	second.launchSecond(b)
}
