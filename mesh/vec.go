package mesh

import (
	"fmt"
	"math"
)

// Vec is a point or a direction. It is a struct, not an array, so that the
// compiler keeps it in registers.
type Vec struct{ X, Y, Z float64 }

// Add returns a + b.
func (a Vec) Add(b Vec) Vec { return Vec{a.X + b.X, a.Y + b.Y, a.Z + b.Z} }

// Sub returns a − b.
func (a Vec) Sub(b Vec) Vec { return Vec{a.X - b.X, a.Y - b.Y, a.Z - b.Z} }

// Scale returns s a.
func (a Vec) Scale(s float64) Vec { return Vec{s * a.X, s * a.Y, s * a.Z} }

// Dot returns a · b.
func (a Vec) Dot(b Vec) float64 { return a.X*b.X + a.Y*b.Y + a.Z*b.Z }

// Cross returns a × b.
func (a Vec) Cross(b Vec) Vec {
	return Vec{a.Y*b.Z - a.Z*b.Y, a.Z*b.X - a.X*b.Z, a.X*b.Y - a.Y*b.X}
}

// Norm returns the length of a.
func (a Vec) Norm() float64 { return math.Sqrt(a.Dot(a)) }

// Unit returns a divided by its length.
func (a Vec) Unit() Vec { return a.Scale(1 / a.Norm()) }

// Min returns the smaller of each coordinate.
func (a Vec) Min(b Vec) Vec { return Vec{min(a.X, b.X), min(a.Y, b.Y), min(a.Z, b.Z)} }

// Max returns the larger of each coordinate.
func (a Vec) Max(b Vec) Vec { return Vec{max(a.X, b.X), max(a.Y, b.Y), max(a.Z, b.Z)} }

// Array returns the coordinates in order.
func (a Vec) Array() [3]float64 { return [3]float64{a.X, a.Y, a.Z} }

// String formats a for messages.
func (a Vec) String() string { return fmt.Sprintf("(%.7g, %.7g, %.7g)", a.X, a.Y, a.Z) }

// Bounds returns the corners of the smallest box that holds the points.
func Bounds(points []Vec) (lo, hi Vec) {
	if len(points) == 0 {
		return lo, hi
	}
	lo, hi = points[0], points[0]
	for _, p := range points {
		lo, hi = lo.Min(p), hi.Max(p)
	}
	return lo, hi
}
