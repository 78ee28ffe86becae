package octree

import (
	"errors"
	"math"
	"math/big"
	"slices"
	"testing"

	"github.com/fmmplan/fmm/internal/clouds"
)

func rules(root Root, top int) Rules {
	r := Rules{Levels: make([]Rule, root.Depth()+1), MaxPairs: 1 << 30}
	for i := range r.Levels {
		r.Levels[i] = Rule{Expands: i >= top, SplitAbove: 30, TranslateAbove: 3}
	}
	return r
}

// coverage counts how often the lists join each target with each source.
func coverage(l *Lists) []int {
	n := len(l.Sources.Points)
	counts := make([]int, len(l.Targets.Points)*n)
	add := func(targets, sources Span) {
		for i := targets.Lo; i < targets.Hi; i++ {
			for j := sources.Lo; j < sources.Hi; j++ {
				counts[int(i)*n+int(j)]++
			}
		}
	}
	for _, g := range l.Groups {
		for _, run := range l.Runs[g.Runs.Lo:g.Runs.Hi] {
			add(g.Targets, run)
		}
	}
	for _, level := range l.Levels {
		for t, box := range level.Targets {
			for _, link := range level.LinksOf(Span{int32(t), int32(t + 1)}) {
				add(box.Points, level.Sources[link.Source].Points)
			}
		}
	}
	return counts
}

func TestEveryPairIsCoveredOnce(t *testing.T) {
	for i, cloud := range clouds.All() {
		sources := NewCloud(cloud.Points(300))
		targets := sources
		if i%2 == 1 {
			targets = NewCloud(cloud.Points(171))
		}
		root := NewRoot(BoundsOf(sources.Points, targets.Points), 1+float64(i)/20)
		tree := NewTree(root, sources, targets)
		for _, reverse := range []bool{false, true} {
			lists, err := tree.Lists(rules(root, 2+i%3), reverse)
			if err != nil {
				t.Fatal(err)
			}
			if counts := coverage(lists); slices.Min(counts) != 1 || slices.Max(counts) != 1 {
				t.Errorf("%s: pairs are covered %d to %d times", cloud.Name, slices.Min(counts), slices.Max(counts))
			}
			checkGeometry(t, cloud.Name, root, lists)
		}
	}
}

// checkGeometry tests that points lie in their boxes and within reach, and that offsets are exact.
func checkGeometry(t *testing.T, name string, root Root, lists *Lists) {
	for depth, level := range lists.Levels {
		edge := root.BoxEdge(depth)
		for i, box := range level.Targets {
			for axis, centre := range box.Centre {
				for _, p := range lists.Targets.Points[box.Points.Lo:box.Points.Hi] {
					if math.Abs(p[axis]-centre) > edge/2 {
						t.Fatalf("%s: a point is outside its box at level %d", name, depth)
					}
				}
				for _, link := range level.LinksOf(Span{int32(i), int32(i + 1)}) {
					step := new(big.Float).SetPrec(200).Sub(big.NewFloat(centre), big.NewFloat(level.Sources[link.Source].Centre[axis]))
					if step.Cmp(big.NewFloat(level.Offsets[link.Offset][axis]*edge)) != 0 {
						t.Fatalf("%s: an offset at level %d is not exact", name, depth)
					}
				}
			}
		}
	}
	for _, g := range lists.Groups {
		for _, run := range lists.Runs[g.Runs.Lo:g.Runs.Hi] {
			if Distance(&lists.Targets.Points[g.Targets.Lo], &lists.Sources.Points[run.Hi-1]) > g.Reach {
				t.Fatalf("%s: a source is out of reach", name)
			}
		}
	}
}

func TestCutoffDropsOnlyFarPairs(t *testing.T) {
	c := NewCloud(clouds.Cube(400))
	root := NewRoot(BoundsOf(c.Points), 1)
	r := rules(root, 2)
	r.Cutoff = 0.3
	lists, err := NewTree(root, c, c).Lists(r, false)
	if err != nil {
		t.Fatal(err)
	}
	dropped := 0
	for at, count := range coverage(lists) {
		if dropped += 1 - count; count == 0 && Distance(&c.Points[at/400], &c.Points[at%400]) < r.Cutoff {
			t.Fatal("a pair within the cutoff is dropped")
		}
	}
	if dropped < 400*400/4 {
		t.Errorf("only %d pairs are dropped", dropped)
	}
}

func TestTraversalGivesUp(t *testing.T) {
	c := NewCloud(clouds.Cube(400))
	root := NewRoot(BoundsOf(c.Points), 1)
	r := rules(root, 2)
	r.MaxPairs = 100
	if _, err := NewTree(root, c, c).Lists(r, false); !errors.Is(err, ErrTooManyPairs) {
		t.Errorf("got %v", err)
	}
}

func TestDuplicatesAreChained(t *testing.T) {
	c := NewCloud([][3]float64{{1}, {0}, {1}, {math.Copysign(0, -1)}, {2}, {1}})
	if !slices.Equal(c.User, []int32{0, 1, 4}) || !slices.Equal(c.Twin, []int32{2, 3, 5, 0, 0, 0}) {
		t.Errorf("got %+v", c)
	}
}
