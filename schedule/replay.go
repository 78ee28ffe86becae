package schedule

import "github.com/fmmplan/fmm/plan"

// The executor's settings for taking tasks out of turn.
const (
	patience  = 10_000 // nanoseconds without work before a worker does so
	lookahead = 64     // how far into a lane it looks
)

// A replayer follows the executor's rule. Each lane runs its tasks in order. A
// CPU worker whose next task is not ready, or that has none left, claims its
// rank's next floating task if that one is ready. Failing that too for a
// while, it rescues the earliest ready task near the front of any CPU lane.
type replayer struct {
	*simulation
	layout
	queues   [][]int32 // what is left of each lane
	floating [][]int32 // and of each rank's floating tasks
	state    []progress

	position []int32 // of each task in the order
	stranded []heap  // by rank, the tasks that are or were ready on CPU lanes; nil without rescue
	rescueAt []int64 // when each lane's patience ends, or -1 if it has just had work in turn
}

type progress uint8

const (
	waiting progress = iota
	isReady
	claimed
)

func (md *model) replay(l layout, rescue bool, stretch stretch) *simulation {
	r := &replayer{
		simulation: md.newSimulation(stretch), layout: l, state: make([]progress, md.n), position: make([]int32, md.n),
		queues: make([][]int32, len(md.times)), floating: make([][]int32, len(md.cpus)),
		rescueAt: filled(int32(len(md.times)), int64(-1)),
	}
	if rescue {
		r.stranded = make([]heap, len(md.cpus))
	}
	for i, t := range l.order {
		r.position[t] = int32(i)
		if lane := l.lane[t]; lane == plan.Floating {
			r.floating[md.rank[t]] = append(r.floating[md.rank[t]], t)
		} else {
			r.queues[lane] = append(r.queues[lane], t)
		}
	}
	return r.run(r)
}

func (r *replayer) destination(t int32) int32 {
	if r.lane[t] == plan.Floating {
		return r.host(t)
	}
	return r.space(r.lane[t])
}

func (r *replayer) place(t, _ int32) int64 { return r.bring(t, r.destination(t)) }

func (r *replayer) ready(t int32) {
	r.state[t] = isReady
	if r.stranded != nil && r.lane[t] != plan.Floating && !r.isGPU(r.lane[t]) {
		r.stranded[r.rank[t]].push(entry{int64(r.position[t]), t})
	}
}

func (r *replayer) own(lane int32) int32 { return r.head(&r.queues[lane], lane) }

func (r *replayer) spare(lane int32) int32 {
	if r.isGPU(lane) {
		return -1
	}
	rank := int32(r.machine.Lanes[lane].Rank)
	if t := r.head(&r.floating[rank], lane); t >= 0 || r.stranded == nil {
		return t
	}
	if r.rescueAt[lane] < 0 {
		r.rescueAt[lane] = r.now + patience
		r.events.push(entry{r.rescueAt[lane], r.n + rank})
	}
	if r.now < r.rescueAt[lane] {
		return -1
	}
	return r.rescue(&r.stranded[rank])
}

// head gives a lane the first unclaimed task of a queue, if it is ready.
func (r *replayer) head(queue *[]int32, lane int32) int32 {
	r.skipClaimed(queue)
	if len(*queue) == 0 || r.state[(*queue)[0]] != isReady {
		return -1
	}
	t := (*queue)[0]
	r.state[t], r.rescueAt[lane] = claimed, -1
	return t
}

func (r *replayer) skipClaimed(queue *[]int32) {
	for len(*queue) > 0 && r.state[(*queue)[0]] == claimed {
		*queue = (*queue)[1:]
	}
}

// rescue claims the earliest ready task, unless it lies too deep in its lane.
func (r *replayer) rescue(ready *heap) int32 {
	for ; len(*ready) > 0; ready.pop() {
		t := (*ready)[0].id
		if r.state[t] == claimed {
			continue
		}
		queue := &r.queues[r.lane[t]]
		if r.skipClaimed(queue); len(*queue) > lookahead && r.position[(*queue)[lookahead]] <= r.position[t] {
			break
		}
		r.state[t] = claimed
		return t
	}
	return -1
}
