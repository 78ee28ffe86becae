package octree

import "math"

// MaxDepth is the deepest level of any tree.
const MaxDepth = 60

// edgeBits is the number of significant bits in a root's edge.
const edgeBits = 6

// Root is the cube at level 0. Its edge has few significant bits and its corner
// is a multiple of the last of them. The centres of all boxes down to Depth are
// then exact, and so are the offsets between them, however small the boxes are
// and however far from the origin.
type Root struct {
	Corner [3]float64
	Edge   float64
}

// quantum is the value of the last significant bit of an edge.
func quantum(edge float64) float64 {
	_, exp := math.Frexp(edge)
	return math.Ldexp(1, exp-edgeBits)
}

// NewRoot returns a root that holds b and is at least scale times as long.
// Where there is room, the middle of b lies a third of the way along each axis,
// so that flat and thin bodies stay off the faces of boxes at every level.
func NewRoot(b Bounds, scale float64) Root {
	edge := b.Extent() * scale
	if edge == 0 {
		edge = 1
	}
	for {
		q := quantum(edge)
		r := Root{Edge: math.Ceil(edge/q) * q}
		q = quantum(r.Edge)
		for axis, middle := range b.Centre() {
			corner := max(math.Round((middle-r.Edge/3)/q), math.Ceil((b.Max[axis]-r.Edge)/q))
			r.Corner[axis] = min(corner, math.Floor(b.Min[axis]/q)) * q
		}
		if r.Holds(b) {
			return r
		}
		edge = r.Edge + q
	}
}

// Holds reports whether r is a well-formed root around b.
func (r Root) Holds(b Bounds) bool {
	q := quantum(r.Edge)
	ok := r.Edge > 0 && math.Mod(r.Edge, q) == 0
	for axis, corner := range r.Corner {
		ok = ok && math.Mod(corner, q) == 0 && corner <= b.Min[axis] && b.Max[axis] <= corner+r.Edge
	}
	return ok
}

// Depth is the deepest level whose centres are exact.
func (r Root) Depth() int {
	far := max(math.Abs(r.Corner[0]), math.Abs(r.Corner[1]), math.Abs(r.Corner[2])) + r.Edge
	_, used := math.Frexp(far / quantum(r.Edge))
	return max(0, min(MaxDepth, 52-used))
}

// BoxEdge is the edge of the boxes of a level.
func (r Root) BoxEdge(level int) float64 { return math.Ldexp(r.Edge, -level) }
