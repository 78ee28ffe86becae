package main

import (
	"math"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// root is a way to invert distances in two steps, which the evaluator runs for different items. Both may overwrite
// the registers a and b. An inverse is zero if the square is; estimates also take subnormal squares for zero.
type root struct {
	begin  func(square mem, begun vec)
	finish func(square mem, begun, inverse vec)
	gain   float64 // the product of a distance and its inverse
}

// dividedRoot is correctly rounded in each step. The divider then limits the whole pipeline.
func dividedRoot(e *emitter, a vec) root {
	return root{
		gain:  1,
		begin: func(square mem, r vec) { e.sqrt(square, r) },
		finish: func(_ mem, r, inverse vec) {
			e.move(e.constant(1), inverse)
			e.div(r, inverse, inverse)
			e.clearWhereZero(r, inverse, a)
		},
	}
}

// estimateRoot sets y to the processor's estimate of an inverse, good to 11 bits, or in a wide vector to 14.
func (e *emitter) estimateRoot(square mem, y, spare vec) {
	least := e.constant(byPrecision(e, 0x1p-126, 0x1p-1022))
	e.move(square, spare)
	if e.wide() {
		byPrecision(e, e.VPCMPGTD, e.VPCMPGTQ)(least, spare, reg.K1)
		byPrecision(e, e.VRSQRT14PS_Z, e.VRSQRT14PD_Z)(spare, reg.K1, y)
		return
	}
	e.VRSQRTPS(spare, y)
	e.VPCMPGTD(least, spare, spare)
	e.VANDPS(spare, y, y)
}

// wideDoubleRoot refines the estimate y to full precision, by the series of 1/√(1-x) in x = 1 - (y·r)².
func wideDoubleRoot(e *emitter, a, b vec) root {
	one, series := e.loaded(e.constant(1)), []op{e.loaded(e.constant(0.5)), e.loaded(e.constant(0.375)), e.loaded(e.constant(0.3125))}
	return root{
		gain:  1,
		begin: func(square mem, y vec) { e.estimateRoot(square, y, a) },
		finish: func(square mem, y, inverse vec) {
			e.mul(square, y, a)
			e.VFNMADD213PD(one, y, a)
			e.horner(series, []vec{a}, []vec{b})
			e.mul(a, y, inverse)
			e.hornerStep(y, b, inverse)
		},
	}
}

// singleRoot refines the processor's float32 estimate by a Newton step that leaves out the halving.
func singleRoot(e *emitter, a vec) root {
	return root{
		gain:  2,
		begin: func(square mem, y vec) { e.estimateRoot(square, y, a) },
		finish: func(square mem, y, inverse vec) {
			e.mul(square, y, a)
			e.VFNMADD213PS(e.constant(3), y, a)
			e.mul(a, y, inverse)
		},
	}
}

// roughDoubleRoot comes within 5e-10 without the divider. Half the bits of the square, taken from a constant, are
// an estimate; a Newton step and a step of third order follow, both balanced over the range of their input.
func roughDoubleRoot(e *emitter, a, b vec) root {
	const (
		seed   = 0x5fe6eb50c7b537a9
		lo, hi = 0.9656, 1.0340 // of the estimate times r
		newton = lo*lo + lo*hi + hi*hi
	)
	// After the Newton step, (y·r)² lies within spread of centre.
	least, most := lo*(newton-lo*lo), 2*newton/3*math.Sqrt(newton/3)
	centre, spread := (float64(most*most)+float64(least*least))/2, (float64(most*most)-float64(least*least))/2
	c0, share := 1/math.Sqrt(centre), spread/centre
	c1, c2 := -c0/centre*(0.5+float64(15.0/64*share*share)), 0.375*c0/centre/centre
	return root{
		gain: 1,
		begin: func(square mem, y vec) {
			e.move(square, a)
			e.VPSRLQ(operand.U8(1), a, b)
			e.move(e.constant(math.Float64frombits(seed)), y)
			e.VPSUBQ(b, y, y)
			e.VPCMPGTQ(e.constant(0x1p-1022), a, b)
			e.VANDPS(b, y, y)
			e.mul(y, a, a)
			e.VFNMADD213PD(e.constant(newton), y, a)
			e.mul(a, y, y)
		},
		finish: func(square mem, y, inverse vec) {
			e.mul(square, y, a)
			e.VFMSUB213PD(e.constant(centre), y, a)
			e.horner([]op{e.constant(c0), e.constant(c1), e.constant(c2)}, []vec{a}, []vec{b})
			e.mul(b, y, inverse)
		},
	}
}
