package replay

import (
	"fmt"
	"slices"

	"github.com/fmmplan/fmm/plan"
)

// Schedule is a way of giving tasks to workers.
type Schedule uint8

// The schedules.
const (
	Static  Schedule = iota // the plan's lanes
	Dynamic                 // priorities and earliest predicted finish, as StarPU's dmdas
	Steal                   // work stealing
)

var scheduleNames = []string{"static", "dynamic", "steal"}

func (s Schedule) String() string {
	if int(s) >= len(scheduleNames) {
		return fmt.Sprintf("schedule(%d)", uint8(s))
	}
	return scheduleNames[s]
}

// ParseSchedule is the inverse of [Schedule.String].
func ParseSchedule(name string) (Schedule, error) {
	i := slices.Index(scheduleNames, name)
	if i < 0 {
		return Static, fmt.Errorf("unknown schedule %q: use static, dynamic or steal", name)
	}
	return Schedule(i), nil
}

// Config says how a pass is to be run.
type Config struct {
	Schedule Schedule
	// Workers is the most workers to use; 0 means as many as the pass was
	// planned for. Static never uses more than that, and with fewer it merges
	// lanes in the pass's order.
	Workers int
	// CPUs pins worker i to CPUs[i], starting over if the list is short.
	// Worker 0 is the caller of Run, whose thread is pinned only until Run
	// returns. Nil pins nothing.
	CPUs []int
	// Pending says that the body is a [Poller], whose tasks may end after Do returns.
	Pending bool
}

// workers is the size of the crew for pass.
func (c Config) workers(pass *plan.Pass) int {
	switch {
	case c.Workers <= 0:
		return plannedWorkers(pass.Slots)
	case c.Schedule == Static:
		return min(c.Workers, plannedWorkers(pass.Slots))
	}
	return c.Workers
}

// plannedWorkers is the number of lanes or, if that is more, the most tasks
// predicted to run at once: a worker may have floating tasks only.
func plannedWorkers(slots []plan.Slot) int {
	workers := 1
	var starts, ends []int64
	for _, s := range slots {
		workers = max(workers, int(s.Lane)+1)
		if s.End > s.Start {
			starts, ends = append(starts, s.Start), append(ends, s.End)
		}
	}
	slices.Sort(starts)
	slices.Sort(ends)
	ended := 0
	for i, start := range starts {
		for ends[ended] <= start {
			ended++
		}
		workers = max(workers, i+1-ended)
	}
	return workers
}
