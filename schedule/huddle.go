package schedule

import (
	"slices"

	"github.com/fmmplan/fmm/plan"
)

const (
	// crossing is the nanoseconds that a byte costs for being read on another
	// core than wrote it. That is for cores that share no cache; neighbours pay less.
	crossing = 0.3
	// huddleTasks bounds the problems whose fields may stay in a core's own cache.
	huddleTasks = 500
)

// huddle tries a plan with its fixed tasks on half of the lanes, while the
// others work through the floating tasks and only then share what is left. In a
// small problem most of the fields then never leave the core that wrote them.
// It returns whichever of the two plans is better once that is counted.
func (md *model) huddle(spread layout) layout {
	if md.n > huddleTasks || md.machine.Ranks > 1 {
		return spread
	}
	l := layout{spread.order, slices.Clone(spread.lane)}
	for t, lane := range l.lane {
		if lane != plan.Floating {
			l.lane[t] = lane / 2
		}
	}
	rescued := md.replay(l, true, nil)
	for t, lane := range l.lane {
		if lane != plan.Floating {
			l.lane[t] = rescued.slots[t].Lane
		}
	}
	l.order = rescued.started
	if md.replay(l, false, nil).withCrossings() < md.replay(spread, false, nil).withCrossings() {
		return l
	}
	return spread
}

// withCrossings is the makespan plus each lane's share of the cost of outputs read on other lanes.
func (s *simulation) withCrossings() float64 {
	g, crossed := s.Graph, make([]int64, s.n)
	var bytes int64
	for t := range s.n {
		for e := g.First[t]; e < g.First[t+1]; e++ {
			if p := g.Pred[e]; s.slots[p].Lane != s.slots[t].Lane {
				more := min(g.Bytes[e], g.Wrote[p]-crossed[p]) // a second reader finds them in its cache
				crossed[p] += more
				bytes += more
			}
		}
	}
	return float64(s.now) + crossing*float64(bytes)/float64(len(s.times))
}
