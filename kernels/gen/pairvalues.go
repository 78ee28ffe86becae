package main

import "slices"

// Near pairs pass through scratch memory in stages. An item is one target against one vector of sources. Targets
// are taken in tiles; the items of a tile are stored source vector by source vector, and the tiles one after
// another. On Zen 3 a vector store costs nearly as much as two multiply-adds, so the stages are few.

// The planes of scratch memory, each with one vector for each item.
const (
	itemSquare  = iota // r²
	itemInverse        // 1/r, or 0 where r is
	itemRe
	itemIm
)

const (
	tileTargets = 2
	planeBytes  = 5<<10 + 256
	// rootLead is the number of items by which the roots run ahead of the reduction of the phase.
	rootLead = 3
)

// item addresses the ith item from base in a plane.
func (e *emitter) item(base gp, i, plane int) mem { return at(base, i*e.width+plane*planeBytes) }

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
			y, d, squares := e.vector(), e.vector(), e.vectors(n)
			for axis, source := range sources {
				e.move(source, y)
				for t, square := range squares {
					e.sub(y, x[3*t+axis], d)
					e.accumulate(d, d, square, axis > 0)
				}
			}
			for t, square := range squares {
				e.move(square, e.item(item, t, itemSquare))
			}
			e.advance(imm(e.width), sourceBases...)
			e.ADDQ(imm(n*e.width), item)
		})
		e.advance(imm(n*e.size), targetBases...)
	})
}

// evaluator computes exp(i·Re K·r)/r for item after item, up to a factor that the caller takes out of the sums.
// Two multiplications are saved that way: the cosine lacks its leading coefficient, and in float32 the inverses
// are 2/r, as the Newton step leaves them.
//
// It is a pipeline in registers: while one item's polynomials are evaluated, the next one's phase is reduced and a
// later one's root is taken, so that the processor finds independent work.
//
// The long path works in half turns, for any phase. On the short path, cos(Kr) and sin(Kr)/r are polynomials
// in (Kr)².
type evaluator struct {
	*emitter
	root
	short, keepInverse bool
	base               gp
	// inverses holds 1/r for the items after the current one, and begun the start of the next. x is the current item's remainder of the phase, or
	// its (Kr)², and amplitude its 1/r with the sign of the reduction.
	inverses            []vec
	begun, x, amplitude vec
	a, b, c             vec
	rate, rounder       op
	cos, sin            []op
}

// evaluate emits one variant for each polynomial, in which body draws on an evaluator that stands at the first
// item. Reserved registers are left for body.
func evaluate(e *emitter, short, keepInverse bool, reserved int, body func(v *evaluator, reserved []vec)) {
	e.reserveSlots(20)
	v := &evaluator{emitter: e, short: short, keepInverse: keepInverse, base: e.arg("items")}
	v.inverses, v.begun, v.x, v.amplitude = e.vectors(rootLead), e.vector(), e.vector(), e.vector()
	v.a, v.b, v.c = e.vector(), e.vector(), e.vector()
	spare := e.vectors(reserved)
	with := func(r root) {
		v.root = r
		v.eachPolynomial(func() { body(v, spare) })
	}
	switch {
	case e.single():
		with(singleRoot(e, v.a))
	case e.wide():
		with(wideDoubleRoot(e, v.a, v.b))
	case short:
		e.either("roughRoots", func(rough bool) {
			if rough {
				with(roughDoubleRoot(e, v.a, v.b))
			} else {
				with(dividedRoot(e, v.a))
			}
		})
	default:
		with(dividedRoot(e, v.a))
	}
}

func (v *evaluator) eachPolynomial(body func()) {
	e, short := v.emitter, v.short
	variants, sinFactor := e.variants(longTerms, singleLongTerms), op(nil)
	if short {
		variants = e.variants(shortTerms, singleShortTerms)
		v.rate = e.parameter("k")
		e.mul(e.constant(v.gain), v.rate, v.b)
		e.mul(v.rate, v.rate, v.rate)
		sinFactor = v.b
	} else {
		v.rate, v.rounder = e.parameter("halfTurns"), e.loaded(e.constant(e.rounder()))
		e.mul(e.constant(1/v.gain), v.rate, v.rate)
	}
	phase := e.arg("phase")
	e.choose(member(phase, "phasePolynomial_terms"), variants, func(terms int) {
		v.cos = e.coefficients(member(phase, "phasePolynomial_cos"), (terms+1)/2-1, nil, v.a)
		v.sin = e.coefficients(member(phase, "phasePolynomial_sin"), terms/2, sinFactor, v.a)
		v.begin(v.item(v.base, 0, itemSquare), v.begun)
		for i, inverse := range v.inverses {
			v.invert(i, inverse)
		}
		v.prepare(0)
		body()
	})
}

