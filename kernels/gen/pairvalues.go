package main

import "math"

// Near pairs pass through scratch memory in stages. An item is one target against one vector of sources. Targets
// are taken in tiles; the items of a tile are stored source vector by source vector, and the tiles one after
// another. The stages that evaluate the kernel see only a flat list of items.

// The vectors of an item.
const (
	itemDistance = iota // r², which the long path replaces by r
	itemInverse         // 1/r, or 0 where r is
	itemRe
	itemIm
	itemVectors
)

const (
	tileTargets = 4
	// itemBatch items are evaluated at once, while the roots of those itemLead further on are taken.
	itemBatch = 4
	itemLead  = 8
)

func (e *emitter) itemBytes() int { return itemVectors * e.width }

// item addresses a vector of the ith item from base.
func (e *emitter) item(base gp, i, vector int) mem { return at(base, i*e.itemBytes()+vector*e.width) }

// eachTile runs body on each tile, with its number of targets.
func eachTile(e *emitter, body func(targets int)) {
	left := e.local(e.field("numTargets"))
	e.while(left, tileTargets, func() { body(tileTargets) })
	e.choose(left, downFrom(tileTargets-1), body)
}

// distances stores r² in each item.
func distances(e *emitter) {
	item := e.arg("items")
	targets, targetBases := e.strided(e.arg("targets"), e.arg("targetStride"), 3)
	stride := e.arg("sourceStride")
	eachTile(e, func(n int) {
		x := e.vectors(3 * n)
		for i, v := range x {
			e.broadcast(targets[i%3].Offset(i/3*e.size), v)
		}
		sources, sourceBases := e.strided(e.arg("sources"), stride, 3)
		e.repeat(e.arg("vectors"), 1, func() {
			d, square := e.vector(), e.vector()
			y := []op{e.loaded(sources[0]), e.loaded(sources[1]), sources[2]}
			for t := range n {
				e.sub(y[0], x[3*t], d)
				e.mul(d, d, square)
				for axis := 1; axis < 3; axis++ {
					e.sub(y[axis], x[3*t+axis], d)
					e.addMul(d, d, square)
				}
				e.move(square, e.item(item, t, itemDistance))
			}
			e.advance(imm(e.width), sourceBases...)
			e.ADDQ(imm(n*e.itemBytes()), item)
		})
		e.advance(imm(n*e.size), targetBases...)
	})
}

// pipeline runs lead and, itemLead items behind it, trail on every batch of items. The long latency of the roots
// is then off the critical path. Both may run past the last item, to the end of its batch.
func pipeline(e *emitter, lead, trail func(item gp)) {
	ahead, behind, left := e.arg("items"), e.arg("items"), e.arg("numItems")
	step := func(body func(gp), item gp) {
		body(item)
		e.ADDQ(imm(itemBatch*e.itemBytes()), item)
	}
	e.repeat(e.copyOf(imm(itemLead)), itemBatch, func() { step(lead, ahead) })
	e.repeat(left, itemBatch, func() {
		drained := e.newLabel("drained")
		e.CMPQ(left, imm(itemLead))
		e.JLE(drained)
		step(lead, ahead)
		e.mark(drained)
		step(trail, behind)
	})
}

// exactRoots stores 1/r in a batch of items, and r too if keepRoot is set. It overwrites the vectors given.
func exactRoots(e *emitter, item gp, keepRoot bool, r, inverse []vec, one vec) {
	e.move(e.constant(1), one)
	for i := range r {
		e.sqrt(e.item(item, i, itemDistance), r[i])
	}
	for i := range r {
		if keepRoot {
			e.move(r[i], e.item(item, i, itemDistance))
		}
		e.div(r[i], one, inverse[i])
		e.sameBits(e.constant(0), r[i], r[i])
		e.VANDNPS(inverse[i], r[i], inverse[i])
		e.move(inverse[i], e.item(item, i, itemInverse))
	}
}

// quickRoots stores 2/r in a batch of float32 items, by an estimate and one Newton step. The estimate takes
// subnormal numbers for zero, so they are skipped like it.
func quickRoots(e *emitter, item gp, square, inverse, normal []vec) {
	for i := range square {
		e.move(e.item(item, i, itemDistance), square[i])
		e.VRSQRTPS(square[i], inverse[i])
		e.VPCMPGTD(e.constant(math.Ldexp(1, -126)), square[i], normal[i])
	}
	for i := range square {
		e.mul(inverse[i], square[i], square[i])
	}
	for i := range square {
		e.VFNMADD213PS(e.constant(3), inverse[i], square[i])
	}
	for i := range square {
		e.mul(square[i], inverse[i], inverse[i])
		e.VANDPS(normal[i], inverse[i], inverse[i])
		e.move(inverse[i], e.item(item, i, itemInverse))
	}
}

