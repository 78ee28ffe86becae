package main

import (
	"math/bits"

	"github.com/mmcloughlin/avo/operand"
)

const (
	tileCells = 2 // kernels.TileCells
	termBytes = 8
	rowBytes  = 8
	// termUnroll is also the number of terms for each one whose data in the next tile is prefetched. A box or an
	// operator occurs in many terms, so that sample reaches nearly all of them.
	termUnroll = 4
)

// offset returns a new register that holds the 32-bit index at m times bytes, a power of two.
func (e *emitter) offset(m mem, bytes int) gp {
	r := e.GP64()
	e.MOVL(m, r.As32())
	e.SHLQ(operand.U8(bits.TrailingZeros(uint(bytes))), r)
	return r
}

// diagonal translates the cells of one tile, or some of them, for a list of rows.
func diagonal(e *emitter) {
	cell := 2 * e.group()
	src, ops, nextOps, row, term := e.arg("src"), e.arg("ops"), e.arg("nextOps"), e.arg("rows"), e.arg("terms")
	nextSrc := e.arg("nextSrc")
	e.choose(e.field("cells"), downFrom(tileCells), func(cells int) {
		var parts []int // offsets of the vectors of real parts
		for i := range cells * e.perGroup() {
			parts = append(parts, i/e.perGroup()*cell+i%e.perGroup()*e.width)
		}
		// Eight sums hide the latency of the multiply-adds. Where a tile has too few vectors for that, the
		// products with the real and with the imaginary parts of the source are summed apart.
		apart := tileCells*e.perGroup() < 4
		begin := e.arg("first")
		e.repeat(e.arg("numRows"), 1, func() {
			sums := e.zeros(2 * len(parts))
			others := sums
			if apart {
				others = e.zeros(len(sums))
			}
			addTerm := func(i int, prefetch bool) {
				box := e.offset(member(term, "Term_At").Offset(i*termBytes), cell)
				operator := e.offset(member(term, "Term_Op").Offset(i*termBytes), tileCells*cell)
				for p, part := range parts {
					e.scope(func() {
						a := e.complexLoaded(e.cellAt(indexed(src, box, 1).Offset(part)))
						b := e.complexLoaded(e.cellAt(indexed(ops, operator, 1).Offset(part)))
						e.addMul(a.re, b.re, sums[2*p])
						e.addMul(a.re, b.im, sums[2*p+1])
						e.subMul(a.im, b.im, others[2*p])
						e.addMul(a.im, b.re, others[2*p+1])
					})
				}
				for line := 0; prefetch && line < tileCells*cell; line += cacheLine {
					e.PREFETCHT1(indexed(nextSrc, box, 1).Offset(line))
					e.PREFETCHT1(indexed(nextOps, operator, 1).Offset(line))
				}
			}
			left := e.GP64()
			e.MOVL(member(row, "Row_End"), left.As32())
			e.SUBQ(begin, left)
			e.ADDQ(left, begin)
			for _, unroll := range []int{termUnroll, 1} {
				e.while(left, unroll, func() {
					for i := range unroll {
						addTerm(i, i == 0)
					}
					e.ADDQ(imm(unroll*termBytes), term)
				})
			}
			dst := e.offset(member(row, "Row_At"), cell)
			e.ADDQ(e.field("dst"), dst)
			for i, sum := range sums {
				if apart {
					e.add(others[i], sum, sum)
				}
				e.move(sum, at(dst, parts[i/2]+i%2*e.group()))
			}
			for line := 0; line < tileCells*cell; line += cacheLine {
				e.PREFETCHT1(at(dst, cells*cell+line))
			}
			e.ADDQ(imm(rowBytes), row)
		})
	})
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
