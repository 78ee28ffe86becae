package plan

import (
	"slices"

	"github.com/fmmplan/fmm/internal/octree"
)

// The two sides of a layout.
const (
	sourceSide = iota
	targetSide
)

// excerpt is the part of a layout that some tasks touch.
type excerpt struct {
	whole    *Layout
	messages Messages
	points   [2]*octree.Selection  // by side; one and the same if the clouds are
	boxes    [][2]octree.Selection // by level and side
	linked   []octree.Selection    // the target boxes of each level that are translated into
	groups   octree.Selection
}

func sideOf(f Field) int {
	if f == Strengths || f == Outgoing {
		return sourceSide
	}
	return targetSide
}

// boxes lists one side of a level, which may lie outside the tree.
func (l *Layout) boxes(level, side int) []octree.Box {
	switch {
	case level < 0 || level >= len(l.Lists.Levels):
		return nil
	case side == sourceSide:
		return l.Lists.Levels[level].Sources
	}
	return l.Lists.Levels[level].Targets
}

// points counts those of one side.
func (l *Layout) points(side int) int {
	if side == sourceSide {
		return len(l.Lists.Sources.Points)
	}
	return len(l.Lists.Targets.Points)
}

// selectionOf is the selection that numbers the items of an array.
func (x *excerpt) selectionOf(a Array) *octree.Selection {
	if a.Field == Strengths || a.Field >= NearSums {
		return x.points[sideOf(a.Field)]
	}
	return &x.boxes[a.Level][sideOf(a.Field)]
}

// itemsOf is the selection that numbers the Items of a task that computes.
func (x *excerpt) itemsOf(t Task) *octree.Selection {
	switch t.Op {
	case Load:
		return x.points[sourceSide]
	case Aggregate, Interpolate:
		return &x.boxes[t.Level][sourceSide]
	case Near:
		return &x.groups
	case Store:
		return x.points[targetSide]
	}
	return &x.boxes[t.Level][targetSide]
}

// selectFor selects what some tasks touch. With apart set, sources and targets are selected apart even if they are one cloud.
func selectFor(l *Layout, messages Messages, tasks []Task, apart bool) *excerpt {
	levels := len(l.Lists.Levels)
	x := &excerpt{whole: l, messages: messages, points: [2]*octree.Selection{{}, {}},
		boxes: make([][2]octree.Selection, levels), linked: make([]octree.Selection, levels)}
	if l.Lists.Sources == l.Lists.Targets && !apart {
		x.points[targetSide] = x.points[sourceSide]
	}
	for _, t := range tasks {
		if t.Op.IsMessage() {
			continue // it carries only what other tasks here write or read
		}
		x.itemsOf(t).Add(t.Items)
		for _, a := range l.Accesses(t) {
			x.selectionOf(a.Array).Add(a.Items...)
		}
		switch t.Op {
		case Translate:
			x.linked[t.Level].Add(t.Items)
		case Aggregate:
			x.keepInner(int(t.Level), sourceSide, t.Items)
		case Disaggregate:
			x.keepInner(int(t.Level), targetSide, t.Items)
		}
	}
	// A level's tables and the stages of its fields depend on whether the level above has children.
	for level := range levels {
		for side := range 2 {
			if i := int32(slices.IndexFunc(x.whole.boxes(level, side), func(b octree.Box) bool { return !b.Leaf() })); i >= 0 {
				x.keepInner(level, side, Span{Lo: i, Hi: i + 1})
			}
			x.boxes[level][side].Settle()
		}
		x.linked[level].Settle()
	}
	x.points[sourceSide].Settle()
	x.points[targetSide].Settle()
	x.groups.Settle()
	return x
}

// keepInner selects some boxes, and a child of each that has any, so that none passes for a leaf.
func (x *excerpt) keepInner(level, side int, boxes Span) {
	x.boxes[level][side].Add(boxes)
	for _, b := range x.whole.boxes(level, side)[boxes.Lo:boxes.Hi] {
		if !b.Leaf() {
			x.boxes[level+1][side].Add(Span{Lo: b.Children.Lo, Hi: b.Children.Lo + 1})
		}
	}
}

