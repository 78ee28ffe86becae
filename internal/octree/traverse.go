package octree

import "math"

// place is what the innermost loop reads of a box.
type place struct {
	at      [3]int64 // in box edges from the root's corner
	sources Span
}

// visit is the rest of a box's state in one traversal.
type visit struct {
	targets  Span
	node     int32
	parent   int32
	children Span
	slot     [2]int32 // among the level's boxes with fields, or -1
	open     Span     // the boxes whose sources it is split with
	direct   Span     // the runs of sources that it sums directly
	links    int32    // the end of the translations into it
	reach    float64  // the squared bound on distances to the direct sources, in edges
}

// role records, for each side, what some pair has asked of a box.
type role struct{ split, linked [2]bool }

// stage is one level of a traversal.
type stage struct {
	places []place
	visits []visit
	roles  []role
	open   []int32
	direct []Span
	runs   []Span // of the visit being grouped, with those of its ancestors
}

// Lists traverses the tree. With reverse set, the clouds swap roles.
func (t *Tree) Lists(rules Rules, reverse bool) (*Lists, error) {
	from := int(bit(reverse))
	lists := &Lists{Sources: t.Clouds[from], Targets: t.Clouds[1-from]}
	// A parent of the root, split with itself, starts the recursion.
	above := &stage{
		visits: []visit{{children: Span{0, 1}, open: Span{0, 1}, slot: [2]int32{-1, -1}}},
		roles:  make([]role, 1), open: []int32{0},
	}
	here := &stage{places: []place{{sources: t.nodes[0].points[from]}}, visits: []visit{{targets: t.nodes[0].points[1-from]}}}
	var stages []*stage
	for level := 0; len(here.visits) > 0; level++ {
		pairs := above.childPairs()
		if rules.MaxPairs -= pairs; rules.MaxPairs < 0 {
			return nil, ErrTooManyPairs
		}
		lists.Levels = append(lists.Levels, Level{})
		here.classify(above, &lists.Levels[level], &rules, level, t.Root.BoxEdge(level), int(pairs))
		t.assignFields(here, above, lists.Levels)
		stages, above, here = append(stages, here), here, t.descend(here, level, from)
	}
	var visits, runs int
	for _, s := range stages {
		visits, runs = visits+len(s.visits), runs+len(s.direct)
	}
	lists.Groups, lists.Runs = make([]Group, 0, visits), make([]Span, 0, runs*3/2)
	lists.group(stages, t.Root, 0, 0, nil, 0)
	return lists, nil
}

