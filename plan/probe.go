package plan

import (
	"math"
	"slices"
	"sort"

	"github.com/fmmplan/fmm/internal/octree"
)

// Probe is the part of a pass that its results at a few targets depend on.
//
// On the side of the targets that is little: the boxes above them and their near
// groups. Every source counts, so the outgoing fields are made piece by piece, from
// the leaves up, and only those that the targets' boxes translate are kept.
type Probe struct {
	// Layout holds the targets' boxes and what they read. It loads rows of the whole
	// input, and stores one row for each of its own targets.
	Layout *Layout
	Rows   []int32 // the row of each target that was asked for
	// Cut is the deepest level whose source boxes Layout has in full.
	Cut int

	whole *Layout
	kept  []*octree.Selection // the source boxes of each level that Layout has
}

// Probe returns the probe for some rows of the output, in rising order.
func (l *Layout) Probe(rows []int) *Probe {
	p, points := &Probe{whole: l, Rows: make([]int32, len(rows))}, []int32(nil)
	for point := range int32(len(l.Lists.Targets.Points)) {
		for user := range l.Lists.Targets.Users(point) {
			if i, found := slices.BinarySearch(rows, int(user)); found {
				p.Rows[i], points = point, append(points, point)
			}
		}
	}
	x := selectFor(l, nil, l.tasksAbove(slices.Compact(points)), true)
	p.Cut = x.leanestCut()
	for level, lists := range l.Lists.Levels {
		kept := &x.boxes[level][sourceSide]
		if level <= p.Cut {
			kept.Add(Span{Hi: int32(len(lists.Sources))})
		} else if i := int32(slices.IndexFunc(lists.Sources, func(b octree.Box) bool { return b.Leaf() })); i >= 0 {
			kept.Add(Span{Lo: i, Hi: i + 1}) // so that the level gets the tables of leaves
		}
		kept.Settle()
		p.kept = append(p.kept, kept)
	}
	sources := &octree.Cloud{Twin: l.Lists.Sources.Twin}
	for i := range x.points[sourceSide].All {
		appendPoints(sources, l.Lists.Sources, Span{Lo: i, Hi: i + 1})
	}
	targets := &octree.Cloud{}
	for i := range x.points[targetSide].All {
		targets.Points, targets.User = append(targets.Points, l.Lists.Targets.Points[i]), append(targets.User, int32(len(targets.User)))
	}
	for i, point := range p.Rows {
		p.Rows[i], _ = x.points[targetSide].Find(point)
	}
	p.Layout = x.layout(sources, targets)
	return p
}

func appendPoints(to, from *octree.Cloud, s Span) {
	to.Points, to.User = append(to.Points, from.Points[s.Lo:s.Hi]...), append(to.User, from.User[s.Lo:s.Hi]...)
}

// tasksAbove lists the tasks that translate into the boxes above some targets, and that sum at them.
func (l *Layout) tasksAbove(points []int32) (tasks []Task) {
	add := func(op Op, level, item int) {
		tasks = append(tasks, Task{Op: op, Level: uint8(level), Items: Span{Lo: int32(item), Hi: int32(item + 1)}, Rings: Span{Hi: 1}})
	}
	groups := l.Lists.Groups
	for _, point := range points {
		add(Near, 0, sort.Search(len(groups), func(i int) bool { return groups[i].Targets.Hi > point }))
		for level, lists := range l.Lists.Levels {
			if i := firstBoxPast(lists.Targets, point); i < len(lists.Targets) && lists.Targets[i].Points.Lo <= point {
				add(Translate, level, i)
				add(Disaggregate, level, i)
			}
		}
	}
	return tasks
}

// firstBoxPast finds the first box that ends after a point.
func firstBoxPast(boxes []octree.Box, point int32) int {
	return sort.Search(len(boxes), func(i int) bool { return boxes[i].Points.Hi > point })
}

// leanestCut is the level that needs the least memory if it and those above are made
// in full, two at a time, and of those below only the selected boxes are kept.
func (x *excerpt) leanestCut() (cut int) {
	levels := x.whole.Method.Levels[:len(x.boxes)]
	var kept, above, pairs int
	for level, l := range levels {
		kept += l.Size() * x.boxes[level][sourceSide].Len()
	}
	least := math.MaxInt
	for level, l := range levels {
		full := l.Size() * len(x.whole.boxes(level, sourceSide))
		kept -= l.Size() * x.boxes[level][sourceSide].Len()
		pairs, above = max(pairs, above+full), full
		if need := max(pairs, full+kept); need < least {
			least, cut = need, level
		}
	}
	return cut
}

// Slice is the boxes of some levels within a run of sources.
type Slice struct {
	// Layout has the source boxes and the points of their leaves, and no targets.
	Layout *Layout
	Tasks  []Task // that make their outgoing fields, each after the one before
	Boxes  []Span // where those of each level are in the whole pass
}

// Slices cuts the levels from top to bottom into slices of about so many sources.
// The children of the bottom level are in them too, and their fields must be ready.
func (p *Probe) Slices(top, bottom, sources int) func(yield func(Slice) bool) {
	levels, end := p.whole.Lists.Levels, len(p.whole.Lists.Sources.Points)
	return func(yield func(Slice) bool) {
		for points := (Span{}); int(points.Hi) < end; {
			points = Span{Lo: points.Hi, Hi: int32(min(int(points.Hi)+sources, end))}
			for _, lists := range levels[top : bottom+1] {
				if i := firstBoxPast(lists.Sources, points.Hi); i < len(lists.Sources) && lists.Sources[i].Points.Lo < points.Hi {
					points.Hi = lists.Sources[i].Points.Hi
				}
			}
			if !yield(p.slice(top, bottom, points)) {
				return
			}
		}
	}
}

func (p *Probe) slice(top, bottom int, points Span) Slice {
	levels, cloud := p.whole.Lists.Levels, &octree.Cloud{Twin: p.whole.Lists.Sources.Twin}
	layout := *p.Layout
	layout.Lists = &octree.Lists{Sources: cloud, Targets: &octree.Cloud{}, Levels: make([]octree.Level, len(levels))}
	s := Slice{Layout: &layout, Boxes: make([]Span, len(levels))}
	for level := min(bottom+1, len(levels)-1); level >= top; level-- {
		all := levels[level].Sources
		s.Boxes[level] = Span{Lo: int32(firstBoxPast(all, points.Lo)), Hi: int32(firstBoxPast(all, points.Hi))}
		boxes := slices.Clone(all[s.Boxes[level].Lo:s.Boxes[level].Hi])
		for i := 0; i < len(boxes) && level <= bottom; i++ {
			if b, first := &boxes[i], int32(len(cloud.Points)); b.Leaf() {
				appendPoints(cloud, p.whole.Lists.Sources, b.Points)
				b.Points = Span{Lo: first, Hi: int32(len(cloud.Points))}
			} else {
				b.Children = Span{Lo: b.Children.Lo - s.Boxes[level+1].Lo, Hi: b.Children.Hi - s.Boxes[level+1].Lo}
			}
		}
		layout.Lists.Levels[level].Sources = boxes
	}
	s.Tasks = slices.DeleteFunc(layout.Whole(), func(t Task) bool { return int(t.Level) > bottom })
	return s
}

// Kept returns the place in Layout of a source box of the whole pass, if it has one.
func (p *Probe) Kept(level int, box int32) (int32, bool) { return p.kept[level].Find(box) }

// Sources counts the distinct sources of the whole pass.
func (p *Probe) Sources() int { return len(p.whole.Lists.Sources.Points) }
