package main

import (
	"math/bits"

	"github.com/mmcloughlin/avo/operand"
)

const (
	termBytes  = 8
	rowBytes   = 8
	termUnroll = 4
)

// offset returns a new register that holds the 32-bit index at m times bytes, a power of two.
func (e *emitter) offset(m mem, bytes int) gp {
	r := e.GP64()
	e.MOVL(m, r.As32())
	e.SHLQ(operand.U8(bits.TrailingZeros(uint(bytes))), r)
	return r
}

// diagonal translates one cell of each box, for a list of rows, in one plane or in two that share each operator.
// Meanwhile it prefetches the next cell.
func diagonal(e *emitter) {
	e.choose(e.field("planes"), downFrom(2), func(planes int) { diagonalPlanes(e, planes) })
}

func diagonalPlanes(e *emitter, planes int) {
	cell := 2 * e.group()
	ops, row, term, begin := e.arg("ops"), e.arg("rows"), e.arg("terms"), e.arg("first")
	boxes, operators := e.arg("boxes"), e.arg("operators")
	src := []gp{e.arg("src")}
	if planes == 2 {
		src = append(src, e.copyOf(src[0]))
		e.ADDQ(e.field("srcPlane"), src[1])
	}
	prefetch := func(m mem) {
		for line := 0; line < cell; line += cacheLine {
			e.PREFETCHT1(m.Offset(line))
		}
	}
	// prefetchShare prefetches a row's share of a list of cells.
	prefetchShare := func(list gp, name string, ahead int, bases ...gp) {
		e.while(e.arg(name+"PerRow"), 1, func() {
			offset := e.offset(at(list, 0), cell)
			for _, base := range bases {
				prefetch(indexed(base, offset, 1).Offset(ahead))
			}
			e.ADDQ(imm(4), list)
		})
	}
	// eachDst visits the row's cell in each plane.
	eachDst := func(visit func(plane int, dst gp)) {
		dst := e.offset(member(row, "Row_At"), cell)
		for plane, step := range []string{"dst", "dstPlane"}[:planes] {
			e.ADDQ(e.field(step), dst)
			visit(plane, dst)
		}
	}
	e.repeat(e.local(e.field("numRows")), 1, func() {
		eachDst(func(_ int, dst gp) { prefetch(at(dst, cell)) })
		prefetchShare(boxes, "boxes", cell, src...)
		prefetchShare(operators, "operators", 0, e.arg("nextOps"))

		// Eight sums hide the latency of the multiply-adds. Each half of a complex product takes its plane's next set.
		perPlane := 4 / e.perGroup() / planes
		sets := make([][]vec, planes*perPlane)
		for i := range sets {
			sets[i] = e.zeros(2 * e.perGroup())
		}
		addTerm := func(i int) {
			// Loads and decoding limit this loop, so one load and two operations give both offsets, in units of
			// 8 bytes. The caller sees to it that the offset of the box fits 32 bits.
			both, place := e.copyOf(at(term, i*termBytes)), e.GP64()
			e.IMUL3L(imm(cell/8), both.As32(), place.As32())
			e.SHRQ(operand.U8(32-bits.TrailingZeros(uint(cell/8))), both)
			if e.packed() {
				e.scope(func() {
					b, swapped, a := e.loaded(indexed(ops, both, 8)), e.vector(), e.vector()
					e.swap(groupLanes, b, swapped)
					for plane, base := range src {
						set := sets[plane*perPlane+i%perPlane]
						e.move(indexed(base, place, 8), a)
						e.addMul(a, b, set[0])
						e.addMul(a, swapped, set[1])
					}
				})
				return
			}
			for v := range e.perGroup() {
				e.scope(func() {
					b := e.complexLoaded(e.cellAt(indexed(ops, both, 8).Offset(v * e.width)))
					for plane, base := range src {
						a := e.complexLoaded(e.cellAt(indexed(base, place, 8).Offset(v * e.width)))
						first, second := sets[plane*perPlane+2*i%perPlane], sets[plane*perPlane+(2*i+1)%perPlane]
						e.addMul(a.re, b.re, first[2*v])
						e.addMul(a.re, b.im, first[2*v+1])
						e.subMul(a.im, b.im, second[2*v])
						e.addMul(a.im, b.re, second[2*v+1])
					}
				})
			}
		}
		left := e.GP64()
		e.MOVL(member(row, "Row_End"), left.As32())
		e.SUBQ(begin, left)
		e.ADDQ(left, begin)
		for _, unroll := range []int{termUnroll, 1} {
			e.while(left, unroll, func() {
				for i := range unroll {
					addTerm(i)
				}
				e.ADDQ(imm(unroll*termBytes), term)
			})
		}
		eachDst(func(plane int, dst gp) {
			own := sets[plane*perPlane:][:perPlane]
			for i, sum := range own[0] {
				for _, set := range own[1:] {
					e.add(set[i], sum, sum)
				}
				if !e.packed() {
					e.move(sum, at(dst, i/2*e.width+i%2*e.group()))
				}
			}
			if e.packed() {
				e.storePackedProduct(own[0][0], own[0][1], at(dst, 0))
			}
		})
		e.ADDQ(imm(rowBytes), row)
	})
}

// storePackedProduct stores the cell a·b, given a.re·b.re beside a.im·b.im, and a.re·b.im beside a.im·b.re.
func (e *emitter) storePackedProduct(straight, crossed vec, dst mem) {
	first := e.vector()
	e.VSHUFF32X4(operand.U8(0x44), crossed, straight, first)
	e.VSHUFF32X4(operand.U8(0xee), crossed, straight, crossed)
	e.subMul(e.signs(groupLanes), crossed, first)
	e.move(first, dst)
}

func pick(e *emitter) {
	eachTermVector(e, func(packed, field mem, sign vec) {
		e.mul(field, sign, sign)
		e.move(sign, packed)
	})
}

func place(e *emitter) {
	eachTermVector(e, func(packed, field mem, sign vec) {
		e.mul(packed, sign, sign)
		e.store(sign, field, true)
	})
}

// eachTermVector runs body on each vector of each term, with the signs in a register that it may overwrite.
func eachTermVector(e *emitter, body func(packed, field mem, sign vec)) {
	packed, term := e.arg("packed"), e.arg("terms")
	e.repeat(e.arg("numTerms"), 1, func() {
		field, signs := e.offset(member(term, "Term_At"), e.group()), e.offset(member(term, "Term_Op"), e.group())
		e.ADDQ(e.field("field"), field)
		e.ADDQ(e.field("signs"), signs)
		j, left := e.copyOf(imm(0)), e.arg("groups")
		for _, unroll := range []int{2, 1} {
			e.while(left, unroll, func() {
				for offset := 0; offset < unroll*e.group(); offset += e.width {
					vector := func(base gp) mem { return indexed(base, j, 1).Offset(offset) }
					body(vector(packed), vector(field), e.loaded(vector(signs)))
				}
				e.ADDQ(imm(unroll*e.group()), j)
			})
		}
		e.ADDQ(e.field("stride"), packed)
		e.ADDQ(imm(termBytes), term)
	})
}
