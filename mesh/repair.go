package mesh

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// repair welds the triangles, then finds their edges and bodies and winds them.
func (m *Mesh) repair() error {
	for t, corners := range m.Triangles {
		for _, v := range corners {
			if p := m.Vertices[v]; !(p.Norm() <= maxCoordinate) {
				return fmt.Errorf("face %d has the corner %v, which is not finite or lies beyond %g", m.faces[t]+1, p, maxCoordinate)
			}
		}
	}
	m.weld(func(v int32) int32 { return v })
	m.findEdges()
	if partner := m.seams(); len(partner) > 0 {
		m.weld(func(v int32) int32 {
			if p, ok := partner[v]; ok {
				return p
			}
			return v
		})
		m.findEdges()
	}
	if len(m.Triangles) == 0 {
		return errors.New("no face has three distinct corners")
	}
	m.wind()
	return nil
}

// weld moves each vertex v to target(v), merges vertices at the same place,
// and drops unused vertices and repeated or collapsed triangles.
func (m *Mesh) weld(target func(int32) int32) {
	index := make(map[Vec]int32, len(m.Triangles)/2)
	renamed := make([]int32, len(m.Vertices)) // new index plus one
	seen := make(map[[3]int32]struct{}, len(m.Triangles))
	var vertices []Vec
	kept := 0
	for t, corners := range m.Triangles {
		for i, v := range corners {
			if renamed[v] == 0 {
				p := m.Vertices[target(v)]
				if index[p] == 0 {
					vertices = append(vertices, p)
					index[p] = int32(len(vertices))
				} else {
					m.Repairs.Welded++
				}
				renamed[v] = index[p]
			}
			corners[i] = renamed[v] - 1
		}
		key := corners
		slices.Sort(key[:])
		if _, repeated := seen[key]; repeated || key[0] == key[1] || key[1] == key[2] {
			m.Repairs.Dropped++
			continue
		}
		seen[key] = struct{}{}
		m.Triangles[kept], m.faces[kept] = corners, m.faces[t]
		kept++
	}
	m.Vertices, m.Triangles, m.faces = vertices, m.Triangles[:kept], m.faces[:kept]
}

// findEdges fills Edges and Sides.
func (m *Mesh) findEdges() {
	index := make(map[uint64]int32, 3*len(m.Triangles)/2)
	m.Edges = make([]Edge, 0, 3*len(m.Triangles)/2)
	m.Sides = make([][3]int32, len(m.Triangles))
	for t, c := range m.Triangles {
		for i := range 3 {
			a, b := c[(i+1)%3], c[(i+2)%3]
			key := uint64(min(a, b))<<32 | uint64(max(a, b))
			e, known := index[key]
			if !known {
				e = int32(len(m.Edges))
				index[key] = e
				m.Edges = append(m.Edges, Edge{Vertices: [2]int32{a, b}, Triangles: [2]int32{-1, -1}})
			}
			edge := &m.Edges[e]
			if edge.Count < 2 {
				edge.Triangles[edge.Count] = int32(t)
			}
			edge.Count++
			m.Sides[t][i] = e
		}
	}
}

// seams pairs vertices that rounding has parted: those on open edges that lie
// within 1e-5 of the mesh's size and 1e-3 of their shortest open edge from one
// another. Closed bodies take no part, so a thin gap between them survives.
func (m *Mesh) seams() map[int32]int32 {
	lo, hi := Bounds(m.Vertices)
	cell := 1e-5 * hi.Sub(lo).Norm()
	if cell == 0 {
		return nil
	}
	reach := make([]float64, len(m.Vertices))
	for i, e := range m.Edges {
		if e.Count != 1 {
			continue
		}
		r := min(cell, 1e-3*m.Length(int32(i)))
		for _, v := range e.Vertices {
			if reach[v] == 0 || r < reach[v] {
				reach[v] = r
			}
		}
	}
	cellOf := func(p Vec) (key [3]int32) {
		for axis, x := range p.Sub(lo).Array() {
			key[axis] = int32(math.Floor(x / (2 * cell)))
		}
		return key
	}
	grid := map[[3]int32][]int32{}
	partner := map[int32]int32{}
next:
	for v, r := range reach {
		if r == 0 {
			continue
		}
		p := m.Vertices[v]
		from, to := cellOf(p.Sub(Vec{r, r, r})), cellOf(p.Add(Vec{r, r, r}))
		for x := from[0]; x <= to[0]; x++ {
			for y := from[1]; y <= to[1]; y++ {
				for z := from[2]; z <= to[2]; z++ {
					for _, w := range grid[[3]int32{x, y, z}] {
						if m.Vertices[w].Sub(p).Norm() <= min(r, reach[w]) {
							partner[int32(v)] = w
							continue next
						}
					}
				}
			}
		}
		grid[cellOf(p)] = append(grid[cellOf(p)], int32(v))
	}
	return partner
}

// wind finds the bodies and gives each one winding: outward if it is closed,
// else that of most of its triangles.
func (m *Mesh) wind() {
	m.BodyOf = slices.Repeat([]int32{-1}, len(m.Triangles))
	flip := make([]bool, len(m.Triangles))
	var members []int32
	for seed := range m.Triangles {
		if m.BodyOf[seed] >= 0 {
			continue
		}
		id := int32(len(m.Bodies))
		body := Body{Closed: true, first: int32(seed)}
		origin, flips := m.Centroid(seed), 0
		m.BodyOf[seed] = id
		members = append(members[:0], int32(seed))
		for next := 0; next < len(members); next++ {
			t := members[next]
			area := m.AreaVector(int(t))
			if flip[t] {
				area = area.Scale(-1)
				flips++
			}
			body.Area += area.Norm()
			body.Volume += m.Centroid(int(t)).Sub(origin).Dot(area) / 3
			for _, e := range m.Sides[t] {
				edge := m.Edges[e]
				if edge.Count != 2 {
					body.Closed = false
					continue
				}
				other := edge.Triangles[0] + edge.Triangles[1] - t
				want := flip[t] != (m.follows(t, e) == m.follows(other, e))
				if m.BodyOf[other] < 0 {
					m.BodyOf[other], flip[other] = id, want
					members = append(members, other)
				} else if flip[other] != want {
					body.OneSided = true
				}
			}
		}
		body.Triangles = len(members)
		reverse := body.Volume < 0
		body.Volume = math.Abs(body.Volume)
		if !body.Closed {
			reverse, body.Volume = 2*flips > len(members), 0
		}
		for _, t := range members {
			if flip[t] != reverse {
				c, s := &m.Triangles[t], &m.Sides[t]
				c[1], c[2], s[1], s[2] = c[2], c[1], s[2], s[1]
				m.Repairs.Flipped++
			}
		}
		m.Bodies = append(m.Bodies, body)
	}
}

// follows reports whether triangle t runs along its edge e in the edge's own direction.
func (m *Mesh) follows(t, e int32) bool {
	corner := slices.Index(m.Sides[t][:], e)
	return m.Triangles[t][(corner+1)%3] == m.Edges[e].Vertices[0]
}
