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

// strata are the nearest offsets, with their shares of the translations, and one
// that stands for the rest.
var strata = [...]struct {
	offset [3]float64
	share  float64
}{{[3]float64{2, 0, 0}, 8}, {[3]float64{2, 1, 0}, 24}, {[3]float64{2, 1, 1}, 16}, {[3]float64{2, 2, 1}, 60}}

// drawPairs samples translations between points in their boxes. Half of the weight
// is for points at the given positions, and half for uniform ones, which stand
// for those that are too few to be among the positions.
//
// The error comes from pairs near opposite corners, which may be one in ten
// million. So uniform pairs are drawn mostly there, and weighted less, and every
// range of distances is represented equally.
func drawPairs(positions [][3]float64) (samples []pairSample) {
	const draws, ranges = 1 << 13, 96
	rng := rand.New(rand.NewPCG(1, 2))
	var kept [ranges]struct {
		inner  [3]float64
		weight float64
	}
	offer := func(inner [3]float64, weight float64) {
		k := &kept[min(ranges-1, int(dot(inner, inner)/3*ranges))]
		if k.weight += weight; rng.Float64()*k.weight < weight {
			k.inner = inner
		}
	}
	for range draws {
		offer(along(positions[rng.IntN(len(positions))], -1, positions[rng.IntN(len(positions))]), 1)
		var inner [3]float64
		weight := 1.0
		for axis := range inner { // a difference is 1-t with density 2t
			u := rng.Float64()
			inner[axis], weight = 1-u*u, weight*4*u*u*u
		}
		offer(inner, weight)
	}
	for _, k := range kept {
		for _, s := range strata {
			turn := rng.IntN(3)
			offset := image([3]float64{s.offset[turn], s.offset[(turn+1)%3], s.offset[(turn+2)%3]}, rng.IntN(8))
			if size := norm(k.inner); size > 0 {
				samples = append(samples, pairSample{size, norm(offset), dot(k.inner, offset) / size / norm(offset), s.share * k.weight})
			}
		}
	}
	return samples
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
			p, before = legendreStep(l, s.cos, p, before), p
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
