package main

import (
	"fmt"
	"math"
	"slices"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// This file hides precision and width. Operands are in the assembler's order, with the destination last.

// scope runs body and frees the vector registers and slots that it took.
func (e *emitter) scope(body func()) {
	taken, slots := e.taken, e.slots
	body()
	e.taken, e.slots = taken, slots
}

func (e *emitter) vector() vec {
	if e.taken == e.registers() {
		panic("out of vector registers")
	}
	e.taken++
	spec := map[int]reg.Spec{narrow: reg.S256, wide: reg.S512}[e.width]
	return reg.Vector.Lookup(reg.Index(e.taken-1), spec).(vec)
}

func (e *emitter) vectors(n int) []vec {
	v := make([]vec, n)
	for i := range v {
		v[i] = e.vector()
	}
	return v
}

// zeros returns n new registers that hold zero.
func (e *emitter) zeros(n int) []vec {
	v := e.vectors(n)
	for _, r := range v {
		e.VXORPS(r, r, r)
	}
	return v
}

// loaded returns a new register that holds src.
func (e *emitter) loaded(src op) vec {
	v := e.vector()
	e.move(src, v)
	return v
}

// reserveSlots makes room on the stack for n aligned vectors.
func (e *emitter) reserveSlots(n int) {
	e.frame, e.slots = e.address(e.AllocLocal((n+1)*e.width).Offset(e.width-1)), n
	e.ANDQ(imm(-e.width), e.frame)
}

func (e *emitter) slot() mem {
	if e.slots == 0 {
		panic("out of vector slots")
	}
	e.slots--
	return at(e.frame, e.slots*e.width)
}

// keep moves src to a register if one is free, or else to a slot.
func (e *emitter) keep(src vec) op {
	if e.taken < e.registers() {
		return e.loaded(src)
	}
	m := e.slot()
	e.move(src, m)
	return m
}

// constant returns a vector in memory that repeats the values.
func (e *emitter) constant(values ...float64) mem {
	key := fmt.Sprint(e.size, values)
	if m, ok := e.constants[key]; ok {
		return m
	}
	m := e.StaticGlobal(fmt.Sprint("constant", len(e.constants)))
	e.DataAttributes(attr.RODATA | attr.NOPTR)
	for i := range e.width / e.size {
		if v := values[i%len(values)]; e.single() {
			e.AppendDatum(operand.U32(math.Float32bits(float32(v))))
		} else {
			e.AppendDatum(operand.U64(math.Float64bits(v)))
		}
	}
	e.constants[key] = m
	return m
}

// integers returns 32-bit integers in memory.
func (e *emitter) integers(values []int) mem {
	key := fmt.Sprint("integers", values)
	if _, ok := e.constants[key]; !ok {
		e.constants[key] = e.StaticGlobal(fmt.Sprint("constant", len(e.constants)))
		e.DataAttributes(attr.RODATA | attr.NOPTR)
		for _, v := range values {
			e.AppendDatum(operand.U32(v))
		}
	}
	return e.constants[key]
}

func byPrecision[F any](e *emitter, single, double F) F {
	if e.single() {
		return single
	}
	return double
}

func (e *emitter) move(src, dst op) { e.VMOVUPS(src, dst) }
func (e *emitter) add(a, b, dst op) { byPrecision(e, e.VADDPS, e.VADDPD)(a, b, dst) }
func (e *emitter) mul(a, b, dst op) { byPrecision(e, e.VMULPS, e.VMULPD)(a, b, dst) }
func (e *emitter) max(a, b, dst op) { byPrecision(e, e.VMAXPS, e.VMAXPD)(a, b, dst) }
func (e *emitter) min(a, b, dst op) { byPrecision(e, e.VMINPS, e.VMINPD)(a, b, dst) }
func (e *emitter) sqrt(a, dst op)   { byPrecision(e, e.VSQRTPS, e.VSQRTPD)(a, dst) }

// sub sets dst = b - a.
func (e *emitter) sub(a, b, dst op) { byPrecision(e, e.VSUBPS, e.VSUBPD)(a, b, dst) }

// div sets dst = b / a.
func (e *emitter) div(a, b, dst op) { byPrecision(e, e.VDIVPS, e.VDIVPD)(a, b, dst) }

// addMul sets dst += a·b.
func (e *emitter) addMul(a, b, dst op) { byPrecision(e, e.VFMADD231PS, e.VFMADD231PD)(a, b, dst) }

// accumulate sets dst = a·b, or adds that.
func (e *emitter) accumulate(a, b, dst op, add bool) {
	if add {
		e.addMul(a, b, dst)
	} else {
		e.mul(a, b, dst)
	}
}

// subMul sets dst -= a·b.
func (e *emitter) subMul(a, b, dst op) { byPrecision(e, e.VFNMADD231PS, e.VFNMADD231PD)(a, b, dst) }

// mulLess sets dst = a·b - dst.
func (e *emitter) mulLess(a, b, dst op) { byPrecision(e, e.VFMSUB231PS, e.VFMSUB231PD)(a, b, dst) }

// lessProduct sets dst = c - dst·x. Either x or c may be in memory.
func (e *emitter) lessProduct(x, c, dst op) {
	if operand.IsMem(c) {
		byPrecision(e, e.VFNMADD213PS, e.VFNMADD213PD)(c, x, dst)
	} else {
		byPrecision(e, e.VFNMADD132PS, e.VFNMADD132PD)(x, c, dst)
	}
}

// hornerStep sets dst = dst·x + c.
func (e *emitter) hornerStep(c, x, dst op) { byPrecision(e, e.VFMADD213PS, e.VFMADD213PD)(c, x, dst) }

func (e *emitter) shiftLeft(bits int, a, dst op) {
	byPrecision(e, e.VPSLLD, e.VPSLLQ)(operand.U8(bits), a, dst)
}

// broadcast fills dst with the value at src.
func (e *emitter) broadcast(src op, dst vec) {
	if e.single() {
		e.VBROADCASTSS(src, dst)
	} else {
		e.VBROADCASTSD(src, dst)
	}
}

// spread fills dst with the float64 at src, rounded to the precision in use.
func (e *emitter) spread(src mem, dst vec) {
	e.VBROADCASTSD(src, dst)
	if e.single() {
		e.VCVTPD2PSX(dst.AsX(), dst.AsX())
		e.VBROADCASTSS(dst.AsX(), dst)
	}
}

// parameter returns a new register filled with a float64 field of the arguments.
func (e *emitter) parameter(name string) vec {
	v := e.vector()
	e.spread(e.field(name), v)
	return v
}

// loadGroup fills dst with the group at src, or with as much of it as fits.
func (e *emitter) loadGroup(src op, dst vec) {
	if e.packed() {
		e.VBROADCASTF32X8(src, dst)
	} else {
		e.move(src, dst)
	}
}

// swap exchanges the lanes whose indices differ in the one bit given.
func (e *emitter) swap(bit int, src, dst op) {
	switch bytes := bit * e.size; {
	case bytes == 4:
		e.VPERMILPS(operand.U8(0xb1), src, dst)
	case bytes == 8:
		e.VPERMILPS(operand.U8(0x4e), src, dst)
	case !e.wide():
		e.VPERM2F128(operand.U8(1), src, src, dst)
	case bytes == 16:
		e.VSHUFF32X4(operand.U8(0xb1), src, src, dst)
	default:
		e.VSHUFF32X4(operand.U8(0x4e), src, src, dst)
	}
}

// reverse sets dst to src, with the lanes of each group in reverse order.
func (e *emitter) reverse(src, dst vec) {
	e.VPERMILPS(operand.U8(byPrecision(e, 0x1b, 0x4e)), src, dst)
	if e.wide() && !e.single() {
		e.VSHUFF32X4(operand.U8(0x1b), dst, dst, dst)
	} else {
		e.swap(16/e.size, dst, dst)
	}
}

// signs returns a constant that is 1, or -1 in the lanes whose indices have the one bit given.
func (e *emitter) signs(bit int) mem {
	return e.constant(slices.Concat(slices.Repeat([]float64{1}, bit), slices.Repeat([]float64{-1}, bit))...)
}

// upperHalf copies the second 16 of 32 bytes.
func (e *emitter) upperHalf(src reg.Register, dst vec) {
	if e.wide() {
		e.VEXTRACTF32X4(operand.U8(1), src, dst.AsX())
	} else {
		e.VEXTRACTF128(operand.U8(1), src, dst.AsX())
	}
}

// totals returns four float64 values in the first of four vectors: the sums of their lanes, each taken in the same
// order. It overwrites the first three, and spare.
func (e *emitter) totals(v []vec, spare vec) reg.Register {
	a, b, c, d := v[0], v[1], v[2], v[3]
	// fold interleaves the sums of the two halves of each 16 bytes of x and y, in x.
	fold := func(low, high func(...op), x, y vec) {
		low(y, x, spare)
		high(y, x, x)
		e.add(spare, x, x)
	}
	low, high := byPrecision(e, e.VUNPCKLPS, e.VUNPCKLPD), byPrecision(e, e.VUNPCKHPS, e.VUNPCKHPD)
	fold(low, high, a, b)
	fold(low, high, c, d)
	switch {
	case e.single():
		fold(e.VUNPCKLPD, e.VUNPCKHPD, a, c)
	case e.wide():
		e.VSHUFF64X2(operand.U8(0x88), c, a, b)
		e.VSHUFF64X2(operand.U8(0xdd), c, a, a)
		e.VADDPD(b, a, a)
		e.VSHUFF64X2(operand.U8(0xd8), a, a, a)
	default:
		e.VPERM2F128(operand.U8(0x21), c, a, b)
		e.VBLENDPD(operand.U8(0xc), c, a, a)
		e.VADDPD(b, a, a)
	}
	if e.wide() {
		e.VEXTRACTF64X4(operand.U8(1), a, b.AsY())
		e.add(b.AsY(), a.AsY(), a.AsY())
	}
	if e.single() {
		e.upperHalf(a.AsY(), b)
		e.VADDPS(b.AsX(), a.AsX(), a.AsX())
		e.VCVTPS2PD(a.AsX(), a.AsY())
	}
	return a.AsY()
}

// addTotals adds the totals of four vectors, times the float64 at scale, to the four float64 values at dst.
func (e *emitter) addTotals(v []vec, scale, dst mem) {
	sums, factor := e.totals(v, e.vector()), v[1].AsY()
	e.VBROADCASTSD(scale, factor)
	e.VFMADD213PD(dst, factor, sums)
	e.VMOVUPD(sums, dst)
}

// scatterTotals is addTotals for up to four vectors whose sums go to separate places, with the same rounding.
func (e *emitter) scatterTotals(v []vec, scales, dst []mem) {
	n := len(dst)
	e.scope(func() {
		v = slices.Concat(v, e.zeros(4-len(v)))
		e.upperHalf(e.totals(v, e.vector()), v[2])
		for i := range n {
			sum, factor := v[i&^1].AsX(), v[1].AsX()
			if i%2 == 1 {
				e.VUNPCKHPD(sum, sum, sum)
			}
			e.VMOVSD(scales[i], factor)
			e.VFMADD213SD(dst[i], factor, sum)
			e.VMOVSD(sum, dst[i])
		}
	})
}

// complexVec is a pair of operands, of real and of imaginary parts.
type complexVec struct{ re, im op }

func (e *emitter) complexVector() complexVec { return complexVec{e.vector(), e.vector()} }

func (e *emitter) complexLoaded(z complexVec) complexVec {
	return complexVec{e.loaded(z.re), e.loaded(z.im)}
}

// cellAt addresses a vector of real parts in a cell, and its imaginary parts.
func (e *emitter) cellAt(m mem) complexVec { return complexVec{m, m.Offset(e.group())} }

// product sets dst = a·b. Only a may be in memory.
func (e *emitter) product(a, b, dst complexVec) {
	e.mul(a.re, b.re, dst.re)
	e.mul(a.re, b.im, dst.im)
	e.subMul(a.im, b.im, dst.re)
	e.addMul(a.im, b.re, dst.im)
}

// addProduct sets dst += a·b. Only a may be in memory.
func (e *emitter) addProduct(a, b, dst complexVec) {
	e.addMul(a.re, b.re, dst.re)
	e.addMul(a.re, b.im, dst.im)
	e.subMul(a.im, b.im, dst.re)
	e.addMul(a.im, b.re, dst.im)
}

// store writes v to dst, or adds it, in which case v changes.
func (e *emitter) store(v, dst op, add bool) {
	if add {
		e.add(dst, v, v)
	}
	e.move(v, dst)
}
