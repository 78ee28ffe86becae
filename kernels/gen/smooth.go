package main

import (
	"slices"

	"github.com/mmcloughlin/avo/operand"
)

// smoothMoments finds the moments that kernels.smoothArgs lists, in two passes for each part.
func smoothMoments(e *emitter) {
	e.reserveSlots(3)
	origin := [3]mem{e.slot(), e.slot(), e.slot()}
	stride := e.arg("sourceStride")
	coordinates, _ := e.strided(e.arg("sources"), stride, 3)
	for axis, m := range coordinates {
		e.scope(func() {
			v := e.vector()
			e.broadcast(m, v)
			e.move(v, origin[axis])
		})
	}
	e.choose(e.field("form"), []int{charges, dipoles, charges | dipoles}, func(form int) {
		strengths, dst := e.arg("strengths"), e.address(e.field("sums"))
		e.repeat(e.local(imm(2)), 1, func() {
			for _, pass := range []struct {
				sums int
				add  func(e *emitter, y []vec, u op, p []mem, sums []vec)
			}{{10, lowMoments}, {4, highMoments}} {
				e.scope(func() {
					sums := e.zeros(pass.sums)
					sources, bases := e.strided(e.arg("sources"), stride, 3)
					planes, more := e.strided(e.copyOf(strengths), e.address(indexed(stride, stride, 1)), inPlanes(form)/2)
					e.repeat(e.arg("vectors"), 1, func() {
						y, u := e.vectors(3), op(e.constant(0))
						for axis, m := range sources {
							e.move(m, y[axis])
							e.sub(origin[axis], y[axis], y[axis])
						}
						if form&charges != 0 {
							u = planes[0]
						}
						pass.add(e, y, u, planes[form&charges:], sums)
						e.advance(imm(e.width), slices.Concat(bases, more)...)
					})
					sums = append(sums, e.zeros(-len(sums)&3)...)
					spare := e.vector()
					for four := range slices.Chunk(sums, 4) {
						e.VMOVUPD(e.totals(four, spare), at(dst, 0))
						e.ADDQ(operand.U8(32), dst)
					}
				})
			}
			e.ADDQ(stride, strengths)
		})
	})
}

// lowMoments uses v = u·y + p, the moment of y, and v[a]·y[b] + p[b]·y[a], that of y[a]·y[b].
func lowMoments(e *emitter, y []vec, charge op, p []mem, sums []vec) {
	u, v, second := e.loaded(charge), e.vector(), sums[4:]
	e.add(u, sums[0], sums[0])
	for a := range y {
		if len(p) > 0 {
			e.move(p[a], v)
			e.addMul(u, y[a], v)
		} else {
			e.mul(u, y[a], v)
		}
		e.add(v, sums[1+a], sums[1+a])
		for b := 2; b >= a; b-- {
			if len(p) > 0 && b == a {
				e.add(p[a], v, v)
			} else if len(p) > 0 {
				e.addMul(p[b], y[a], second[b-a])
			}
			e.addMul(v, y[b], second[b-a])
		}
		second = second[3-a:]
	}
}

// highMoments uses s = 2p·y and w = u·|y|² + s. The moments are w·y + |y|²·p, and (w + s)·|y|².
func highMoments(e *emitter, y []vec, u op, p []mem, sums []vec) {
	square, s, w := e.vector(), e.zeros(1)[0], e.vector()
	e.mul(y[0], y[0], square)
	e.addMul(y[1], y[1], square)
	e.addMul(y[2], y[2], square)
	for a := range p {
		e.addMul(p[a], y[a], s)
	}
	e.add(s, s, s)
	e.move(s, w)
	e.addMul(u, square, w)
	for a := range y {
		e.scope(func() {
			term := e.vector()
			e.mul(w, y[a], term)
			if len(p) > 0 {
				e.addMul(p[a], square, term)
			}
			e.add(term, sums[a], sums[a])
		})
	}
	e.add(s, w, w)
	e.addMul(w, square, sums[3])
}
