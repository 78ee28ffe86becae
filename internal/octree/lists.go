package octree

import (
	"cmp"
	"errors"
	"math"
	"slices"
)

// Rule says what becomes of a pair of boxes at one level, given the product of
// their numbers of points.
type Rule struct {
	Expands        bool  // the level's boxes can hold fields
	SplitAbove     int64 // a pair that cannot be translated is split if it is larger
	TranslateAbove int64 // a pair that can is translated if it is larger
}

// Rules govern a traversal. What is neither split, translated nor out of range
// is summed directly. The levels that expand must be the last ones.
type Rules struct {
	Levels   []Rule  // the last level splits nothing
	Cutoff   float64 // boxes farther apart do not interact; 0 for no limit
	MaxPairs int64   // the traversal gives up beyond this many pairs of boxes
}

// ErrTooManyPairs reports a traversal that passed Rules.MaxPairs.
var ErrTooManyPairs = errors.New("the tree has too many pairs of boxes")

// Box is a box that holds a field. Its relatives are indices into the boxes of
// the same side at the levels above and below.
type Box struct {
	Centre   [3]float64
	Points   Span
	Children Span  // empty for a leaf
	Parent   int32 // -1 if the parent holds no field
	Octant   uint8 // bit i is set if the box is the lower half of its parent along axis i
}

// Leaf reports whether b's field is computed from, or evaluated at, its points.
func (b *Box) Leaf() bool { return b.Children.Len() == 0 }

// Link is one translation into a target box.
type Link struct{ Source, Offset int32 }

// Level holds the boxes of one level that need fields, in Morton order.
type Level struct {
	Sources, Targets []Box
	First            []int32 // target t's translations are Links[First[t]:First[t+1]]
	Links            []Link
	Offsets          [][3]float64 // target centre less source centre, in box edges
}

// LinksOf lists the translations into a span of the target boxes.
func (l *Level) LinksOf(s Span) []Link { return l.Links[l.First[s.Lo]:l.First[s.Hi]] }

// MaxGroup is the largest number of targets in a Group.
const MaxGroup = 64

// Group is a run of targets that sum the same sources directly.
type Group struct {
	Targets Span
	Runs    Span    // in Lists.Runs
	Sources int32   // the number of points in those runs
	Reach   float64 // no target is farther than this from any of them
}

// Lists is the outcome of a traversal. Each pair of a source and a target point
// within the cutoff is in exactly one group or under exactly one link.
type Lists struct {
	Sources, Targets *Cloud
	Levels           []Level
	Groups           []Group // they tile the targets in order
	Runs             []Span  // of source points
}

// visit is the state of a box in one traversal.
type visit struct {
	centre   [3]float64
	points   [2]Span
	node     int32
	parent   int32
	children Span
	slot     [2]int32 // among the level's boxes with fields, or -1
	split    [2]bool
	linked   [2]bool
	open     Span    // the sources that it is split with
	direct   Span    // the sources that it sums directly
	links    Span    // the translations into it
	reach    float64 // the squared bound on distances to the direct sources, in edges
}

// stage is one level of a traversal.
type stage struct {
	visits []visit
	open   []int32
	direct []Span
}

