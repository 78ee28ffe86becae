package diff

import (
	"cmp"
	"slices"

	"github.com/fmmplan/fmm/plan"
)

// Changes counts what happened to the tasks between A and B.
type Changes struct {
	Common int `json:"common"`
	OnlyA  int `json:"only_a"`
	OnlyB  int `json:"only_b"`

	// Of the common tasks:
	Floating  int `json:"floating"`  // left to be claimed at run time, so neither moved nor reordered
	Moved     int `json:"moved"`     // on another worker
	Reordered int `json:"reordered"` // the fewest to shift within their workers to turn A's order into B's
}

type change uint8

const (
	unchanged change = iota
	moved
	reordered
	unmatched
)

// findChanges matches the tasks of two sides, and marks each on both.
func findChanges(a, b *Side) *Changes {
	c := &Changes{Common: match(a, b)}
	c.OnlyA, c.OnlyB = a.Tasks-c.Common, b.Tasks-c.Common
	mark := func(i int32, as change) { a.changes[i], b.changes[a.twins[i]] = as, as }
	slotsA, slotsB := a.trace.Slots(), b.trace.Slots()
	stayed := make([][]int32, len(a.trace.Lanes))
	for i, j := range a.twins {
		switch {
		case j < 0:
		case a.trace.Planned[i].Lane == plan.Floating || b.trace.Planned[j].Lane == plan.Floating:
			c.Floating++
		case slotsA[i].Lane != slotsB[j].Lane:
			c.Moved++
			mark(int32(i), moved)
		default:
			stayed[slotsA[i].Lane] = append(stayed[slotsA[i].Lane], int32(i))
		}
	}
	for _, tasks := range stayed {
		slices.SortFunc(tasks, byStart(slotsA))
		inB := byStart(slotsB)
		for k, keeps := range longestRising(tasks, func(i, j int32) int { return inB(a.twins[i], a.twins[j]) }) {
			if !keeps {
				c.Reordered++
				mark(tasks[k], reordered)
			}
		}
	}
	return c
}

func byStart(slots []plan.Slot) func(i, j int32) int {
	return func(i, j int32) int { return cmp.Or(cmp.Compare(slots[i].Start, slots[j].Start), cmp.Compare(i, j)) }
}

// match pairs tasks with equal records on levels of the same kind, and counts the pairs.
func match(a, b *Side) (pairs int) {
	type key struct {
		task  plan.Task
		level string
	}
	free := make(map[key][]int32, b.Tasks)
	for j, task := range b.trace.Tasks {
		k := key{task, b.trace.LevelKind(j)}
		free[k] = append(free[k], int32(j))
		b.changes[j] = unmatched
	}
	for i, task := range a.trace.Tasks {
		k := key{task, a.trace.LevelKind(i)}
		if len(free[k]) == 0 {
			a.changes[i] = unmatched
			continue
		}
		j := free[k][0]
		free[k] = free[k][1:]
		a.twins[i], b.twins[j], b.changes[j] = j, int32(i), unchanged
		pairs++
	}
	return pairs
}

// longestRising marks the members of a longest rising subsequence of items.
func longestRising(items []int32, compare func(i, j int32) int) []bool {
	var ends []int // for each length, the lowest item that ends such a subsequence
	previous := make([]int, len(items))
	for k, item := range items {
		length, _ := slices.BinarySearchFunc(ends, item, func(end int, item int32) int { return compare(items[end], item) })
		if length > 0 {
			previous[k] = ends[length-1]
		}
		if length == len(ends) {
			ends = append(ends, k)
		}
		ends[length] = k
	}
	member := make([]bool, len(items))
	if n := len(ends); n > 0 {
		for k := ends[n-1]; n > 0; k, n = previous[k], n-1 {
			member[k] = true
		}
	}
	return member
}
