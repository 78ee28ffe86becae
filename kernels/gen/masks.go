package main

import "github.com/mmcloughlin/avo/reg"

// AVX2 keeps a choice of lanes in a vector, and AVX-512 in a register of bits.

// mask chooses those lanes of the given size whose number, counted from first, is below left. It overwrites spare.
func (e *emitter) mask(left mem, size, first int, spare vec) op {
	numbers, mask := make([]int, e.width/4), op(spare)
	if e.wide() {
		size, mask = 4, reg.K1 // a bit for each lane, whatever its size
	}
	for i := range numbers {
		numbers[i] = first + 4*i/size
	}
	e.VPBROADCASTD(left, spare)
	e.VPCMPGTD(e.integers(numbers), spare, mask)
	return mask
}

// loadMasked loads the chosen lanes of the given size, and clears the others.
func (e *emitter) loadMasked(src mem, mask op, size int, dst vec) {
	switch {
	case !e.wide():
		e.VMASKMOVPS(src, mask, dst)
	case size == 4:
		e.VMOVUPS_Z(src, mask, dst)
	default:
		e.VMOVUPD_Z(src, mask, dst)
	}
}

func (e *emitter) storeMaskedDoubles(v vec, mask op, dst mem) {
	if e.wide() {
		e.VMOVUPD(v, mask, dst)
	} else {
		e.VMASKMOVPD(v, mask, dst)
	}
}

// clearWhereZero clears the lanes of v in which test has no bit set. It may overwrite spare.
func (e *emitter) clearWhereZero(test, v, spare vec) {
	if e.wide() {
		byPrecision(e, e.VPTESTMD, e.VPTESTMQ)(test, test, reg.K1)
		byPrecision(e, e.VMOVUPS_Z, e.VMOVUPD_Z)(v, reg.K1, v)
		return
	}
	byPrecision(e, e.VPCMPEQD, e.VPCMPEQQ)(e.constant(0), test, spare)
	e.VANDNPS(v, spare, v)
}
