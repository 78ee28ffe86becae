package schedule

import (
	"slices"
	"sort"
)

// gapSearch is how many gaps are tried before work goes to the end of a timeline.
const gapSearch = 12

// A timeline is the free time of a lane or a link.
type timeline struct {
	end    int64 // free from here on
	gaps   []gap // free before that, in order
	minGap int64 // shorter gaps are forgotten
}

type gap struct{ from, to int64 }

// earliest finds room for the given length from ready on. It returns the
// start, and the gap that holds it or -1.
func (tl *timeline) earliest(ready, length int64) (int64, int) {
	n := len(tl.gaps)
	if n > 0 && tl.gaps[n-1].to >= ready+length {
		first := sort.Search(n, func(i int) bool { return tl.gaps[i].to >= ready+length })
		for i := first; i < min(n, first+gapSearch); i++ {
			if start := max(ready, tl.gaps[i].from); start+length <= tl.gaps[i].to {
				return start, i
			}
		}
	}
	return max(ready, tl.end), -1
}

// reserve takes the room that earliest finds, and returns its start.
func (tl *timeline) reserve(ready, length int64) int64 {
	start, i := tl.earliest(ready, length)
	if i < 0 {
		if start-tl.end > tl.minGap {
			tl.gaps = append(tl.gaps, gap{tl.end, start})
		}
		tl.end = start + length
		return start
	}
	rest := make([]gap, 0, 2)
	for _, g := range [2]gap{{tl.gaps[i].from, start}, {start + length, tl.gaps[i].to}} {
		if g.to-g.from > tl.minGap {
			rest = append(rest, g)
		}
	}
	tl.gaps = slices.Replace(tl.gaps, i, i+1, rest...)
	return start
}

// forget drops the gaps that are no longer than minGap, from now on.
func (tl *timeline) forget(minGap int64) {
	tl.minGap = minGap
	tl.gaps = slices.DeleteFunc(tl.gaps, func(g gap) bool { return g.to-g.from <= minGap })
}
