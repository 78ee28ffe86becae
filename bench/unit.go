package main

import (
	"math"
	"time"

	"github.com/fmmplan/fmm/internal/clouds"
)

// plainSum is the direct sum at one target as anyone would first write it:
// scalar, in float64, with the standard library's sine and cosine.
func plainSum(target [3]float64, sources [][3]float64, charges []complex128, k float64) (potential complex128) {
	for j, source := range sources {
		dx, dy, dz := target[0]-source[0], target[1]-source[1], target[2]-source[2]
		distance := math.Sqrt(dx*dx + dy*dy + dz*dz)
		if distance == 0 {
			continue
		}
		amplitude := 1 / (4 * math.Pi * distance)
		sin, cos := math.Sincos(k * distance)
		potential += charges[j] * complex(amplitude*cos, amplitude*sin)
	}
	return potential
}

// pairTime is the unit of cost: the seconds of one term of plainSum, at best
// of five passes over 2000 random points of the unit cube with k = 50.
func pairTime() float64 {
	const n, k, passes = 2000, 50, 5
	points, charges, potentials := clouds.Cube(n), clouds.Normal(n, 1), make([]complex128, n)
	best := math.Inf(1)
	for range passes {
		start := time.Now()
		for i, target := range points {
			potentials[i] = plainSum(target, points, charges, k)
		}
		best = min(best, time.Since(start).Seconds())
	}
	return best / (n * n)
}
