package schedule

import (
	"slices"

	"github.com/fmmplan/fmm/plan"
)

// A dispatcher makes the decisions of a simulation.
type dispatcher interface {
	// destination is the space to which t's inputs can be sent as soon as each exists.
	destination(t int32) int32
	// place is called when t's last predecessor has ended, on the given lane
	// or -1. It returns the time at which t's inputs are at hand.
	place(t, by int32) int64
	// ready is called at that time.
	ready(t int32)
	// own gives an idle lane its next task, and spare some other task; or -1.
	own(lane int32) int32
	spare(lane int32) int32
}

// A stretch gives the real time of a task on a lane from its predicted time.
type stretch func(t, lane int32, predicted int64) int64

// A simulation plays one product, event by event.
type simulation struct {
	*traffic
	dispatcher
	stretch stretch // nil if tasks take their predicted times

	now     int64 // the makespan, once it has run
	slots   []plan.Slot
	started []int32 // the tasks in the order of their starts
	pending []int32 // predecessors that have not ended
	events  heap    // task id becomes ready, lane -1-id becomes free, or rank id-n looks for work again
	running []int32 // the last task of each lane, or -1
	idle    [][]int32
	stirred []int32 // ranks in which something has just happened
}

func (md *model) newSimulation(stretch stretch) *simulation {
	return &simulation{
		traffic: newTraffic(md), stretch: stretch, slots: make([]plan.Slot, md.n), started: make([]int32, 0, md.n),
		pending: md.inDegrees(), running: filled(int32(len(md.times)), int32(-1)), idle: make([][]int32, len(md.cpus)),
	}
}

// run plays until nothing more can happen, which is early only if a plan deadlocks.
func (s *simulation) run(d dispatcher) *simulation {
	s.dispatcher = d
	for lane := range int32(len(s.times)) {
		s.events.push(entry{s.awake(lane), -1 - lane})
	}
	for t := range s.n {
		if s.pending[t] == 0 {
			s.release(t, -1)
		}
	}
	for len(s.events) > 0 {
		s.now = s.events[0].key
		for len(s.events) > 0 && s.events[0].key == s.now {
			if id := s.events.pop().id; id < 0 {
				s.free(-1 - id)
			} else if id < s.n {
				s.announce(id)
			} else {
				s.stir(id - s.n)
			}
		}
		for _, rank := range s.stirred {
			s.idle[rank] = slices.DeleteFunc(s.idle[rank], func(lane int32) bool { return s.start(s.own(lane), lane) })
			s.idle[rank] = slices.DeleteFunc(s.idle[rank], func(lane int32) bool { return s.start(s.spare(lane), lane) })
		}
		s.stirred = s.stirred[:0]
	}
	s.now = 0
	for _, end := range s.end {
		s.now = max(s.now, end)
	}
	return s
}

func (s *simulation) stir(rank int32) {
	if !slices.Contains(s.stirred, rank) {
		s.stirred = append(s.stirred, rank)
	}
}

func (s *simulation) release(t, by int32) {
	if at := s.place(t, by); at > s.now {
		s.events.push(entry{at, t})
	} else {
		s.announce(t)
	}
}

func (s *simulation) announce(t int32) {
	s.ready(t)
	s.stir(s.rank[t])
}

// free ends a lane's task, sends its output on and releases its successors.
func (s *simulation) free(lane int32) {
	rank := int32(s.machine.Lanes[lane].Rank)
	s.idle[rank] = append(s.idle[rank], lane)
	s.stir(rank)
	t := s.running[lane]
	if t < 0 {
		return
	}
	if s.copies != nil {
		for i := s.succFirst[t]; i < s.succFirst[t+1]; i++ {
			if to := s.destination(s.succ[i]); to >= 0 && to != s.where[t] && s.carries(s.succEdge[i], s.succ[i]) {
				s.fetch(t, to, s.now, true)
			}
		}
	}
	for _, next := range s.succs(t) {
		if s.pending[next]--; s.pending[next] == 0 {
			s.release(next, lane)
		}
	}
}

// bring settles a placed task in a space, and tells when its inputs are there.
func (s *simulation) bring(t, space int32) int64 {
	if s.copies == nil {
		s.used[space] += s.Graph.Wrote[t]
		return s.now
	}
	return s.settle(t, space, s.now)
}

// start runs t on a lane, unless t is -1.
func (s *simulation) start(t, lane int32) bool {
	if t < 0 {
		return false
	}
	start, length := s.now, s.times[lane][t]
	if space := s.space(lane); space != s.where[t] { // taken from another device's queue
		s.used[s.where[t]] -= s.Graph.Wrote[t]
		start = max(start, s.bring(t, space))
	}
	if s.stretch != nil {
		length = s.stretch(t, lane, length)
	}
	s.end[t], s.running[lane] = start+length, t
	s.slots[t] = plan.Slot{Lane: lane, Start: start, End: start + length}
	s.started = append(s.started, t)
	s.events.push(entry{start + length, -1 - lane})
	return true
}
