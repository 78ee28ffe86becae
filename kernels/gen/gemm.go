package main

// A tile of c stays in registers while p runs. The caller cuts the rows into panels of one height; the tiles are
// as wide as that height allows.
const (
	maxPanelRows = 6
	tileVectors  = 12
)

// product describes how the elements of a matrix product map to vectors.
type product struct {
	*emitter
	loadA func(src op, dst vec)
	// An element of b and c is covered in passes, each of which takes parts vectors that lie partStep bytes apart.
	parts, partStep int
	// passStep and passStepA are the bytes from one pass to the next in b and c, and in a.
	passes, passStep, passStepA int
}

func gemm(e *emitter) {
	parts := min(2, e.perGroup())
	product{e, e.broadcast, parts, e.width, e.perGroup() / parts, parts * e.width, 0}.emit()
}

func laneGemm(e *emitter) {
	load := func(src op, dst vec) { e.move(src, dst) }
	product{e, load, 2, e.group(), e.perGroup(), e.width, e.width}.emit()
}

func (p product) emit() {
	b, c, left := p.local(p.field("b")), p.local(p.field("c")), p.local(p.field("n"))
	p.choose(p.field("height"), downFrom(maxPanelRows), func(rows int) {
		widest := tileVectors / max(2, rows) / p.parts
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
	across := cols * p.parts
	sums := p.zeros(rows * across)
	as, aBases := p.strided(p.copyOf(a), p.arg("aRow"), rows)
	bs, bBases := p.strided(b, p.arg("bCol"), cols)
	bs = p.vectorsOf(bs)
	aStep, bStep := p.arg("aCol"), p.arg("bRow")
	p.repeat(p.arg("k"), 1, func() {
		// The shorter side of the tile is held in registers, and the longer passes through one.
		if passing := p.vector(); across <= rows {
			held := p.vectors(across)
			for j, v := range held {
				p.move(bs[j], v)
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
				p.move(bs[j], passing)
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
		for i := range rows {
			if i > 0 {
				p.advance(cStep, cBases...)
			}
			for j, m := range p.vectorsOf(cs) {
				p.store(sums[i*across+j], m, add)
			}
		}
	})
}
