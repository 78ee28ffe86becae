package kernels

import "unsafe"

// Term pairs a place in a field with an operator.
type Term struct{ At, Op uint32 }

// Row is a place in a field and the end of its terms, which begin where those of the row before end.
type Row struct{ At, End uint32 }

// TileCells is the number of consecutive cells of one operator that are stored together.
const TileCells = 2

// Translation describes one call of Diagonal.
type Translation[T Float] struct {
	Dst, Src []T
	// Ops holds cell c of operator op at cell (c/TileCells*NumOps + op)*TileCells + c%TileCells.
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
	if !vector {
		diagonalGo(t)
		return
	}
	if len(t.Rows) == 0 {
		return
	}
	var args diagonalArgs
	size, tileValues := sizeOf[T](), t.NumOps*TileCells*Cell
	terms := t.Terms[:t.Rows[len(t.Rows)-1].End]
	rows := partsWithin(callTerms, len(t.Rows), (len(terms)-t.First)/len(t.Rows)+1)
	for c := t.From; c < t.To; c += args.cells {
		tile, within := c/TileCells, c%TileCells
		args.cells = min(TileCells-within, t.To-c)
		if t.NumOps > 0 {
			args.ops = start(t.Ops[tile*tileValues+within*Cell:], tileValues-(TileCells-args.cells)*Cell)
		}
		args.nextOps = uintptr(args.ops) + uintptr((tileValues-within*Cell)*size)
		for plane := range t.Planes {
			args.dst = start(t.Dst[plane*t.DstPlane+c*Cell:], args.cells*Cell)
			if len(terms) > t.First {
				args.src = start(t.Src[plane*t.SrcPlane+c*Cell:], args.cells*Cell)
			}
			args.nextSrc = uintptr(args.src) + uintptr(args.cells*Cell*size)
			args.first = t.First
			for r := 0; r < len(t.Rows); r += rows {
				args.numRows = min(rows, len(t.Rows)-r)
				args.rows, args.terms = &t.Rows[r], unsafe.SliceData(terms[args.first:])
				diagonalVector(&args, size)
				args.first = int(t.Rows[r+args.numRows-1].End)
			}
		}
	}
}

// callTerms bounds the terms of one assembly call of Diagonal.
const callTerms = 1 << 15

// diagonalArgs describes some cells of one tile in one plane.
type diagonalArgs struct {
	dst, src, ops unsafe.Pointer
	// nextSrc and nextOps are only prefetched, and may lie outside their slices.
	nextSrc, nextOps uintptr
	rows             *Row
	terms            *Term // the one numbered first
	first            int
	numRows, cells   int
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
			placeVector(&args, size)
		} else {
			pickVector(&args, size)
		}
	}
}

func diagonalGo[T Float](t *Translation[T]) {
	for c := t.From; c < t.To; c++ {
		ops := t.Ops[(c/TileCells*t.NumOps*TileCells+c%TileCells)*Cell:]
		for plane := range t.Planes {
			first := t.First
			for _, row := range t.Rows {
				var sum [Cell]T
				for _, term := range t.Terms[first:row.End] {
					addProduct(&sum, cellAt(t.Src, plane*t.SrcPlane+(int(term.At)+c)*Cell), cellAt(ops, int(term.Op)*TileCells*Cell))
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
