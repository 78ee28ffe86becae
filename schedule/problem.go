package schedule

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/fmmplan/fmm/costmodel"
	"github.com/fmmplan/fmm/plan"
)

// Problem is a graph of tasks to be scheduled. Tasks of one operation and
// level are taken to share data if their items are close.
type Problem struct {
	Tasks []plan.Task
	Graph *plan.Graph
	Work  []plan.Work
	// GPUWork, if set, takes the place of Work on a GPU.
	GPUWork []plan.Work

	// Rank is the rank that owns each task. If it is nil, each operation of
	// each level is cut evenly among the ranks in the order of its boxes.
	Rank []int32

	// GPUTables is the memory that a GPU spends on tables before it holds any field.
	GPUTables int64

	// ForGPU, if set, marks the tasks that were cut for the GPUs. That division is tried first.
	ForGPU []bool
}

// never is the time of a task on a device that cannot run it.
const never = math.MaxInt64 / 4

// maxTotal bounds the summed time of all tasks, a year, so that no sum overflows.
const maxTotal = 3e16

// A model is a problem on a machine, with the tables that every algorithm needs.
type model struct {
	*Problem
	machine *costmodel.Machine
	n       int32

	succFirst, succ []int32 // the transposed graph
	succEdge        []int32 // where each of its edges is in the graph; only with several spaces

	times            [][]int64 // by lane and task; lanes of equal costs share a slice
	cpuTime, gpuTime []int64   // on the fastest lane of either sort
	rank             []int32
	cpus, gpus       [][]int32         // the lanes of each rank
	needs            map[message]int64 // bytes that a rank reads of another's task
}

type message struct{ task, rank int32 }

func newModel(p *Problem, m *costmodel.Machine) (*model, error) {
	if err := p.check(m.Ranks); err != nil {
		return nil, fmt.Errorf("schedule: %w", err)
	}
	md := &model{Problem: p, machine: m, n: int32(len(p.Tasks)), rank: p.Rank}
	if err := md.timeTasks(); err != nil {
		return nil, fmt.Errorf("schedule: %w", err)
	}
	md.transpose()
	if md.rank == nil {
		md.rank = md.evenRanks()
	}
	if m.Ranks > 1 {
		md.needs = map[message]int64{}
		for t := range md.n {
			for e := p.Graph.First[t]; e < p.Graph.First[t+1]; e++ {
				if from := p.Graph.Pred[e]; md.rank[from] != md.rank[t] {
					md.needs[message{from, md.rank[t]}] += p.Graph.Bytes[e]
				}
			}
		}
	}
	return md, nil
}

func (p *Problem) check(ranks int) error {
	n, g := len(p.Tasks), p.Graph
	if g == nil || g.Len() != n || len(p.Work) != n || p.GPUWork != nil && len(p.GPUWork) != n ||
		len(g.Wrote) != n || p.Rank != nil && len(p.Rank) != n {
		return fmt.Errorf("the graph, work and ranks do not each describe %d tasks", n)
	}
	if g.First[0] != 0 || !slices.IsSorted(g.First) || int(g.First[n]) != len(g.Pred) || len(g.Bytes) != len(g.Pred) {
		return errors.New("the graph's rows do not match its edges")
	}
	for t := range n {
		for _, from := range g.Preds(t) {
			if from < 0 || int(from) >= t {
				return fmt.Errorf("task %d depends on task %d, which does not come before it", t, from)
			}
		}
		if p.Rank != nil && (p.Rank[t] < 0 || int(p.Rank[t]) >= ranks) {
			return fmt.Errorf("task %d belongs to rank %d, but there are %d ranks", t, p.Rank[t], ranks)
		}
	}
	return nil
}

func (md *model) timeTasks() error {
	type device struct {
		gpu   bool
		costs plan.Costs
	}
	known := map[device][]int64{}
	md.cpus, md.gpus = make([][]int32, md.machine.Ranks), make([][]int32, md.machine.Ranks)
	md.cpuTime, md.gpuTime = filled(md.n, int64(never)), filled(md.n, int64(never))
	for l, lane := range md.machine.Lanes {
		lanes, fastest := md.cpus, md.cpuTime
		if lane.GPU {
			lanes, fastest = md.gpus, md.gpuTime
		}
		lanes[lane.Rank] = append(lanes[lane.Rank], int32(l))
		d := device{lane.GPU, lane.Costs}
		if known[d] == nil {
			times, total, work := filled(md.n, int64(never)), 0.0, md.Work
			if lane.GPU && md.GPUWork != nil {
				work = md.GPUWork
			}
			for t, task := range md.Tasks {
				if lane.GPU && task.Op.OnHost() {
					continue
				}
				ns := lane.Costs.Time(&work[t])
				if total += ns; !(ns >= 0 && total < maxTotal) {
					return fmt.Errorf("the predicted time is out of range at task %d, which takes %g ns", t, ns)
				}
				times[t] = max(1, int64(math.Round(ns)))
				fastest[t] = min(fastest[t], times[t])
			}
			known[d] = times
		}
		md.times = append(md.times, known[d])
	}
	for rank, lanes := range md.cpus {
		if len(lanes) == 0 {
			return fmt.Errorf("rank %d has no CPU worker", rank)
		}
	}
	return nil
}