// Lists traverses the tree. With reverse set, the clouds swap roles.
func (t *Tree) Lists(rules Rules, reverse bool) (*Lists, error) {
	from := int(bit(reverse))
	lists := &Lists{Sources: t.Clouds[from], Targets: t.Clouds[1-from]}
	enter := func(id, parent int32) visit {
		n := &t.nodes[id]
		return visit{centre: n.centre, points: [2]Span{n.points[from], n.points[1-from]}, node: id, parent: parent}
	}
	// A parent of the root, split with itself, starts the recursion.
	above := &stage{visits: []visit{{children: Span{0, 1}, open: Span{0, 1}, slot: [2]int32{-1, -1}}}, open: []int32{0}}
	visits := []visit{enter(0, 0)}
	var stages []*stage
	for level := 0; len(visits) > 0; level++ {
		here := &stage{visits: visits}
		lists.Levels = append(lists.Levels, Level{})
		if rules.MaxPairs -= above.childPairs(); rules.MaxPairs < 0 {
			return nil, ErrTooManyPairs
		}
		here.classify(above, &lists.Levels[level], &rules, level, t.Root.BoxEdge(level))
		t.assignFields(here, above, lists.Levels)

		visits = nil
		for i := range here.visits {
			if v := &here.visits[i]; v.split[source] || v.split[target] {
				nodes := t.children(v.node, level)
				v.children = Span{int32(len(visits)), int32(len(visits) + nodes.Len())}
				for id := nodes.Lo; id < nodes.Hi; id++ {
					visits = append(visits, enter(id, int32(i)))
				}
			}
		}
		stages, above = append(stages, here), here
	}
	lists.group(stages, t.Root, 0, 0, nil, 0)
	return lists, nil
}

// childPairs counts the pairs of boxes that the next level has to classify.
func (s *stage) childPairs() (n int64) {
	for i := range s.visits {
		v := &s.visits[i]
		for _, other := range s.open[v.open.Lo:v.open.Hi] {
			n += int64(v.children.Len() * s.visits[other].children.Len())
		}
	}
	return n
}

// classify decides the fate of the children of each pair that was split above.
// Links hold indices of visits until assignFields has run.
func (s *stage) classify(above *stage, out *Level, rules *Rules, level int, edge float64) {
	rule := rules.Levels[level]
	if level == len(rules.Levels)-1 {
		rule.SplitAbove = math.MaxInt64
	}
	cutoff := math.Inf(1)
	if rules.Cutoff > 0 {
		cutoff = math.Ceil(float64(rules.Cutoff/edge) * float64(rules.Cutoff/edge))
	}
	var offsets offsetIndex
	perEdge := 1 / edge
	for i := range s.visits {
		to := &s.visits[i]
		if to.points[target].Len() == 0 {
			continue
		}
		open, direct, links := len(s.open), len(s.direct), len(out.Links)
		parent := &above.visits[to.parent]
		for _, uncle := range above.open[parent.open.Lo:parent.open.Hi] {
			cousins := above.visits[uncle].children
			for j := cousins.Lo; j < cousins.Hi; j++ {
				from := &s.visits[j]
				size := int64(to.points[target].Len()) * int64(from.points[source].Len())
				d := [3]float64{
					math.RoundToEven((to.centre[0] - from.centre[0]) * perEdge),
					math.RoundToEven((to.centre[1] - from.centre[1]) * perEdge),
					math.RoundToEven((to.centre[2] - from.centre[2]) * perEdge),
				}
				apart := d[0]*d[0]+d[1]*d[1]+d[2]*d[2] > 3
				switch translatable := apart && rule.Expands; {
				case size == 0 || rules.Cutoff > 0 && squaredGap(d, -1) >= cutoff:
				case translatable && size > rule.TranslateAbove:
					out.Links = append(out.Links, Link{j, offsets.find(d, &out.Offsets)})
					to.linked[target], from.linked[source] = true, true
				case !translatable && size > rule.SplitAbove:
					s.open = append(s.open, j)
					to.split[target], from.split[source] = true, true
				default:
					s.direct = append(s.direct, from.points[source])
					to.reach = max(to.reach, squaredGap(d, 1))
				}
			}
		}
		to.open = Span{int32(open), int32(len(s.open))}
		to.direct = Span{int32(direct), int32(len(s.direct))}
		to.links = Span{int32(links), int32(len(out.Links))}
	}
}

// squaredGap is the squared least (margin -1) or greatest (margin 1) distance
// between two unit boxes whose centres are d apart.
func squaredGap(d [3]float64, margin float64) (sum float64) {
	for _, x := range d {
		if gap := math.Abs(x) + margin; gap > 0 {
			sum += float64(gap * gap) // the conversion forbids a fused multiply-add
		}
	}
	return sum
}

