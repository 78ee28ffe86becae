package main

import (
	"math"
	"slices"
)

// Elementary functions. Each works on several vectors at once, step by step, so that neighbouring instructions
// are independent.

func (e *emitter) mantissaBits() int { return byPrecision(e, 23, 52) }

// rounder returns the number whose sum with x holds x, rounded to an integer, in its lowest bits.
func (e *emitter) rounder() float64 { return math.Ldexp(1.5, e.mantissaBits()) }

// coefficients keeps the first n values of the []float64 at slice, each times factor unless that is nil.
// It overwrites spare.
func (e *emitter) coefficients(slice mem, n int, factor op, spare vec) (c []op) {
	values := e.copyOf(slice)
	for i := range n {
		e.spread(at(values, 8*i), spare)
		if factor != nil {
			e.mul(factor, spare, spare)
		}
		c = append(c, e.keep(spare))
	}
	return c
}

// horner sets dst[i] = Σ c[n]·x[i]^n.
func (e *emitter) horner(c []op, x, dst []vec) {
	for n, coefficient := range slices.Backward(c) {
		for i := range x {
			if n == len(c)-1 {
				e.move(coefficient, dst[i])
			} else {
				e.hornerStep(coefficient, x[i], dst[i])
			}
		}
	}
}

// split takes the nearest integer from each x, and leaves in whole its sum with rounder. It overwrites spare.
func (e *emitter) split(rounder op, x, whole, spare []vec) {
	for i := range x {
		e.add(rounder, x[i], whole[i])
	}
	for i := range x {
		e.sub(rounder, whole[i], spare[i])
	}
	for i := range x {
		e.sub(spare[i], x[i], x[i])
	}
}

// paritySign turns a sum with the rounder into a sign bit that is set if the integer is odd.
func (e *emitter) paritySign(whole vec) { e.shiftLeft(8*e.size-1, whole, whole) }

// exp2 sets dst = 2^x with the polynomial c, and overwrites x and spare. Results too small to be normal are zero.
func (e *emitter) exp2(c []op, x, spare, dst []vec) {
	bias := byPrecision(e, 127.0, 1023.0)
	for _, v := range x {
		e.max(e.constant(-bias), v, v)
		e.min(e.constant(bias+1), v, v)
	}
	e.split(e.constant(e.rounder()+bias), x, spare, dst)
	e.horner(c, x, dst)
	for i := range x {
		e.shiftLeft(e.mantissaBits(), spare[i], spare[i])
		e.mul(spare[i], dst[i], dst[i])
	}
}
