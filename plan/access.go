package plan

import (
	"math/bits"

	"github.com/fmmplan/fmm/internal/octree"
)

// Field names an array that tasks read and write. In one product, each part of
// it is written by at most one task.
type Field uint8

// The fields. Translated and Incoming are two stages of the same memory: at a
// level that inherits nothing from above, Translate writes Incoming at once.
const (
	Strengths  Field = iota // of each source point
	Outgoing                // of each source box of a level
	Translated              // of each target box of a level, before its parent's share
	Incoming                // of each target box of a level
	NearSums                // at each target point
	FarSums                 // at each target point; zero where no task writes
)

// Array is a field at one level. The fields of points are at level 0.
type Array struct {
	Field Field
	Level uint8
}

// Access is a part of an array that a task reads or writes.
type Access struct {
	Array
	Items []Span // points or boxes, in rising order
	Rings Span
	Write bool
}

// Accesses lists exactly what a task touches, apart from constant tables and
// the user's vectors. Messages have accesses only in the layout of a share.
func (l *Layout) Accesses(t Task) []Access {
	if t.Op.IsMessage() {
		return l.Messages.carried(t)
	}
	own := []Span{t.Items}
	level := &l.Lists.Levels[t.Level]
	points := func(f Field, items []Span, write bool) Access {
		return Access{Array{f, 0}, items, Span{Hi: 1}, write}
	}
	whole := func(f Field, level uint8, items []Span, write bool) Access {
		return Access{Array{f, level}, items, Span{Hi: l.Method.Levels[level].Rings()}, write}
	}
	rings := func(f Field, items []Span, write bool) Access {
		return Access{Array{f, t.Level}, items, t.Rings, write}
	}
	switch t.Op {
	case Load:
		return []Access{points(Strengths, own, true)}
	case Aggregate:
		s := survey(level.Sources, t.Items)
		return []Access{points(Strengths, s.points, false), whole(Outgoing, t.Level, s.leaves, true)}
	case Interpolate:
		s := survey(level.Sources, t.Items)
		return []Access{whole(Outgoing, t.Level+1, s.children, false), rings(Outgoing, s.inner, true)}
	case Translate:
		stage := Incoming
		if l.inherits(int(t.Level)) {
			stage = Translated
		}
		sources, _ := linked(level, t.Items)
		return []Access{rings(Outgoing, sources.spans(), false), rings(stage, own, true)}
	case Anterpolate:
		s := survey(level.Targets, t.Items)
		return []Access{whole(Incoming, t.Level-1, s.parents, false), rings(Translated, own, false), rings(Incoming, own, true)}
	case Disaggregate:
		s := survey(level.Targets, t.Items)
		return []Access{whole(Incoming, t.Level, s.leaves, false), points(FarSums, s.points, true)}
	case Near:
		groups := l.Lists.Groups[t.Items.Lo:t.Items.Hi]
		first, last := &groups[0], &groups[len(groups)-1]
		runs := append([]Span(nil), l.Lists.Runs[first.Runs.Lo:last.Runs.Hi]...)
		targets := []Span{{Lo: first.Targets.Lo, Hi: last.Targets.Hi}}
		return []Access{points(Strengths, octree.Merge(runs), false), points(NearSums, targets, true)}
	default:
		return []Access{points(NearSums, own, false), points(FarSums, own, false)}
	}
}

func (l *Layout) accessesOf(tasks []Task) [][]Access {
	accesses := make([][]Access, len(tasks))
	for i, t := range tasks {
		accesses[i] = l.Accesses(t)
	}
	return accesses
}

// ItemBytes is the size of one ring of one item of an array, for one right-hand side.
func (l *Layout) ItemBytes(a Array) int64 {
	switch a.Field {
	case Strengths:
		return 16 * int64(l.In)
	case NearSums, FarSums:
		return 16 * int64(l.Out)
	}
	level := l.Method.Levels[a.Level]
	return int64(level.Size()) / int64(level.Rings()) * l.Method.complexBytes()
}

func (m *Method) complexBytes() int64 {
	if m.Double {
		return 16
	}
	return 8
}

// relatives sorts out a span of boxes.
type relatives struct {
	leaves, points  []Span // the leaves and their points
	inner, children []Span // the other boxes and their children
	parents         []Span
}

func survey(boxes []octree.Box, s Span) (r relatives) {
	for i := s.Lo; i < s.Hi; i++ {
		b, self := &boxes[i], Span{Lo: i, Hi: i + 1}
		if b.Leaf() {
			r.leaves, r.points = octree.Extend(r.leaves, self), octree.Extend(r.points, b.Points)
		} else {
			r.inner, r.children = octree.Extend(r.inner, self), octree.Extend(r.children, b.Children)
		}
		if b.Parent >= 0 {
			r.parents = octree.Extend(r.parents, Span{Lo: b.Parent, Hi: b.Parent + 1})
		}
	}
	return r
}

// linked returns the source boxes and the offsets that a span of targets uses.
func linked(level *octree.Level, targets Span) (sources, offsets bitset) {
	sources, offsets = make(bitset, len(level.Sources)/64+1), make(bitset, len(level.Offsets)/64+1)
	for _, link := range level.LinksOf(targets) {
		sources[link.Source>>6] |= 1 << (link.Source & 63)
		offsets[link.Offset>>6] |= 1 << (link.Offset & 63)
	}
	return sources, offsets
}

type bitset []uint64

func (b bitset) count() (n int) {
	for _, word := range b {
		n += bits.OnesCount64(word)
	}
	return n
}

func (b bitset) spans() (spans []Span) {
	for i, word := range b {
		for ; word != 0; word &= word - 1 {
			at := int32(64*i + bits.TrailingZeros64(word))
			spans = octree.Extend(spans, Span{Lo: at, Hi: at + 1})
		}
	}
	return spans
}
