package mesh

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// maxCorners bounds the work of splitting one polygon.
const maxCorners = 256

// soup is what a reader collects: polygons with no connectivity yet.
type soup struct {
	vertices []Vec
	corners  []int32 // of all polygons, one after another
	ends     []int   // where each polygon ends in corners
	repairs  Repairs
}

func (s *soup) add(corners ...int32) {
	s.corners = append(s.corners, corners...)
	s.ends = append(s.ends, len(s.corners))
}

// mesh splits the polygons, whose corners must be valid indices, and repairs the result.
func (s *soup) mesh() (*Mesh, error) {
	if len(s.ends) == 0 {
		if s.repairs.Ignored > 0 {
			return nil, errors.New("there are volume elements but no surface elements; export the boundary too")
		}
		return nil, errors.New("there are no triangles or other faces")
	}
	if len(s.corners)-2*len(s.ends) > MaxTriangles {
		return nil, errTooLarge
	}
	m := &Mesh{Vertices: s.vertices, Repairs: s.repairs}
	start := 0
	for face, end := range s.ends {
		polygon := s.corners[start:end]
		start = end
		if len(polygon) < 3 || len(polygon) > maxCorners {
			return nil, fmt.Errorf("face %d has %d corners; it needs 3 to %d", face+1, len(polygon), maxCorners)
		}
		if len(polygon) > 3 {
			m.Repairs.Split++
		}
		for len(polygon) > 3 {
			i, n := s.ear(polygon), len(polygon)
			m.Triangles = append(m.Triangles, [3]int32{polygon[(i+n-1)%n], polygon[i], polygon[(i+1)%n]})
			m.faces = append(m.faces, int32(face))
			polygon = slices.Delete(polygon, i, i+1)
		}
		m.Triangles = append(m.Triangles, [3]int32(polygon))
		m.faces = append(m.faces, int32(face))
	}
	if err := m.repair(); err != nil {
		return nil, err
	}
	return m, nil
}

// ear picks the corner to cut off a polygon: a repeated one, or else the convex
// one with the shortest cut whose triangle holds no other corner.
func (s *soup) ear(polygon []int32) int {
	n := len(polygon)
	at := func(i int) Vec { return s.vertices[polygon[i%n]] }
	var normal Vec
	for i := range n {
		if at(i) == at(i+1) {
			return i
		}
		normal = normal.Add(at(i).Sub(at(0)).Cross(at(i + 1).Sub(at(0))))
	}
	slack := 1e-9 * normal.Dot(normal)
	turn := func(a, b, c Vec) float64 { return b.Sub(a).Cross(c.Sub(a)).Dot(normal) }
	best, shortest := 0, math.Inf(1)
	for i := range n {
		a, b, c := at(i+n-1), at(i), at(i+1)
		cut := c.Sub(a).Norm()
		free := cut < shortest*(1-1e-6) && turn(a, b, c) > slack
		for j := i + 2; free && j < i+n-1; j++ {
			p := at(j)
			free = p == a || p == c || min(turn(a, b, p), turn(b, c, p), turn(c, a, p)) < -slack
		}
		if free {
			best, shortest = i, cut
		}
	}
	return best
}

// labelled collects a format in which elements name their nodes by label, in any order.
type labelled struct {
	soup
	index    map[int]int32
	nodes    []int // the label of each corner
	elements []int // the label of each polygon
}

func (l *labelled) node(label int, p Vec) error {
	if old, ok := l.index[label]; ok && l.vertices[old] != p {
		return fmt.Errorf("node %d is defined twice, at different places", label)
	}
	if l.index == nil {
		l.index = map[int]int32{}
	}
	l.index[label] = int32(len(l.vertices))
	l.vertices = append(l.vertices, p)
	return nil
}

func (l *labelled) element(label int, corners []int) {
	l.nodes = append(l.nodes, corners...)
	l.ends = append(l.ends, len(l.nodes))
	l.elements = append(l.elements, label)
}

// resolve turns labels into indices.
func (l *labelled) resolve() (*soup, error) {
	for face, end := range l.ends {
		for _, label := range l.nodes[len(l.corners):end] {
			v, ok := l.index[label]
			if !ok {
				return nil, fmt.Errorf("element %d names node %d, which is not defined", l.elements[face], label)
			}
			l.corners = append(l.corners, v)
		}
	}
	return &l.soup, nil
}