func (md *model) transpose() {
	g := md.Graph
	md.succFirst, md.succ = make([]int32, md.n+1), make([]int32, len(g.Pred))
	if len(md.machine.Spaces) > 1 {
		md.succEdge = make([]int32, len(g.Pred))
	}
	for _, from := range g.Pred {
		md.succFirst[from+1]++
	}
	for t := range md.n {
		md.succFirst[t+1] += md.succFirst[t]
	}
	next := slices.Clone(md.succFirst)
	for t := range md.n {
		for e := g.First[t]; e < g.First[t+1]; e++ {
			at := &next[g.Pred[e]]
			md.succ[*at] = t
			if md.succEdge != nil {
				md.succEdge[*at] = e
			}
			*at++
		}
	}
}

func (md *model) evenRanks() []int32 {
	rank := make([]int32, md.n)
	if md.machine.Ranks == 1 {
		return rank
	}
	for _, stage := range md.stages(func(int32) int32 { return 0 }) {
		md.cut(stage, md.machine.Ranks, func(t int32, part int, _ float64) { rank[t] = int32(part) })
	}
	return rank
}

// stages groups the tasks that have the same operation, level and class, in
// the order of their boxes and rings.
func (md *model) stages(class func(t int32) int32) [][]int32 {
	var stages [][]int32
	index := map[[3]int32]int{}
	for t := range md.n {
		key := [3]int32{int32(md.Tasks[t].Op), int32(md.Tasks[t].Level), class(t)}
		i, ok := index[key]
		if !ok {
			i, index[key] = len(stages), len(stages)
			stages = append(stages, nil)
		}
		stages[i] = append(stages[i], t)
	}
	for _, stage := range stages {
		slices.SortStableFunc(stage, func(a, b int32) int {
			s, t := &md.Tasks[a], &md.Tasks[b]
			return cmp.Or(cmp.Compare(s.Items.Lo, t.Items.Lo), cmp.Compare(s.Rings.Lo, t.Rings.Lo))
		})
	}
	return stages
}

// cut divides tasks into runs of equal time, and tells each task's run and how far into it the task lies.
func (md *model) cut(tasks []int32, parts int, visit func(t int32, part int, progress float64)) {
	var total, before int64
	for _, t := range tasks {
		total += md.cpuTime[t]
	}
	for _, t := range tasks {
		part, progress := math.Modf(float64(2*before+md.cpuTime[t]-1) * float64(parts) / float64(2*total))
		visit(t, min(int(part), parts-1), progress)
		before += md.cpuTime[t]
	}
}

func (md *model) preds(t int32) []int32 { return md.Graph.Preds(int(t)) }
func (md *model) succs(t int32) []int32 { return md.succ[md.succFirst[t]:md.succFirst[t+1]] }

// host is the memory of the CPUs of the rank that owns t.
func (md *model) host(t int32) int32 { return md.space(md.cpus[md.rank[t]][0]) }

func (md *model) space(lane int32) int32 { return int32(md.machine.Lanes[lane].Space) }
func (md *model) isGPU(lane int32) bool  { return md.machine.Lanes[lane].GPU }

// awake is when a lane can start its first task. A rank's first worker is the caller itself.
func (md *model) awake(lane int32) int64 {
	if md.cpus[md.machine.Lanes[lane].Rank][0] == lane {
		return 0
	}
	return int64(md.machine.Wake)
}

// inDegrees counts each task's predecessors.
func (md *model) inDegrees() []int32 {
	degree := make([]int32, md.n)
	for t := range degree {
		degree[t] = md.Graph.First[t+1] - md.Graph.First[t]
	}
	return degree
}

// upward gives the length of the longest path from each task's start to the end of the graph.
func (md *model) upward(time func(t int32) int64) []int64 {
	length := make([]int64, md.n)
	for t := md.n - 1; t >= 0; t-- {
		var rest int64
		for _, s := range md.succs(t) {
			rest = max(rest, length[s])
		}
		length[t] = rest + time(t)
	}
	return length
}

// fastest is the least time that t takes on its rank.
func (md *model) fastest(t int32) int64 {
	if len(md.gpus[md.rank[t]]) == 0 {
		return md.cpuTime[t]
	}
	return min(md.cpuTime[t], md.gpuTime[t])
}

func filled[T any](n int32, value T) []T { return slices.Repeat([]T{value}, int(n)) }

// sortedBy lists the tasks by rising key, and then by position.
func sortedBy(n int32, key func(t int32) int64) []int32 {
	entries := make([]entry, n)
	for t := range n {
		entries[t] = entry{key(t), t}
	}
	slices.SortFunc(entries, func(a, b entry) int {
		if a.key != b.key {
			return cmp.Compare(a.key, b.key)
		}
		return int(a.id - b.id)
	})
	order := make([]int32, n)
	for i, e := range entries {
		order[i] = e.id
	}
	return order
}
