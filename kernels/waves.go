package kernels

import (
	"math"
	"unsafe"
)

// Waves tabulates plane waves at the points (x[p], y[p], z[p]). dirs holds three groups, of x, y and z components,
// for each group of directions. With t the scalar product of point p and direction d, in turns,
//
//	table[p*stride+d] = cos(2π(t+phase))·exp(damp·t).
//
// The cosine is the cheapest polynomial whose absolute error is within eps.
func Waves[T Float](table []T, stride int, x, y, z, dirs []T, phase, damp T, eps float64) {
	size := sizeOf[T]()
	cos := cosine(eps, size)
	groups := len(dirs) / (3 * Lanes)
	if !vector || groups == 0 {
		wavesGo(table, stride, x, y, z, dirs, phase, damp, cos)
		return
	}
	var args waveArgs
	args.stride = stride * size
	args.cos, args.cosTerms, args.lead, args.phase = &cos.cos[0], len(cos.cos), cos.lead, 2*float64(phase)
	if damp != 0 {
		exp := powerOfTwo(0, size)
		args.exp, args.expTerms, args.rate = &exp[0], len(exp), float64(damp)*(math.Log2E/2)
	}
	most := partsWithin(2*streamValues, len(x), groups*Lanes)
	for p := 0; p < len(x); p += most {
		n := min(most, len(x)-p)
		args.x, args.y, args.z, args.points = start(x[p:], n), start(y[p:], n), start(z[p:], n), n
		rows := start(table[p*stride:], (n-1)*stride+groups*Lanes)
		part := func(lo, hi int, wide bool) {
			if lo < hi {
				args.table, args.dirs, args.groups = unsafe.Add(rows, lo*Lanes*size), unsafe.Pointer(&dirs[3*Lanes*lo]), hi-lo
				wavesVector(&args, size, wide)
			}
		}
		whole := groups &^ (Padded[T](1)/Lanes - 1) // an odd group does not fill a wide vector of float32
		part(0, whole, wide)
		part(whole, groups, false)
	}
}

type waveArgs struct {
	table, x, y, z, dirs unsafe.Pointer
	stride               int // in bytes
	points, groups       int
	cos, exp             *float64
	cosTerms, expTerms   int // expTerms is zero without damping
	lead                 float64
	// phase is in half turns, and rate is the binary logarithm of the damping for each half turn.
	phase, rate float64
}

func wavesGo[T Float](table []T, stride int, x, y, z, dirs []T, phase, damp T, cos *phasePolynomial) {
	for p := range x {
		for g := range len(dirs) / (3 * Lanes) {
			d, out := (*[3 * Lanes]T)(dirs[3*Lanes*g:]), groupAt(table, p*stride+g*Lanes)
			for l := range out {
				t := x[p]*d[l] + y[p]*d[Lanes+l] + z[p]*d[2*Lanes+l]
				rest, sign := reduce(2 * float64(t+phase))
				v := sign * cos.lead * horner(cos.cos, rest*rest)
				if damp != 0 {
					v *= math.Exp(float64(damp * t))
				}
				out[l] = T(v)
			}
		}
	}
}
