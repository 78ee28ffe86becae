package plan

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/fmmplan/fmm/internal/octree"
)

func (o *Outline) check() error {
	if err := o.Problem.Check(); err != nil {
		return err
	}
	if n := len(o.Points); n < 1 || n > 2 || slices.Min(o.Points) < 1 || slices.Max(o.Points) > MaxPoints ||
		len(o.Batches) != n || slices.Min(o.Batches) < 1 || slices.Max(o.Batches) > MaxRHS {
		return errors.New("the numbers of points or the batches are out of range")
	}
	return cmp.Or(o.Method.check(&o.Problem), o.checkCrew())
}

// OpenShare validates the share of a rank, and derives the dependencies of its passes.
// A share that opens stays in bounds. If the tallies of all ranks also add up to zero,
// they cannot hang, and each row of the vectors has one owner.
func (o *Outline) OpenShare(s *Share, rank int) (stages []Stage, tally Tally, err error) {
	in, out := s.Sources, s.Targets
	for i, count := range o.Points {
		if !rising(in, count) {
			return nil, tally, errors.New("the rows of a rank are out of order or out of range")
		}
		tally.addRows(i, in, int(count), rank, o.Ranks)
		p := &s.Passes[i]
		if err = p.Layout.checkLists(o.Bounds(), len(in), len(out)); err == nil {
			err = cmp.Or(p.checkSlots(), p.checkTasks(rank, o.Ranks))
		}
		if err == nil {
			err = cmp.Or(p.checkRows(Load, p.Layout.Lists.Sources, len(in)), p.checkRows(Store, p.Layout.Lists.Targets, len(out)))
		}
		if err != nil {
			return nil, tally, err
		}
		graph, err := p.Layout.Graph(p.Tasks)
		if err != nil {
			return nil, tally, err
		}
		tally.addMessages(i, p)
		stages, in, out = append(stages, Stage{&p.Pass, p.Layout, graph}), out, in
	}
	return stages, tally, nil
}

// rising reports whether values rise strictly, from 0 or more to below an end.
func rising(values []int32, end int32) bool {
	last := int32(-1)
	for _, v := range values {
		if v <= last {
			return false
		}
		last = v
	}
	return last < end
}

// within reports whether s starts no earlier than from, and ends within n items.
func within(s Span, from int32, n int) bool { return from <= s.Lo && s.Lo <= s.Hi && int(s.Hi) <= n }

// filled is within for a span that must not be empty.
func filled(s Span, from int32, n int) bool { return within(s, from, n) && s.Len() > 0 }

// checkLists checks every index in lists that were read, and not derived.
func (l *Layout) checkLists(bounds octree.Bounds, in, out int) error {
	lists := l.Lists
	if !soundCloud(lists.Sources, bounds, in) || !soundCloud(lists.Targets, bounds, out) {
		return errors.New("the points of a share are out of range")
	}
	for level := range lists.Levels {
		if !l.soundBoxes(level, sourceSide) || !l.soundBoxes(level, targetSide) || !soundLinks(&lists.Levels[level], level) {
			return fmt.Errorf("the boxes or the translations of level %d are out of range", level)
		}
	}
	sources, before := len(lists.Sources.Points), octree.Group{}
	ok := len(l.Exact) == len(lists.Groups) && !slices.ContainsFunc(lists.Runs, func(run Span) bool { return !filled(run, 0, sources) })
	for _, g := range lists.Groups {
		ok = ok && filled(g.Targets, before.Targets.Hi, len(lists.Targets.Points)) && g.Targets.Len() <= octree.MaxGroup &&
			(g.Runs == before.Runs || within(g.Runs, before.Runs.Hi, len(lists.Runs))) &&
			g.Sources >= 0 && g.Reach >= 0 && g.Reach <= 4*l.Method.Root.Edge
		before = g
	}
	if !ok || !l.Addressable() {
		return errors.New("the near lists or the fields of a share are out of range")
	}
	return nil
}

func soundCloud(c *octree.Cloud, bounds octree.Bounds, rows int) bool {
	ok := len(c.User) == len(c.Points) && (c.Twin == nil || len(c.Twin) == rows)
	for i := 0; ok && i < len(c.Points); i++ {
		ok = bounds.Contains(&c.Points[i]) && c.User[i] >= 0 && int(c.User[i]) < max(1, rows)
	}
	for row, next := range c.Twin { // chains rise, so they end
		ok = ok && (next == 0 || int(next) > row && int(next) < rows)
	}
	return ok
}

func (l *Layout) soundBoxes(level, side int) bool {
	above, boxes, below := l.boxes(level-1, side), l.boxes(level, side), l.boxes(level+1, side)
	points, root := l.points(side), l.Method.Root
	cube := octree.Bounds{Min: root.Corner, Max: [3]float64{root.Corner[0] + root.Edge, root.Corner[1] + root.Edge, root.Corner[2] + root.Edge}}
	var nextPoint, nextChild int32
	for i, b := range boxes {
		if !cube.Contains(&b.Centre) || b.Octant > 7 || !within(b.Points, nextPoint, points) || b.Parent < -1 || int(b.Parent) >= len(above) ||
			b.Parent >= 0 && !above[b.Parent].Children.Overlaps(Span{Lo: int32(i), Hi: int32(i + 1)}) {
			return false
		}
		if nextPoint = b.Points.Hi; b.Leaf() {
			continue
		}
		if !within(b.Children, nextChild, len(below)) ||
			slices.ContainsFunc(below[b.Children.Lo:b.Children.Hi], func(child octree.Box) bool { return int(child.Parent) != i }) {
			return false
		}
		nextChild = b.Children.Hi
	}
	return len(boxes) == 0 || l.Method.Levels[level].Kind != Bare
}