// layout copies the excerpt, over clouds that hold its points.
func (x *excerpt) layout(sources, targets *octree.Cloud) *Layout {
	w, problem, method := x.whole, *x.whole.Problem, *x.whole.Method
	problem.Sources, problem.Targets = nil, nil
	lists := &octree.Lists{Sources: sources, Targets: targets}
	for level := range w.Lists.Levels {
		lists.Levels = append(lists.Levels, x.copyLevel(level))
	}
	l := &Layout{Problem: &problem, Method: &method, Lists: lists, In: w.In, Out: w.Out, Messages: Messages{}}
	x.copyGroups(l)
	return l
}

// share copies the excerpt of a rank's tasks, and renumbers them to match. The rows of the
// user's vectors are the indices in and out.
func (x *excerpt) share(tasks []Task, in, out []int32) *Layout {
	w := x.whole.Lists
	sources := copyCloud(w.Sources, x.points[sourceSide], in)
	targets := sources
	if w.Targets != w.Sources {
		targets = copyCloud(w.Targets, x.points[targetSide], out)
	}
	l := x.layout(sources, targets)
	for i, t := range tasks {
		if !t.Op.IsMessage() {
			tasks[i].Items = x.itemsOf(t).Span(t.Items)
			continue
		}
		for _, part := range x.messages[t.Route()] {
			items := make([]Span, 0, len(part.Items))
			for _, old := range part.Items {
				items = octree.Extend(items, x.selectionOf(part.Array).Span(old))
			}
			part.Items = items
			l.Messages[t.Route()] = append(l.Messages[t.Route()], part)
		}
	}
	return l
}

// copyCloud gives the points of others the row 0, which nothing reads.
func copyCloud(c *octree.Cloud, points *octree.Selection, rows []int32) *octree.Cloud {
	rowOf := func(user int32) int32 {
		if row, found := slices.BinarySearch(rows, user); found {
			return int32(row)
		}
		return 0
	}
	part := &octree.Cloud{Points: make([][3]float64, 0, points.Len()), User: make([]int32, 0, points.Len())}
	for i := range points.All {
		part.Points, part.User = append(part.Points, c.Points[i]), append(part.User, rowOf(c.User[i]))
	}
	for i := 0; c.Twin != nil && i < len(rows); i++ {
		part.Twin = append(part.Twin, rowOf(c.Twin[rows[i]])) // the end of a chain, 0, stays 0
	}
	return part
}

func (x *excerpt) copyLevel(level int) octree.Level {
	whole := &x.whole.Lists.Levels[level]
	part := octree.Level{Sources: x.copyBoxes(level, sourceSide), Targets: x.copyBoxes(level, targetSide), First: []int32{0}}
	for i := range x.boxes[level][targetSide].All {
		if _, linked := x.linked[level].Find(i); linked {
			for _, link := range whole.LinksOf(Span{Lo: i, Hi: i + 1}) {
				link.Source, _ = x.boxes[level][sourceSide].Find(link.Source)
				part.Links = append(part.Links, link)
			}
		}
		part.First = append(part.First, int32(len(part.Links)))
	}
	if len(part.Links) > 0 {
		part.Offsets = slices.Clone(whole.Offsets)
	}
	return part
}

func (x *excerpt) copyBoxes(level, side int) []octree.Box {
	boxes := make([]octree.Box, 0, x.boxes[level][side].Len())
	for i := range x.boxes[level][side].All {
		b, kept := x.whole.boxes(level, side)[i], false
		if b.Points = x.points[side].Span(b.Points); !b.Leaf() {
			b.Children = x.boxes[level+1][side].Span(b.Children)
		}
		if b.Parent >= 0 {
			b.Parent, kept = x.boxes[level-1][side].Find(b.Parent)
		}
		if !kept {
			b.Parent = -1
		}
		boxes = append(boxes, b)
	}
	return boxes
}

func (x *excerpt) copyGroups(l *Layout) {
	lists, old, runs := l.Lists, Span{Lo: -1}, Span{}
	for i := range x.groups.All {
		g := x.whole.Lists.Groups[i]
		if g.Runs != old { // the groups of one box share their runs
			old, runs.Lo = g.Runs, int32(len(lists.Runs))
			for _, run := range x.whole.RunsOf(&g) {
				lists.Runs = append(lists.Runs, x.points[sourceSide].Span(run))
			}
			runs.Hi = int32(len(lists.Runs))
		}
		g.Targets, g.Runs = x.points[targetSide].Span(g.Targets), runs
		lists.Groups, l.Exact = append(lists.Groups, g), append(l.Exact, x.whole.Exact[i])
	}
}
