package mesh

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"
)

// checkWinding fails unless neighbours run along their common edge in opposite directions.
func checkWinding(t *testing.T, m *Mesh) {
	t.Helper()
	for i, e := range m.Edges {
		if e.Count == 2 && m.follows(e.Triangles[0], int32(i)) == m.follows(e.Triangles[1], int32(i)) {
			t.Fatalf("edge %d is wound the same way twice", i)
		}
	}
}

func TestRepairsScrambledBodies(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	sphere := Sphere(1, 4)
	centres := []Vec{{1e4, 0, 0}, {1e4, 3, 0}}
	var vertices []Vec
	var triangles [][3]int32
	for _, centre := range centres {
		for i := range sphere.Triangles {
			corners, first := sphere.Corners(i), int32(len(vertices))
			for _, j := range rng.Perm(3) {
				vertices = append(vertices, corners[j].Add(centre).Add(Vec{rng.Float64(), rng.Float64(), 0}.Scale(1e-6)))
			}
			triangles = append(triangles, [3]int32{first, first + 1, first + 2})
		}
	}
	m, err := New(vertices, triangles)
	if err != nil {
		t.Fatal(err)
	}
	if s := m.Summary(); s.ClosedBodies != 2 || s.Vertices != 2*162 || math.Abs(s.Volume-8*math.Pi/3) > 1e-4 {
		t.Fatalf("%+v", s)
	}
	for i := range m.Triangles {
		if m.AreaVector(i).Dot(m.Centroid(i).Sub(centres[m.BodyOf[i]])) <= 0 {
			t.Fatalf("%s faces inward", m.Place(i))
		}
	}
}

func TestConcavePolygonKeepsItsArea(t *testing.T) {
	for text, want := range map[string]float64{
		"v 2 1 0\nv 1 1 0\nv 1 2 0\nv 0 2 0\nv 0 0 0\nv 1 0 0\nv 2 0 0\nf 1 2 3 4 5 6 7": 3,
		"v 0 0 0\nv 5 -1 0\nv 4 0 0\nv 5 1 0\nf 1 2 3 4":                                 4,
		"v 0 0 0\nv 2 0 0\nv 0 1 0\nf 1 2 3 3":                                           1,
	} {
		m, err := Parse([]byte(text), "obj")
		if err != nil {
			t.Fatal(err)
		}
		if got := m.Summary().Area; math.Abs(got-want) > 1e-12 || m.Check() != nil {
			t.Errorf("area %g, want %g; %v", got, want, m.Check())
		}
	}
}

func TestCheckNamesThePlace(t *testing.T) {
	const points = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nv 1 1 1\nv 2 0 0\nv 1 1 0\n"
	for faces, want := range map[string]string{
		"f 1 2 3\nf 1 2 4\nf 1 2 5":                   "3 triangles share the edge from (0, 0, 0) to (1, 0, 0)",
		"f 1 2 3\nf 1 2 6":                            "face 2 at (1, 0, 0) has no area",
		"f 1 2 3\nf 2 3 4\nf 3 4 5\nf 4 5 1\nf 5 1 2": "one side only",
		"f 1 2 3\nf 2 7 3\nf 1 2 7\nf 1 7 3":          "no volume",
	} {
		m, err := Parse([]byte(points+faces), "obj")
		if err != nil {
			t.Fatal(err)
		}
		if err := m.Check(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestRefinedAndScaled(t *testing.T) {
	m := must(must(Plate(2, 3, 4, 5).Refined()).Scaled(2))
	if s := m.Summary(); s.Triangles != 160 || s.OpenEdges != 36 || s.ClosedBodies != 0 || math.Abs(s.Area-24) > 1e-12 {
		t.Errorf("%+v", s)
	}
	checkWinding(t, m)
	if _, err := m.Scaled(-1); err == nil {
		t.Error("a negative scale was accepted")
	}
}

func TestWriteVTK(t *testing.T) {
	var b strings.Builder
	if err := Plate(1, 1, 1, 1).WriteVTK(&b, Attribute{"a b", []float64{1, 2}}); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"POINTS 4 double\n", "POLYGONS 2 8\n", "CELL_DATA 2\nFIELD attributes 1\na_b 1 2 double\n1\n2\n"} {
		if !strings.Contains(b.String(), want) {
			t.Errorf("%q is missing from\n%s", want, &b)
		}
	}
}
