package costmodel

import (
	"cmp"
	"runtime"
	"slices"
	"strings"

	"github.com/klauspost/cpuid/v2"

	"github.com/fmmplan/fmm/plan"
)

// A thread is one CPU as the operating system counts them.
type thread struct {
	cpu, socket int
	sibling     bool // a further thread of a core that is already listed
}

// Host describes this machine, with the given costs for its cores. Each CPU
// that the process may use counts as a core, up to GOMAXPROCS of them, so that
// a container's quota is respected.
func Host(costs plan.Costs) *Platform {
	threads, memory := probe()
	if len(threads) == 0 {
		for cpu := range runtime.NumCPU() {
			threads = append(threads, thread{cpu: cpu})
		}
	}
	// Whole cores come before their siblings, for plans that use fewer workers than CPUs.
	rank := func(t thread) int {
		if t.sibling {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(threads, func(a, b thread) int { return rank(a) - rank(b) })
	threads = threads[:min(len(threads), runtime.GOMAXPROCS(0), MaxWorkers)]

	var sockets []Socket
	index := map[int]int{}
	for _, t := range threads {
		if _, ok := index[t.socket]; !ok {
			index[t.socket] = len(sockets)
			sockets = append(sockets, Socket{})
		}
		s := &sockets[index[t.socket]]
		s.Cores++
		s.CPUs = append(s.CPUs, t.cpu)
	}
	name := cmp.Or(strings.TrimSpace(cpuid.CPU.BrandName), runtime.GOARCH)
	return singleNode(name, memory>>20<<20, sockets, costs)
}
