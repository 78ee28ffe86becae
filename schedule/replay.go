package schedule

import "github.com/fmmplan/fmm/plan"

// A replayer follows the executor's rule. Each lane runs its tasks in order. A
// CPU worker whose next task is not ready, or that has none left, claims its
// rank's next floating task if that one is ready.
type replayer struct {
	*simulation
	lane     []int32
	queues   [][]int32 // what is left of each lane
	floating [][]int32 // and of each rank's floating tasks
	isReady  []bool
}

func (md *model) replay(l layout, stretch stretch) *simulation {
	r := &replayer{
		simulation: md.newSimulation(stretch), lane: l.lane,
		queues: make([][]int32, len(md.times)), floating: make([][]int32, len(md.cpus)), isReady: make([]bool, md.n),
	}
	for _, t := range l.order {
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
func (r *replayer) ready(t int32)          { r.isReady[t] = true }
func (r *replayer) own(lane int32) int32   { return r.head(&r.queues[lane]) }

func (r *replayer) spare(lane int32) int32 {
	if r.isGPU(lane) {
		return -1
	}
	return r.head(&r.floating[r.machine.Lanes[lane].Rank])
}

// head takes the first task of a queue if it is ready.
func (r *replayer) head(queue *[]int32) int32 {
	if len(*queue) == 0 || !r.isReady[(*queue)[0]] {
		return -1
	}
	t := (*queue)[0]
	*queue = (*queue)[1:]
	return t
}
