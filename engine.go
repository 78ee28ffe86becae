package fmm

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"sync"

	"github.com/fmmplan/fmm/costmodel"
	"github.com/fmmplan/fmm/cuda"
	"github.com/fmmplan/fmm/exec"
	"github.com/fmmplan/fmm/exec/replay"
	"github.com/fmmplan/fmm/plan"
)

// A plan built for one right-hand side takes up to autoBatch at once, as long as
// their fields stay within autoBatchBytes.
const (
	autoBatch      = 16
	autoBatchBytes = 768 << 20
)

// engine runs one pass of a plan. It makes its program and its runner when they are first needed.
type engine struct {
	plan.Stage
	memory  plan.Memory
	program *exec.Program
	runner  *replay.Runner
	options RunOptions  // that the runner was made for
	record  []plan.Slot // of the last batch, if options ask for it

	ranks    int  // whose tasks it runs
	link     Comm // set if it runs one rank's share
	exchange *exec.Exchange

	placement
}

var hostMemory = sync.OnceValue(func() int64 { return int64(costmodel.Host(plan.Costs{}).Node.Memory) })

// batch is the most right-hand sides to take at once.
func (e *engine) batch() int {
	if have := hostMemory(); have > 0 {
		return e.batchWithin(min(autoBatchBytes, have/4))
	}
	return e.batchWithin(autoBatchBytes)
}

// batchWithin is batch for so many bytes of fields.
func (e *engine) batchWithin(room int64) int {
	if rhs := e.Layout.Problem.RHS; rhs > 1 {
		return rhs
	}
	return int(max(1, min(autoBatch, cmp.Or(int64(e.deviceBatch), autoBatch), room/e.memory.Fields)))
}

// reserve prepares for calls with so many right-hand sides, and makes their fields.
func (e *engine) reserve(ctx context.Context, options RunOptions, rhs int) error {
	rhs = exec.Call{RHS: rhs, Batch: e.batch()}.BatchSize()
	if err := e.prepare(ctx, options, rhs); err != nil {
		return err
	}
	return e.program.Reserve(e.Workers(), rhs, e.Layout.In, e.Layout.Out)
}

func (e *engine) prepare(ctx context.Context, options RunOptions, rhs int) (err error) {
	if need, have := e.memory.Total(rhs), hostMemory(); have > 0 && need > have {
		return fmt.Errorf("the plan needs %.3g GiB of memory, and this machine has %.3g GiB",
			float64(need)/(1<<30), float64(have)/(1<<30))
	}
	if err := e.checkGPUs(); err != nil {
		return err
	}
	if e.program == nil {
		shedGarbage(e.Layout.Problem)
		if e.program, err = exec.Bind(ctx, e.Layout, e.Tasks); err != nil {
			return err
		}
	}
	if len(e.devices) > 0 && e.offload == nil {
		e.offload = exec.NewOffload(e.program, e.Stage, e.devices, cuda.Bind)
	}
	if e.link != nil && e.exchange == nil {
		e.exchange = exec.NewExchange(e.program, e.Slots, e.link)
	}
	if e.runner != nil && e.options == options {
		return nil
	}
	if e.runner != nil {
		e.runner.Close()
	}
	config := replay.Config{Schedule: options.Schedule, Workers: options.Workers, Pending: e.link != nil || e.offload != nil}
	if e.ranks > 1 && config.Workers == 0 {
		config.Workers = runtime.GOMAXPROCS(0) // not one for each lane of a cluster
	}
	if options.Pin {
		config.CPUs = replay.AllowedCPUs()
	}
	e.runner, e.options, e.record = replay.New(e.Pass, e.Graph, config), options, nil
	if options.Record {
		e.record = make([]plan.Slot, len(e.Tasks))
	}
	return nil
}

// Workers implements exec.Runner.
func (e *engine) Workers() int { return e.runner.Workers() }

// Each implements exec.Runner.
func (e *engine) Each(ctx context.Context, body replay.Body, n int) error {
	return e.runner.Each(ctx, body, n)
}

// Replay implements exec.Runner.
func (e *engine) Replay(ctx context.Context, p *exec.Program) error {
	if e.exchange != nil {
		e.exchange.Begin(p, !e.options.OwnNear)
		if err := e.run(ctx, e.exchange); err != nil {
			return err
		}
		e.exchange.End()
		return nil
	}
	return e.run(ctx, p)
}

// recordedWork is the work of each task in the recorded batch.
func (e *engine) recordedWork() []plan.Work {
	layout := *e.Layout
	var rhs int
	rhs, layout.In, layout.Out = e.program.LastBatch()
	work := make([]plan.Work, len(e.Tasks))
	for i, t := range e.Tasks {
		_, onGPU := e.devices[e.Slots[i].Lane]
		work[i] = layout.WorkOn(onGPU && e.offload != nil, t, rhs)
	}
	return work
}

func (e *engine) close() {
	if e.runner != nil {
		e.runner.Close()
	}
	if e.program != nil {
		e.program.Close()
	}
	e.runner, e.program, e.exchange, e.offload = nil, nil, nil, nil
}
