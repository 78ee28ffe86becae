package operators

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
)

// MaxRings is the most rings that a plane-wave level has in an octant.
const MaxRings = 1024

// pairSample is a weighted sample of a translation: the vector between two
// points less the offset between their boxes' centres.
type pairSample struct {
	inner, offset, cos, weight float64
}

// drawPairs samples translations between points at the given positions in their
// boxes. The error comes from rare pairs near facing corners, so those are kept
// more often and weighted less.
func drawPairs(positions [][3]float64) []pairSample {
	const draws = 1 << 15
	rng := rand.New(rand.NewPCG(1, 2))
	var t []pairSample
	for range draws {
		word := rng.Uint64()
		take := func(n int) int {
			i := int(word % uint64(n))
			word /= uint64(n)
			return i
		}
		offset := [3]float64{float64(take(7) - 3), float64(take(7) - 3), float64(take(5) - 2)}
		inner := along(positions[take(len(positions))], -1, positions[take(len(positions))])
		d2, r2 := dot(offset, offset), dot(inner, inner)
		if d2 < 4 || r2 == 0 {
			continue
		}
		ratio := r2 / d2
		keep := min(1, 0.004+40*ratio*ratio*ratio*ratio+0.01*r2*r2)
		if float64(take(1<<20)) < keep*(1<<20) {
			t = append(t, pairSample{math.Sqrt(r2), math.Sqrt(d2), dot(inner, offset) / math.Sqrt(r2*d2), 1 / keep})
		}
	}
	return t
}

// Waveable reports whether plane waves are worth trying in boxes of this kappa.
func Waveable(kappa complex128) bool {
	return cmplx.Abs(kappa) > 0.05 && mostRings(kappa) <= MaxRings && imag(kappa) <= min(math.Abs(real(kappa)), 30)
}

func mostRings(kappa complex128) int {
	size := min(cmplx.Abs(kappa), 2*MaxRings)
	return int(0.9*size+3*math.Cbrt(size)) + 24
}

// Truncation holds the root-mean-square relative error of plane-wave
// translations in exact arithmetic, for each number of rings.
type Truncation struct {
	kappa  complex128
	errors []float64
}

// NewTruncation measures the errors for points at the given positions, which are
// relative to the centre of a unit box.
func NewTruncation(kappa complex128, positions [][3]float64) Truncation {
	most := mostRings(kappa)
	j, h := make([]complex128, 2*most), make([]complex128, 2*most)
	errors := make([]float64, most+1)
	var total float64
	for _, s := range drawPairs(positions) {
		bessel(j, scale(kappa, s.inner))
		hankel(h, scale(kappa, s.offset))
		rest := green(kappa, [3]float64{s.offset + s.inner*s.cos, s.inner * math.Sqrt(max(0, 1-s.cos*s.cos))})
		total += s.weight * abs2(rest)
		p, before := 1.0, 0.0
		for l := range j { // Gegenbauer's addition theorem
			rest -= scale(1i*kappa*j[l]*h[l], Parity(l, 1)*float64(2*l+1)*p)
			p, before = (float64(2*l+1)*s.cos*p-float64(l)*before)/float64(l+1), p
			if l%2 == 1 {
				errors[(l+1)/2] += s.weight * abs2(rest)
			}
		}
	}
	for n, sum := range errors {
		errors[n] = math.Sqrt(sum / total)
	}
	return Truncation{kappa, errors}
}

// Rings returns the fewest rings that keep the error within eps, for fields with
// the given relative rounding error. It returns 0 if there are none: past a
// point, more rings only amplify the rounding.
func (t Truncation) Rings(eps, roundoff float64) int {
	for n := 2; n < len(t.errors); n++ {
		if t.errors[n] <= eps && math.Hypot(t.errors[n], roundoff*Gain(t.kappa, n)) <= eps {
			return n
		}
	}
	return 0
}
