package octree

import (
	"iter"
	"math"
	"math/bits"
)

// Cloud is a set of distinct points, which a Tree reorders in place.
type Cloud struct {
	Points [][3]float64
	// User holds, for each point, the first of the user's indices at that place.
	User []int32
	// Twin chains the user's indices at one place: it gives the next one, or 0.
	// It is nil if the user's points are distinct.
	Twin []int32
}

// NewCloud copies points and merges exact duplicates.
func NewCloud(points [][3]float64) *Cloud {
	c := &Cloud{Points: make([][3]float64, 0, len(points)), User: make([]int32, 0, len(points))}
	width := bits.Len(uint(len(points) + len(points)/2))
	latest := make([]int32, 1<<width) // an open hash table of user indices plus one
	for i, p := range points {
		var hash uint64
		for _, x := range p {
			if x == 0 {
				x = 0 // -0 is the same place
			}
			hash = (bits.RotateLeft64(hash^math.Float64bits(x), 31) ^ math.Float64bits(x)) * 0x9e3779b97f4a7c15
		}
		at := int(hash >> (64 - width))
		for latest[at] != 0 && points[latest[at]-1] != p {
			at = (at + 1) & (len(latest) - 1)
		}
		if before := latest[at]; before == 0 {
			c.Points, c.User = append(c.Points, p), append(c.User, int32(i))
		} else {
			if c.Twin == nil {
				c.Twin = make([]int32, len(points))
			}
			c.Twin[before-1] = int32(i)
		}
		latest[at] = int32(i + 1)
	}
	return c
}

// Users yields the user's indices at one point.
func (c *Cloud) Users(point int32) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for user := c.User[point]; yield(user) && c.Twin != nil && c.Twin[user] != 0; {
			user = c.Twin[user]
		}
	}
}

// Bounds is an axis-aligned box.
type Bounds struct{ Min, Max [3]float64 }

// BoundsOf is the smallest box that holds all the sets, of which the first is not empty.
func BoundsOf(sets ...[][3]float64) Bounds {
	b := Bounds{sets[0][0], sets[0][0]}
	for _, set := range sets {
		for i := range set {
			for axis, x := range &set[i] {
				if x < b.Min[axis] {
					b.Min[axis] = x
				}
				if x > b.Max[axis] {
					b.Max[axis] = x
				}
			}
		}
	}
	return b
}

// Extent is the longest side of b.
func (b Bounds) Extent() float64 {
	return max(b.Max[0]-b.Min[0], b.Max[1]-b.Min[1], b.Max[2]-b.Min[2])
}

// Diameter is the length of b's diagonal.
func (b Bounds) Diameter() float64 { return Distance(&b.Min, &b.Max) }

// Centre is the middle of b.
func (b Bounds) Centre() [3]float64 {
	return [3]float64{(b.Min[0] + b.Max[0]) / 2, (b.Min[1] + b.Max[1]) / 2, (b.Min[2] + b.Max[2]) / 2}
}

// Contains reports whether p is in b or on its surface.
func (b *Bounds) Contains(p *[3]float64) bool {
	return p[0] >= b.Min[0] && p[0] <= b.Max[0] && p[1] >= b.Min[1] && p[1] <= b.Max[1] &&
		p[2] >= b.Min[2] && p[2] <= b.Max[2]
}

// Distance is the distance from p to q.
func Distance(p, q *[3]float64) float64 {
	x, y, z := p[0]-q[0], p[1]-q[1], p[2]-q[2]
	return math.Sqrt(x*x + y*y + z*z)
}
