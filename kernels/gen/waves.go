package main

import (
	"slices"

	"github.com/mmcloughlin/avo/operand"
)

// waves works in half turns: the cosine of the remainder is even, and the parity of the whole part gives its sign.
// Damping is a second pass over the table.
func waves(e *emitter) {
	e.reserveSlots(24)
	var cosTerms []int
	for _, n := range e.variants(longTerms, singleLongTerms) {
		cosTerms = append(cosTerms, (n+1)/2)
	}
	point := e.vectors(3)
	e.choose(e.field("cosTerms"), slices.Compact(cosTerms), func(terms int) { cosines(e, point, terms) })
	e.choose(e.field("expTerms"), e.variants(expTerms, singleExpTerms), func(terms int) {
		n := e.perGroup()
		t, spare, value := e.vectors(n), e.vectors(n), e.vectors(n)
		rate := e.parameter("rate")
		exp := e.coefficients(e.field("exp"), terms, nil, t[0])
		eachWaveGroup(e, point, func(dirs, table gp) {
			for i, v := range t {
				e.VXORPS(v, v, v)
				addScalarProduct(e, point, at(dirs, i*e.width), v)
				e.mul(rate, v, v)
			}
			e.exp2(exp, t, spare, value)
			for i, v := range value {
				e.mul(at(table, i*e.width), v, v)
				e.move(v, at(table, i*e.width))
			}
		})
	})
}

// cosines is a pipeline in registers that runs on from row to row: while one vector's polynomial is evaluated, the
// next one's phase is reduced and a later one's scalar product is taken. What precedes the first vector
// goes to a slot.
func cosines(e *emitter, point []vec, terms int) {
	const productLead = 3
	products, state := e.zeros(productLead), e.zeros(2)
	square, sign, value := state[0], state[1], e.vector()
	rounder := e.loaded(e.constant(e.rounder()))
	e.spread(e.field("lead"), square)
	cos := e.coefficients(e.field("cos"), terms, square, value)
	e.spread(e.field("phase"), value)
	phase := e.keep(value)
	// places holds the addresses of the vectors in the pipeline, oldest first.
	places, sink := make([]gp, productLead+1), e.slot()
	for i := range places {
		places[i] = e.address(sink)
	}
	advance := func() {
		e.horner(cos, []vec{square}, []vec{value})
		e.VXORPS(sign, value, value)
		e.move(value, at(places[0], 0))
		e.split(rounder, products[:1], []vec{sign}, []vec{value})
		e.mul(products[0], products[0], square)
		e.paritySign(sign)
		for i, later := range products[1:] {
			e.move(later, products[i])
		}
		for i, later := range places[1:] {
			e.MOVQ(later, places[i])
		}
	}
	eachWaveGroup(e, point, func(dirs, table gp) {
		for i := range e.perGroup() {
			advance()
			e.move(phase, products[productLead-1])
			addScalarProduct(e, point, at(dirs, i*e.width), products[productLead-1])
			e.LEAQ(at(table, i*e.width), places[productLead])
		}
	})
	for range places {
		advance()
	}
}

func addScalarProduct(e *emitter, point []vec, dir mem, sum vec) {
	for axis, coordinate := range point {
		component := dir.Offset(axis * e.group())
		if !e.packed() {
			e.addMul(component, coordinate, sum)
			continue
		}
		e.scope(func() {
			both := e.vector()
			e.move(component, both.AsY())
			e.VINSERTF32X8(operand.U8(1), component.Offset(3*e.group()), both, both)
			e.addMul(both, coordinate, sum)
		})
	}
}

// eachWaveGroup loads twice each point, and runs body on each group of directions and its place in the table.
// Packed groups go two by two.
func eachWaveGroup(e *emitter, point []vec, body func(dirs, table gp)) {
	step := max(1, e.width/e.group())
	row, p := e.arg("table"), e.copyOf(imm(0))
	e.repeat(e.arg("points"), 1, func() {
		for axis, name := range []string{"x", "y", "z"} {
			e.broadcast(indexed(e.arg(name), p, e.size), point[axis])
			e.add(point[axis], point[axis], point[axis])
		}
		dirs, table := e.arg("dirs"), e.copyOf(row)
		e.repeat(e.arg("groups"), step, func() {
			body(dirs, table)
			e.ADDQ(imm(3*step*e.group()), dirs)
			e.ADDQ(imm(step*e.group()), table)
		})
		e.ADDQ(e.field("stride"), row)
		e.INCQ(p)
	})
}
