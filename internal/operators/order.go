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

// drawPairs samples translations between points at the given positions in their
// boxes. The error comes from rare pairs near opposite corners, so those are kept
// more often and weighted less.
func drawPairs(positions [][3]float64) (samples []pairSample) {
	const draws = 1 << 15
	rng := rand.New(rand.NewPCG(1, 2))
	inner, odds := make([][3]float64, draws), make([]float64, draws)
	var total float64
	for i := range inner {
		inner[i] = along(positions[rng.IntN(len(positions))], -1, positions[rng.IntN(len(positions))])
		if r2 := dot(inner[i], inner[i]); r2 > 0 {
			r8 := r2 * r2 * r2 * r2
			odds[i] = 0.3 + r8 + r8*r8/10
			total += odds[i]
		}
	}
	const kept = 100
	var credit float64
	for i, d := range inner {
		chance := min(1, kept*odds[i]/total)
		if credit += chance; credit < 1 {
			continue
		}
		credit--
		for _, s := range strata {
			turn := rng.IntN(3)
			offset := image([3]float64{s.offset[turn], s.offset[(turn+1)%3], s.offset[(turn+2)%3]}, rng.IntN(8))
			samples = append(samples, pairSample{norm(d), norm(offset), dot(d, offset) / norm(d) / norm(offset), s.share / chance})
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
