package kernels

import "math"

// phasePolynomial approximates a cosine by lead·cos and a sine by lead·x·sin, where cos and sin are polynomials in
// x² and the last coefficient of cos is 1.
type phasePolynomial struct {
	terms int // in cos and sin together
	// bound limits the error of cosine + i·sine, and cosBound that of the cosine.
	bound, cosBound float64
	lead            float64
	cos, sin        []float64
}

// phaseRange lists the polynomials fitted up to one phase, cheapest first.
type phaseRange struct {
	reach float64
	fits  []phasePolynomial
}

// expPolynomial approximates a power of two within a relative error.
type expPolynomial struct {
	bound        float64
	coefficients []float64
}

// The functions that choose a polynomial return the cheapest within eps, or else the best that values of the
// given size can use.

func longPhase(eps float64, size int) *phasePolynomial {
	for i := range longPhases {
		if p := &longPhases[i]; p.bound <= eps || size == 4 && p.terms == singleLongTerms {
			return p
		}
	}
	return &longPhases[len(longPhases)-1]
}

func cosine(eps float64, size int) *phasePolynomial {
	for i := range longPhases {
		if p := &longPhases[i]; p.cosBound <= eps || size == 4 && p.terms == singleLongTerms {
			return p
		}
	}
	return &longPhases[len(longPhases)-1]
}

func powerOfTwo(eps float64, size int) []float64 {
	for _, p := range powersOfTwo {
		if p.bound <= eps || size == 4 && len(p.coefficients) == singleExpTerms {
			return p.coefficients
		}
	}
	return powersOfTwo[len(powersOfTwo)-1].coefficients
}

// reductionTerms is the cost of range reduction, in terms of a polynomial.
const reductionTerms = 3

// shortPhase returns nil if no polynomial in Kr is both good enough and cheaper than range reduction.
func shortPhase(k complex128, reach, eps float64, size int) *phasePolynomial {
	phase := math.Abs(real(k)) * reach
	if imag(k) != 0 || phase > shortPhases[len(shortPhases)-1].reach {
		return nil
	}
	most := longPhase(eps, size).terms + reductionTerms
	if size == 4 {
		most = min(most, singleShortTerms)
	}
	for _, r := range shortPhases {
		if phase > r.reach {
			continue
		}
		for i := range r.fits {
			if p := &r.fits[i]; p.bound <= eps && p.terms <= most {
				return p
			}
		}
		break
	}
	return nil
}

// reduce splits a phase in half turns into its distance from the nearest integer n, and (-1)^n.
func reduce(halfTurns float64) (rest, sign float64) {
	const rounder = 3 << 51 // a sum with it has no fraction bits
	whole := halfTurns + rounder
	return halfTurns - (whole - rounder), math.Float64frombits(math.Float64bits(whole)<<63 | math.Float64bits(1))
}

func horner(c []float64, x float64) float64 {
	sum := c[len(c)-1]
	for i := len(c) - 2; i >= 0; i-- {
		sum = sum*x + c[i]
	}
	return sum
}
