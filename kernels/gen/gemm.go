package main

import "github.com/mmcloughlin/avo/operand"

// A tile of c stays in registers while p runs. The caller cuts the rows into panels of one height; the tiles are
// as wide as that height allows.
const (
	maxPanelRows = 6
	maxAcross    = 6 // vectors
)

// product describes how the elements of a matrix product map to vectors.
type product struct {
	*emitter
	loadA func(src op, dst vec)
	// An element of b and c is covered in passes, each of which takes parts vectors that lie partStep bytes apart.
	parts, partStep int
	// passStep and passStepA are the bytes from one pass to the next in b and c, and in a.
	passes, passStep, passStepA int
	// pack is 2 if a vector holds two elements, which must then be adjacent in b.
	pack int
}

func gemm(e *emitter) {
	parts := min(2, e.perGroup())
	product{e, e.broadcast, parts, e.width, e.perGroup() / parts, parts * e.width, 0, max(1, e.width/e.group())}.emit()
}

func laneGemm(e *emitter) {
	product{e, e.loadGroup, min(2, e.perCell()), e.group(), e.perGroup(), e.width, e.width, 1}.emit()
}

func (p product) emit() {
	b, c, left := p.local(p.field("b")), p.local(p.field("c")), p.local(p.field("n"))
	p.choose(p.field("height"), downFrom(maxPanelRows), func(rows int) {
		widest := min(maxAcross, p.registers()*3/4/rows) / p.parts * p.pack
		p.while(left, widest, func() {
			p.column(b, c, rows, widest)
			p.advanceTimes(widest, p.field("bCol"), b)
			p.advanceTimes(widest, p.field("cCol"), c)
		})
		if widest > 1 {
			p.choose(left, downFrom(widest-1), func(cols int) { p.column(b, c, rows, cols) })
		}
	})
}

// column computes one tile in each panel, so that their part of b is reused from the nearest cache.
func (p product) column(b, cTop mem, rows, cols int) {
	a, c := p.arg("a"), p.copyOf(cTop)
	p.repeat(p.local(p.field("panels")), 1, func() {
		if p.passes == 1 {
			p.tile(a, p.copyOf(b), c, rows, cols)
		} else {
			pass := p.local(b)
			p.repeat(p.local(imm(p.passes)), 1, func() {
				p.tile(a, p.copyOf(pass), c, rows, cols)
				p.ADDQ(imm(p.passStep), pass)
				p.ADDQ(imm(p.passStep), c)
				p.ADDQ(imm(p.passStepA), a)
			})
			p.SUBQ(imm(p.passes*p.passStep), c)
			p.SUBQ(imm(p.passes*p.passStepA), a)
		}
		p.advanceTimes(rows, p.field("aRow"), a)
		p.advanceTimes(rows, p.field("cRow"), c)
	})
}

// vectorsOf returns the vectors that one pass takes from the elements.
func (p product) vectorsOf(elements []mem) (v []mem) {
	for _, m := range elements {
		for part := range p.parts {
			v = append(v, m.Offset(part*p.partStep))
		}
	}
	return v
}

func (p product) tile(a, b, c gp, rows, cols int) {
	across := (cols + p.pack - 1) / p.pack * p.parts
	sums := p.zeros(rows * across)
	as, aBases := p.strided(p.copyOf(a), p.arg("aRow"), rows)
	loadB, bBases := p.loader(b, cols)
	aStep, bStep := p.arg("aCol"), p.arg("bRow")
	p.repeat(p.arg("k"), 1, func() {
		// The shorter side of the tile is held in registers, and the longer passes through one.
		if passing := p.vector(); across <= rows {
			held := p.vectors(across)
			for j, v := range held {
				loadB(j, v)
			}
			for i := range rows {
				p.loadA(as[i], passing)
				for j, v := range held {
					p.addMul(v, passing, sums[i*across+j])
				}
			}
		} else {
			held := p.vectors(rows)
			for i, v := range held {
				p.loadA(as[i], v)
			}
			for j := range across {
				loadB(j, passing)
				for i, v := range held {
					p.addMul(passing, v, sums[i*across+j])
				}
			}
		}
		p.advance(aStep, aBases...)
		p.advance(bStep, bBases...)
	})
	cs, cBases := p.strided(p.copyOf(c), p.arg("cCol"), cols)
	cStep := p.arg("cRow")
	p.either("add", func(add bool) {
		spare := p.vector().AsY()
		for i := range rows {
			if i > 0 {
				p.advance(cStep, cBases...)
			}
			for j, m := range p.vectorsOf(cs) {
				switch sum := sums[i*across+j/p.pack]; {
				case p.pack == 1:
					p.store(sum, m, add)
				case j%2 == 0:
					p.VMOVUPS(sum.AsY(), spare)
					p.store(spare, m, add)
				default:
					p.VEXTRACTF32X8(operand.U8(1), sum, spare)
					p.store(spare, m, add)
				}
			}
		}
	})
}

// loader returns a way to load the vectors of a tile's row of b, and the registers that lead to the next row.
func (p product) loader(b gp, cols int) (load func(j int, dst vec), bases []gp) {
	if p.pack == 1 {
		elements, bases := p.strided(b, p.arg("bCol"), cols)
		return func(j int, dst vec) { p.move(p.vectorsOf(elements)[j], dst) }, bases
	}
	return func(j int, dst vec) {
		if 2*j+1 == cols {
			p.move(at(b, j*p.width), dst.AsY())
		} else {
			p.move(at(b, j*p.width), dst)
		}
	}, []gp{b}
}