// longValues stores exp(i·Re K·r)/r in each item, for any phase. It works in half turns.
func longValues(e *emitter) {
	e.reserveSlots(20)
	a, b, c := e.vectors(itemBatch), e.vectors(itemBatch), e.vectors(itemBatch)
	rate, rounder := e.parameter("halfTurns"), e.loaded(e.constant(e.rounder()))
	phase := e.arg("phase")
	e.choose(member(phase, "phasePolynomial_terms"), e.variants(longTerms, singleLongTerms), func(terms int) {
		cos := e.coefficients(member(phase, "phasePolynomial_cos"), (terms+1)/2, nil, a[0])
		sin := e.coefficients(member(phase, "phasePolynomial_sin"), terms/2, nil, a[0])
		pipeline(e, func(item gp) { exactRoots(e, item, true, a, b, c[0]) }, func(item gp) {
			each := func(step func(i int)) {
				for i := range itemBatch {
					step(i)
				}
			}
			each(func(i int) {
				e.move(e.item(item, i, itemDistance), c[i])
				e.move(rounder, b[i])
				e.addMul(c[i], rate, b[i])
			})
			each(func(i int) { e.sub(rounder, b[i], a[i]) })
			each(func(i int) { e.mulLess(c[i], rate, a[i]) })
			// a is the remainder of the phase. The signed amplitude waits in the item for a free register.
			each(func(i int) {
				e.paritySign(b[i])
				e.VXORPS(e.item(item, i, itemInverse), b[i], b[i])
				e.move(b[i], e.item(item, i, itemRe))
			})
			each(func(i int) {
				e.mul(a[i], a[i], c[i])
				e.mul(a[i], b[i], a[i])
			})
			e.horner(sin, c, b)
			each(func(i int) {
				e.mul(a[i], b[i], b[i])
				e.move(b[i], e.item(item, i, itemIm))
			})
			e.horner(cos, c, a)
			each(func(i int) {
				e.mul(e.item(item, i, itemRe), a[i], a[i])
				e.move(a[i], e.item(item, i, itemRe))
			})
		})
	})
}

// shortValues stores exp(iKr)/r in each item, for real K and small phases: cos(Kr) and sin(Kr)/r are polynomials
// in (Kr)². Its items do not serve derivatives.
func shortValues(e *emitter) {
	e.reserveSlots(20)
	a, b, c := e.vectors(itemBatch), e.vectors(itemBatch), e.vectors(itemBatch)
	kSquared := e.parameter("k")
	e.mul(kSquared, kSquared, kSquared)
	phase := e.arg("phase")
	lead, cosFactor := func(item gp) { exactRoots(e, item, false, a, b, c[0]) }, op(nil)
	if e.single() {
		lead, cosFactor = func(item gp) { quickRoots(e, item, a, b, c) }, e.constant(0.5)
	}
	e.choose(member(phase, "phasePolynomial_terms"), e.variants(shortTerms, singleShortTerms), func(terms int) {
		e.spread(e.field("k"), b[0])
		cos := e.coefficients(member(phase, "phasePolynomial_cos"), (terms+1)/2, cosFactor, a[0])
		sin := e.coefficients(member(phase, "phasePolynomial_sin"), terms/2, b[0], a[0])
		pipeline(e, lead, func(item gp) {
			for i := range itemBatch {
				e.mul(e.item(item, i, itemDistance), kSquared, c[i])
			}
			e.horner(cos, c, a)
			e.horner(sin, c, b)
			for i := range itemBatch {
				e.move(e.item(item, i, itemInverse), c[i])
				e.mul(c[i], a[i], a[i])
				e.move(a[i], e.item(item, i, itemRe))
				e.sameBits(e.constant(0), c[i], c[i])
				e.VANDNPS(b[i], c[i], b[i])
				e.move(b[i], e.item(item, i, itemIm))
			}
		})
	})
}

// dampValues multiplies the value in each item of the long path by exp(-Im K·r).
func dampValues(e *emitter) {
	e.reserveSlots(12)
	x, spare, factor := e.vectors(itemBatch), e.vectors(itemBatch), e.vectors(itemBatch)
	rate, item := e.parameter("octaves"), e.arg("items")
	e.choose(e.field("expTerms"), e.variants(expTerms, singleExpTerms), func(terms int) {
		exp := e.coefficients(e.field("exp"), terms, nil, x[0])
		e.repeat(e.arg("numItems"), itemBatch, func() {
			for i := range x {
				e.mul(e.item(item, i, itemDistance), rate, x[i])
			}
			e.exp2(exp, x, spare, factor)
			for i := range x {
				for _, part := range []int{itemRe, itemIm} {
					e.mul(e.item(item, i, part), factor[i], x[i])
					e.move(x[i], e.item(item, i, part))
				}
			}
			e.ADDQ(imm(itemBatch*e.itemBytes()), item)
		})
	})
}
