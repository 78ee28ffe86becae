package main

import "slices"

// waves works in half turns: the cosine of the remainder is even, and the parity of the whole part gives its sign.
func waves(e *emitter) {
	e.reserveSlots(32)
	var cosTerms []int
	for _, n := range e.variants(longTerms, singleLongTerms) {
		cosTerms = append(cosTerms, (n+1)/2)
	}
	point := e.vectors(3)
	t, whole, value := e.vectors(3), e.vectors(3), e.vectors(3)
	if e.perGroup() > 1 {
		t, whole, value = t[:2], whole[:2], value[:2]
	}
	e.choose(e.field("cosTerms"), slices.Compact(cosTerms), func(terms int) {
		e.spread(e.field("phase"), t[0])
		e.spread(e.field("lead"), value[0])
		cos, phase := e.coefficients(e.field("cos"), terms, value[0], t[1]), e.keep(t[0])
		rounder := e.constant(e.rounder())
		eachWaveVector(e, point, len(t), func(dirs, table []mem) {
			n := len(dirs)
			for i := range n {
				e.move(phase, t[i])
			}
			addScalarProducts(e, point, dirs, t)
			e.split(rounder, t[:n], whole, value)
			for i := range n {
				e.mul(t[i], t[i], t[i])
				e.paritySign(whole[i])
			}
			e.horner(cos, t[:n], value)
			for i := range n {
				e.VXORPS(whole[i], value[i], value[i])
				e.move(value[i], table[i])
			}
		})
	})
	e.choose(e.field("expTerms"), e.variants(expTerms, singleExpTerms), func(terms int) {
		rate := e.parameter("rate")
		exp := e.coefficients(e.field("exp"), terms, nil, t[0])
		eachWaveVector(e, point, len(t), func(dirs, table []mem) {
			n := len(dirs)
			for _, v := range t[:n] {
				e.VXORPS(v, v, v)
			}
			addScalarProducts(e, point, dirs, t)
			for _, v := range t[:n] {
				e.mul(rate, v, v)
			}
			e.exp2(exp, t[:n], whole, value)
			for i := range n {
				e.mul(table[i], value[i], value[i])
				e.move(value[i], table[i])
			}
		})
	})
}

func addScalarProducts(e *emitter, point []vec, dirs []mem, t []vec) {
	for axis, coordinate := range point {
		for i, dir := range dirs {
			e.addMul(dir.Offset(axis*e.group()), coordinate, t[i])
		}
	}
}

// eachWaveVector loads twice each point and runs body on up to batch vectors of directions and of the table.
func eachWaveVector(e *emitter, point []vec, batch int, body func(dirs, table []mem)) {
	row, p := e.arg("table"), e.copyOf(imm(0))
	e.repeat(e.arg("points"), 1, func() {
		for axis, name := range []string{"x", "y", "z"} {
			e.broadcast(indexed(e.arg(name), p, e.size), point[axis])
			e.add(point[axis], point[axis], point[axis])
		}
		dir, out, left := e.arg("dirs"), e.copyOf(row), e.arg("groups")
		for _, groups := range slices.Compact([]int{max(1, batch/e.perGroup()), 1}) {
			e.while(left, groups, func() {
				var dirs, table []mem
				for i := range groups * e.perGroup() {
					dirs = append(dirs, at(dir, i/e.perGroup()*3*e.group()+i%e.perGroup()*e.width))
					table = append(table, at(out, i*e.width))
				}
				for i := 0; i < len(dirs); i += batch {
					end := min(i+batch, len(dirs))
					body(dirs[i:end], table[i:end])
				}
				e.ADDQ(imm(3*groups*e.group()), dir)
				e.ADDQ(imm(groups*e.group()), out)
			})
		}
		e.ADDQ(e.field("stride"), row)
		e.INCQ(p)
	})
}
