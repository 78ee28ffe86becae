package replay

import (
	"math"
	"sync/atomic"
	"time"

	"github.com/fmmplan/fmm/plan"
)

const (
	// patience is how long a worker with nothing of its own to run, and no
	// floating task, waits before it takes the plan to have been upset.
	patience = 10 * time.Microsecond
	// lookahead is how many unclaimed tasks of each lane it then examines.
	lookahead = 64
)

// A task's state, above the run's base.
const (
	claimed = 1
	done    = 2
)

// static follows the plan. A worker runs its lane in order and publishes its
// position in one counter. When its next task has to wait, or its lane is over,
// it claims the next floating task. Only if that leaves it idle for longer than
// its patience, as when another process has taken a core, does it rescue a
// ready task out of turn from any lane.
//
// Nothing is cleared between runs: every shared word is read against a base
// that rises by more than a run can add.
//
// Safety. A task starts only after a compare-and-swap has claimed it, so it
// runs once. A lane's counter passes a task only when that task and all before
// it in the lane have ended, whoever ran them. A task starts either when every
// wait of its lane up to its own has been met, which covers the waits pruned
// from it, or when each of its predecessors has been seen to have ended.
//
// Progress. The pass is in topological order and so is each lane, merged or
// not. If no task is running, the first unclaimed task of the pass is therefore
// ready and is the first unclaimed one of its lane, or of the floating tasks,
// where any worker finds it before it parks.
type static struct {
	graph    *plan.Graph
	lanes    []lane
	floating []int32
	places   []place         // for each task
	words    []atomic.Uint64 // counters and states, those of a lane together
	base     uint64
	_        pad
	floated  atomic.Uint64 // base plus the floating tasks claimed
	_        pad
}

// A wait is met once a word has reached the run's base plus a value: a lane's
// counter a position, or a task's state done.
type wait struct{ word, value int32 }

// place says where the progress of a task shows.
type place struct {
	state  int32 // its own word
	passed wait  // met when its lane has passed it or, if it floats, when it has ended
}

type lane struct {
	tasks   []int32
	waits   []wait  // of all its tasks in order, less those that earlier ones imply
	needs   []int32 // how many of waits each task needs
	counter int32   // the word for the tasks passed; their states follow at a distance
	_       pad

	// Private to the lane's worker.
	base      uint64  // of the run that the rest belongs to
	next, met int32   // the tasks passed and the waits seen met
	unclaimed []int32 // for each lane, a position before which all is claimed
	rescuing  bool    // the last task was out of turn
	_         pad
}

// gap is the number of words that keeps two others on different cache lines.
const gap = int32(len(pad{}) / 8)

func newStatic(slots []plan.Slot, graph *plan.Graph, workers int, pending bool) *static {
	s := &static{graph: graph, lanes: make([]lane, workers), places: make([]place, len(slots))}
	planned := workers
	for _, slot := range slots {
		planned = max(planned, int(slot.Lane)+1)
	}
	for t, slot := range slots {
		switch {
		case workers == 1 && !pending: // alone, the pass's own order never waits
			s.lanes[0].tasks = append(s.lanes[0].tasks, int32(t))
		case slot.Lane < 0:
			s.floating = append(s.floating, int32(t))
		default: // neighbouring lanes share data, so they merge
			l := &s.lanes[int(slot.Lane)*workers/planned]
			l.tasks = append(l.tasks, int32(t))
		}
	}
	word := gap
	for i := range s.lanes {
		l := &s.lanes[i]
		l.counter = word
		l.unclaimed = make([]int32, workers, workers+len(pad{})/4)
		word += gap
		for position, t := range l.tasks {
			s.places[t] = place{word, wait{l.counter, int32(position) + 1}}
			word++
		}
		word += gap
	}
	for _, t := range s.floating {
		s.places[t] = place{word, wait{word, done}}
		word++
	}
	s.words = make([]atomic.Uint64, word+gap)
	s.deriveWaits()
	return s
}

// deriveWaits turns edges into waits. A task waits for the last of its
// predecessors in each other lane, unless its lane has already waited for as much.
func (s *static) deriveWaits() {
	known := make([]int32, len(s.words))
	for i := range s.lanes {
		l := &s.lanes[i]
		clear(known)
		known[l.counter] = math.MaxInt32
		l.needs = make([]int32, len(l.tasks))
		for position, t := range l.tasks {
			preds := s.graph.Preds(int(t))
			for j := len(preds) - 1; j >= 0; j-- {
				if w := s.places[preds[j]].passed; w.value > known[w.word] {
					known[w.word] = w.value
					l.waits = append(l.waits, w)
				}
			}
			l.needs[position] = int32(len(l.waits))
		}
	}
}

func (s *static) reset() {
	s.base += uint64(len(s.places)) + done
	if len(s.floating) > 0 {
		s.floated.Store(s.base)
	}
}

