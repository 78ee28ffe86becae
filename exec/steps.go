package exec

import (
	"github.com/fmmplan/fmm/internal/octree"
	"github.com/fmmplan/fmm/plan"
)

// stepsOf returns the steps of each device, given the device of each task or -1.
// A device fetches what it first reads of others' output, and returns what others read of its own.
func stepsOf(l *plan.Layout, tasks []plan.Task, deviceOf []int, devices int) [][]Step {
	accesses := make([][]plan.Access, len(tasks))
	for i, t := range tasks {
		accesses[i] = l.Accesses(t)
	}
	writers := plan.NewWriters(accesses)
	steps, moved := make([]Step, len(tasks)), ledger{}
	for i, list := range accesses {
		steps[i].Task = tasks[i]
		for _, a := range list {
			if a.Write {
				continue
			}
			writers.Each(a, func(p plan.Piece) {
				from, to := deviceOf[p.Task], deviceOf[i]
				if from != to && from >= 0 {
					steps[p.Task].Return = moved.add(steps[p.Task].Return, -1, a.Array, p)
				}
				if from != to && to >= 0 {
					steps[i].Fetch = moved.add(steps[i].Fetch, to, a.Array, p)
				}
			})
		}
	}
	all := make([][]Step, devices)
	for i, device := range deviceOf {
		if device >= 0 {
			all[device] = append(all[device], steps[i])
		}
	}
	return all
}

// ledger marks which items have reached a memory.
type ledger map[destination][]bool

type destination struct {
	memory int
	array  plan.Array
	ring   int32
}

// add appends to a list the parts of a piece that have not yet reached a memory.
func (l ledger) add(list []plan.Access, memory int, array plan.Array, p plan.Piece) []plan.Access {
	marks := make([][]bool, p.Rings.Len())
	for i := range marks {
		key := destination{memory, array, p.Rings.Lo + int32(i)}
		if more := int(p.Items.Hi) - len(l[key]); more > 0 {
			l[key] = append(l[key], make([]bool, more)...)
		}
		marks[i] = l[key]
	}
	for item := p.Items.Lo; item < p.Items.Hi; item++ {
		for lo := 0; lo < len(marks); lo++ {
			hi := lo
			for ; hi < len(marks) && !marks[hi][item]; hi++ {
				marks[hi][item] = true
			}
			if hi == lo {
				continue
			}
			rings := plan.Span{Lo: p.Rings.Lo + int32(lo), Hi: p.Rings.Lo + int32(hi)}
			if n := len(list) - 1; n < 0 || list[n].Array != array || list[n].Rings != rings || list[n].Items[len(list[n].Items)-1].Hi > item {
				list = append(list, plan.Access{Array: array, Rings: rings})
			}
			last := &list[len(list)-1]
			last.Items, lo = octree.Extend(last.Items, plan.Span{Lo: item, Hi: item + 1}), hi
		}
	}
	return list
}
