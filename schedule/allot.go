package schedule

import "github.com/fmmplan/fmm/plan"

// A side is the sort of lane that a task is meant for.
type side uint8

const (
	onCPU    side = iota
	onGPU         // or on a CPU if no GPU has room
	onEither      // wherever it ends first
	afloat        // filler for the CPU workers
)

// cpuSides leaves everything to the CPUs, with the near field as filler.
func (md *model) cpuSides() []side {
	sides := make([]side, md.n)
	for t, task := range md.Tasks {
		if task.Op == plan.Near {
			sides[t] = afloat
		}
	}
	return sides
}

// allot gives the GPUs of each rank the tasks of its list, in turn, while they
// have room and stay busy for no more than load times as long as the CPUs.
// Near tasks count towards that but stay afloat, for the lister to top up with.
//
// Earliest finish alone cannot do this: it sees that a task would end sooner
// on an idle device, but not what else that device could have done meanwhile.
func (md *model) allot(lists [][]int32, load float64) []side {
	sides, g := md.cpuSides(), md.Graph
	held := filled(md.n, int32(-1)) // the last rank whose GPUs hold each output
	for r, tasks := range lists {
		rank := int32(r)
		var onCPUs, onGPUs, room int64
		for _, t := range tasks {
			onCPUs += md.cpuTime[t]
		}
		for _, lane := range md.gpus[rank] {
			room += max(0, md.machine.Spaces[md.space(lane)].Bytes-md.GPUTables)
		}
		share := load * float64(len(md.gpus[rank])) / float64(len(md.cpus[rank]))
		var blocks []int32
		for _, t := range tasks {
			if md.gpuTime[t] == never || float64(onGPUs+md.gpuTime[t]) > share*float64(onCPUs-md.cpuTime[t]) {
				continue
			}
			blocks = append(blocks[:0], t)
			for e := g.First[t]; e < g.First[t+1]; e++ {
				if md.carries(e, t) {
					blocks = append(blocks, g.Pred[e])
				}
			}
			var need int64
			for _, b := range blocks {
				if held[b] != rank {
					need += g.Wrote[b]
				}
			}
			if need > room {
				continue
			}
			for _, b := range blocks {
				held[b] = rank
			}
			if room -= need; sides[t] != afloat {
				sides[t] = onGPU
			}
			onCPUs, onGPUs = onCPUs-md.cpuTime[t], onGPUs+md.gpuTime[t]
		}
	}
	return sides
}

// byPlace lists each rank's tasks by how far along their stage they lie, so
// that any start of the list is about the same region of every level.
func (md *model) byPlace() [][]int32 {
	place := make([]int64, md.n)
	for _, stage := range md.stages(func(t int32) int32 { return md.rank[t] }) {
		md.cut(stage, 1, func(t int32, _ int, progress float64) { place[t] = int64(progress * (1 << 30)) })
	}
	ranks := make([][]int32, md.machine.Ranks)
	for _, t := range sortedBy(md.n, func(t int32) int64 { return place[t] }) {
		ranks[md.rank[t]] = append(ranks[md.rank[t]], t)
	}
	return ranks
}

// lanesFor lists the lanes of t's rank that are on a side.
func (md *model) lanesFor(t int32, s side) []int32 {
	if s == onGPU {
		return md.gpus[md.rank[t]]
	}
	return md.cpus[md.rank[t]]
}

// timeOn is t's time on a side.
func (md *model) timeOn(t int32, s side) int64 {
	switch s {
	case onGPU:
		return md.gpuTime[t]
	case onEither:
		return md.fastest(t)
	}
	return md.cpuTime[t]
}
