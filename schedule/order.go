package schedule

import (
	"cmp"
	"slices"

	"github.com/fmmplan/fmm/plan"
)

// A recipe is everything that steers one list schedule.
type recipe struct {
	sides []side
	order []int32 // topological
	home  []int32 // the lane that each task prefers; if nil, that of its largest input
	slack int64   // how much later a task may end for staying there
	reach float64 // the part of the CPUs' time up to which GPUs take near tasks
}

// byUpwardRank is HEFT's own recipe: the longest way to the end goes first.
func (md *model) byUpwardRank(sides []side) recipe {
	length := md.upward(func(t int32) int64 { return md.timeOn(t, sides[t]) })
	for t, task := range md.Tasks {
		if preds := md.preds(int32(t)); task.Op == plan.Send && len(preds) > 0 { // it follows on the last of its inputs
			length[t] = length[slices.MinFunc(preds, func(a, b int32) int { return cmp.Compare(length[a], length[b]) })]
		}
	}
	return recipe{sides: sides, order: sortedBy(md.n, func(t int32) int64 { return -length[t] })}
}

// byLocality is a recipe that is kind to caches and links. Each lane is home
// to one contiguous run of every stage and sweeps it in order, and a task
// follows at once on the last of its inputs if they share a home.
func (md *model) byLocality(sides []side) recipe {
	r := recipe{sides: sides, home: make([]int32, md.n), order: make([]int32, 0, md.n)}
	height := md.upward(func(int32) int64 { return 1 })
	key := make([]int64, md.n)
	for _, stage := range md.stages(func(t int32) int32 { return md.rank[t]<<2 | int32(sides[t]) }) {
		var top int64
		for _, t := range stage {
			top = max(top, height[t])
		}
		// Stages far from the end come first, then coarse levels; a stage's runs advance together.
		base := -top<<28 + int64(md.Tasks[stage[0]].Level)<<20
		lanes := md.lanesFor(stage[0], sides[stage[0]])
		md.cut(stage, len(lanes), func(t int32, part int, progress float64) {
			r.home[t], key[t] = lanes[part], base+int64(progress*(1<<20))
		})
	}

	var ready heap
	var next []int32
	pending := md.inDegrees()
	for t := range md.n {
		if pending[t] == 0 {
			ready.push(entry{key[t], t})
		}
	}
	for len(ready) > 0 {
		for next = append(next, ready.pop().id); len(next) > 0; {
			t := next[len(next)-1]
			next, r.order = next[:len(next)-1], append(r.order, t)
			succs := md.succs(t)
			for i := len(succs) - 1; i >= 0; i-- {
				s := succs[i]
				if pending[s]--; pending[s] > 0 {
					continue
				}
				// Other ranks wait for what is sent, and for all strengths before they can share the near field.
				early := md.machine.Ranks > 1 && md.Tasks[t].Op == plan.Load
				if md.Tasks[s].Op == plan.Send || !early && r.home[s] == r.home[t] && follows(md.Tasks[t].Op, md.Tasks[s].Op) {
					next = append(next, s)
				} else {
					ready.push(entry{key[s], s})
				}
			}
		}
	}

	// Filler evens out what the lanes' own work leaves uneven, so a little of it buys locality.
	var filler, workers int64
	for t, s := range sides {
		if s == afloat {
			filler += md.cpuTime[t]
		}
	}
	for _, lanes := range md.cpus {
		workers += int64(len(lanes))
	}
	r.slack = filler / workers / 16
	return r
}

// follows reports whether a consumer should run straight after its producer.
// Near tasks and translations of outgoing fields have many producers and no
// hurry, and would hold up the way to the top of the tree.
func follows(producer, consumer plan.Op) bool {
	return consumer != plan.Near && (consumer != plan.Translate || producer >= plan.Translate)
}
