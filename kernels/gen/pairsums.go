package main

import "slices"

// The bits of kernels.Form.
const (
	charges = 1 << iota
	dipoles
	gradient
)

// derivativeForms are all but plain charges.
var derivativeForms = []int{charges | dipoles | gradient, charges | gradient, dipoles, charges | dipoles, dipoles | gradient}

// inPlanes and outPlanes count the strengths and the results of one right-hand side.
func inPlanes(form int) int  { return 2*(form&charges) + 3*(form&dipoles) }
func outPlanes(form int) int { return 2 + 6*(form&gradient/gradient) }

// spreadPoint fills three slots with the coordinates of the target whose address is in a word.
func (e *emitter) spreadPoint(target mem, dst [3]mem) {
	coordinates, _ := e.strided(e.copyOf(target), e.arg("targetStride"), 3)
	for axis, m := range coordinates {
		e.scope(func() {
			v := e.vector()
			e.broadcast(m, v)
			e.move(v, dst[axis])
		})
	}
}

// addResults adds the sums of one target, across their lanes, to the planes whose address is in a word.
func (e *emitter) addResults(sums []vec, out mem) {
	dst, _ := e.strided(e.copyOf(out), e.arg("outStride"), len(sums))
	scales := slices.Repeat([]mem{e.field("gradientScale")}, len(sums))
	scales[0], scales[1] = e.field("scale"), e.field("scale")
	for i := 0; i < len(sums); i += 4 {
		end := min(i+4, len(sums))
		e.scatterTotals(sums[i:end], scales[i:end], dst[i:end])
	}
}

func (e *emitter) itemValue(item gp, i int) complexVec {
	return complexVec{e.item(item, i, itemRe), e.item(item, i, itemIm)}
}

// eachChargeTile adds the sums that body returns for each tile to its targets: for each right-hand side the real
// parts of a whole tile, then the imaginary parts. Body gets the number of targets, and the loop over the charges.
func eachChargeTile(e *emitter, rhs int, spare vec, body func(n int, eachVector func(func([]complexVec))) []vec) {
	out, outStride, stride := e.arg("out"), e.arg("outStride"), e.arg("sourceStride")
	eachTile(e, func(n int) {
		all := body(n, func(step func([]complexVec)) {
			planes, bases := e.strided(e.arg("strengths"), stride, 2*rhs)
			e.repeat(e.arg("vectors"), 1, func() {
				step(pairsOf(planes))
				e.advance(imm(e.width), bases...)
			})
		})
		planes, _ := e.strided(out, outStride, 2*rhs)
		for q := range rhs {
			sums := all[2*tileTargets*q:]
			e.upperHalf(e.totals(sums, spare), sums[2])
			scale := sums[1].AsX()
			e.VMOVDDUP(e.field("scale"), scale)
			for part, dst := range planes[2*q:][:2] {
				if sum := sums[2*part].AsX(); n == tileTargets {
					e.VFMADD213PD(dst, scale, sum)
					e.VMOVUPD(sum, dst)
				} else {
					e.VFMADD213SD(dst, scale, sum)
					e.VMOVSD(sum, dst)
				}
			}
		}
		e.ADDQ(imm(8*n), out)
	})
}

// pairsOf takes operands two by two, as real and imaginary parts.
func pairsOf[O op](parts []O) (z []complexVec) {
	for pair := range slices.Chunk(parts, 2) {
		z = append(z, complexVec{pair[0], pair[1]})
	}
	return z
}

// chargeSums adds the potentials of the charges of one or two right-hand sides to each target.
func chargeSums(e *emitter) {
	item := e.arg("items")
	e.choose(e.field("rhs"), []int{2, 1}, func(rhs int) {
		eachChargeTile(e, rhs, e.vector(), func(n int, eachVector func(func([]complexVec))) []vec {
			// Eight sums hide the latency. One right-hand side splits its own between the halves of the product.
			sums := e.zeros(4 * tileTargets)
			eachVector(func(charges []complexVec) {
				var u []complexVec
				for _, charge := range charges {
					u = append(u, e.complexLoaded(charge))
				}
				g := e.vector()
				for t := range n {
					e.move(e.item(item, t, itemRe), g)
					for q := range u {
						e.addMul(g, u[q].re, sums[2*q*tileTargets+t])
						e.addMul(g, u[q].im, sums[(2*q+1)*tileTargets+t])
					}
				}
				for t := range n {
					e.move(e.item(item, t, itemIm), g)
					for q := range u {
						e.subMul(g, u[q].im, sums[2*(q+2-rhs)*tileTargets+t])
						e.addMul(g, u[q].re, sums[(2*(q+2-rhs)+1)*tileTargets+t])
					}
				}
				e.ADDQ(imm(n*e.width), item)
			})
			for i := 0; rhs == 1 && i < 2*tileTargets; i++ {
				e.add(sums[2*tileTargets+i], sums[i], sums[i])
			}
			return sums
		})
	})
}

// derivative emits the sums of one target in a form with dipoles or a gradient. With d the target less the source,
//
//	m = d/r²,  ε = 1 - iKr,  s = p·m,  w = u + ε·s,
//	potential = g·w,  gradient = (g·ε/r²)·p - g·(ε·(w + s) + s)·m.
//
// No intermediate grows faster than the result as r shrinks, and for real K a product with ε takes two operations.
type derivative struct {
	*emitter
	form   int
	damped bool
	// target, k, and for a damped kernel kIm and decay = Im K·r, are slots.
	target        [3]mem
	k, kIm, decay mem
}

