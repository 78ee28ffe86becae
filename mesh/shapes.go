package mesh

import "math"

// Sphere returns a geodesic sphere about the origin with 20 n² triangles,
// whose edges are about 1.2 radius / n long. Its vertices lie a little outside
// the true sphere, so that the two have the same volume. Radius and n must be
// positive.
func Sphere(radius float64, n int) *Mesh {
	var corners []Vec
	for _, a := range []float64{-1, 1} {
		for _, b := range []float64{-math.Phi, math.Phi} {
			corners = append(corners, Vec{0, a, b}, Vec{a, b, 0}, Vec{b, 0, a})
		}
	}
	adjacent := func(i, j int) bool { return corners[i].Sub(corners[j]).Norm() < 2.5 }
	var s soup
	for i, a := range corners {
		for j, b := range corners[:i] {
			for k, c := range corners[:j] {
				if adjacent(i, j) && adjacent(j, k) && adjacent(i, k) {
					s.geodesic(a, b, c, n)
				}
			}
		}
	}
	unit := must(s.mesh())
	unit.Repairs = Repairs{}
	return must(unit.Scaled(radius * math.Cbrt(4*math.Pi/3/unit.Bodies[0].Volume)))
}

// geodesic adds a face of the icosahedron, cut into n² triangles on the unit sphere.
func (s *soup) geodesic(a, b, c Vec, n int) {
	arc := math.Atan(2) // between adjacent corners; sines of its parts space the vertices evenly
	weight := func(i int) float64 { return math.Sin(arc * float64(i) / float64(n)) }
	rows := make([]int32, n+1)
	for i := range rows {
		rows[i] = int32(len(s.vertices))
		for j := range i + 1 {
			s.vertices = append(s.vertices, a.Scale(weight(n-i)).Add(b.Scale(weight(i-j))).Add(c.Scale(weight(j))).Unit())
		}
		for j := range int32(i) {
			s.add(rows[i-1]+j, rows[i]+j, rows[i]+j+1)
			if j > 0 {
				s.add(rows[i-1]+j-1, rows[i]+j, rows[i-1]+j)
			}
		}
	}
}

// Plate returns a rectangle about the origin in the plane z = 0, with nx by ny
// cells of two triangles. The cells narrow towards the rim, where currents are
// singular. All arguments must be positive.
func Plate(width, height float64, nx, ny int) *Mesh {
	graded := func(i, n int) float64 {
		u := float64(i)/float64(n) - 0.5
		return 0.15*u + 0.85*math.Sin(math.Pi*u)/2
	}
	var s soup
	for j := range ny + 1 {
		for i := range nx + 1 {
			v, row := int32(len(s.vertices)), int32(nx+1)
			s.vertices = append(s.vertices, Vec{width * graded(i, nx), height * graded(j, ny), 0})
			if i > 0 && j > 0 {
				s.add(v-row-1, v-row, v, v-1)
			}
		}
	}
	m := must(s.mesh())
	m.Repairs = Repairs{}
	return m
}

func must(m *Mesh, err error) *Mesh {
	if err != nil {
		panic("mesh: " + err.Error())
	}
	return m
}
