package kernels

import "unsafe"

// Run is the interval of indices [Lo, Hi).
type Run struct{ Lo, Hi int32 }

// Affine maps a value v to (v-Shift)·Scale. Fill is the padding that follows the mapped values.
type Affine struct{ Shift, Scale, Fill float64 }

// Gather packs runs of several planes. For each plane p below len(maps) it concatenates the mapped values
// src[p*srcStride+i] of the runs into dst[p*dstStride:] and pads them as Padded says. It returns their
// number before padding.
//
// It may read a group past the end of a run and write a Cell past the last value: both slices need that slack.
func Gather[T Float](dst []T, dstStride int, src []float64, srcStride int, maps []Affine, runs []Run) int {
	n, end := 0, int32(0)
	for _, run := range runs {
		n, end = n+int(run.Hi-run.Lo), max(end, run.Hi)
	}
	// A copy too long for one call of the assembly waits for memory in either form.
	if !vector || n*len(maps) == 0 || n*len(maps) > 4*streamValues {
		gatherGo(dst, dstStride, src, srcStride, maps, runs)
		return n
	}
	var args gatherArgs
	size, last := sizeOf[T](), len(maps)-1
	args.dst, args.src = start(dst, last*dstStride+n+Padded[T](1)), start(src, last*srcStride+int(end)+Lanes)
	args.dstStride, args.srcStride = dstStride*size, srcStride*8
	args.maps, args.planes, args.runs, args.numRuns = &maps[0], len(maps), &runs[0], len(runs)
	gatherVector(&args, size, wide)
	return n
}

type gatherArgs struct {
	dst, src             unsafe.Pointer
	dstStride, srcStride int // in bytes
	maps                 *Affine
	runs                 *Run
	planes, numRuns      int
}

func gatherGo[T Float](dst []T, dstStride int, src []float64, srcStride int, maps []Affine, runs []Run) {
	for p, m := range maps {
		d, s := dst[p*dstStride:], src[p*srcStride:]
		n := 0
		for _, run := range runs {
			for _, v := range s[run.Lo:run.Hi] {
				d[n] = T((v - m.Shift) * m.Scale)
				n++
			}
		}
		for i := n; i < Padded[T](n); i++ {
			d[i] = T(m.Fill)
		}
	}
}