// descend returns the children of the boxes that some pair has split.
func (t *Tree) descend(s *stage, level, from int) *stage {
	var count int32
	for i, r := range s.roles {
		if v := &s.visits[i]; r.split[source] || r.split[target] {
			v.children = Span{count, count + int32(t.children(v.node, level).Len())}
			count = v.children.Hi
		}
	}
	next := &stage{places: make([]place, count), visits: make([]visit, count)}
	for i := range s.visits {
		v := &s.visits[i]
		for child, id := v.children.Lo, t.nodes[v.node].children.Lo; child < v.children.Hi; child, id = child+1, id+1 {
			n, p := &t.nodes[id], &next.places[child]
			for axis, x := range s.places[i].at {
				p.at[axis] = 2*x + 1 - int64(n.octant>>axis&1)
			}
			p.sources, next.visits[child] = n.points[from], visit{targets: n.points[1-from], node: id, parent: int32(i)}
		}
	}
	return next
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
func (s *stage) classify(above *stage, out *Level, rules *Rules, level int, edge float64, pairs int) {
	rule := rules.Levels[level]
	if level == len(rules.Levels)-1 {
		rule.SplitAbove = math.MaxInt64
	}
	cutoff := float64(rules.Cutoff/edge) * float64(rules.Cutoff/edge)
	s.roles, s.direct = make([]role, len(s.visits)), make([]Span, 0, pairs/6)
	if rule.Expands {
		out.Links = make([]Link, 0, pairs*7/8)
	}
	var offsets offsetIndex
	for i := range s.visits {
		to, at := &s.visits[i], s.places[i].at
		open, direct, targets := len(s.open), len(s.direct), int64(to.targets.Len())
		parent := &above.visits[to.parent]
		for _, uncle := range above.open[parent.open.Lo:parent.open.Hi] {
			cousins := above.visits[uncle].children
			for j := cousins.Lo; j < cousins.Hi; j++ {
				from := &s.places[j]
				size := targets * int64(from.sources.Len())
				x, y, z := at[0]-from.at[0], at[1]-from.at[1], at[2]-from.at[2]
				translatable := rule.Expands && max(uint64(x+1), uint64(y+1), uint64(z+1)) > 2
				switch {
				case size == 0 || cutoff > 0 && squaredGap(x, y, z, -1) >= cutoff:
				case translatable && size > rule.TranslateAbove:
					id := offsets.known(x, y, z)
					if id == 0 {
						id = offsets.find([3]int64{x, y, z}, &out.Offsets)
					}
					out.Links = append(out.Links, Link{j, id - 1})
					s.roles[i].linked[target], s.roles[j].linked[source] = true, true
				case !translatable && size > rule.SplitAbove:
					s.open = append(s.open, j)
					s.roles[i].split[target], s.roles[j].split[source] = true, true
				default:
					if last := len(s.direct) - 1; last >= direct && s.direct[last].Hi == from.sources.Lo {
						s.direct[last].Hi = from.sources.Hi
					} else {
						s.direct = append(s.direct, from.sources)
					}
					if reach := squaredGap(x, y, z, 1); reach > to.reach {
						to.reach = reach
					}
				}
			}
		}
		to.open, to.direct = Span{int32(open), int32(len(s.open))}, Span{int32(direct), int32(len(s.direct))}
		to.links = int32(len(out.Links))
	}
}

// squaredGap is the squared least (margin -1) or greatest (margin 1) distance
// between two unit boxes at an offset.
func squaredGap(x, y, z, margin int64) float64 {
	a, b, c := float64(max(x+margin, margin-x, 0)), float64(max(y+margin, margin-y, 0)), float64(max(z+margin, margin-z, 0))
	return float64(a*a) + float64(b*b) + float64(c*c) // the conversions forbid fused multiply-adds
}

// offsetIndex numbers offsets from 1, in order of appearance. Those between
// children of neighbours are in an array, and those of a top level in a map.
type offsetIndex struct {
	near [8 * 8 * 8]int32
	far  map[[3]int64]int32
}

// nearSlot is an index into near, or beyond it for a far offset.
func nearSlot(x, y, z int64) uint64 {
	i, j, k := uint64(x+4), uint64(y+4), uint64(z+4)
	if i|j|k >= 8 {
		return math.MaxUint64
	}
	return i<<6 | j<<3 | k
}

// known is the number of a near offset that has been seen, or 0.
func (o *offsetIndex) known(x, y, z int64) int32 {
	if slot := nearSlot(x, y, z); slot < uint64(len(o.near)) {
		return o.near[slot]
	}
	return 0
}

// find is the number of any other offset, which it appends to list if it is new.
func (o *offsetIndex) find(d [3]int64, list *[][3]float64) int32 {
	if id := o.far[d]; id != 0 {
		return id
	}
	*list = append(*list, [3]float64{float64(d[0]), float64(d[1]), float64(d[2])})
	id := int32(len(*list))
	if slot := nearSlot(d[0], d[1], d[2]); slot < uint64(len(o.near)) {
		o.near[slot] = id
	} else if o.far == nil {
		o.far = map[[3]int64]int32{d: id}
	} else {
		o.far[d] = id
	}
	return id
}

// assignFields lists the boxes of the last level that need a field: those with
// a translation, and the children that a parent's field is passed through.
func (t *Tree) assignFields(s, above *stage, levels []Level) {
	out := &levels[len(levels)-1]
	out.First = []int32{0}
	if len(out.Links) > 0 {
		out.Sources, out.Targets = make([]Box, 0, len(s.visits)), make([]Box, 0, len(s.visits))
	}
	sourceSlots := make([]int32, len(s.visits))
	for i := range s.visits {
		v := &s.visits[i]
		n := &t.nodes[v.node]
		for side, points := range [2]Span{s.places[i].sources, v.targets} {
			box := Box{Centre: n.centre, Points: points, Parent: -1, Octant: n.octant}
			if above.roles[v.parent].split[side] {
				box.Parent = above.visits[v.parent].slot[side]
			}
			v.slot[side] = -1
			if points.Len() == 0 || box.Parent < 0 && !s.roles[i].linked[side] {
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
				out.First = append(out.First, v.links)
			}
		}
		sourceSlots[i] = v.slot[source]
	}
	for i := range out.Links {
		out.Links[i].Source = sourceSlots[out.Links[i].Source]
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
	if own := s.direct[v.direct.Lo:v.direct.Hi]; len(own) > 0 {
		s.runs = union(s.runs[:0], runs, own)
		runs, reach = s.runs, max(reach, math.Sqrt(v.reach)*root.BoxEdge(level))
	}
	if s.roles[index].split[target] {
		for child := v.children.Lo; child < v.children.Hi; child++ {
			l.group(stages, root, level+1, child, runs, reach)
		}
		return
	}
	if v.targets.Len() == 0 {
		return
	}
	g := Group{Reach: reach, Runs: Span{int32(len(l.Runs)), int32(len(l.Runs) + len(runs))}}
	l.Runs = append(l.Runs, runs...)
	for _, run := range runs {
		g.Sources += int32(run.Len())
	}
	for rest := v.targets; rest.Len() > 0; rest.Lo = g.Targets.Hi {
		g.Targets = rest.Piece(MaxGroup)
		l.Groups = append(l.Groups, g)
	}
}

// union appends to dst the spans of a and b, each in rising order.
func union(dst, a, b []Span) []Span {
	for len(a)+len(b) > 0 {
		if len(a) == 0 || len(b) > 0 && b[0].Lo < a[0].Lo {
			a, b = b, a
		}
		dst, a = Extend(dst, a[0]), a[1:]
	}
	return dst
}
