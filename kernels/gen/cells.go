package main

import "slices"

// prefetchBytes reaches into the next box, whose field the processor would be late to fetch.
const prefetchBytes = 4096

// eachCell runs body on each cell of the named fields of the arguments.
func eachCell(e *emitter, names []string, body func(cells []mem)) {
	var pointers []gp
	var cells []mem
	for _, name := range names {
		p := e.arg(name)
		pointers, cells = append(pointers, p), append(cells, at(p, 0))
	}
	e.repeat(e.arg("cells"), 1, func() {
		for _, c := range cells {
			e.PREFETCHT0(c.Offset(prefetchBytes))
		}
		body(cells)
		e.advance(imm(2*e.group()), pointers...)
	})
}

// loadedCell returns new registers that hold the cell at m.
func (e *emitter) loadedCell(m mem) (v []vec) {
	for i := range e.perCell() {
		v = append(v, e.loaded(m.Offset(i*e.width)))
	}
	return v
}

func (e *emitter) storeCell(v []vec, m mem, add bool) {
	for i := range v {
		e.store(v[i], m.Offset(i*e.width), add)
	}
}

// A laneMap changes a cell in registers, and may rename them.
type laneMap func(cell []vec)

// butterflies loads the constants of the Walsh-Hadamard transform.
func (e *emitter) butterflies() laneMap {
	lanes := min(groupLanes, e.width/e.size)
	signs := map[int]vec{}
	for bit := 1; bit < lanes; bit *= 2 {
		signs[bit] = e.loaded(e.signs(bit))
	}
	return func(v []vec) {
		spare := e.vector()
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
	}
}

// mirrors loads the constant of the mirror map.
func (e *emitter) mirrors() laneMap {
	half, n := e.loaded(e.constant(0.5)), e.perGroup()
	if e.packed() {
		signs := e.loaded(e.signs(groupLanes))
		return func(v []vec) {
			z, turned, other := v[0], e.vector(), e.vector()
			e.mul(half, z, z)
			e.swap(groupLanes, z, turned)
			e.move(z, other)
			e.addMul(signs, turned, z)     // (1-i)·z
			e.subMul(signs, turned, other) // (1+i)·z
			e.reverse(other, other)
			e.add(other, z, z)
		}
	}
	return func(v []vec) {
		sums, differences, spare := v[:n], v[n:], e.vector()
		for i := range n {
			e.mul(half, v[i], spare)
			e.mul(half, v[n+i], v[n+i])
			e.add(v[n+i], spare, sums[i])
			e.sub(v[n+i], spare, differences[i])
		}
		for i := range (n + 1) / 2 {
			e.scope(func() {
				// A vector and its mirror image, which may be itself, need each other's old values.
				pair, reversed := slices.Compact([]int{i, n - 1 - i}), map[int][]vec{}
				for _, j := range pair {
					reversed[j] = e.vectors(2)
					e.reverse(differences[n-1-j], reversed[j][0])
					e.reverse(sums[n-1-j], reversed[j][1])
				}
				for _, j := range pair {
					e.add(reversed[j][0], sums[j], sums[j])
					e.sub(differences[j], reversed[j][1], differences[j])
				}
			})
		}
	}
}

// cellProducts returns a way to multiply a cell in registers by one in memory.
func (e *emitter) cellProducts() func(factor mem, v []vec) {
	if e.packed() {
		signs := e.loaded(e.signs(groupLanes))
		return func(factor mem, v []vec) {
			a, turned := e.vector(), e.vector()
			e.swap(groupLanes, v[0], turned)
			e.loadGroup(factor, a)
			e.mul(a, v[0], v[0])
			e.loadGroup(factor.Offset(e.group()), a)
			e.mul(signs, a, a)
			e.subMul(a, turned, v[0])
		}
	}
	return func(factor mem, v []vec) {
		n, spare := e.perGroup(), e.vector()
		for i := range n {
			e.scope(func() {
				a := e.complexLoaded(e.cellAt(factor.Offset(i * e.width)))
				e.mul(a.re, v[i], spare)
				e.mul(a.im, v[i], v[i])
				e.subMul(a.im, v[n+i], spare)
				e.addMul(a.re, v[n+i], v[i])
			})
			v[i], v[n+i], spare = spare, v[i], v[n+i]
		}
	}
}

// The values of kernels.Mix.
const (
	noMix = iota
	butterflyFirst
	butterflyLast
	mirrorFirst
	mirrorLast
)

func butterfly(e *emitter) {
	transform := e.butterflies()
	e.either("add", func(add bool) {
		eachCell(e, []string{"dst", "a"}, func(cells []mem) {
			v := e.loadedCell(cells[1])
			transform(v)
			e.storeCell(v, cells[0], add)
		})
	})
}

func mulAdd(e *emitter) {
	e.choose(e.field("mix"), []int{noMix, butterflyFirst, butterflyLast, mirrorFirst, mirrorLast}, func(mix int) {
		first, last, times := func([]vec) {}, func([]vec) {}, e.cellProducts()
		switch mix {
		case butterflyFirst:
			first = e.butterflies()
		case butterflyLast:
			last = e.butterflies()
		case mirrorFirst:
			first = e.mirrors()
		case mirrorLast:
			last = e.mirrors()
		}
		e.either("add", func(add bool) {
			eachCell(e, []string{"dst", "a", "b"}, func(cells []mem) {
				v := e.loadedCell(cells[2])
				first(v)
				times(cells[1], v)
				last(v)
				e.storeCell(v, cells[0], add)
			})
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
