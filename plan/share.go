package plan

import (
	"errors"
	"fmt"
	"slices"

	"github.com/fmmplan/fmm/internal/octree"
)

// Share is what one rank needs of a plan. Each of its passes is complete in
// itself: it has its own points, boxes and lists, numbered from 0, and what other
// ranks contribute is written by its Receive tasks.
type Share struct {
	// Sources and Targets list the user's points that the rank owns, in rising order.
	// They are the rows of its vectors.
	Sources, Targets []int32
	Passes           []SharedPass
}

// SharedPass is one rank's part of a pass. Of a box or a point that its tasks only
// read or receive, the layout holds no more than the place.
type SharedPass struct {
	Pass
	Layout *Layout
	Origin []int32 // where each task is in the whole pass
	SentAt []int32 // for each Send and Receive in turn, where the message's Send is in the whole pass
}

// Dealer cuts shares out of the stages of a plan.
type Dealer struct {
	stages         []Stage
	messages       []Messages
	tasks          []map[int32][]int32 // of each stage and rank
	loaded, stored map[int32][]Span
}

// NewDealer takes stages that Open has validated.
func NewDealer(stages []Stage) *Dealer {
	d := &Dealer{stages: stages, loaded: stages[0].owned(Load), stored: stages[0].owned(Store)}
	for _, s := range stages {
		tasks := map[int32][]int32{}
		for i, t := range s.Tasks {
			tasks[t.Rank] = append(tasks[t.Rank], int32(i))
		}
		d.messages, d.tasks = append(d.messages, s.Layout.messagesOf(s.Tasks)), append(d.tasks, tasks)
	}
	return d
}

// Share returns the share of a rank. Its lanes keep the numbers that they have in the whole plan.
func (d *Dealer) Share(rank int32) *Share {
	lists := d.stages[0].Layout.Lists
	share := &Share{Sources: users(lists.Sources, d.loaded[rank])}
	if share.Targets = share.Sources; len(d.stages) > 1 {
		share.Targets = users(lists.Targets, d.stored[rank])
	}
	in, out := share.Sources, share.Targets
	for i, s := range d.stages {
		pass := SharedPass{Origin: d.tasks[i][rank]}
		for _, at := range pass.Origin {
			switch pass.Tasks, pass.Slots = append(pass.Tasks, s.Tasks[at]), append(pass.Slots, s.Slots[at]); s.Tasks[at].Op {
			case Send:
				pass.SentAt = append(pass.SentAt, at)
			case Receive:
				pass.SentAt = append(pass.SentAt, s.Graph.Preds(int(at))[0])
			}
		}
		pass.Layout = selectFor(s.Layout, d.messages[i], pass.Tasks, false).share(pass.Tasks, in, out)
		share.Passes, in, out = append(share.Passes, pass), out, in
	}
	return share
}

// owned lists the points that each rank loads, or stores.
func (p *Pass) owned(op Op) map[int32][]Span {
	points := map[int32][]Span{}
	for _, t := range p.Tasks {
		if t.Op == op {
			points[t.Rank] = append(points[t.Rank], t.Items)
		}
	}
	for rank, spans := range points {
		points[rank] = octree.Merge(spans)
	}
	return points
}

// checkRanks reports whether every task has a rank, and every point the same one
// in the product and in its adjoint.
func (p *Plan) checkRanks() error {
	for i := range p.Passes {
		pass := &p.Passes[i]
		for at, t := range pass.Tasks {
			if t.Rank < 0 || int(t.Rank) >= p.Ranks {
				return fmt.Errorf("task %d belongs to rank %d of %d", at, t.Rank, p.Ranks)
			}
		}
		loaded, stored := pass.owned(Load), p.Passes[len(p.Passes)-1-i].owned(Store)
		for rank, points := range loaded {
			if !slices.Equal(points, stored[rank]) {
				return errors.New("the ranks do not store the points that they load")
			}
		}
	}
	return nil
}

// users lists the user's indices at some points, in rising order.
func users(c *octree.Cloud, points []Span) (list []int32) {
	for _, s := range points {
		list = slices.Grow(list, s.Len())
		for i := s.Lo; i < s.Hi; i++ {
			for user := range c.Users(i) {
				list = append(list, user)
			}
		}
	}
	slices.Sort(list)
	return list
}
