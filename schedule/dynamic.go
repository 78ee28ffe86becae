package schedule

import "github.com/fmmplan/fmm/plan"

// A tuning is one setting of the run-time schedulers.
type tuning struct {
	policy Policy
	// pool keeps near tasks that suit the CPUs in one queue of last resort,
	// where they neither hide urgent work nor make the CPUs look busy, and
	// lets idle lanes take from the others' queues.
	pool bool
	// greedy lets idle GPUs take from the pool too.
	greedy bool
}

// tunings lists the settings to try for a policy. The first is the textbook's.
func (md *model) tunings(policy Policy) []tuning {
	all := []tuning{{policy, false, false}, {policy, true, false}}
	if policy != Fixed && len(md.machine.Spaces) > md.machine.Ranks {
		all = append(all, tuning{policy, true, true})
	}
	return all
}

// A dealer decides at run time. It gives each task to a lane when its
// predecessors have ended, and starts fetching its inputs there at once. Lanes
// run their ready tasks by priority. It knows the predicted times only, and
// its decisions cost nothing.
type dealer struct {
	*simulation
	tuning
	urgency []int64 // upward ranks
	lane    []int32 // where each task was dealt; plan.Floating for the pool
	queues  []heap  // by lane
	load    []int64 // the predicted time of what was dealt to each lane and has not started
	busy    []int64 // the predicted end of what has
	pools   []heap  // by rank
	pooled  []int64
	turn    int
}

func (md *model) deal(tn tuning, urgency []int64, stretch stretch) *simulation {
	lanes, ranks := len(md.times), len(md.cpus)
	d := &dealer{
		simulation: md.newSimulation(stretch), tuning: tn, urgency: urgency, lane: make([]int32, md.n),
		queues: make([]heap, lanes), load: make([]int64, lanes), busy: make([]int64, lanes),
		pools: make([]heap, ranks), pooled: make([]int64, ranks),
	}
	for lane := range int32(lanes) {
		d.busy[lane] = md.awake(lane)
	}
	return d.run(d)
}

// destination is known beforehand where a task has only one space to run in.
func (d *dealer) destination(t int32) int32 {
	if len(d.gpus[d.rank[t]]) == 0 || !d.mayUseGPU(t) {
		return d.host(t)
	}
	return -1
}

func (d *dealer) mayUseGPU(t int32) bool {
	return d.gpuTime[t] != never && (d.policy != Fixed || d.Tasks[t].Op == plan.Translate)
}

// suitsGPU reports whether t would rather run on a GPU.
func (d *dealer) suitsGPU(t int32) bool {
	return len(d.gpus[d.rank[t]]) > 0 && d.mayUseGPU(t) && (d.policy == Fixed || d.gpuTime[t] < d.cpuTime[t])
}

func (d *dealer) place(t, by int32) int64 {
	if d.pool && d.Tasks[t].Op == plan.Near && !d.suitsGPU(t) {
		d.lane[t] = plan.Floating
		d.pooled[d.rank[t]] += d.cpuTime[t]
		return d.bring(t, d.host(t))
	}
	var lane int32
	if d.policy == Steal {
		lane = d.nearest(t, by)
	} else {
		lane = d.soonest(t)
	}
	d.lane[t] = lane
	d.load[lane] += d.times[lane][t]
	return d.bring(t, d.space(lane))
}

// drained is when a lane is predicted to run out of work.
func (d *dealer) drained(lane int32) int64 { return max(d.now, d.busy[lane]) + d.load[lane] }

// soonest picks the lane on which t is predicted to end first, copies included.
func (d *dealer) soonest(t int32) int32 {
	best, bestEnd := int32(-1), int64(never)
	try := func(lanes []int32) {
		var ready, busy int64
		if d.copies != nil {
			ready, busy = d.gather(t, d.space(lanes[0]), d.now, false)
		}
		for _, lane := range lanes {
			if end := max(ready, d.drained(lane)) + busy + d.times[lane][t]; end < bestEnd {
				best, bestEnd = lane, end
			}
		}
	}
	gpus := d.gpus[d.rank[t]]
	for i, lane := range gpus {
		// With a pool, the CPUs always have work waiting, so only a task's speed-up says where it belongs.
		if d.mayUseGPU(t) && (!d.pool || d.suitsGPU(t)) && d.fits(t, lane) {
			try(gpus[i : i+1])
		}
	}
	if best < 0 || d.policy != Fixed {
		try(d.cpus[d.rank[t]])
	}
	return best
}

// nearest keeps t on the lane that released it if that suits it, or else takes turns.
func (d *dealer) nearest(t, by int32) int32 {
	pick := func(lanes []int32) int32 {
		if by >= lanes[0] && by <= lanes[len(lanes)-1] {
			return by
		}
		d.turn++
		return lanes[d.turn%len(lanes)]
	}
	if d.suitsGPU(t) {
		if lane := pick(d.gpus[d.rank[t]]); d.fits(t, lane) {
			return lane
		}
	}
	return pick(d.cpus[d.rank[t]])
}

func (d *dealer) ready(t int32) {
	if d.lane[t] == plan.Floating {
		d.pools[d.rank[t]].push(entry{0, t})
	} else {
		d.queues[d.lane[t]].push(entry{-d.urgency[t], t})
	}
}

func (d *dealer) own(lane int32) int32 { return d.take(lane, lane) }

// take moves the most urgent task of a queue to a lane.
func (d *dealer) take(from, lane int32) int32 {
	if len(d.queues[from]) == 0 {
		return -1
	}
	t := d.queues[from].pop().id
	d.load[from] -= d.times[from][t]
	d.busy[lane] = d.now + d.times[lane][t]
	return t
}

// spare steals the most urgent task from a lane of the same sort, then tries
// the pool, and then the other sort.
func (d *dealer) spare(lane int32) int32 {
	if !d.pool && d.policy != Steal {
		return -1
	}
	rank := d.machine.Lanes[lane].Rank
	same, other := d.cpus[rank], d.gpus[rank]
	if d.isGPU(lane) {
		same, other = other, same
	}
	if t := d.steal(same, lane); t >= 0 {
		return t
	}
	if pool := &d.pools[rank]; len(*pool) > 0 {
		t := (*pool)[0].id
		if !d.isGPU(lane) || d.greedy && d.times[lane][t] < d.pooled[rank]/int64(len(other)) && d.fits(t, lane) {
			pool.pop()
			d.pooled[rank] -= d.cpuTime[t]
			d.busy[lane] = d.now + d.times[lane][t]
			return t
		}
	}
	if d.policy == Fixed {
		return -1
	}
	return d.steal(other, lane)
}

// steal robs another device only if the task would end before that device's queue does.
func (d *dealer) steal(victims []int32, lane int32) int32 {
	best := int32(-1)
	for _, v := range victims {
		if len(d.queues[v]) == 0 || best >= 0 && !d.queues[v][0].before(d.queues[best][0]) {
			continue
		}
		if t := d.queues[v][0].id; d.space(v) != d.space(lane) {
			if d.isGPU(lane) && !d.fits(t, lane) {
				continue
			}
			if ready, _ := d.gather(t, d.space(lane), d.now, false); max(ready, d.now)+d.times[lane][t] >= d.drained(v) {
				continue
			}
		}
		best = v
	}
	if best < 0 {
		return -1
	}
	return d.take(best, lane)
}
