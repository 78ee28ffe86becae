package main

import (
	"maps"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The singular part of the kernel is the real g = cos(Kr)/r. With d the source less the target,
//
//	a = -g'/r,  b = (3a - K²g)/r²,  s = p·d,
//	potential = g·u - a·s,  gradient = a·p + (a·u - b·s)·d.
//
// The chain from coordinates to sums is too long for the processor to overlap, so it is cut in three: the last pass
// over the sources for one target also takes the roots for the next and the squares for the one after. The roots
// start from 3/r², which leaves all values √27 times too large and spares a product in b.
//
// In float64, where b may overflow, the last term is taken as (a·r²·u - b·r²·s)·d/r².
type singular struct {
	*emitter
	form, degree int
	here, ahead  [3]mem // the coordinates of the target, and of that whose squares are next
	named        map[string]op
	// Words with the address of the target's plane of squares, of the next one's, and of the target ahead.
	squares, nextSquares, targetAhead mem
}

// The planes of scratch memory, after the two of squares.
const (
	itemTripleInverseSquare = 2 + iota
	itemRoot
)

func singularSums(e *emitter) {
	e.reserveSlots(15)
	s := singular{emitter: e, named: map[string]op{"inverseSquare": e.slot(), "scaledA": e.slot()}}
	s.named["three"], s.named["least"] = e.constant(3), e.constant(byPrecision(e, 0x1p-126, 0x1p-1022))
	for axis := range s.here {
		s.here[axis], s.ahead[axis] = e.slot(), e.slot()
	}
	for _, name := range []string{"g1", "g2", "a1", "a2", "b1", "ownCharge", "ownDipole"} {
		s.named[name] = e.slot()
		e.scope(func() { e.move(e.parameter(name), s.named[name]) })
	}
	s.squares, s.nextSquares = e.local(e.field("items")), e.local(e.address(e.item(e.arg("items"), 0, 1)))
	s.targetAhead = e.local(e.field("targets"))
	s.advancePass(nil, false)
	s.advancePass(nil, true)
	e.choose(e.field("form"), append([]int{charges}, derivativeForms...), func(form int) {
		degrees := []int{4, 2}
		if form == charges {
			degrees = degrees[:1]
		}
		e.choose(e.field("degree"), degrees, func(degree int) {
			s.form, s.degree = form, degree
			s.eachTarget()
		})
	})
}

func (s singular) eachTarget() {
	target, out, left := s.local(s.field("targets")), s.local(s.field("out")), s.local(s.field("numTargets"))
	s.repeat(left, 1, func() {
		s.spreadPoint(target, s.here)
		s.ADDQ(imm(s.size), target)
		strengths, dst, columns := s.local(s.field("strengths")), s.local(out), s.local(s.field("rhs"))
		in, results := inPlanes(s.form), outPlanes(s.form)
		if s.form == charges {
			in, results = batchColumns*in, batchColumns*results
		}
		s.DECQ(columns)
		s.while(columns, 1, func() {
			c := &column{strengths, in, s.zeros(results)}
			s.pass(c, false, false)
			s.addResults(c.sums, dst)
			s.advanceTimes(in, s.field("sourceStride"), strengths)
			s.advanceTimes(results, s.field("outStride"), dst)
		})
		last := func(in, results int) {
			c := &column{strengths, in, s.zeros(results)}
			alone, done := s.newLabel("else"), s.newLabel("done")
			s.CMPQ(left, imm(1))
			s.JE(alone)
			s.advancePass(c, true)
			s.JMP(done)
			s.mark(alone)
			s.pass(c, false, false)
			s.mark(done)
			s.addResults(c.sums, dst)
		}
		if s.form == charges {
			s.choose(s.field("lastColumns"), downFrom(batchColumns), func(n int) { last(2*n, 2*n) })
		} else {
			last(in, results)
		}
		s.ADDQ(imm(8), out)
	})
}

// batchColumns is the most right-hand sides of plain charges in one pass.
const batchColumns = 4

// column is the strengths of one pass, and its sums.
type column struct {
	strengths mem
	planes    int
	sums      []vec
}

// advancePass is a pass that moves the pipeline on by one target. The target ahead stops at the last.
func (s singular) advancePass(c *column, roots bool) {
	s.spreadPoint(s.targetAhead, s.ahead)
	s.pass(c, roots, true)
	next := s.address(at(s.copyOf(s.targetAhead), s.size))
	s.CMPQ(next, s.field("lastTarget"))
	s.CMOVQHI(s.field("lastTarget"), next)
	s.MOVQ(next, s.targetAhead)
	a, b := s.copyOf(s.squares), s.copyOf(s.nextSquares)
	s.MOVQ(a, s.nextSquares)
	s.MOVQ(b, s.squares)
}

// pass runs through the sources, with those of the three stages that are asked for.
func (s singular) pass(c *column, roots, squares bool) {
	item, stride := s.arg("items"), s.arg("sourceStride")
	here, next := s.copyOf(s.squares), s.copyOf(s.nextSquares)
	s.SUBQ(item, here)
	s.SUBQ(item, next)
	square := indexed(item, here, 1)
	sources, bases := s.strided(s.arg("sources"), stride, 3)
	var planes []mem
	if c != nil {
		var more []gp
		planes, more = s.strided(s.copyOf(c.strengths), stride, c.planes)
		bases = append(bases, more...)
	}
	own, resume, done := s.newLabel("own"), s.newLabel("resume"), s.newLabel("done")
	s.scope(func() {
		a, b, d, w := s.vector(), s.vector(), s.vectors(3), s.vectors(2)
		// Loads limit the loop, so whichever registers are left hold constants.
		s.named = maps.Clone(s.named)
		hold := func(v op) op {
			if s.taken < s.registers() {
				return s.loaded(v)
			}
			return v
		}
		for _, name := range append([]string{"three", "least", "a1", "g1", "a2", "g2"}[:2+s.degree], "b1") {
			s.named[name] = hold(s.named[name])
		}
		var target, ahead [3]op
		for axis := range target {
			target[axis], ahead[axis] = hold(s.here[axis]), hold(s.ahead[axis])
		}
		s.repeat(s.arg("vectors"), 1, func() {
			if c != nil {
				s.move(square, d[0])
				s.findOwn(d[0], w[0], own)
				s.mark(resume)
				s.radial(item, planes, c.sums, a, b, d)
			}
			derivatives := c != nil && s.form != charges
			for axis := 0; axis < 3 && (squares || derivatives); axis++ {
				s.move(sources[axis], d[axis])
				if squares {
					s.sub(ahead[axis], d[axis], w[0])
					s.accumulate(w[0], w[0], w[1], axis > 0)
				}
				if derivatives {
					s.sub(target[axis], d[axis], d[axis])
				}
			}
			if squares {
				s.move(w[1], square)
			}
			if roots {
				s.move(s.named["three"], w[0])
				s.div(indexed(item, next, 1), w[0], w[0])
				s.move(w[0], s.item(item, 0, itemTripleInverseSquare))
				s.sqrt(w[0], w[0])
				s.move(w[0], s.item(item, 0, itemRoot))
			}
			if derivatives {
				s.addItem(planes, c.sums, a, b, d, w)
			}
			s.advance(imm(s.width), append(bases, item)...)
		})
		if c != nil {
			s.JMP(done)
			s.mark(own)
			s.removeOwn(w[0], w[1], item, planes, c.sums)
			s.JMP(resume)
			s.mark(done)
		}
	})
}

// radial finds a and b, and adds the potential of the charges. The first of three spare registers holds r².
func (s singular) radial(item gp, planes []mem, sums []vec, a, b vec, spare []vec) {
	square, root, q := spare[0], spare[1], spare[2]
	g, both := b, s.form&dipoles != 0 && s.form&gradient != 0
	s.move(s.item(item, 0, itemRoot), root)
	if both && s.degree == 4 || s.form&charges != 0 {
		s.horner([]op{s.named["three"], s.named["g1"], s.named["g2"]}[:1+s.degree/2], []vec{square}, []vec{g})
		s.mul(root, g, g)
	}
	potentials := 2 * (s.form & charges)
	if s.form == charges {
		potentials = len(sums)
	} else {
		s.move(s.item(item, 0, itemTripleInverseSquare), q)
		s.horner([]op{s.named["a1"], s.named["a2"]}[:s.degree/2], []vec{square}, []vec{a})
		s.add(q, a, a)
		s.mul(root, a, a)
	}
	for i := range potentials {
		s.addMul(planes[i], g, sums[i])
	}
	if !both {
		return
	}
	if s.degree == 2 {
		s.move(root, b)
	}
	byPrecision(s.emitter, s.VFNMADD132PS, s.VFNMADD132PD)(s.named["b1"], a, b)
	if s.single() {
		s.mul(q, b, b)
		return
	}
	s.move(q, s.named["inverseSquare"])
	s.mul(s.constant(1.0/3), square, square)
	s.mul(a, square, square)
	s.move(square, s.named["scaledA"])
}

// addItem treats real and imaginary parts alike, since the kernel does not mix them.
func (s singular) addItem(planes []mem, sums []vec, a, b vec, d, w []vec) {
	p, grad := pairsOf(planes[2*(s.form&charges):]), pairsOf(sums[2:])
	for axis := range p {
		for part, v := range p[axis].parts() {
			s.accumulate(v, d[axis], w[part], axis > 0)
		}
	}
	for axis := range min(len(p), len(grad)) {
		for part, v := range p[axis].parts() {
			s.addMul(v, a, grad[axis].parts()[part])
		}
	}
	for part := 0; part < 2 && len(p) > 0; part++ {
		s.subMul(w[part], a, sums[part])
		if len(grad) > 0 {
			s.mul(b, w[part], w[part])
		}
	}
	if len(grad) == 0 {
		return
	}
	if len(p) > 0 && !s.single() {
		for _, x := range d {
			s.mul(s.named["inverseSquare"], x, x)
		}
		s.move(s.named["scaledA"], a)
	}
	use := s.subMul // w is b·s, not yet a·u - b·s
	for part := 0; part < 2 && s.form&charges != 0; part++ {
		if use = s.addMul; len(p) > 0 {
			s.mulLess(planes[part], a, w[part])
		} else {
			s.mul(planes[part], a, w[part])
		}
	}
	for axis := range grad {
		for part, sum := range grad[axis].parts() {
			use(d[axis], w[part], sum)
		}
	}
}

// findOwn jumps to a label, if any square is not normal, and leaves those lanes of mask negative, or if wide sets them in K1.
func (s singular) findOwn(square, mask vec, found operand.LabelRef) {
	if s.wide() {
		byPrecision(s.emitter, s.VPCMPGTD, s.VPCMPGTQ)(square, s.named["least"], reg.K1)
		s.KORTESTW(reg.K1, reg.K1)
		s.JNE(found)
		return
	}
	bits := s.GP32()
	byPrecision(s.emitter, s.VPSUBD, s.VPSUBQ)(s.named["least"], square, mask)
	byPrecision(s.emitter, s.VMOVMSKPS, s.VMOVMSKPD)(mask, bits)
	s.TESTL(bits, bits)
	s.JNE(found)
}

// removeOwn clears the roots of the sources under a mask, and cancels what the smooth part will add for them.
func (s singular) removeOwn(mask, factor vec, item gp, planes []mem, sums []vec) {
	strengths, results := pairsOf(planes), pairsOf(sums)
	if s.wide() {
		byPrecision(s.emitter, s.VPMOVM2D, s.VPMOVM2Q)(reg.K1, mask)
	} else {
		s.VXORPS(factor, factor, factor)
		byPrecision(s.emitter, s.VPCMPGTD, s.VPCMPGTQ)(mask, factor, mask)
	}
	for _, plane := range []int{itemTripleInverseSquare, itemRoot} {
		s.VANDNPS(s.item(item, 0, plane), mask, factor)
		s.move(factor, s.item(item, 0, plane))
	}
	for c, result := range results {
		name, kind := "ownDipole", dipoles
		if c == 0 || s.form == charges {
			name, kind = "ownCharge", charges
		}
		if s.form&kind != 0 {
			z := strengths[c-1+s.form&charges]
			s.VANDPS(s.named[name], mask, factor)
			s.addMul(z.im, factor, result.re)
			s.subMul(z.re, factor, result.im)
		}
	}
}
