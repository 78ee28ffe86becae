package main

import "github.com/mmcloughlin/avo/operand"

// Both kernels hold a vector of points in the lanes, and run through the monomials in z within y within x. A jet is
// a value followed by its derivatives, or a charge followed by its dipole, along the axes that are not yet done with.
type jet []complexVec

func (z complexVec) parts() [2]op { return [2]op{z.re, z.im} }

// eachPart runs body on the real and the imaginary part of each entry of a jet.
func (j jet) eachPart(body func(entry, part int, v op)) {
	for entry, z := range j {
		for part, v := range z.parts() {
			body(entry, part, v)
		}
	}
}

// jets returns the space for the loops over x, y and z, the first of it in slots.
func (e *emitter) jets(derivatives bool) (jets [3]jet) {
	e.reserveSlots(16)
	for axis := range jets {
		for entry := 0; entry == 0 || derivatives && entry < 4-axis; entry++ {
			if axis == 0 {
				jets[0] = append(jets[0], complexVec{e.slot(), e.slot()})
			} else {
				jets[axis] = append(jets[axis], e.complexVector())
			}
		}
	}
	return jets
}

// inner returns the entry of the next inner jet that belongs with an entry of an outer one, which is not 1.
func inner(entry int) int { return max(0, entry-1) }

// update runs body on a register that holds v, and keeps its result in v.
func (e *emitter) update(v op, body func(r op)) {
	if !operand.IsMem(v) {
		body(v)
		return
	}
	e.scope(func() {
		r := e.loaded(v)
		body(r)
		e.move(r, v)
	})
}

// moments sums each monomial lane by lane in scratch memory, and then across the lanes.
func moments(e *emitter) {
	e.choose(e.field("form"), []int{charges, dipoles, charges | dipoles}, func(form int) {
		jets, x := e.jets(form&dipoles != 0), e.vectors(3)
		stride := e.arg("pointStride")
		points, strengths, left := e.local(e.field("points")), e.local(e.field("strengths")), e.local(e.field("numPoints"))
		addVector := func(add bool) {
			coordinates, _ := e.strided(e.copyOf(points), stride, 3)
			for axis, m := range coordinates {
				e.move(m, x[axis])
			}
			planes, _ := e.strided(e.copyOf(strengths), stride, inPlanes(form))
			jets[0].eachPart(func(entry, part int, v op) {
				e.scope(func() {
					if plane := 2*(entry-1+form&charges) + part; plane < 0 {
						e.move(e.zeros(1)[0], v)
					} else {
						e.move(e.loaded(planes[plane]), v)
					}
				})
			})
			count := e.arg("degree")
			e.INCQ(count)
			e.raise(jets[:], x, count, e.arg("sums"), add)
			e.ADDQ(imm(e.width), points)
			e.ADDQ(imm(e.width), strengths)
		}
		addVector(false)
		e.SUBQ(imm(e.width/e.size), left)
		e.while(left, e.width/e.size, func() { addVector(true) })
	})
	e.either("add", func(add bool) { placeMoments(e, add) })
}

// raise runs through count powers of one coordinate.
func (e *emitter) raise(jets []jet, x []vec, count, sums gp, add bool) {
	j := jets[0]
	e.repeat(count, 1, func() {
		j.eachPart(func(entry, part int, v op) {
			switch sum := at(sums, part*e.width); {
			case len(jets) > 1 && entry != 1:
				e.move(v, jets[1][inner(entry)].parts()[part])
			case len(jets) > 1 || entry > 0:
			case add:
				spare := e.vector()
				e.add(sum, v, spare)
				e.move(spare, sum)
				e.taken--
			default:
				e.move(v, sum)
			}
		})
		if len(jets) > 1 {
			e.raise(jets[1:], x[1:], e.copyOf(count), sums, add)
		} else {
			e.ADDQ(imm(2*e.width), sums)
		}
		j.eachPart(func(entry, part int, v op) {
			e.update(v, func(r op) {
				if entry == 0 && len(j) > 1 {
					e.hornerStep(j[1].parts()[part], x[0], r)
				} else {
					e.mul(x[0], r, r)
				}
			})
		})
	})
}

// placeMoments takes the monomials two by two. Scratch has room for an odd one's partner.
func placeMoments(e *emitter, add bool) {
	sums, places, data, left := e.arg("sums"), e.arg("places"), e.arg("data"), e.arg("monomials")
	step := func(n int) {
		v := make([]vec, 4)
		for i := range v {
			v[i] = e.loaded(at(sums, i%(2*n)*e.width))
		}
		totals, spare := e.totals(v, e.vector()), v[2].AsX()
		e.upperHalf(totals, v[1])
		for i := range n {
			place, sum := e.GP64(), v[i].AsX()
			e.MOVL(at(places, 4*i), place.As32())
			dst, move := indexed(data, place, e.size), byPrecision(e, e.VMOVSD, e.VMOVUPD)
			if e.single() {
				e.VCVTPD2PSX(sum, sum)
			}
			if add {
				move(dst, spare)
				e.add(spare, sum, sum)
			}
			move(sum, dst)
		}
		e.ADDQ(imm(2*n*e.width), sums)
		e.ADDQ(imm(4*n), places)
	}
	e.while(left, 2, func() { step(2) })
	e.while(left, 1, func() { step(1) })
}

