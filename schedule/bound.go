package schedule

import (
	"cmp"
	"slices"

	"github.com/fmmplan/fmm/costmodel"
)

// Bound holds two times, in nanoseconds, that no schedule can beat.
type Bound struct {
	Path int64 // the longest chain of tasks, each on its fastest device
	Work int64 // the busiest rank's work, divided ideally among its CPUs and GPUs
}

// Makespan is the greater of the two.
func (b Bound) Makespan() int64 { return max(b.Path, b.Work) }

// LowerBound bounds the time of p on m from below. It leaves out transfers,
// memory limits and waking, so it is not always within reach.
func LowerBound(p *Problem, m *costmodel.Machine) (Bound, error) {
	md, err := newModel(p, m)
	if err != nil {
		return Bound{}, err
	}
	return md.bound(), nil
}

func (md *model) bound() Bound {
	var b Bound
	for _, length := range md.upward(md.fastest) {
		b.Path = max(b.Path, length)
	}
	for rank, tasks := range md.bySpeedup() {
		b.Work = max(b.Work, md.balancedTime(rank, tasks))
	}
	return b
}

// bySpeedup lists each rank's tasks, those that gain most from its GPUs first.
func (md *model) bySpeedup() [][]int32 {
	ranks := make([][]int32, md.machine.Ranks)
	for t, rank := range md.rank {
		ranks[rank] = append(ranks[rank], int32(t))
	}
	speedup := func(t int32) float64 { return float64(md.cpuTime[t]) / float64(md.gpuTime[t]) }
	for rank, tasks := range ranks {
		if len(md.gpus[rank]) > 0 {
			slices.SortStableFunc(tasks, func(a, b int32) int { return cmp.Compare(speedup(b), speedup(a)) })
		}
	}
	return ranks
}

// balancedTime solves the linear programme that splits divisible tasks between
// two sorts of device: the GPUs take them by falling speed-up until both sorts
// end together.
func (md *model) balancedTime(rank int, tasks []int32) int64 {
	cpus, gpus := float64(len(md.cpus[rank])), float64(len(md.gpus[rank]))
	var onCPUs, onGPUs int64
	for _, t := range tasks {
		onCPUs += md.cpuTime[t]
	}
	for _, t := range tasks {
		if gpus == 0 || md.gpuTime[t] == never {
			break
		}
		c, g := float64(md.cpuTime[t]), float64(md.gpuTime[t])
		if float64(onGPUs+md.gpuTime[t])/gpus > float64(onCPUs-md.cpuTime[t])/cpus {
			return int64((float64(onCPUs)*g + float64(onGPUs)*c) / (cpus*g + gpus*c))
		}
		onCPUs, onGPUs = onCPUs-md.cpuTime[t], onGPUs+md.gpuTime[t]
	}
	return onCPUs / int64(cpus)
}
