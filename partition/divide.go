package partition

import (
	"math"
	"slices"

	"github.com/fmmplan/fmm/internal/octree"
	"github.com/fmmplan/fmm/plan"
)

// Division shares a problem among ranks. Each cloud is cut, between subtrees, into
// one piece for each rank.
type Division struct {
	Level     int     // that of the subtrees' roots
	ByLeaves  bool    // they were weighed by their leaves, and not by predicted cost
	Imbalance float64 // the predicted load of the busiest rank over its due, less 1
	Ranks     []int32 // of each piece

	shares  []float64                     // of each piece, summing to 1
	pieces  map[*octree.Cloud][]plan.Span // of points
	byRings map[*octree.Level]bool        // whose translations are shared by directions
}

const (
	// deeperCut is the gain in balance for which a cut moves down a level. The boxes
	// above a cut may straddle ranks, and each such level costs a round of messages.
	deeperCut = 0.004
	// closerWeights is the gain for which predicted costs replace the count of
	// leaves, which does not depend on any calibration.
	closerWeights = 0.002
	// atomic is the depth of a place within a leaf or a group, where no cut may fall.
	atomic = math.MaxUint8
)

// Divide shares the passes of a problem among ranks, in proportion to their shares.
func Divide(layouts []*plan.Layout, costs *plan.Costs, shares []float64) *Division {
	d := &Division{shares: slices.Clone(shares), byRings: map[*octree.Level]bool{}}
	total := sum(shares)
	for i := range shares {
		d.shares[i] /= total
		d.Ranks = append(d.Ranks, int32(i))
	}
	// Work that is shared by directions weighs on no subtree, so the cuts are made again without it.
	d.cut(layouts, costs)
	for _, l := range layouts {
		for level := range l.Lists.Levels {
			d.byRings[&l.Lists.Levels[level]] = d.prefersRings(l, level)
		}
	}
	d.cut(layouts, costs)
	return d
}

// cut chooses the level of the subtrees and the way to weigh them.
func (d *Division) cut(layouts []*plan.Layout, costs *plan.Costs) {
	scales, best := d.weigh(layouts, costs), math.Inf(1)
	for level := range len(layouts[0].Lists.Levels) + 1 {
		for _, byLeaves := range []bool{true, false} {
			pieces, loads := map[*octree.Cloud][]plan.Span{}, make([]float64, len(d.shares))
			for _, s := range scales {
				pieces[s.cloud] = s.cut(level, byLeaves, d.shares)
				for i, piece := range pieces[s.cloud] {
					loads[i] += s.cost[piece.Hi] - s.cost[piece.Lo]
				}
			}
			total, imbalance := sum(loads), 0.0
			for i := 0; i < len(loads) && total > 0; i++ {
				imbalance = max(imbalance, loads[i]/total/d.shares[i]-1)
			}
			score := imbalance + deeperCut*float64(level)
			if !byLeaves {
				score += closerWeights
			}
			if score < best {
				best, d.Level, d.ByLeaves, d.Imbalance, d.pieces = score, level, byLeaves, imbalance, pieces
			}
		}
	}
}

// scale weighs the points of a cloud. Entry i is about the place just before point i.
type scale struct {
	cloud  *octree.Cloud
	cost   []float64 // of all points before
	leaves []int32   // that lie before
	depth  []uint8   // one more than the level of the smallest box around the place
}

// weigh spreads the cost of each box and group evenly over its points.
func (d *Division) weigh(layouts []*plan.Layout, costs *plan.Costs) []*scale {
	var scales []*scale
	scaleOf := func(c *octree.Cloud) *scale {
		i := slices.IndexFunc(scales, func(s *scale) bool { return s.cloud == c })
		if n := len(c.Points) + 1; i < 0 {
			i, scales = len(scales), append(scales, &scale{c, make([]float64, n), make([]int32, n), make([]uint8, n)})
		}
		return scales[i]
	}
	for _, l := range layouts {
		for _, whole := range l.Whole() {
			cloud, pointsOf := locate(l, whole)
			s, work, weight := scaleOf(cloud), l.Work(whole, l.Problem.RHS), weigher(l, whole, costs, false)
			if weight == nil {
				s.spread(whole.Items, costs.Time(&work))
			} else if whole.Op != plan.Translate || !d.byRings[&l.Lists.Levels[whole.Level]] {
				weights := make([]float64, whole.Items.Len())
				for i := range weights {
					weights[i] = weight(int32(i))
				}
				factor := costs.Time(&work) / max(sum(weights), math.SmallestNonzeroFloat32)
				for i, w := range weights {
					s.spread(pointsOf(int32(i)), w*factor)
				}
			}
		}
		for level, lists := range l.Lists.Levels {
			scaleOf(l.Lists.Sources).enclose(lists.Sources, level)
			scaleOf(l.Lists.Targets).enclose(lists.Targets, level)
		}
		for _, g := range l.Lists.Groups {
			scaleOf(l.Lists.Targets).deepen(g.Targets, atomic)
		}
	}
	for _, s := range scales {
		for i := 1; i < len(s.cost); i++ {
			s.cost[i] += s.cost[i-1]
			s.leaves[i] += s.leaves[i-1]
		}
	}
	return scales
}

func (s *scale) spread(points plan.Span, cost float64) {
	cost /= float64(points.Len())
	for i := points.Lo + 1; i <= points.Hi; i++ {
		s.cost[i] += cost
	}
}

func (s *scale) enclose(boxes []octree.Box, level int) {
	for _, b := range boxes {
		if !b.Leaf() {
			s.deepen(b.Points, uint8(level+1))
			continue
		}
		s.deepen(b.Points, atomic)
		s.leaves[b.Points.Hi]++
	}
}

func (s *scale) deepen(points plan.Span, depth uint8) {
	for i := points.Lo + 1; i < points.Hi; i++ {
		s.depth[i] = max(s.depth[i], depth)
	}
}

// cut deals out the subtrees of a level, and returns the points of each piece.
func (s *scale) cut(level int, byLeaves bool, shares []float64) []plan.Span {
	places, weights := []int32{0}, []float64(nil)
	for i, last := int32(1), int32(0); int(i) < len(s.depth); i++ {
		if int(s.depth[i]) > level {
			continue
		}
		weight := s.cost[i] - s.cost[last]
		if byLeaves {
			weight = float64(s.leaves[i] - s.leaves[last])
		}
		places, weights, last = append(places, i), append(weights, weight), i
	}
	pieces := Deal(weights, shares)
	for i, p := range pieces {
		pieces[i] = plan.Span{Lo: places[p.Lo], Hi: places[p.Hi]}
	}
	return pieces
}

// Deal cuts a row of weights into one span for each share, as nearly in proportion
// as it can. Each span ends where it comes nearest to its due, which is taken anew
// from what is left, so that errors do not pile up in the last. If the items run
// out, the last spans are empty.
func Deal(weights, shares []float64) []plan.Span {
	spans := make([]plan.Span, len(shares))
	rest, restShares, next := sum(weights), sum(shares), 0
	for i, share := range shares {
		spans[i].Lo = int32(next)
		due, held := rest*share/restShares, 0.0
		for ; next < len(weights); next++ {
			if w := weights[next]; i < len(shares)-1 && held > 0 && w > 0 && held+w/2 > due {
				break
			}
			held += weights[next]
		}
		spans[i].Hi, rest, restShares = int32(next), rest-held, restShares-share
	}
	return spans
}

func sum(values []float64) (total float64) {
	for _, v := range values {
		total += v
	}
	return total
}
