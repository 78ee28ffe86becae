package plan

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
)

// Piece is a part of an array that one task writes.
type Piece struct {
	Task         int32
	Items, Rings Span
}

// Writers finds which tasks wrote the parts of arrays.
type Writers map[Array][]written

type written struct {
	Piece
	reach int32 // the highest Items.Hi among this piece and those before it
}

// NewWriters indexes the writes among each task's accesses.
func NewWriters(accesses [][]Access) Writers {
	w := Writers{}
	for task, list := range accesses {
		for _, a := range list {
			for _, items := range a.Items {
				if a.Write {
					w[a.Array] = append(w[a.Array], written{Piece: Piece{int32(task), items, a.Rings}})
				}
			}
		}
	}
	for _, pieces := range w {
		slices.SortStableFunc(pieces, func(a, b written) int { return cmp.Compare(a.Items.Lo, b.Items.Lo) })
		var reach int32
		for i := range pieces {
			reach = max(reach, pieces[i].Items.Hi)
			pieces[i].reach = reach
		}
	}
	return w
}

// Each calls visit with every part of a read, and the task that wrote that part.
func (w Writers) Each(read Access, visit func(Piece)) {
	pieces := w[read.Array]
	for _, items := range read.Items {
		pieces = pieces[sort.Search(len(pieces), func(i int) bool { return pieces[i].reach > items.Lo }):]
		for i := 0; i < len(pieces) && pieces[i].Items.Lo < items.Hi; i++ {
			if p := &pieces[i]; p.Items.Overlaps(items) && p.Rings.Overlaps(read.Rings) {
				visit(Piece{p.Task, p.Items.Clip(items), p.Rings.Clip(read.Rings)})
			}
		}
	}
}

// Graph derives the dependencies of tasks from their accesses. It fails if a
// task comes before one whose output it reads. What another rank wrote is read
// from the Receive that brings it.
func (l *Layout) Graph(tasks []Task) (*Graph, error) {
	accesses := l.accessesOf(tasks)
	writers := NewWriters(accesses)
	relay, err := l.newRelay(tasks, accesses, writers)
	if err != nil {
		return nil, err
	}
	g := &Graph{First: make([]int32, 1, len(tasks)+1), Wrote: make([]int64, len(tasks))}
	read := make([]int64, len(tasks)) // from each task, by the current one
	for i, list := range accesses {
		for _, a := range list {
			size := l.ItemBytes(a.Array) * int64(l.Problem.RHS)
			if a.Write {
				for _, items := range a.Items {
					g.Wrote[i] += size * int64(items.Len()) * int64(a.Rings.Len())
				}
				continue
			}
			writers.Each(a, func(p Piece) {
				if from := tasks[p.Task].Rank; from != tasks[i].Rank {
					p.Task = relay.receives[Route{a.Array, from, tasks[i].Rank}]
				}
				if read[p.Task] == 0 {
					g.Pred = append(g.Pred, p.Task)
				}
				read[p.Task] += size * int64(p.Items.Len()) * int64(p.Rings.Len())
			})
		}
		if t := tasks[i]; relay != nil && t.Op.IsMessage() {
			g.Wrote[i] = l.MessageBytes(t) * int64(l.Problem.RHS)
			if send := relay.sends[t.Route()]; t.Op == Receive {
				g.Pred, read[send] = append(g.Pred, send), g.Wrote[i]
			}
		}
		g.First = append(g.First, int32(len(g.Pred)))
		slices.Sort(g.Preds(i))
		for _, pred := range g.Preds(i) {
			if int(pred) >= i {
				return nil, fmt.Errorf("task %d comes before task %d, whose output it reads", i, pred)
			}
			g.Bytes, read[pred] = append(g.Bytes, read[pred]), 0
		}
	}
	return g, nil
}
