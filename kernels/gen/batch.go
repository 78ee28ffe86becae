package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// singularValues fills a table with cos(Kr)/r, for one vector of targets against each source in turn. Where r² is
// not normal it stores 0, and lists the source with a mask of those targets.
func singularValues(e *emitter) {
	targets, _ := e.strided(e.arg("targets"), e.arg("targetStride"), 3)
	x := []vec{e.loaded(targets[0]), e.loaded(targets[1]), e.loaded(targets[2])}
	cos, three := []op{e.loaded(e.constant(1)), e.parameter("g1"), e.parameter("g2")}, e.loaded(e.constant(3))
	for i := 0; i < len(cos) && e.single(); i++ {
		e.mul(e.constant(0.5), cos[i], cos[i])
	}
	least := e.loaded(e.constant(byPrecision(e, 0x1p-126, 0x1p-1022)))
	sources, bases := e.strided(e.arg("sources"), e.arg("sourceStride"), 3)
	table, own, source := e.arg("table"), e.address(e.field("own")), e.copyOf(imm(0))
	d, square, g, mask, bits := e.vector(), e.vector(), e.vector(), e.vector(), e.GP32()
	found, resume, done := e.newLabel("own"), e.newLabel("resume"), e.newLabel("done")
	e.repeat(e.arg("numSources"), 1, func() {
		for axis, m := range sources {
			e.broadcast(m, d)
			e.sub(x[axis], d, d)
			e.accumulate(d, d, square, axis > 0)
		}
		e.horner(cos, []vec{square}, []vec{g})
		if e.single() { // an estimate, and a Newton step whose halving is in the polynomial
			if e.wide() {
				e.VRSQRT14PS(square, d)
			} else {
				e.VRSQRTPS(square, d)
			}
			e.mul(d, g, g)
			e.mul(d, d, d)
			e.lessProduct(square, three, d)
			e.mul(d, g, g)
		} else {
			e.sqrt(square, d)
			e.div(d, g, g)
		}
		e.findOwn(least, square, mask, bits, found)
		e.mark(resume)
		e.move(g, at(table, 0))
		e.ADDQ(e.field("tableStride"), table)
		e.advance(imm(e.size), bases...)
		e.INCQ(source)
	})
	e.JMP(done)
	e.mark(found)
	if e.wide() {
		e.KMOVW(reg.K1, bits)
		e.VPXORD(d, d, d)
		byPrecision(e, e.VMOVUPS, e.VMOVUPD)(d, reg.K1, g)
	} else {
		e.VXORPS(d, d, d)
		byPrecision(e, e.VBLENDVPS, e.VBLENDVPD)(mask, d, g, g)
	}
	e.MOVW(source.As16(), member(own, "ownPair_source"))
	e.MOVW(bits.As16(), member(own, "ownPair_targets"))
	e.ADDQ(operand.U8(4), own)
	e.INCQ(e.field("numOwn"))
	e.JMP(resume)
	e.mark(done)
}
