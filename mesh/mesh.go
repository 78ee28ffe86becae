package mesh

import (
	"errors"
	"fmt"
	"math"
)

const (
	// MaxTriangles is the largest number of triangles in a mesh.
	MaxTriangles = 1 << 25
	// maxCoordinate keeps volumes and squared areas finite.
	maxCoordinate = 1e30
)

// Mesh is a welded, consistently wound triangle surface. Make one with [New]
// or [Read], and treat its fields as read-only.
type Mesh struct {
	Vertices  []Vec
	Triangles [][3]int32
	Edges     []Edge
	Sides     [][3]int32 // for each triangle, the edge opposite each corner
	Bodies    []Body
	BodyOf    []int32 // for each triangle, its body
	Repairs   Repairs

	faces []int32 // for each triangle, the face of the input that it came from
}

// Edge joins two vertices.
type Edge struct {
	Vertices  [2]int32
	Triangles [2]int32 // the first two that share it; the second is −1 on an open edge
	Count     int32    // how many share it: 1 is open, 3 or more is non-manifold
}

// Body is a set of triangles connected through edges that exactly two share.
type Body struct {
	Triangles int
	Closed    bool
	OneSided  bool // like a Möbius strip
	Area      float64
	Volume    float64 // zero unless closed

	first int32 // its first triangle
}

// Repairs counts what was changed on the way from the input to the mesh.
type Repairs struct {
	Welded  int `json:"welded_vertices"`   // merged into another at the same place
	Dropped int `json:"dropped_triangles"` // repeated, or with a repeated corner
	Flipped int `json:"flipped_triangles"`
	Split   int `json:"split_polygons"`
	Reduced int `json:"reduced_elements"` // of higher order
	Ignored int `json:"ignored_volume_elements"`
}

// New welds and winds a list of triangles, whose corners index vertices from
// zero. It does not keep or change its arguments.
func New(vertices []Vec, triangles [][3]int32) (*Mesh, error) {
	s := soup{vertices: vertices}
	for i, t := range triangles {
		for _, v := range t {
			if v < 0 || int(v) >= len(vertices) {
				return nil, fmt.Errorf("face %d names vertex %d of %d", i+1, v, len(vertices))
			}
		}
		s.add(t[:]...)
	}
	return s.mesh()
}

// Corners returns the vertices of triangle t.
func (m *Mesh) Corners(t int) [3]Vec {
	c := m.Triangles[t]
	return [3]Vec{m.Vertices[c[0]], m.Vertices[c[1]], m.Vertices[c[2]]}
}

// Centroid returns the mean of the corners of triangle t.
func (m *Mesh) Centroid(t int) Vec {
	c := m.Corners(t)
	return c[0].Add(c[1]).Add(c[2]).Scale(1.0 / 3)
}

// AreaVector returns the normal of triangle t times its area.
func (m *Mesh) AreaVector(t int) Vec {
	c := m.Corners(t)
	return c[1].Sub(c[0]).Cross(c[2].Sub(c[0])).Scale(0.5)
}

// Length returns the length of edge e.
func (m *Mesh) Length(e int32) float64 {
	v := m.Edges[e].Vertices
	return m.Vertices[v[0]].Sub(m.Vertices[v[1]]).Norm()
}

// Longest returns the length of the longest side of triangle t.
func (m *Mesh) Longest(t int) float64 {
	s := m.Sides[t]
	return max(m.Length(s[0]), m.Length(s[1]), m.Length(s[2]))
}

// Closed reports whether triangle t belongs to a closed body.
func (m *Mesh) Closed(t int) bool { return m.Bodies[m.BodyOf[t]].Closed }

// Place says where triangle t is, in the input's order of faces and in space.
func (m *Mesh) Place(t int) string {
	return fmt.Sprintf("face %d at %v", m.faces[t]+1, m.Centroid(t))
}

// Check returns the first fault that keeps a boundary-element method from
// using the mesh, with its place, or nil.
func (m *Mesh) Check() error {
	for _, e := range m.Edges {
		if e.Count > 2 {
			return fmt.Errorf("%s: %d triangles share the edge from %v to %v; junctions are not supported, so remove inner walls or part the surfaces",
				m.Place(int(e.Triangles[0])), e.Count, m.Vertices[e.Vertices[0]], m.Vertices[e.Vertices[1]])
		}
	}
	for t := range m.Triangles {
		if side := m.Longest(t); m.AreaVector(t).Norm() <= 1e-7*side*side {
			return fmt.Errorf("%s has no area: its corners lie on a line", m.Place(t))
		}
	}
	for _, b := range m.Bodies {
		switch {
		case b.OneSided:
			return fmt.Errorf("the surface that holds %s has one side only, like a Möbius strip", m.Place(int(b.first)))
		case b.Closed && b.Volume <= 1e-9*b.Area*math.Sqrt(b.Area):
			return fmt.Errorf("the closed surface that holds %s has no volume; mesh a sheet once, not on both sides", m.Place(int(b.first)))
		}
	}
	return nil
}