// invert sets dst to the inverse of item i, and begins on that of the next.
func (v *evaluator) invert(i int, dst vec) {
	v.finish(v.item(v.base, i, itemSquare), v.begun, dst)
	v.begin(v.item(v.base, i+1, itemSquare), v.begun)
}

// prepare makes item i the current one.
func (v *evaluator) prepare(i int) {
	square, inverse := v.item(v.base, i, itemSquare), v.inverses[0]
	if v.keepInverse {
		v.mul(v.constant(1/v.gain), inverse, v.a)
		v.move(v.a, v.item(v.base, i, itemInverse))
	}
	if v.short {
		v.mul(square, v.rate, v.x)
		v.move(inverse, v.amplitude)
	} else {
		r, whole := v.a, v.amplitude
		v.mul(square, inverse, r)
		v.move(v.rounder, whole)
		v.addMul(r, v.rate, whole)
		v.sub(v.rounder, whole, v.x)
		v.mulLess(r, v.rate, v.x)
		v.paritySign(whole)
		v.VXORPS(inverse, whole, v.amplitude)
	}
	for j, later := range v.inverses[1:] {
		v.move(later, v.inverses[j])
	}
	v.invert(i+rootLead, v.inverses[rootLead-1])
}

// next hands the values of n items to use, one by one, and moves past them.
func (v *evaluator) next(n int, use func(i int, value complexVec)) {
	for i := range n {
		re, im, z := v.a, v.b, v.x
		if !v.short {
			z = v.c
			v.mul(v.x, v.x, z)
			v.mul(v.amplitude, v.x, v.x)
		}
		v.add(v.cos[len(v.cos)-1], z, re)
		for _, c := range slices.Backward(v.cos[:len(v.cos)-1]) {
			v.hornerStep(c, z, re)
		}
		v.horner(v.sin, []vec{z}, []vec{im})
		v.mul(v.amplitude, re, re)
		if v.short {
			v.clearWhereZero(v.amplitude, im, v.c)
		} else {
			v.mul(v.x, im, im)
		}
		use(i, complexVec{re, im})
		v.prepare(i + 1)
	}
	v.ADDQ(imm(n*v.width), v.base)
}

// values stores 1/r and the undamped value of the kernel in each item.
func values(short bool) func(*emitter) {
	return func(e *emitter) {
		evaluate(e, short, true, 0, func(v *evaluator, _ []vec) {
			e.repeat(e.arg("numItems"), 1, func() {
				v.next(1, func(i int, g complexVec) {
					e.move(g.re, e.item(v.base, i, itemRe))
					e.move(g.im, e.item(v.base, i, itemIm))
				})
			})
		})
	}
}

// potentials does the work of values and chargeSums without storing the values.
func potentials(short bool) func(*emitter) {
	return func(e *emitter) {
		evaluate(e, short, false, 2*tileTargets, func(v *evaluator, sums []vec) {
			eachChargeTile(e, 1, v.a, func(n int, eachVector func(func([]complexVec))) []vec {
				for _, sum := range sums {
					e.VXORPS(sum, sum, sum)
				}
				eachVector(func(u []complexVec) {
					v.next(n, func(t int, g complexVec) { e.addProduct(u[0], g, complexVec{sums[t], sums[tileTargets+t]}) })
				})
				return sums
			})
		})
	}
}

// dampValues multiplies the value in each item by exp(-Im K·r).
func dampValues(e *emitter) {
	const batch = 4
	e.reserveSlots(12)
	x, spare, factor := e.vectors(batch), e.vectors(batch), e.vectors(batch)
	rate, item := e.parameter("octaves"), e.arg("items")
	e.choose(e.field("expTerms"), e.variants(expTerms, singleExpTerms), func(terms int) {
		exp := e.coefficients(e.field("exp"), terms, nil, x[0])
		e.repeat(e.arg("numItems"), batch, func() {
			for i := range x {
				e.mul(e.item(item, i, itemSquare), rate, x[i])
				e.mul(e.item(item, i, itemInverse), x[i], x[i])
			}
			e.exp2(exp, x, spare, factor)
			for i := range x {
				for _, part := range []int{itemRe, itemIm} {
					e.mul(e.item(item, i, part), factor[i], x[i])
					e.move(x[i], e.item(item, i, part))
				}
			}
			e.ADDQ(imm(batch*e.width), item)
		})
	})
}
