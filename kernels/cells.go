package kernels

import "unsafe"

// Butterfly applies the unnormalised Walsh-Hadamard transform to each group of src:
// dst[l] = Σ_o (-1)^popcount(l&o)·src[o], added to dst if add is set. The length of src is a multiple of Cell,
// and dst may be src.
func Butterfly[T Float](dst, src []T, add bool) {
	if !vector {
		butterflyGo(dst, src, add)
		return
	}
	for at := 0; at < len(src); at += streamValues {
		var args cellArgs
		n := min(streamValues, len(src)-at)
		args.dst, args.a = start(dst[at:], n), start(src[at:], n)
		args.cells, args.add = wholeCells(n), add
		butterflyVector(&args, sizeOf[T](), wide)
	}
}

// Mix is a map across the lanes of a cell that MulAdd applies: first, to b, or last, to the product.
type Mix int

// The butterfly is the map of Butterfly. The mirror takes z[l] to ((1-i)·z[l] + (1+i)·z[7-l])/2.
const (
	NoMix Mix = iota
	ButterflyFirst
	ButterflyLast
	MirrorFirst
	MirrorLast
)

// MulAdd sets dst to the complex product a·b in each cell of b, mixed as asked, or adds that if add is set.
// dst may be a or b.
func MulAdd[T Float](dst, a, b []T, mix Mix, add bool) {
	if !vector {
		mulAddGo(dst, a, b, mix, add)
		return
	}
	for at := 0; at < len(b); at += streamValues {
		var args cellArgs
		n := min(streamValues, len(b)-at)
		args.dst, args.a, args.b = start(dst[at:], n), start(a[at:], n), start(b[at:], n)
		args.cells, args.mix, args.add = wholeCells(n), mix, add
		mulAddVector(&args, sizeOf[T](), wide)
	}
}

// SumLanes adds scale times the sum of the lanes of the cell at src[i*stride:] to (re[i], im[i]), for each i
// below len(re).
func SumLanes[T Float](re, im []float64, src []T, stride int, scale float64) {
	if !vector {
		sumLanesGo(re, im, src, stride, scale)
		return
	}
	for i := 0; i < len(re); i += streamValues / Cell {
		var args sumArgs
		n := min(streamValues/Cell, len(re)-i)
		args.re, args.im, args.src = start(re[i:], n), start(im[i:], n), start(src[i*stride:], (n-1)*stride+Cell)
		args.stride, args.cells, args.scale = stride*sizeOf[T](), n, scale
		sumLanesVector(&args, sizeOf[T](), wide)
	}
}

type cellArgs struct {
	dst, a, b unsafe.Pointer
	cells     int
	mix       Mix
	add       bool
}

type sumArgs struct {
	re, im, src unsafe.Pointer
	stride      int // in bytes
	cells       int
	scale       float64
}

func wholeCells(values int) int {
	if values%Cell != 0 {
		panic("kernels: length is not a multiple of Cell")
	}
	return values / Cell
}

func butterflyGo[T Float](dst, src []T, add bool) {
	for at := 0; at < len(src); at += Lanes {
		s := groupAt(src, at)
		a0, a1, a2, a3 := s[0]+s[1], s[0]-s[1], s[2]+s[3], s[2]-s[3]
		a4, a5, a6, a7 := s[4]+s[5], s[4]-s[5], s[6]+s[7], s[6]-s[7]
		b0, b1, b2, b3 := a0+a2, a1+a3, a0-a2, a1-a3
		b4, b5, b6, b7 := a4+a6, a5+a7, a4-a6, a5-a7
		put(groupAt(dst, at), &[Lanes]T{b0 + b4, b1 + b5, b2 + b6, b3 + b7, b0 - b4, b1 - b5, b2 - b6, b3 - b7}, add)
	}
}

func mirrorGo[T Float](dst, src []T) {
	for at := 0; at < len(src); at += Cell {
		s, d := *cellAt(src, at), cellAt(dst, at)
		for l := range Lanes {
			re, im, re2, im2 := s[l], s[Lanes+l], s[Lanes-1-l], s[Cell-1-l]
			d[l] = ((re + im) + (re2 - im2)) / 2
			d[Lanes+l] = ((re2 + im2) - (re - im)) / 2
		}
	}
}

func mulAddGo[T Float](dst, a, b []T, mix Mix, add bool) {
	for at := 0; at < len(b); at += Cell {
		var product [Cell]T
		factor := *cellAt(b, at)
		switch mix {
		case ButterflyFirst:
			butterflyGo(factor[:], factor[:], false)
		case MirrorFirst:
			mirrorGo(factor[:], factor[:])
		}
		addProduct(&product, cellAt(a, at), &factor)
		switch mix {
		case ButterflyLast:
			butterflyGo(product[:], product[:], false)
		case MirrorLast:
			mirrorGo(product[:], product[:])
		}
		put(groupAt(dst, at), groupAt(product[:], 0), add)
		put(groupAt(dst, at+Lanes), groupAt(product[:], Lanes), add)
	}
}

// addProduct adds the complex product a·b to sum.
func addProduct[T Float](sum, a, b *[Cell]T) {
	for l := range Lanes {
		ar, ai, br, bi := a[l], a[Lanes+l], b[l], b[Lanes+l]
		sum[l] += ar*br - ai*bi
		sum[Lanes+l] += ar*bi + ai*br
	}
}

func sumLanesGo[T Float](re, im []float64, src []T, stride int, scale float64) {
	for i := range re {
		var sumRe, sumIm T
		s := cellAt(src, i*stride)
		for l := range Lanes {
			sumRe += s[l]
			sumIm += s[Lanes+l]
		}
		re[i] += scale * float64(sumRe)
		im[i] += scale * float64(sumIm)
	}
}
