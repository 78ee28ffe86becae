package main

// eachCell runs body on each cell of the named fields of the arguments.
func eachCell(e *emitter, names []string, body func(cells []mem)) {
	var pointers []gp
	var cells []mem
	for _, name := range names {
		p := e.arg(name)
		pointers, cells = append(pointers, p), append(cells, at(p, 0))
	}
	e.repeat(e.arg("cells"), 1, func() {
		body(cells)
		e.advance(imm(2*e.group()), pointers...)
	})
}

// loadedAll returns n new registers that hold the vectors from m on.
func (e *emitter) loadedAll(m mem, n int) (v []vec) {
	for i := range n {
		v = append(v, e.loaded(m.Offset(i*e.width)))
	}
	return v
}

func butterfly(e *emitter) {
	lanes := e.width / e.size
	signs := map[int]vec{}
	for bit := 1; bit < lanes; bit *= 2 {
		pattern := make([]float64, lanes)
		for l := range pattern {
			pattern[l] = 1 - 2*float64(l/bit%2)
		}
		signs[bit] = e.loaded(e.constant(pattern...))
	}
	e.either("add", func(add bool) {
		eachCell(e, []string{"dst", "a"}, func(cells []mem) {
			v, spare := e.loadedAll(cells[1], 2*e.perGroup()), e.vector()
			for bit := 1; bit < groupLanes; bit *= 2 {
				for i := range v {
					if other := i + bit/lanes; bit < lanes {
						e.swap(bit, v[i], spare)
						e.hornerStep(spare, signs[bit], v[i])
					} else if i&(bit/lanes) == 0 {
						e.sub(v[other], v[i], spare)
						e.add(v[other], v[i], v[i])
						v[other], spare = spare, v[other]
					}
				}
			}
			for i := range v {
				e.store(v[i], cells[0].Offset(i*e.width), add)
			}
		})
	})
}

func mirror(e *emitter) {
	half, n := e.loaded(e.constant(0.5)), e.perGroup()
	eachCell(e, []string{"dst", "a"}, func(cells []mem) {
		v, t := e.loadedAll(cells[1], 2*n), e.vector()
		sums, differences := v[:n], v[n:]
		for i := range n {
			e.mul(half, v[i], t)
			e.mul(half, v[n+i], v[n+i])
			e.add(v[n+i], t, sums[i])
			e.sub(v[n+i], t, differences[i])
		}
		for i := range n {
			dst := e.cellAt(cells[0].Offset(i * e.width))
			e.move(differences[n-1-i], t)
			e.reverse(t)
			e.add(sums[i], t, t)
			e.move(t, dst.re)
			e.move(sums[n-1-i], t)
			e.reverse(t)
			e.sub(differences[i], t, t)
			e.move(t, dst.im)
		}
	})
}

func mulAdd(e *emitter) {
	e.either("add", func(add bool) {
		eachCell(e, []string{"dst", "a", "b"}, func(cells []mem) {
			for i := range e.perGroup() {
				e.scope(func() {
					part := func(c int) complexVec { return e.cellAt(cells[c].Offset(i * e.width)) }
					a, b, result := e.complexLoaded(part(1)), e.complexLoaded(part(2)), e.complexVector()
					e.product(a, b, result)
					e.store(result.re, part(0).re, add)
					e.store(result.im, part(0).im, add)
				})
			}
		})
	})
}

func sumLanes(e *emitter) {
	re, im, src, stride, left := e.arg("re"), e.arg("im"), e.arg("src"), e.arg("stride"), e.arg("cells")
	scale := e.field("scale")
	// fold sums the vectors of each group of the next n cells.
	fold := func(n int) (parts [2][]vec) {
		for range n {
			for p := range parts {
				v := e.loaded(at(src, p*e.group()))
				for i := 1; i < e.perGroup(); i++ {
					e.add(at(src, p*e.group()+i*e.width), v, v)
				}
				parts[p] = append(parts[p], v)
			}
			e.ADDQ(stride, src)
		}
		return parts
	}
	e.while(left, 4, func() {
		parts := fold(4)
		e.addTotals(parts[0], scale, at(re, 0))
		e.addTotals(parts[1], scale, at(im, 0))
		e.advance(imm(4*8), re, im)
	})
	e.while(left, 1, func() {
		parts := fold(1)
		e.scatterTotals([]vec{parts[0][0], parts[1][0]}, []mem{scale, scale}, []mem{at(re, 0), at(im, 0)})
		e.advance(imm(8), re, im)
	})
}
