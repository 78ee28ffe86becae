package schedule

import (
	"slices"

	"github.com/fmmplan/fmm/plan"
)

// A layout is a static plan without its times.
type layout struct {
	order []int32 // topological
	lane  []int32 // of each task, or plan.Floating
}

// A lister puts tasks on lanes, one at a time, where they end earliest.
type lister struct {
	*traffic
	recipe
	lane  []int32
	lanes []timeline
	load  []int64 // the time of each rank's tasks that are not on its GPUs
}

// list follows a recipe.
//
// Floating tasks take no room on the lanes, since they fill whatever is left.
// What depends on them goes to the ends of the lanes, in turns: a lane that
// waited for one earlier would spend the filler that later has to make up for
// a slow core.
func (md *model) list(r recipe) layout {
	ls := &lister{traffic: newTraffic(md), recipe: r, lane: make([]int32, md.n), lanes: make([]timeline, len(md.times))}
	ls.load = make([]int64, len(md.cpus))
	for t, rank := range md.rank {
		ls.load[rank] += md.cpuTime[t]
	}
	minGap := [2]int64{md.shortTime(r.sides, onCPU), md.shortTime(r.sides, onGPU)}
	for l := range int32(len(ls.lanes)) {
		ls.lanes[l] = timeline{end: md.awake(l), minGap: minGap[0]}
		if md.isGPU(l) {
			ls.lanes[l].minGap = minGap[1]
		}
	}

	// after is one more than the last floating task that each task is or depends on.
	after := make([]int32, md.n)
	for t := range md.n {
		if r.sides[t] == afloat {
			after[t] = t + 1
		}
		if after[t] > 0 {
			for _, s := range md.succs(t) {
				after[s] = max(after[s], after[t])
			}
		}
	}

	for _, t := range r.order {
		if after[t] == 0 {
			ls.place(t)
		}
	}
	if r.reach > 0 {
		// Only filler whose inputs all have their places can go to a GPU.
		filler := make([][]int32, len(md.cpus))
		for t := range md.n {
			if r.sides[t] == afloat && !slices.ContainsFunc(md.preds(t), func(from int32) bool { return after[from] > 0 }) {
				filler[md.rank[t]] = append(filler[md.rank[t]], t)
			}
		}
		for rank, tasks := range filler {
			for _, t := range ls.topUp(rank, tasks) {
				after[t] = 0
			}
		}
	}
	order := sortedBy(md.n, func(t int32) int64 {
		if after[t] > 0 {
			return never + int64(after[t])
		}
		return ls.end[t] - md.times[ls.lane[t]][t]
	})
	turn := make([]int, len(md.cpus))
	for _, t := range order {
		if after[t] == 0 {
			continue
		}
		if rank := md.rank[t]; r.sides[t] == afloat {
			ls.lane[t] = plan.Floating
		} else {
			ls.lane[t] = md.cpus[rank][turn[rank]%len(md.cpus[rank])]
			turn[rank]++
		}
	}
	return layout{order, ls.lane}
}

// shortTime is half the mean time of the tasks on a side. Shorter gaps are
// seldom of use, and would crowd the useful ones out of the search.
func (md *model) shortTime(sides []side, s side) int64 {
	var total, count int64
	for t := range md.n {
		if sides[t] == s {
			total, count = total+md.timeOn(t, s), count+1
		}
	}
	return total / (2*count + 1)
}

// place books t on its best lane.
func (ls *lister) place(t int32) {
	liked, best, bestEnd := ls.liked(t), int32(-1), int64(never)
	try := func(lane int32, ready int64) (waits bool) {
		length := ls.times[lane][t]
		start, _ := ls.lanes[lane].earliest(ready, length)
		end := start + length
		if lane == liked && !ls.isGPU(lane) {
			end -= ls.slack
		}
		if end < bestEnd || end == bestEnd && lane == liked {
			best, bestEnd = lane, end
		}
		return start > ready
	}

	s := ls.sides[t]
	if s != onCPU {
		for _, lane := range ls.lanesFor(t, onGPU) {
			if ls.fits(t, lane) {
				// A copy also delays the copies that come after it.
				ready, busy := ls.gather(t, ls.space(lane), 0, false)
				try(lane, ready+busy)
			}
		}
	}
	if s == onEither {
		ready, busy := ls.gather(t, ls.host(t), 0, false)
		for _, lane := range ls.lanesFor(t, onCPU) {
			try(lane, ready+busy)
		}
	}

	if best >= 0 {
		ls.book(t, best, ls.settle(t, ls.space(best), 0))
		return
	}
	ready := ls.settle(t, ls.host(t), 0)
	if liked < 0 || ls.space(liked) != ls.host(t) || try(liked, ready) {
		for _, lane := range ls.lanesFor(t, onCPU) {
			try(lane, ready)
		}
	}
	ls.book(t, best, ready)
}

func (ls *lister) book(t, lane int32, ready int64) {
	length := ls.times[lane][t]
	ls.lane[t], ls.end[t] = lane, ls.lanes[lane].reserve(ready, length)+length
	if ls.isGPU(lane) {
		ls.load[ls.rank[t]] -= ls.cpuTime[t]
	}
}

// topUp fills the idle time of a rank's GPUs from its filler, for as long as
// they still end before its CPUs. It returns the tasks that it took.
func (ls *lister) topUp(rank int, filler []int32) (taken []int32) {
	var mean int64
	for _, t := range filler {
		mean += ls.gpuTime[t] / int64(len(filler))
	}
	for _, lane := range ls.gpus[rank] {
		ls.lanes[lane].forget(mean)
	}
	for _, t := range filler {
		best := int32(-1)
		bestEnd := int64(ls.reach * float64(ls.load[rank]-ls.cpuTime[t]) / float64(len(ls.cpus[rank])))
		for _, lane := range ls.gpus[rank] {
			length := ls.times[lane][t]
			if start, _ := ls.lanes[lane].earliest(0, length); start+length >= bestEnd || !ls.fits(t, lane) {
				continue
			}
			ready, _ := ls.gather(t, ls.space(lane), 0, false)
			if start, _ := ls.lanes[lane].earliest(ready, length); start+length < bestEnd {
				best, bestEnd = lane, start+length
			}
		}
		if best >= 0 {
			ls.book(t, best, ls.settle(t, ls.space(best), 0))
			taken = append(taken, t)
		}
	}
	return taken
}

// liked is the lane that t prefers, or -1.
func (ls *lister) liked(t int32) int32 {
	if ls.home != nil {
		return ls.home[t]
	}
	g, lane, most := ls.Graph, int32(-1), int64(0)
	for e := g.First[t]; e < g.First[t+1]; e++ {
		if g.Bytes[e] > most {
			lane, most = ls.lane[g.Pred[e]], g.Bytes[e]
		}
	}
	return lane
}