func soundLinks(l *octree.Level, level int) bool {
	ok := len(l.First) == len(l.Targets)+1 && l.First[0] == 0 && slices.IsSorted(l.First) && int(l.First[len(l.Targets)]) == len(l.Links)
	for _, link := range l.Links {
		ok = ok && link.Source >= 0 && int(link.Source) < len(l.Sources) && link.Offset >= 0 && int(link.Offset) < len(l.Offsets)
	}
	for _, d := range l.Offsets {
		far := max(math.Abs(d[0]), math.Abs(d[1]), math.Abs(d[2]))
		ok = ok && far >= 2 && far <= math.Ldexp(1, level) && d == [3]float64{math.Round(d[0]), math.Round(d[1]), math.Round(d[2])}
	}
	return ok
}

// checkTasks checks that each task is a part of the work that the layout calls for, or
// a message, and that they follow an order in which every message is sent before it is received.
func (p *SharedPass) checkTasks(rank, ranks int) error {
	if len(p.Origin) != len(p.Tasks) || !rising(p.Origin, math.MaxInt32) {
		return errors.New("the tasks of a share are out of order")
	}
	l, stages, routes := p.Layout, map[Task]Task{}, map[Route]bool{}
	for _, whole := range l.Whole() {
		stages[Task{Op: whole.Op, Level: whole.Level}] = whole
	}
	for level, lists := range l.Lists.Levels { // tasks on leaves are harmless where a rank has none
		for op, boxes := range map[Op]int{Aggregate: len(lists.Sources), Disaggregate: len(lists.Targets)} {
			stages[Task{Op: op, Level: uint8(level)}] = Task{Items: Span{Hi: int32(boxes)}, Rings: Span{Hi: 1}}
		}
	}
	for i, t := range p.Tasks {
		ok := int(t.Rank) == rank
		if n := len(routes); t.Op.IsMessage() {
			routes[t.Route()] = true
			ok = ok && len(routes) > n && t.Peer >= 0 && int(t.Peer) < ranks && t.Peer != t.Rank && l.soundMessage(t) &&
				n < len(p.SentAt) && (t.Op == Send && p.SentAt[n] == p.Origin[i] || t.Op == Receive && p.SentAt[n] < p.Origin[i])
		} else {
			whole := stages[Task{Op: t.Op, Level: t.Level}]
			ok = ok && filled(t.Items, 0, whole.Items.Len()) && filled(t.Rings, 0, whole.Rings.Len())
		}
		if !ok {
			return fmt.Errorf("task %d is not a %v that its rank can run", p.Origin[i], t.Op)
		}
	}
	return nil
}

// soundMessage reports whether a message lies within its array, and has the size that its task gives.
func (l *Layout) soundMessage(t Task) bool {
	if t.Field > FarSums || int(t.Level) >= len(l.Lists.Levels) || t.Field.OfPoints() && t.Level > 0 {
		return false
	}
	items, rings := len(l.boxes(int(t.Level), sideOf(t.Field))), int(l.Method.Levels[t.Level].Rings())
	if t.Field.OfPoints() {
		items, rings = l.points(sideOf(t.Field)), 1
	}
	var size int64
	var ring int32
	for _, part := range l.Messages[t.Route()] {
		if !filled(part.Rings, ring, rings) {
			return false
		}
		next := int32(0)
		for _, s := range part.Items {
			if !filled(s, next, items) {
				return false
			}
			next, size = s.Hi, size+int64(s.Len())*int64(part.Rings.Len())
		}
		ring = part.Rings.Hi
	}
	return size > 0 && t.Items.Lo == 0 && int64(t.Items.Hi) == size
}

// checkRows checks that the tasks load, or store, each row exactly once.
func (p *SharedPass) checkRows(op Op, c *octree.Cloud, rows int) error {
	wrong, seen := fmt.Errorf("the %v tasks of a share do not cover its rows exactly", op), make([]bool, rows)
	for _, t := range p.Tasks {
		for i := t.Items.Lo; t.Op == op && i < t.Items.Hi; i++ {
			for row := range c.Users(i) {
				if int(row) >= rows || seen[row] {
					return wrong
				}
				seen[row] = true
			}
		}
	}
	if slices.Contains(seen, false) {
		return wrong
	}
	return nil
}

// A Tally sums hashes of what shares must agree on, with the sign that makes the sum over all ranks zero.
type Tally [6]uint64

// addMessages adds the Sends of a pass, and takes off its Receives.
func (t *Tally) addMessages(pass int, p *SharedPass) {
	sentAt := p.SentAt
	for _, task := range p.Tasks {
		if !task.Op.IsMessage() {
			continue
		}
		r := task.Route()
		shape := fmt.Appendln(nil, pass, r, sentAt[0])
		for _, part := range p.Layout.Messages[r] {
			items := 0
			for _, s := range part.Items {
				items += s.Len()
			}
			shape = fmt.Appendln(shape, part.Rings, items)
		}
		hash := sha256.Sum256(shape)
		for i := range 4 {
			if word := binary.LittleEndian.Uint64(hash[8*i:]); task.Op == Send {
				t[i] += word
			} else {
				t[i] -= word
			}
		}
		sentAt = sentAt[1:]
	}
}

// addRows adds the rows that a rank owns, and takes off an even part of all rows.
func (t *Tally) addRows(side int, own []int32, all, rank, ranks int) {
	hash := func(row uint64) uint64 {
		row = (row + 1) * 0x9e3779b97f4a7c15
		row = (row ^ row>>32) * 0xd6e8feb86659fd93
		return row ^ row>>32
	}
	for _, row := range own {
		t[4+side] += hash(uint64(row))
	}
	for row := all * rank / ranks; row < all*(rank+1)/ranks; row++ {
		t[4+side] -= hash(uint64(row))
	}
}