// evaluatePolynomial takes whole vectors of targets, and then the rest under a mask.
func evaluatePolynomial(e *emitter) {
	e.choose(e.field("form"), []int{0, gradient}, func(form int) {
		jets, x := e.jets(form != 0), e.vectors(3)
		points, out, left := e.local(e.field("points")), e.local(e.field("out")), e.local(e.field("numPoints"))
		origin := []mem{e.slot(), e.slot(), e.slot()}
		for axis, name := range []string{"originX", "originY", "originZ"} {
			e.scope(func() { e.move(e.parameter(name), origin[axis]) })
		}
		lanes := e.width / e.size
		addVector := func(whole bool) {
			coordinates, _ := e.strided(e.copyOf(points), e.arg("pointStride"), 3)
			for axis, m := range coordinates {
				if whole {
					e.move(m, x[axis])
				} else {
					e.loadMasked(m, e.mask(left, e.size, 0, x[axis]), e.size, x[axis])
				}
				e.sub(origin[axis], x[axis], x[axis])
			}
			count, places := e.arg("degree"), e.address(indexed(e.arg("places"), e.arg("monomials"), 4))
			e.INCQ(count)
			e.lower(jets[:], x, count, e.arg("data"), places)
			e.addJet(jets[0], x, out, left, whole)
			e.ADDQ(imm(e.width), points)
			e.ADDQ(imm(8*lanes), out)
		}
		e.while(left, lanes, func() { addVector(true) })
		e.while(left, 1, func() {
			addVector(false)
			e.MOVQ(imm(0), left)
		})
	})
}

// lower evaluates a polynomial of count terms in one coordinate, from the highest. The ith has i terms in the next.
func (e *emitter) lower(jets []jet, x []vec, count, data, places gp) {
	j, done := jets[0], e.copyOf(imm(1))
	// term returns the next coefficient, with its derivatives along the later axes.
	term := func(dst jet) {
		if len(jets) > 1 {
			e.lower(jets[1:], x[1:], done, data, places)
			return
		}
		place := e.GP64()
		e.SUBQ(imm(4), places)
		e.MOVL(at(places, 0), place.As32())
		dst.eachPart(func(_, part int, v op) { e.broadcast(indexed(data, place, e.size).Offset(part*e.size), v.(vec)) })
	}
	e.scope(func() {
		var next jet
		if len(jets) > 1 {
			next = jets[1]
		} else {
			next = jet{e.complexVector()}
		}
		term(next)
		j.eachPart(func(entry, part int, v op) {
			if entry != 1 {
				e.move(next[inner(entry)].parts()[part], v)
			} else if operand.IsMem(v) {
				e.scope(func() { e.move(e.zeros(1)[0], v) })
			} else {
				e.VXORPS(v, v, v)
			}
		})
		top, end := e.newLabel("loop"), e.newLabel("done")
		e.CMPQ(done, count)
		e.JGE(end)
		e.mark(top)
		e.INCQ(done)
		term(next)
		for entry := len(j) - 1; entry >= 0; entry-- {
			for part, v := range j[entry].parts() {
				from := next[inner(entry)]
				if entry == 1 {
					from = j[0]
				}
				e.update(v, func(r op) { e.hornerStep(from.parts()[part], x[0], r) })
			}
		}
		e.CMPQ(done, count)
		e.JL(top)
		e.mark(end)
	})
}

// addJet adds a jet in slots to the float64 planes at out: all its lanes, or as many as are left.
func (e *emitter) addJet(j jet, spare []vec, out, left mem, whole bool) {
	dst, stride := e.copyOf(out), e.arg("outStride")
	sum, scale, mask, old := spare[0], spare[1], spare[2], e.vector()
	j.eachPart(func(entry, part int, v op) {
		if part == 0 && entry < 2 {
			e.VBROADCASTSD(e.field([]string{"scale", "gradientScale"}[entry]), scale)
		}
		for l := 0; l < e.width/e.size; l += e.width / 8 {
			byPrecision(e, e.VCVTPS2PD, e.VMOVUPD)(v.(mem).Offset(l*e.size), sum)
			if whole {
				e.VFMADD213PD(at(dst, 8*l), scale, sum)
				e.VMOVUPD(sum, at(dst, 8*l))
				continue
			}
			mask := e.mask(left, 8, l, mask)
			e.loadMasked(at(dst, 8*l), mask, 8, old)
			e.VFMADD213PD(old, scale, sum)
			e.storeMaskedDoubles(sum, mask, at(dst, 8*l))
		}
		e.ADDQ(stride, dst)
	})
}
