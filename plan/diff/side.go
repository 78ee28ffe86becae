package diff

import "github.com/fmmplan/fmm/plan/trace"

// Side describes one schedule. Times are in seconds.
type Side struct {
	Name      string       `json:"name"`
	Source    trace.Source `json:"source"`
	Tasks     int          `json:"tasks"`
	Makespan  float64      `json:"makespan_seconds"`
	Predicted float64      `json:"predicted_seconds"` // the makespan that its plan predicts
	Drifted   bool         `json:"drifted"`

	// No order of these tasks, each as long as it is here, ends before
	// LowerBound: the critical path, or the work shared equally among the workers.
	CriticalPath float64 `json:"critical_path_seconds"`
	Work         float64 `json:"work_seconds"`
	LowerBound   float64 `json:"lower_bound_seconds"`

	BytesAcrossWorkers int64 `json:"bytes_across_workers"` // read by a task from one on another worker
	BytesOverLinks     int64 `json:"bytes_over_links"`     // copied between memory spaces

	Workers []Worker `json:"workers"`
	Kinds   []Kind   `json:"kinds"`

	trace    *trace.Trace
	timeline trace.Timeline
	twins    []int32  // each task's match on the other side, or -1
	changes  []change // for each task
}

// Worker is one lane's share of the makespan.
type Worker struct {
	Name  string  `json:"name"`
	Tasks int     `json:"tasks"`
	Busy  float64 `json:"busy_seconds"`
	Idle  float64 `json:"idle_seconds"`
}

// Kind sums the tasks of one operation on one kind of level.
type Kind struct {
	Name      string  `json:"name"`
	Tasks     int     `json:"tasks"`
	Predicted float64 `json:"predicted_seconds"`
	Actual    float64 `json:"seconds"` // from the side's source

	sums trace.KindTime
}

func seconds(nanoseconds int64) float64 { return float64(nanoseconds) / 1e9 }

func newSide(name string, t *trace.Trace) *Side {
	drift := t.Drift()
	s := &Side{
		Name: name, Source: t.Source, Tasks: len(t.Tasks),
		Makespan: seconds(int64(drift.Actual)), Predicted: seconds(int64(drift.Planned)), Drifted: drift.Far(),
		Kinds: []Kind{}, trace: t, timeline: t.Timeline(),
		twins: make([]int32, len(t.Tasks)), changes: make([]change, len(t.Tasks)),
	}
	var work, critical int64
	rows := s.timeline.Tasks
	busy, count := make([]int64, len(s.timeline.Rows)), make([]int, len(s.timeline.Rows))
	path := make([]int64, len(t.Tasks)) // the longest that ends with each task
	for i, slot := range t.Slots() {
		for e := t.Graph.First[i]; e < t.Graph.First[i+1]; e++ {
			p := t.Graph.Pred[e]
			path[i] = max(path[i], path[p])
			if rows[p] != rows[i] {
				s.BytesAcrossWorkers += t.Graph.Bytes[e]
			}
		}
		duration := slot.End - slot.Start
		path[i] += duration
		critical = max(critical, path[i])
		work += duration
		busy[rows[i]] += duration
		count[rows[i]]++
		s.twins[i] = -1
	}
	s.CriticalPath, s.Work = seconds(critical), seconds(work)
	s.LowerBound = max(s.CriticalPath, s.Work/float64(len(t.Lanes)))
	for i, name := range t.Lanes {
		s.Workers = append(s.Workers, Worker{name, count[i], seconds(busy[i]), seconds(int64(drift.Actual) - busy[i])})
	}
	for _, x := range t.Transfers {
		s.BytesOverLinks += x.Bytes
	}
	for _, k := range t.ByKind() {
		s.Kinds = append(s.Kinds, Kind{k.Name(), k.Tasks, seconds(k.Planned), seconds(k.Actual), k})
	}
	return s
}