// derivativeSums adds the results of one right-hand side to each target, for every form but plain charges.
func derivativeSums(e *emitter) {
	e.reserveSlots(6)
	d := derivative{emitter: e, target: [3]mem{e.slot(), e.slot(), e.slot()}, k: e.slot(), kIm: e.slot(), decay: e.slot()}
	e.scope(func() {
		e.move(e.parameter("k"), d.k)
		e.move(e.parameter("kIm"), d.kIm)
	})
	e.choose(e.field("form"), derivativeForms, func(form int) {
		e.either("damped", func(damped bool) {
			d.form, d.damped = form, damped
			d.eachTarget()
		})
	})
}

func (d derivative) eachTarget() {
	tile, target, out := d.local(d.field("items")), d.local(d.field("targets")), d.local(d.field("out"))
	left := d.local(d.field("numTargets"))
	d.repeat(left, tileTargets, func() {
		n := d.copyOf(imm(tileTargets))
		d.CMPQ(left, n)
		d.CMOVQLT(left, n)
		itemStep, first := d.GP64(), d.local(tile)
		d.IMUL3Q(imm(d.width), n, itemStep)
		d.repeat(d.local(n), 1, func() {
			d.spreadPoint(target, d.target)
			d.sumTarget(d.copyOf(first), itemStep, out)
			d.ADDQ(imm(d.width), first)
			d.ADDQ(imm(d.size), target)
			d.ADDQ(imm(8), out)
		})
		d.IMULQ(d.field("vectors"), itemStep)
		d.ADDQ(itemStep, tile)
	})
}

func (d derivative) sumTarget(item, itemStep gp, out mem) {
	stride := d.arg("sourceStride")
	sources, sourceBases := d.strided(d.arg("sources"), stride, 3)
	planes, strengthBases := d.strided(d.arg("strengths"), stride, inPlanes(d.form))
	sums := d.zeros(outPlanes(d.form))
	strengths, results := pairsOf(planes), pairsOf(sums)
	d.repeat(d.arg("vectors"), 1, func() {
		d.addItem(item, sources, strengths, results[0], results[1:])
		d.advance(imm(d.width), slices.Concat(sourceBases, strengthBases)...)
		d.ADDQ(itemStep, item)
	})
	d.addResults(sums, out)
}

// finishEpsilon adds (ε-1)·z to dst, given the phase Re K·r.
func (d derivative) finishEpsilon(phase vec, z, dst complexVec) {
	d.addMul(z.im, phase, dst.re)
	d.subMul(z.re, phase, dst.im)
	if d.damped {
		d.addMul(d.decay, z.re, dst.re)
		d.addMul(d.decay, z.im, dst.im)
	}
}

func (d derivative) sum(a, b, dst complexVec) {
	d.add(a.re, b.re, dst.re)
	d.add(a.im, b.im, dst.im)
}

func (d derivative) addItem(item gp, sources []mem, strengths []complexVec, potential complexVec, grad []complexVec) {
	g, phase := d.itemValue(item, 0), d.vector()
	m, s, w := d.vectors(3), d.complexVector(), d.complexVector()
	q := m[2]
	d.move(d.item(item, 0, itemInverse), q)
	d.mul(d.item(item, 0, itemSquare), q, phase)
	if d.damped {
		d.mul(d.kIm, phase, m[0])
		d.move(m[0], d.decay)
	}
	d.mul(d.k, phase, phase)
	d.mul(q, q, q)
	u, p := strengths[0], strengths[d.form&charges:]
	if len(p) > 0 && len(grad) > 0 {
		d.move(g.re, s.re)
		d.move(g.im, s.im)
		d.move(s.re, w.re)
		d.move(s.im, w.im)
		d.finishEpsilon(phase, s, w)
		d.mul(q, w.re, w.re)
		d.mul(q, w.im, w.im)
		for axis := range p {
			d.move(p[axis].re, s.re)
			d.move(p[axis].im, s.im)
			d.addProduct(s, w, grad[axis])
		}
	}
	for axis := range m {
		d.move(d.target[axis], w.re)
		d.sub(sources[axis], w.re, w.re)
		d.mul(q, w.re, m[axis])
	}
	if len(p) == 0 {
		d.move(u.re, w.re)
		d.move(u.im, w.im)
		d.product(g, w, s)
		d.sum(s, potential, potential)
		d.move(s.re, w.re)
		d.move(s.im, w.im)
		d.finishEpsilon(phase, s, w)
	} else {
		d.mul(p[0].re, m[0], s.re)
		d.mul(p[0].im, m[0], s.im)
		for axis := 1; axis < 3; axis++ {
			d.addMul(p[axis].re, m[axis], s.re)
			d.addMul(p[axis].im, m[axis], s.im)
		}
		if d.form&charges != 0 {
			d.sum(u, s, w)
		} else {
			d.move(s.re, w.re)
			d.move(s.im, w.im)
		}
		d.finishEpsilon(phase, s, w)
		d.addProduct(g, w, potential)
		if len(grad) > 0 {
			d.sum(s, w, w)
			d.sum(w, s, s)
			d.finishEpsilon(phase, w, s)
			d.product(g, s, w)
		}
	}
	for axis := range grad {
		d.subMul(m[axis], w.re, grad[axis].re)
		d.subMul(m[axis], w.im, grad[axis].im)
	}
}
