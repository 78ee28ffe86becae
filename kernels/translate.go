package kernels

import "unsafe"

// Term pairs a place in a field with an operator.
type Term struct{ At, Op uint32 }

// Row is a place in a field and the end of its terms, which begin where those of the row before end.
type Row struct{ At, End uint32 }

// Translation describes one call of Diagonal.
type Translation[T Float] struct {
	Dst, Src []T
	// Ops holds cell c of operator op at cell c*NumOps + op, so that the operators of a cell fit the first-level
	// cache beside its sources.
	Ops    []T
	NumOps int
	// From and To bound the cells of each box that are translated.
	From, To int
	// Planes counts the right-hand sides, which lie DstPlane and SrcPlane values apart.
	Planes, DstPlane, SrcPlane int
	// Rows and Terms count places in cells. The terms of the first row begin at Terms[First].
	Rows  []Row
	Terms []Term
	First int
}

// Diagonal applies diagonal translation operators. In each plane, for each row and each c in [From, To), it sets
// cell row.At+c of Dst to the sum, over the row's terms, of cell term.At+c of Src times cell c of operator term.Op.
func Diagonal[T Float](t *Translation[T]) {
	if !vector || int64(len(t.Src)-(t.Planes-1)*t.SrcPlane)*int64(sizeOf[T]()) > maxPlaneBytes {
		diagonalGo(t)
		return
	}
	for first, rows := t.First, t.Rows; len(rows) > 0 && t.From < t.To; {
		n := 1
		for n < min(len(rows), callRows) && int(rows[n].End)-first <= callTerms {
			n++
		}
		diagonalRows(t, rows[:n], first)
		first, rows = int(rows[n-1].End), rows[n:]
	}
}

// maxPlaneBytes is the largest plane of sources that the assembly of Diagonal can address.
const maxPlaneBytes = 32 << 30

// The most rows and terms in one assembly call of Diagonal, unless one row has more.
const (
	callRows  = 512
	callTerms = 1 << 15
)

// diagonalArgs describes one cell in one plane or two.
type diagonalArgs struct {
	dst, src, ops              unsafe.Pointer
	rows                       *Row
	terms                      *Term // the one numbered first
	first, numRows             int
	planes, dstPlane, srcPlane int // the strides are in bytes
	// Each row prefetches the next cell of some boxes and operators. nextOps may lie outside its slice.
	boxes, operators             *uint32
	boxesPerRow, operatorsPerRow int
	nextOps                      uintptr
}

// diagonalRows takes cell after cell, so that the boxes and operators of one stay in the first-level cache.
// They are too scattered for the processor to foresee, so it lists them for prefetching. Two that share a slot
// of the list cost only a late load.
func diagonalRows[T Float](t *Translation[T], rows []Row, first int) {
	const boxSlots, operatorSlots = 2048, 512
	var boxes [boxSlots + callRows]uint32
	var operators [operatorSlots + callRows]uint32
	terms := t.Terms[first:rows[len(rows)-1].End]
	for _, term := range terms {
		boxes[term.At%boxSlots], operators[term.Op%operatorSlots] = term.At, term.Op
	}
	args := diagonalArgs{
		rows: &rows[0], numRows: len(rows), terms: unsafe.SliceData(terms), first: first,
		boxes: &boxes[0], boxesPerRow: (compact(boxes[:boxSlots]) + len(rows) - 1) / len(rows),
		operators: &operators[0], operatorsPerRow: (compact(operators[:operatorSlots]) + len(rows) - 1) / len(rows),
	}
	size, tile := sizeOf[T](), t.NumOps*Cell
	args.dstPlane, args.srcPlane = t.DstPlane*size, t.SrcPlane*size
	for plane := 0; plane < t.Planes; plane += args.planes {
		args.planes = min(t.Planes-plane, 2) // the sources of more would not fit the cache
		for c := t.From; c < t.To; c++ {
			args.dst = start(t.Dst[plane*t.DstPlane+c*Cell:], (args.planes-1)*t.DstPlane+Cell)
			if len(terms) > 0 {
				args.src, args.ops = start(t.Src[plane*t.SrcPlane+c*Cell:], (args.planes-1)*t.SrcPlane+Cell), start(t.Ops[c*tile:], tile)
			}
			args.nextOps = uintptr(args.ops) + uintptr(tile*size)
			diagonalVector(&args, size, wide)
		}
	}
}

// compact moves the values that are not zero to the front, without branches, and counts them.
func compact(values []uint32) (n int) {
	for _, v := range values {
		values[n] = v
		n += int((uint64(v) + 1<<32 - 1) >> 32)
	}
	return n
}

// Pick copies n groups for each term i, with signs: packed[i*stride+j] = field[8*At+j]·signs[8*Op+j].
func Pick[T Float](packed []T, stride int, field, signs []T, terms []Term, n int) {
	if !vector || n == 0 {
		pickGo(packed, stride, field, signs, terms, n)
		return
	}
	exchange(packed, stride, field, signs, terms, n, false)
}

// Place is the transpose of Pick: field[8*At+j] += packed[i*stride+j]·signs[8*Op+j], in the order of the terms,
// among which At may repeat.
func Place[T Float](field, packed []T, stride int, signs []T, terms []Term, n int) {
	if !vector || n == 0 {
		placeGo(field, packed, stride, signs, terms, n)
		return
	}
	exchange(packed, stride, field, signs, terms, n, true)
}

type pickArgs struct {
	packed, field, signs unsafe.Pointer
	stride               int // in bytes
	terms                *Term
	numTerms, groups     int
}

func exchange[T Float](packed []T, stride int, field, signs []T, terms []Term, n int, place bool) {
	var args pickArgs
	size, most := sizeOf[T](), partsWithin(streamValues, len(terms), n*Lanes)
	for i := 0; i < len(terms); i += most {
		args.terms, args.numTerms, args.groups, args.stride = &terms[i], min(most, len(terms)-i), n, stride*size
		args.packed = start(packed[i*stride:], (args.numTerms-1)*stride+n*Lanes)
		args.field, args.signs = start(field, n*Lanes), start(signs, n*Lanes)
		if place {
			placeVector(&args, size, wide)
		} else {
			pickVector(&args, size, wide)
		}
	}
}

func diagonalGo[T Float](t *Translation[T]) {
	for c := t.From; c < t.To; c++ {
		ops := t.Ops[c*t.NumOps*Cell:]
		for plane := range t.Planes {
			first := t.First
			for _, row := range t.Rows {
				var sum [Cell]T
				for _, term := range t.Terms[first:row.End] {
					addProduct(&sum, cellAt(t.Src, plane*t.SrcPlane+(int(term.At)+c)*Cell), cellAt(ops, int(term.Op)*Cell))
				}
				*cellAt(t.Dst, plane*t.DstPlane+(int(row.At)+c)*Cell) = sum
				first = int(row.End)
			}
		}
	}
}

func pickGo[T Float](packed []T, stride int, field, signs []T, terms []Term, n int) {
	n *= Lanes
	for i, t := range terms {
		p, f, s := packed[i*stride:][:n], field[int(t.At)*Lanes:][:n], signs[int(t.Op)*Lanes:][:n]
		for j := range p {
			p[j] = f[j] * s[j]
		}
	}
}

func placeGo[T Float](field, packed []T, stride int, signs []T, terms []Term, n int) {
	n *= Lanes
	for i, t := range terms {
		p, f, s := packed[i*stride:][:n], field[int(t.At)*Lanes:][:n], signs[int(t.Op)*Lanes:][:n]
		for j := range p {
			f[j] += p[j] * s[j]
		}
	}
}
