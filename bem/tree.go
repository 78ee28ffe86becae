package bem

import (
	"cmp"
	"slices"
)

// spatialOrder lists the points so that neighbours in the list are neighbours
// in space. It halves their longest extent again and again, at multiples of a
// power of two, so that every aligned run of 2^j points is compact.
func spatialOrder(points []vec) []int32 {
	order := make([]int32, len(points))
	for i := range order {
		order[i] = int32(i)
	}
	keys := make([]float64, len(points))
	var split func(part []int32)
	split = func(part []int32) {
		if len(part) <= 4 {
			return
		}
		lo, hi := points[part[0]], points[part[0]]
		for _, i := range part {
			lo, hi = lo.Min(points[i]), hi.Max(points[i])
		}
		size := hi.Sub(lo).Array()
		axis := slices.Index(size[:], slices.Max(size[:]))
		for _, i := range part {
			keys[i] = points[i].Array()[axis]
		}
		slices.SortFunc(part, func(a, b int32) int { return cmp.Or(cmp.Compare(keys[a], keys[b]), int(a-b)) })
		half := middle(len(part))
		split(part[:half])
		split(part[half:])
	}
	split(order)
	return order
}

// middle returns where spatialOrder cuts n > 1 points.
func middle(n int) int {
	unit := 1
	for unit < 256 && 2*unit < n {
		unit *= 2
	}
	return max(1, (n/2+unit/2)/unit) * unit
}

// tree finds the triangles, in spatial order, whose reach comes near a point.
type tree struct {
	lo, hi      vec // bound the balls of reach
	first, end  int
	left, right *tree
}

func newTree(triangles []triangle, first, end int) *tree {
	n := &tree{first: first, end: end}
	if end-first > 8 {
		half := first + middle(end-first)
		n.left, n.right = newTree(triangles, first, half), newTree(triangles, half, end)
		n.lo, n.hi = n.left.lo.Min(n.right.lo), n.left.hi.Max(n.right.hi)
		return n
	}
	n.lo, n.hi = triangles[first].centre, triangles[first].centre
	for i := first; i < end; i++ {
		t := &triangles[i]
		reach := vec{X: t.reach, Y: t.reach, Z: t.reach}
		n.lo, n.hi = n.lo.Min(t.centre.Sub(reach)), n.hi.Max(t.centre.Add(reach))
	}
	return n
}

// near appends, in increasing order, the triangles whose reach meets the ball about x.
func (n *tree) near(found []int32, triangles []triangle, x vec, radius float64) []int32 {
	if gap := x.Sub(x.Max(n.lo).Min(n.hi)); gap.Dot(gap) > radius*radius {
		return found
	}
	if n.left != nil {
		return n.right.near(n.left.near(found, triangles, x, radius), triangles, x, radius)
	}
	for i := n.first; i < n.end; i++ {
		if t := &triangles[i]; t.centre.Sub(x).Norm() < radius+t.reach {
			found = append(found, int32(i))
		}
	}
	return found
}