// offsetIndex numbers offsets in order of appearance. Those between children of
// neighbours are in an array, and those of a top level in a map. Both hold the
// number plus one.
type offsetIndex struct {
	near [7 * 7 * 7]int32
	far  map[[3]float64]int32
}

func (x *offsetIndex) find(d [3]float64, list *[][3]float64) int32 {
	if i, j, k := uint64(int64(d[0])+3), uint64(int64(d[1])+3), uint64(int64(d[2])+3); i < 7 && j < 7 && k < 7 {
		id := &x.near[(i*7+j)*7+k]
		if *id == 0 {
			*list = append(*list, d)
			*id = int32(len(*list))
		}
		return *id - 1
	}
	id := x.far[d]
	if id == 0 {
		if x.far == nil {
			x.far = map[[3]float64]int32{}
		}
		*list = append(*list, d)
		id = int32(len(*list))
		x.far[d] = id
	}
	return id - 1
}

// assignFields lists the boxes of the last level that need a field: those with
// a translation, and the children that a parent's field is passed through.
func (t *Tree) assignFields(s, above *stage, levels []Level) {
	out := &levels[len(levels)-1]
	out.First = []int32{0}
	for i := range s.visits {
		v := &s.visits[i]
		parent := &above.visits[v.parent]
		for side := range v.slot {
			box := Box{Centre: v.centre, Points: v.points[side], Parent: -1, Octant: t.nodes[v.node].octant}
			if parent.split[side] {
				box.Parent = parent.slot[side]
			}
			v.slot[side] = -1
			if box.Points.Len() == 0 || box.Parent < 0 && !v.linked[side] {
				continue
			}
			boxes := out.side(side)
			v.slot[side] = int32(len(*boxes))
			*boxes = append(*boxes, box)
			if box.Parent >= 0 {
				family := &(*levels[len(levels)-2].side(side))[box.Parent].Children
				if family.Len() == 0 {
					family.Lo = v.slot[side]
				}
				family.Hi = v.slot[side] + 1
			}
			if side == target {
				out.First = append(out.First, v.links.Hi)
			}
		}
	}
	for i := range out.Links {
		out.Links[i].Source = s.visits[out.Links[i].Source].slot[source]
	}
}

func (l *Level) side(side int) *[]Box {
	if side == source {
		return &l.Sources
	}
	return &l.Targets
}

// group makes the groups under one visit, whose ancestors sum runs directly.
func (l *Lists) group(stages []*stage, root Root, level int, index int32, runs []Span, reach float64) {
	s := stages[level]
	v := &s.visits[index]
	runs = append(runs, s.direct[v.direct.Lo:v.direct.Hi]...)
	reach = max(reach, math.Sqrt(v.reach)*root.BoxEdge(level))
	if v.split[target] {
		for child := v.children.Lo; child < v.children.Hi; child++ {
			l.group(stages, root, level+1, child, runs, reach)
		}
		return
	}
	points := v.points[target]
	if points.Len() == 0 {
		return
	}
	g := Group{Reach: reach}
	first := len(l.Runs)
	l.Runs = append(l.Runs, runs...)
	merged := Merge(l.Runs[first:])
	l.Runs = l.Runs[:first+len(merged)]
	g.Runs = Span{int32(first), int32(len(l.Runs))}
	for _, run := range merged {
		g.Sources += int32(run.Len())
	}
	for lo := points.Lo; lo < points.Hi; lo += MaxGroup {
		g.Targets = Span{lo, min(lo+MaxGroup, points.Hi)}
		l.Groups = append(l.Groups, g)
	}
}

// Merge sorts spans in place and joins those that touch.
func Merge(spans []Span) []Span {
	slices.SortFunc(spans, func(a, b Span) int { return cmp.Compare(a.Lo, b.Lo) })
	merged := spans[:0]
	for _, s := range spans {
		merged = Extend(merged, s)
	}
	return merged
}
