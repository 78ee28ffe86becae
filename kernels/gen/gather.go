package main

// gather copies a few groups of every plane before it moves on, so that only the loop over a run has a varying count.
func gather(e *emitter) {
	const runBytes, affineBytes = 8, 24
	dst, run, dstStride, srcStride := e.arg("dst"), e.arg("runs"), e.arg("dstStride"), e.arg("srcStride")
	eachPlane := func(body func(affine, to gp)) {
		affine, to := e.arg("maps"), e.copyOf(dst)
		e.repeat(e.arg("planes"), 1, func() {
			body(affine, to)
			e.ADDQ(imm(affineBytes), affine)
			e.ADDQ(dstStride, to)
		})
	}
	e.repeat(e.arg("numRuns"), 1, func() {
		lo, left := e.GP64(), e.GP64()
		e.MOVLQSX(member(run, "Run_Lo"), lo)
		e.MOVLQSX(member(run, "Run_Hi"), left)
		e.SUBQ(lo, left)
		src := e.address(indexed(e.arg("src"), lo, 8))
		copyValues := func(n int) {
			from := e.copyOf(src)
			eachPlane(func(affine, to gp) {
				shift, scale, v := e.vector(), e.vector(), e.vector()
				e.VBROADCASTSD(member(affine, "Affine_Shift"), shift)
				e.VBROADCASTSD(member(affine, "Affine_Scale"), scale)
				for l := 0; l < n; l += e.width / 8 {
					e.VMOVUPD(at(from, 8*l), v)
					e.VSUBPD(shift, v, v)
					e.VMULPD(scale, v, v)
					result := op(v)
					if e.packed() {
						result = v.AsY()
						e.VCVTPD2PS(v, result)
					} else if e.single() {
						result = v.AsX()
						e.VCVTPD2PSY(v, result)
					}
					e.move(result, at(to, l*e.size))
				}
				for line := range n / groupLanes { // the planes are too many for the processor to follow
					e.PREFETCHT0(at(from, (4+line)*cacheLine))
				}
				e.ADDQ(srcStride, from)
			})
			e.ADDQ(imm(8*n), src)
			e.ADDQ(imm(n*e.size), dst)
		}
		e.DECQ(left) // keeps a value for the last loop, which always runs
		e.while(left, 3*groupLanes, func() { copyValues(3 * groupLanes) })
		e.INCQ(left)
		e.repeat(left, groupLanes, func() { copyValues(groupLanes) })
		// left is now minus the number of values copied past the run.
		e.LEAQ(indexed(dst, left, e.size), dst)
		e.ADDQ(imm(runBytes), run)
	})
	eachPlane(func(affine, to gp) {
		fill := e.vector()
		e.spread(member(affine, "Affine_Fill"), fill)
		for i := range e.perGroup() {
			e.move(fill, at(to, i*e.width))
		}
	})
}
