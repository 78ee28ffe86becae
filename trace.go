package fmm

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"

	"github.com/fmmplan/fmm/costmodel"
	"github.com/fmmplan/fmm/plan"
	"github.com/fmmplan/fmm/plan/trace"
	"github.com/fmmplan/fmm/schedule"
)

var errNoRecord = errors.New("there is no recorded product: configure the plan with RunOptions.Record, then apply it")

// PredictedTrace returns what the plan expects of one product. The trace is the caller's to change.
func (p *Plan) PredictedTrace() (*trace.Trace, error) {
	e := p.engines[0]
	t, machine, err := p.newTrace(e)
	if err != nil {
		return nil, err
	}
	t.Source, t.Lanes = trace.Predicted, LaneNames(machine)
	t.Work = make([]plan.Work, len(e.Tasks))
	for i, task := range e.Tasks {
		lane := e.Slots[i].Lane
		t.Work[i] = e.Layout.WorkOn(lane != plan.Floating && machine.Lanes[lane].GPU, task, p.file.RHS)
	}
	t.Settings = append(t.Settings, runSettings(RunOptions{}, p.file.Workers, p.file.RHS, e.Layout.In, e.Layout.Out)...)
	return t, t.Validate()
}

// RecordedTrace returns the last product, which must have run under
// RunOptions.Record. Of a product in several batches it covers the last. If that
// had other right-hand sides or components than the plan was tuned for, its
// planned times are predicted again to match.
func (p *Plan) RecordedTrace() (*trace.Trace, error) {
	if err := p.enter(context.Background()); err != nil {
		return nil, err
	}
	defer p.leave()
	e := p.last
	if e == nil {
		return nil, errNoRecord
	}
	t, machine, err := p.newTrace(e)
	if err != nil {
		return nil, err
	}
	workers := min(e.Workers(), runtime.GOMAXPROCS(0))
	for _, slot := range e.record {
		workers = max(workers, min(int(slot.Lane)+1, e.Workers()))
	}
	t.Source, t.Lanes, t.Actual, t.Work = trace.Measured, e.recordedLanes(workers), slices.Clone(e.record), e.recordedWork()
	rhs, in, out := e.program.LastBatch()
	t.Settings = append(t.Settings, runSettings(e.options, workers, rhs, in, out)...)
	if rhs != p.file.RHS || in != e.Layout.In || out != e.Layout.Out {
		run, err := schedule.Simulate(&schedule.Problem{Tasks: t.Tasks, Graph: t.Graph, Work: t.Work}, machine, schedule.Options{Pass: e.Pass})
		if err != nil {
			return nil, err
		}
		for i, slot := range run.Slots {
			t.Planned[i].Start, t.Planned[i].End = slot.Start, slot.End
		}
	}
	return t, t.Validate()
}

// LaneNames names the lanes of a machine, as traces show them.
func LaneNames(m *costmodel.Machine) []string {
	names := make([]string, len(m.Lanes))
	for i, lane := range m.Lanes {
		if names[i] = fmt.Sprintf("worker %d", lane.Index); lane.GPU {
			names[i] = fmt.Sprint(trace.GPU, lane.Index)
		}
		if m.Ranks > 1 {
			names[i] = fmt.Sprintf("rank %d %s", lane.Rank, names[i])
		}
	}
	return names
}

// newTrace fills in what all traces of a pass share, and returns the machine that it was planned for.
func (p *Plan) newTrace(e *engine) (*trace.Trace, *costmodel.Machine, error) {
	f, info := p.file, p.Info()
	platform, err := p.Platform()
	if err != nil {
		return nil, nil, fmt.Errorf("the plan's platform: %w", err)
	}
	machine, err := platform.Machine(f.Ranks, f.Workers)
	if err != nil {
		return nil, nil, fmt.Errorf("the plan's platform: %w", err)
	}
	g := e.Graph
	t := &trace.Trace{
		Tasks: slices.Clone(e.Tasks), Planned: slices.Clone(e.Slots),
		Graph: &plan.Graph{First: slices.Clone(g.First), Pred: slices.Clone(g.Pred), Bytes: slices.Clone(g.Bytes), Wrote: slices.Clone(g.Wrote)},
	}
	sources, targets, k := describePoints(f.Sources), "the sources", param("wavenumber", "%v", real(f.K))
	if info.SeparateTargets {
		targets = describePoints(f.Targets)
	}
	if e != p.engines[0] {
		sources, targets = targets, sources
	}
	if imag(f.K) != 0 {
		k.Value += fmt.Sprintf("%+gi", imag(f.K))
	}
	t.Problem = []trace.Param{param("sources", "%s", sources), param("targets", "%s", targets), k,
		param("tolerance", "%v", f.Tol), param("dipoles", "%v", f.Dipoles), param("gradient", "%v", f.Gradient)}
	t.Settings = []trace.Param{param("platform", "%s", platform.Name), param("ranks", "%d", f.Ranks),
		param("measured error", "%.1e", f.MeasuredError), param("precision", "%s", info.Precision),
		param("root edge", "%.6g", f.Root.BoxEdge(0)), param("near pairs", "%d", info.NearPairs)}
	for _, l := range info.Levels {
		t.Settings = append(t.Settings, param(fmt.Sprint("level ", l.Level), "%s, order %d, %d boxes", l.Kind, l.Order, l.Boxes))
	}
	for _, l := range f.Levels {
		t.Levels = append(t.Levels, l.Kind.String())
	}
	return t, machine, nil
}

func runSettings(options RunOptions, workers, rhs, in, out int) []trace.Param {
	return []trace.Param{param("right-hand sides", "%d", rhs), param("components", "%d in, %d out", in, out),
		param("workers", "%d", workers), param("schedule", "%v", options.Schedule), param("pinned", "%v", options.Pin)}
}

func param(name, format string, args ...any) trace.Param {
	return trace.Param{Name: name, Value: fmt.Sprintf(format, args...)}
}

// describePoints tells clouds apart by a digest, without holding them.
func describePoints(points [][3]float64) string {
	digest, point := sha256.New(), make([]byte, 24)
	for _, p := range points {
		for axis, x := range p {
			binary.LittleEndian.PutUint64(point[8*axis:], math.Float64bits(x))
		}
		digest.Write(point)
	}
	return fmt.Sprintf("%d (digest %x)", len(points), digest.Sum(nil)[:5])
}
