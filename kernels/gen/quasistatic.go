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
// over the sources for one target also takes the roots for the next and the squares for the one after.
//
// Multiplications limit the loop, so all values are left a constant factor too large. At degree 4 the root is that of
// 3/r², and the factor √27. At degree 2 it is r, the factor is 9, and the last term is a·(u - s·b/a)·d: each of g/r,
// a/g and b/a is 3/r² and little else.
// In float64, where the last term may overflow, d is divided by r² and the rest multiplied by it.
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
	e.choose(e.field("degree"), []int{2, 4}, func(degree int) {
		s.degree = degree
		s.advancePass(nil, false)
		s.advancePass(nil, true)
		e.choose(e.field("form"), derivativeForms, func(form int) {
			s.form = form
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
		s.repeat(columns, 1, func() {
			c := &column{strengths, s.zeros(outPlanes(s.form))}
			alone, done := s.newLabel("else"), s.newLabel("done")
			s.CMPQ(columns, imm(1))
			s.JG(alone)
			s.CMPQ(left, imm(1))
			s.JE(alone)
			s.advancePass(c, true)
			s.JMP(done)
			s.mark(alone)
			s.pass(c, false, false)
			s.mark(done)
			s.addResults(c.sums, dst)
			s.advanceTimes(inPlanes(s.form), s.field("sourceStride"), strengths)
			s.advanceTimes(len(c.sums), s.field("outStride"), dst)
		})
		s.ADDQ(imm(8), out)
	})
}

// column is the strengths of one right-hand side, and its sums.
type column struct {
	strengths mem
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
		planes, more = s.strided(s.copyOf(c.strengths), stride, inPlanes(s.form))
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
		for _, name := range []string{"three", "least", "a1", "g1", "a2", "b1", "g2"}[:5+s.degree/2] {
			s.named[name] = hold(s.named[name])
		}
		var target, ahead [3]op
		for axis := range target {
			target[axis], ahead[axis] = hold(s.here[axis]), hold(s.ahead[axis])
		}
		s.repeat(s.arg("vectors"), 1, func() {
			if c != nil {
				s.move(square, d[0])
				s.findOwn(s.named["least"], d[0], w[0], s.GP32(), own)
				s.mark(resume)
				s.radial(item, planes, c.sums, a, b, d)
			}
			for axis, m := range sources {
				s.move(m, d[axis])
				if squares {
					s.sub(ahead[axis], d[axis], w[0])
					s.accumulate(w[0], w[0], w[1], axis > 0)
				}
				s.sub(target[axis], d[axis], d[axis])
			}
			if squares {
				s.move(w[1], square)
			}
			if roots {
				s.move(s.named["three"], w[0])
				s.div(indexed(item, next, 1), w[0], w[0])
				s.move(w[0], s.item(item, 0, itemTripleInverseSquare))
				s.sqrt(map[int]op{2: indexed(item, next, 1), 4: w[0]}[s.degree], w[0])
				s.move(w[0], s.item(item, 0, itemRoot))
			}
			if c != nil {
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

// ratio reports whether the register for b holds b/a.
func (s singular) ratio() bool { return s.degree == 2 && s.form == charges|dipoles|gradient }

// radial finds a and b, and adds the potential of the charges. The first of three spare registers holds r².
func (s singular) radial(item gp, planes []mem, sums []vec, a, b vec, spare []vec) {
	square, root, q := spare[0], spare[1], spare[2]
	g, both := b, s.form&dipoles != 0 && s.form&gradient != 0
	s.move(s.item(item, 0, itemRoot), root)
	s.move(s.item(item, 0, itemTripleInverseSquare), q)
	if both && !s.single() {
		s.move(q, s.named["inverseSquare"])
	}
	if s.degree == 2 {
		s.add(s.named["g1"], q, g)
		s.mul(root, g, g)
		s.addMul(s.named["a2"], square, q)
		s.add(s.named["a1"], q, a)
		s.mul(g, a, a)
	} else {
		s.horner([]op{s.named["a1"], s.named["a2"]}, []vec{square}, []vec{a})
		s.add(q, a, a)
		s.mul(root, a, a)
	}
	if s.degree == 2 && s.form&charges != 0 {
		s.add(g, g, root)
		s.add(root, g, g)
	} else if s.degree == 4 && (both || s.form&charges != 0) {
		s.horner([]op{s.named["three"], s.named["g1"], s.named["g2"]}, []vec{square}, []vec{g})
		s.mul(root, g, g)
	}
	for part := 0; part < 2 && s.form&charges != 0; part++ {
		s.addMul(planes[part], g, sums[part])
	}
	if !both {
		return
	}
	scaledA := a
	if !s.single() {
		s.mul(s.constant(1.0/3), square, square)
		s.mul(a, square, square)
		s.move(square, s.named["scaledA"])
		scaledA = square
	}
	if s.degree == 2 {
		if s.sub(s.named["b1"], q, b); !s.ratio() {
			s.mul(scaledA, b, b)
		}
	} else if s.lessProduct(s.named["b1"], a, b); s.single() {
		s.mul(q, b, b)
	}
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
		if s.ratio() {
			s.lessProduct(b, planes[part], w[part])
		} else if len(grad) > 0 {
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
		if use = s.addMul; s.ratio() {
			s.mul(a, w[part], w[part])
		} else if len(p) > 0 {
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

// findOwn jumps to a label if any square is below the least normal value. It leaves those lanes of mask negative and
// sets their bits, or if wide sets them in K1.
func (e *emitter) findOwn(least op, square, mask vec, bits op, found operand.LabelRef) {
	if e.wide() {
		byPrecision(e, e.VPCMPGTD, e.VPCMPGTQ)(square, least, reg.K1)
		e.KORTESTW(reg.K1, reg.K1)
	} else {
		byPrecision(e, e.VPSUBD, e.VPSUBQ)(least, square, mask)
		byPrecision(e, e.VMOVMSKPS, e.VMOVMSKPD)(mask, bits)
		e.TESTL(bits, bits)
	}
	e.JNE(found)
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
		if c == 0 {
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
