package operators

import (
	"math"
	"math/cmplx"
)

// LeafRings is the fewest rings, at most a level's own, on which a leaf can find its plane waves and then resample
// them, at a root-mean-square relative error of eps in the nearest translations. The field of one box has a far lower
// degree than a translation between two, but the translation amplifies what resampling gets wrong. The formula is a
// fit to measured errors, and the package's tests hold it to them.
func LeafRings(kappa complex128, rings int, eps float64, derivatives bool) int {
	size, gain := cmplx.Abs(kappa), 0.4+0.1*Gain(kappa, rings)
	for n := rings - 1; n >= 2; n-- {
		degree := float64(2 * n)
		logFactorial, _ := math.Lgamma(degree + 1)
		wrong := gain * math.Exp(degree*math.Log(0.32*size)-logFactorial)
		if derivatives {
			wrong *= 1 + 1.8*degree/size
		}
		if !(wrong <= eps) {
			return n + 1
		}
	}
	return min(rings, 2)
}
