package clouds

import (
	"math"
	"math/cmplx"
)

// Normal returns n complex values with independent standard normal parts.
func Normal(n int, seed uint64) []complex128 {
	r := seeded(^seed)
	u := make([]complex128, n)
	for i := range u {
		u[i] = complex(r.NormFloat64(), r.NormFloat64())
	}
	return u
}

// Smooth returns a density that varies slowly over the cloud and has a mean
// far from zero, so that errors add up where Normal's would cancel.
func Smooth(points [][3]float64) []complex128 {
	low, size := Bounds(points)
	if size == 0 {
		size = 1
	}
	u := make([]complex128, len(points))
	for i, p := range points {
		x, y, z := (p[0]-low[0])/size, (p[1]-low[1])/size, (p[2]-low[2])/size
		u[i] = cmplx.Rect(1+0.5*math.Cos(2*x+y), x-y+2*z)
	}
	return u
}

// Bounds returns the lowest corner and the longest edge of the bounding box.
func Bounds(points [][3]float64) (low [3]float64, size float64) {
	if len(points) == 0 {
		return low, 0
	}
	low, high := points[0], points[0]
	for _, p := range points {
		for d := range 3 {
			low[d], high[d] = min(low[d], p[d]), max(high[d], p[d])
		}
	}
	return low, max(high[0]-low[0], high[1]-low[1], high[2]-low[2])
}