// Scaled returns the mesh with every coordinate multiplied by factor.
func (m *Mesh) Scaled(factor float64) (*Mesh, error) {
	if !(factor > 0) {
		return nil, fmt.Errorf("the scale must be positive, not %g", factor)
	}
	vertices := make([]Vec, len(m.Vertices))
	for i, v := range m.Vertices {
		vertices[i] = v.Scale(factor)
	}
	return m.derive(vertices, append([][3]int32(nil), m.Triangles...), append([]int32(nil), m.faces...))
}

// Refined returns the mesh with every triangle cut into four. The shape stays
// the same: the new vertices are the midpoints of the edges.
func (m *Mesh) Refined() (*Mesh, error) {
	if 4*len(m.Triangles) > MaxTriangles {
		return nil, errTooLarge
	}
	vertices := append([]Vec(nil), m.Vertices...)
	for _, e := range m.Edges {
		vertices = append(vertices, m.Vertices[e.Vertices[0]].Add(m.Vertices[e.Vertices[1]]).Scale(0.5))
	}
	var triangles [][3]int32
	var faces []int32
	for t, c := range m.Triangles {
		first, side, face := int32(len(m.Vertices)), m.Sides[t], m.faces[t]
		mid := [3]int32{first + side[0], first + side[1], first + side[2]}
		triangles = append(triangles, mid, [3]int32{c[0], mid[2], mid[1]}, [3]int32{c[1], mid[0], mid[2]}, [3]int32{c[2], mid[1], mid[0]})
		faces = append(faces, face, face, face, face)
	}
	return m.derive(vertices, triangles, faces)
}

// derive builds a mesh that keeps m's record of repairs.
func (m *Mesh) derive(vertices []Vec, triangles [][3]int32, faces []int32) (*Mesh, error) {
	d := &Mesh{Vertices: vertices, Triangles: triangles, faces: faces, Repairs: m.Repairs}
	return d, d.repair()
}

var errTooLarge = errors.New("the mesh has more than 2^25 triangles")

// Summary describes a mesh in numbers.
type Summary struct {
	Vertices         int        `json:"vertices"`
	Triangles        int        `json:"triangles"`
	Edges            int        `json:"edges"`
	OpenEdges        int        `json:"open_edges"`
	NonManifoldEdges int        `json:"non_manifold_edges"`
	Bodies           int        `json:"bodies"`
	ClosedBodies     int        `json:"closed_bodies"`
	Size             [3]float64 `json:"size"`
	Area             float64    `json:"area"`
	Volume           float64    `json:"volume"` // of the closed bodies
	ShortestEdge     float64    `json:"shortest_edge"`
	MeanEdge         float64    `json:"mean_edge"` // weighted by area, so that fine details do not hide coarse parts
	LongestEdge      float64    `json:"longest_edge"`
	Repairs          Repairs    `json:"repairs"`
}

// Summary measures the mesh.
func (m *Mesh) Summary() Summary {
	lo, hi := Bounds(m.Vertices)
	s := Summary{
		Vertices: len(m.Vertices), Triangles: len(m.Triangles), Edges: len(m.Edges), Bodies: len(m.Bodies),
		Size: hi.Sub(lo).Array(), ShortestEdge: math.Inf(1), Repairs: m.Repairs,
	}
	for _, b := range m.Bodies {
		s.Area += b.Area
		s.Volume += b.Volume
		if b.Closed {
			s.ClosedBodies++
		}
	}
	for i, e := range m.Edges {
		length := m.Length(int32(i))
		s.ShortestEdge, s.LongestEdge = min(s.ShortestEdge, length), max(s.LongestEdge, length)
		if e.Count == 1 {
			s.OpenEdges++
		} else if e.Count > 2 {
			s.NonManifoldEdges++
		}
	}
	for t, sides := range m.Sides {
		if area := m.AreaVector(t).Norm(); area > 0 {
			s.MeanEdge += area / s.Area * (m.Length(sides[0]) + m.Length(sides[1]) + m.Length(sides[2])) / 3
		}
	}
	return s
}
