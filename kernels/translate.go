package kernels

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
	diagonalGo(t)
}

// Pick copies n groups for each term i, with signs: packed[i*stride+j] = field[8*At+j]·signs[8*Op+j].
func Pick[T Float](packed []T, stride int, field, signs []T, terms []Term, n int) {
	pickGo(packed, stride, field, signs, terms, n)
}

// Place is the transpose of Pick: field[8*At+j] += packed[i*stride+j]·signs[8*Op+j], in the order of the terms,
// among which At may repeat.
func Place[T Float](field, packed []T, stride int, signs []T, terms []Term, n int) {
	placeGo(field, packed, stride, signs, terms, n)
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
