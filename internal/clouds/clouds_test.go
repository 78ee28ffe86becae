package clouds

import (
	"math"
	"slices"
	"testing"
)

func TestEveryCloudIsFiniteAndRepeatable(t *testing.T) {
	for _, c := range All() {
		for _, n := range []int{1, 2, 8, 1001} {
			points := c.Points(n)
			if len(points) != n || !slices.Equal(points, c.Points(n)) {
				t.Errorf("%s: %d points asked, %d given, or they differ between calls", c.Name, n, len(points))
			}
			if _, size := Bounds(points); math.IsNaN(size) || math.IsInf(size, 0) || !(c.K(n) > 0) {
				t.Errorf("%s(%d): size %g, k %g", c.Name, n, size, c.K(n))
			}
		}
	}
}

func TestNaturalWavenumbersMatchTheBenchmark(t *testing.T) {
	for name, want := range map[string]float64{"sphere": 56.05, "cube": 29.2} {
		c, err := ByName(name)
		if err != nil || math.Abs(c.K(100_000)-want) > 0.05 {
			t.Errorf("%s: %v, want k = %g", name, err, want)
		}
	}
}

func TestDuplicatesPileUp(t *testing.T) {
	points := Duplicates(8000)
	count := map[[3]float64]int{}
	most := 0
	for _, p := range points {
		count[p]++
		most = max(most, count[p])
	}
	if len(count) != 4000 || most < 2000 {
		t.Errorf("%d places, at most %d points at one", len(count), most)
	}
}
