package fmm

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/fmmplan/fmm/costmodel"
	"github.com/fmmplan/fmm/internal/planner"
	"github.com/fmmplan/fmm/plan"
	"github.com/fmmplan/fmm/schedule"
)

// Info describes a plan.
type Info struct {
	Sources         int        `json:"sources"`
	Targets         int        `json:"targets"`
	SeparateTargets bool       `json:"separate_targets"`
	K               [2]float64 `json:"k"` // real and imaginary parts
	Tol             float64    `json:"tol"`
	MeasuredError   float64    `json:"measured_error"` // the worst that the planner found
	Dipoles         bool       `json:"dipoles"`
	Gradient        bool       `json:"gradient"`
	RHS             int        `json:"rhs"`
	Workers         int        `json:"workers"`
	Ranks           int        `json:"ranks"`
	Tasks           int        `json:"tasks"`
	// GPUTasks counts those of them on each GPU that has any.
	GPUTasks []int `json:"gpu_tasks,omitempty"`
	// Precision is that of the fields. The near field uses float64 wherever it must.
	Precision string `json:"precision"`
	// PredictedSeconds and PredictedBytes are for a batch of RHS right-hand sides.
	PredictedSeconds float64     `json:"predicted_seconds"`
	PredictedBytes   int64       `json:"predicted_bytes"`
	RankBytes        int64       `json:"rank_bytes"` // the most that one rank is predicted to need
	NearPairs        int64       `json:"near_pairs"`
	Levels           []LevelInfo `json:"levels"` // those with fields; none if the plan is a direct sum
}

// LevelInfo describes a level of a plan's tree.
type LevelInfo struct {
	Level        int     `json:"level"`
	Kind         string  `json:"kind"` // "waves" or "dense"
	Edge         float64 `json:"edge"`
	Wavelengths  float64 `json:"wavelengths"` // in an edge
	Order        int     `json:"order"`       // the degree of the translations, or the rank
	Size         int     `json:"size"`        // complex values in the field of a box
	Boxes        int     `json:"boxes"`
	Translations int64   `json:"translations"`
}

// Info describes p.
func (p *Plan) Info() Info {
	f, e := p.file, p.engines[0]
	info := Info{
		Sources: len(f.Sources), Targets: len(f.TargetPoints()), SeparateTargets: f.Targets != nil,
		K: [2]float64{real(f.K), imag(f.K)}, Tol: f.Tol, MeasuredError: f.MeasuredError,
		Dipoles: f.Dipoles, Gradient: f.Gradient, RHS: f.RHS, Workers: f.Workers, Ranks: f.Ranks, Tasks: len(e.Tasks),
		GPUTasks:  e.gpuTasks(),
		Precision: "float32", PredictedSeconds: float64(e.Makespan()) / 1e9, PredictedBytes: e.memory.Total(f.RHS),
		Levels: []LevelInfo{},
	}
	if info.RankBytes = info.PredictedBytes; f.Ranks > 1 {
		info.RankBytes = 0
		for _, m := range e.RankMemory(f.Ranks) {
			info.RankBytes = max(info.RankBytes, m.Total(f.RHS))
		}
	}
	for _, g := range e.Layout.Lists.Groups {
		info.NearPairs += int64(g.Targets.Len()) * int64(g.Sources)
	}
	for i, lists := range e.Layout.Lists.Levels {
		level, edge := f.Levels[i], f.Root.BoxEdge(i)
		l := LevelInfo{i, level.Kind.String(), edge, edge * math.Abs(real(f.K)) / (2 * math.Pi),
			int(level.Order), level.Size(), max(len(lists.Sources), len(lists.Targets)), int64(len(lists.Links))}
		if level.Kind == plan.Waves {
			l.Order = 2*l.Order - 1
		}
		if l.Boxes > 0 {
			info.Levels = append(info.Levels, l)
		}
	}
	if f.Double || len(info.Levels) == 0 && !slices.Contains(e.Layout.Exact, false) {
		info.Precision = "float64"
	}
	return info
}

// Platform returns the platform that p was planned for.
func (p *Plan) Platform() (*costmodel.Platform, error) { return costmodel.Parse(p.file.Platform) }

// Problem returns the tasks of p's product with their dependencies and work, and
// the schedule that p gives them, for package schedule to simulate.
func (p *Plan) Problem() (*schedule.Problem, *plan.Pass, error) {
	e := p.engines[0]
	problem, err := planner.Problem(e.Layout, slices.Clone(e.Tasks))
	return problem, &plan.Pass{Tasks: slices.Clone(e.Tasks), Slots: slices.Clone(e.Slots)}, err
}

// TaskTime sums the tasks of one operation on one kind of level.
type TaskTime struct {
	Op               plan.Op
	Kind             string // empty for operations on points
	Tasks            int
	Seconds          float64
	PredictedSeconds float64
	Work             plan.Work
}

// Profile sums the task times of the last product, which must have run under
// RunOptions.Record; otherwise it returns nil. Of a product in several batches it
// covers the last.
func (p *Plan) Profile() []TaskTime {
	if p.enter(context.Background()) != nil {
		return nil
	}
	defer p.leave()
	if p.last == nil {
		return nil
	}
	var sums []TaskTime
	for i, work := range p.last.recordedWork() {
		t, kind := p.last.Tasks[i], ""
		if t.Op > plan.Load && t.Op < plan.Near {
			kind = p.file.Levels[t.Level].Kind.String()
		}
		at := slices.IndexFunc(sums, func(s TaskTime) bool { return s.Op == t.Op && s.Kind == kind })
		if at < 0 {
			at, sums = len(sums), append(sums, TaskTime{Op: t.Op, Kind: kind})
		}
		s := &sums[at]
		s.Tasks++
		s.Seconds += float64(p.last.record[i].End-p.last.record[i].Start) / 1e9
		s.PredictedSeconds += float64(p.last.Slots[i].End-p.last.Slots[i].Start) / 1e9
		s.Work.Add(&work, 1)
	}
	slices.SortFunc(sums, func(a, b TaskTime) int { return cmp.Or(cmp.Compare(a.Op, b.Op), cmp.Compare(b.Kind, a.Kind)) })
	return sums
}
