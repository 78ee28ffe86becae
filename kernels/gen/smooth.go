package main

import "slices"

// smoothMoments finds the moments that kernels.smoothArgs lists.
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
		// pass finds n moments for each of the parts, and stores them from a place on.
		pass := func(parts []int, place, n int, add func(e *emitter, y []vec, u op, p []mem, sums []vec)) {
			e.scope(func() {
				sums := e.zeros(n * len(parts))
				sources, bases := e.strided(e.arg("sources"), stride, 3)
				planes, more := e.strided(e.arg("strengths"), stride, inPlanes(form))
				e.repeat(e.arg("vectors"), 1, func() {
					y := e.vectors(3)
					for axis, m := range sources {
						e.move(m, y[axis])
						e.sub(origin[axis], y[axis], y[axis])
					}
					for i, part := range parts {
						u, p := op(e.constant(0)), []mem(nil)
						if form&charges != 0 {
							u = planes[part]
						}
						for at := 2*(form&charges) + part; at < len(planes); at += 2 {
							p = append(p, planes[at])
						}
						e.scope(func() { add(e, y, u, p, sums[i*n:]) })
					}
					e.advance(imm(e.width), slices.Concat(bases, more)...)
				})
				for i, part := range parts {
					e.storeTotals(sums[i*n:][:n], e.field("sums").Offset(8*(16*part+place)))
				}
			})
		}
		e.choose(e.field("degree"), []int{2, 4}, func(degree int) {
			if degree == 2 {
				pass([]int{0, 1}, 0, 5, leastMoments)
				return
			}
			pass([]int{0}, 0, 10, lowMoments)
			pass([]int{1}, 0, 10, lowMoments)
			pass([]int{0, 1}, 12, 4, highMoments)
		})
	})
}

// storeTotals stores the sum of the lanes of each vector as a float64, and zeros up to a multiple of four.
func (e *emitter) storeTotals(v []vec, dst mem) {
	for i := 0; i < len(v); i += 4 {
		e.scope(func() {
			four := slices.Concat(v[i:min(i+4, len(v))], e.zeros(max(0, i+4-len(v))))
			e.VMOVUPD(e.totals(four, e.vector()), dst.Offset(8*i))
		})
	}
}

// leastMoments uses v = u·y + p, the moment of y, and (v + p)·y, that of |y|².
func leastMoments(e *emitter, y []vec, charge op, p []mem, sums []vec) {
	u, v := e.loaded(charge), e.vector()
	square := e.vector()
	e.add(u, sums[0], sums[0])
	for a := range y {
		e.firstMoment(u, y, p, a, v, sums[1+a])
		if len(p) > 0 {
			e.add(p[a], v, v)
		}
		e.accumulate(v, y[a], square, a > 0)
	}
	e.add(square, sums[4], sums[4])
}

// firstMoment sets v = u·y + p along one axis, and adds it to a sum.
func (e *emitter) firstMoment(u vec, y []vec, p []mem, axis int, v, sum vec) {
	if len(p) > 0 {
		e.move(p[axis], v)
	}
	e.accumulate(u, y[axis], v, len(p) > 0)
	e.add(v, sum, sum)
}

// lowMoments uses v = u·y + p, the moment of y, and v[a]·y[b] + p[b]·y[a], that of y[a]·y[b].
func lowMoments(e *emitter, y []vec, charge op, p []mem, sums []vec) {
	u, v, second := e.loaded(charge), e.vector(), sums[4:]
	e.add(u, sums[0], sums[0])
	for a := range y {
		e.firstMoment(u, y, p, a, v, sums[1+a])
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