func (s *static) reached(w wait) bool { return s.words[w.word].Load() >= s.base+uint64(w.value) }

// ready checks a task against the graph itself, last predecessor first.
func (s *static) ready(task int32) bool {
	preds := s.graph.Preds(int(task))
	for j := len(preds) - 1; j >= 0; j-- {
		if p := &s.places[preds[j]]; !s.reached(p.passed) && !s.reached(wait{p.state, done}) {
			return false
		}
	}
	return true
}

func (s *static) claim(task int32) bool {
	state := &s.words[s.places[task].state]
	old := state.Load()
	return old <= s.base && state.CompareAndSwap(old, s.base+claimed)
}

func (s *static) take(worker int, idle time.Duration) int {
	l := &s.lanes[worker]
	if l.base != s.base {
		l.base, l.next, l.met, l.rescuing = s.base, 0, 0, false
		clear(l.unclaimed)
		s.words[l.counter].Store(s.base)
	}
	if task := s.takeOwn(l); task >= 0 {
		return task
	}
	if task := s.takeFloating(); task >= 0 {
		return task
	}
	if l.rescuing || idle >= patience || idle > 0 && s.anyAbsent() {
		if task := s.rescue(l); task >= 0 {
			l.rescuing = true
			return task
		}
	}
	if s.allClaimed(l) {
		return exhausted
	}
	return blocked
}

// anyAbsent reports whether some worker has yet to join the run. Waking takes
// far longer than patience, so there is no point in waiting for that one.
func (s *static) anyAbsent() bool {
	for i := range s.lanes {
		if !s.reached(wait{s.lanes[i].counter, 0}) {
			return true
		}
	}
	return false
}

// takeOwn claims the lane's next task if its waits are met.
func (s *static) takeOwn(l *lane) int {
	for int(l.next) < len(l.tasks) {
		task := l.tasks[l.next]
		if s.reached(wait{s.places[task].state, done}) { // rescued
			s.advance(l)
			continue
		}
		for l.met < l.needs[l.next] && s.reached(l.waits[l.met]) {
			l.met++
		}
		if l.met < l.needs[l.next] {
			break
		}
		if l.rescuing = !s.claim(task); !l.rescuing {
			return int(task)
		}
		break
	}
	return blocked
}

func (s *static) advance(l *lane) {
	l.next++
	s.words[l.counter].Store(s.base + uint64(l.next))
}

// takeFloating claims the next floating task if it is ready.
func (s *static) takeFloating() int {
	for len(s.floating) > 0 {
		seen := s.floated.Load()
		i := int(seen - s.base)
		if i == len(s.floating) || !s.ready(s.floating[i]) {
			break
		}
		if s.floated.CompareAndSwap(seen, seen+1) {
			return int(s.floating[i])
		}
	}
	return blocked
}

// rest is lane i from its first unclaimed task on, as the worker of own sees it.
func (s *static) rest(own *lane, i int) []int32 {
	l := &s.lanes[i]
	position := own.unclaimed[i]
	if passed := s.words[l.counter].Load(); passed > s.base {
		position = max(position, int32(passed-s.base))
	}
	for int(position) < len(l.tasks) && s.reached(wait{s.places[l.tasks[position]].state, claimed}) {
		position++
	}
	own.unclaimed[i] = position
	return l.tasks[position:]
}

// rescue claims the earliest ready task near the front of any lane.
func (s *static) rescue(own *lane) int {
	for {
		best := int32(math.MaxInt32)
		for i := range s.lanes {
			examined := 0
			for _, task := range s.rest(own, i) {
				if task > best || examined == lookahead {
					break
				}
				if s.reached(wait{s.places[task].state, claimed}) {
					continue
				}
				if examined++; s.ready(task) {
					best = task
				}
			}
		}
		if best == math.MaxInt32 {
			return blocked
		}
		if s.claim(best) {
			return int(best)
		}
	}
}

func (s *static) allClaimed(own *lane) bool {
	if n := len(own.tasks); int(own.next) < n && !s.reached(wait{s.places[own.tasks[n-1]].state, claimed}) {
		return false // known without reading another worker's lines
	}
	for i := range s.lanes {
		if len(s.rest(own, i)) > 0 {
			return false
		}
	}
	return len(s.floating) == 0 || int(s.floated.Load()-s.base) == len(s.floating)
}

// finish ends a task that ran out of turn with one store to its state and
// nothing else. A task that ends on another goroutine needs no more than that.
func (s *static) finish(worker, task int) {
	if l := &s.lanes[worker]; int(l.next) < len(l.tasks) && int(l.tasks[l.next]) == task {
		s.advance(l)
		return
	}
	s.words[s.places[task].state].Store(s.base + done)
}
