package partition

import (
	"math"
	"slices"
	"sort"

	"github.com/fmmplan/fmm/internal/octree"
	"github.com/fmmplan/fmm/plan"
)

// locate returns the cloud in which the items of a task lie, and the points of each.
func locate(l *plan.Layout, t plan.Task) (*octree.Cloud, func(item int32) plan.Span) {
	lists, level := l.Lists, &l.Lists.Levels[t.Level]
	itself := func(i int32) plan.Span { return plan.Span{Lo: i, Hi: i + 1} }
	switch t.Op {
	case plan.Load:
		return lists.Sources, itself
	case plan.Store:
		return lists.Targets, itself
	case plan.Near:
		return lists.Targets, func(i int32) plan.Span { return lists.Groups[i].Targets }
	case plan.Aggregate, plan.Interpolate:
		return lists.Sources, func(i int32) plan.Span { return level.Sources[i].Points }
	}
	return lists.Targets, func(i int32) plan.Span { return level.Targets[i].Points }
}

// pieceAt finds the piece that holds a point.
func pieceAt(pieces []plan.Span, point int32) int {
	return sort.Search(len(pieces), func(i int) bool { return pieces[i].Hi > point })
}

// Assign gives ranks to the tasks that Blocks has cut, splitting those that span
// several, and adds their messages.
//
// A box belongs to the rank of its points. The directions of a box above the cut
// are shared by the ranks of its subtrees, so ranks may outnumber boxes. At levels
// that are shared by directions, each rank translates some rings of all boxes. The
// fields that the boxes' owners interpolate are then the relay to that level.
func (d *Division) Assign(l *plan.Layout, blocks []plan.Task) []plan.Task {
	var tasks []plan.Task
	for len(blocks) > 0 {
		// One block of items, in one or more ranges of rings.
		n := 1
		for n < len(blocks) && blocks[n].Rings.Lo > 0 {
			n++
		}
		if t := blocks[0]; t.Op == plan.Translate && d.byRings[&l.Lists.Levels[t.Level]] {
			tasks = d.appendDirections(tasks, &l.Lists.Levels[t.Level], blocks[:n])
		} else {
			tasks = d.appendBoxes(tasks, l, blocks[:n])
		}
		blocks = blocks[n:]
	}
	return l.Connect(tasks)
}

// appendBoxes splits a block where the piece changes, and around each box that straddles pieces.
func (d *Division) appendBoxes(tasks []plan.Task, l *plan.Layout, block []plan.Task) []plan.Task {
	cloud, pointsOf := locate(l, block[0])
	pieces, rest, rings := d.pieces[cloud], block[0].Items, int64(block[len(block)-1].Rings.Hi)
	for rest.Len() > 0 {
		points := pointsOf(rest.Lo)
		end := pieces[pieceAt(pieces, points.Lo)].Hi
		within := sort.Search(rest.Len(), func(i int) bool { return pointsOf(rest.Lo+int32(i)).Hi > end })
		items := plan.Span{Lo: rest.Lo, Hi: rest.Lo + int32(max(1, within))}
		tasks = d.appendRings(tasks, block, items, func(ring int32) int {
			return pieceAt(pieces, points.Lo+int32((2*int64(ring)+1)*int64(points.Len())/(2*rings)))
		})
		rest.Lo = items.Hi
	}
	return tasks
}

// ringsEach is how many single rings of blocks each rank should have at a level that
// is shared by directions. One more or less then hardly matters.
const ringsEach = 16

// appendDirections lays the work of a level out ring after ring, cuts that by the
// shares, and gives each ring of a block to the piece in which it falls.
func (d *Division) appendDirections(tasks []plan.Task, level *octree.Level, block []plan.Task) []plan.Task {
	all, rings, links := block[0].Items, float64(block[len(block)-1].Rings.Hi), float64(len(level.Links))
	parts := math.Ceil(float64(len(level.LinksOf(all))) / links * ringsEach * float64(len(d.shares)) / rings)
	weight := func(i int32) float64 { return float64(level.First[all.Lo+i+1] - level.First[all.Lo+i]) }
	for _, items := range cut(plan.Span{Hi: int32(all.Len())}, int(parts), weight) {
		items.Lo, items.Hi = items.Lo+all.Lo, items.Hi+all.Lo
		middle := (float64(level.First[items.Lo]) + float64(level.First[items.Hi])) / (2 * links)
		piece, end := 0, d.shares[0]
		tasks = d.appendRings(tasks, block, items, func(ring int32) int { // asked in rising order
			for piece < len(d.shares)-1 && (float64(ring)+middle)/rings >= end {
				piece++
				end += d.shares[piece]
			}
			return piece
		})
	}
	return tasks
}

// appendRings adds the tasks of a block for some of its items, split where the piece changes.
func (d *Division) appendRings(tasks, block []plan.Task, items plan.Span, pieceOf func(ring int32) int) []plan.Task {
	for _, t := range block {
		for ring := t.Rings.Lo; ring < t.Rings.Hi; ring++ {
			rank := d.Ranks[pieceOf(ring)]
			if ring > t.Rings.Lo && tasks[len(tasks)-1].Rank == rank {
				tasks[len(tasks)-1].Rings.Hi++
				continue
			}
			tasks = append(tasks, plan.Task{Op: t.Op, Level: t.Level, Rank: rank, Items: items, Rings: plan.Span{Lo: ring, Hi: ring + 1}})
		}
	}
	return tasks
}

// halo counts the source boxes of a level that pieces would need from others, if it were shared by boxes.
func (d *Division) halo(l *plan.Layout, level int) (boxes float64) {
	lists := &l.Lists.Levels[level]
	middle := func(b *octree.Box) int32 { return b.Points.Lo + int32(b.Points.Len()/2) }
	reader := slices.Repeat([]int{-1}, len(lists.Sources))
	for i := range int32(len(lists.Targets)) {
		to := pieceAt(d.pieces[l.Lists.Targets], middle(&lists.Targets[i]))
		for _, link := range lists.LinksOf(plan.Span{Lo: i, Hi: i + 1}) {
			if reader[link.Source] == to {
				continue
			}
			reader[link.Source] = to
			if pieceAt(d.pieces[l.Lists.Sources], middle(&lists.Sources[link.Source])) != to {
				boxes++
			}
		}
	}
	return boxes
}

// prefersRings reports whether a level's translations cost less memory and traffic
// when shared by directions. Then nearly every field crosses the network once, but
// there is no halo and a rank holds only its rings of the table.
func (d *Division) prefersRings(l *plan.Layout, level int) bool {
	lists, ranks := &l.Lists.Levels[level], float64(len(d.shares))
	if l.Method.Levels[level].Kind != plan.Waves || len(lists.Links) == 0 {
		return false
	}
	const copies = 3 // of a field that is sent: at each end of the wire, and in its place
	byBoxes := ranks*float64(len(lists.Offsets)) + copies*d.halo(l, level)
	return float64(len(lists.Offsets))+copies*float64(len(lists.Sources)+len(lists.Targets))*(1-1/ranks) < byBoxes
}
