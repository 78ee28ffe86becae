package fmm

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/fmmplan/fmm/costmodel"
	"github.com/fmmplan/fmm/cuda"
	"github.com/fmmplan/fmm/exec"
	"github.com/fmmplan/fmm/exec/replay"
	"github.com/fmmplan/fmm/plan"
	"github.com/fmmplan/fmm/plan/trace"
	"github.com/fmmplan/fmm/plans"
)

// placement is an engine's use of GPUs. Without one, every lane runs on the CPU.
type placement struct {
	devices     map[int32]int // the GPU of each lane that has one and uses it
	deviceBatch int           // the most right-hand sides that all have room for; 0 without GPUs
	offload     *exec.Offload
}

// place sends the tasks of the platform's GPU lanes to GPUs from now on.
func (p *Plan) place() error {
	platform, err := p.Platform()
	if err != nil || len(platform.Node.GPUs()) == 0 {
		return err
	}
	machine, err := platform.Machine(p.file.Ranks, p.file.Workers)
	if err != nil {
		return err
	}
	for _, e := range p.engines {
		e.devices = map[int32]int{}
		for lane, tasks := range e.ByLane() {
			if lane < 0 || int(lane) >= len(machine.Lanes) || !machine.Lanes[lane].GPU {
				continue
			}
			if i := slices.IndexFunc(tasks, func(t plan.Task) bool { return t.Op.OnHost() }); i >= 0 {
				return fmt.Errorf("a %v task is on a GPU", tasks[i].Op)
			}
			need := e.Layout.Footprint(tasks)
			room := machine.Spaces[machine.Lanes[lane].Space].Bytes - need.Total(0)
			if fit := int(max(1, min(plan.MaxRHS, room/max(1, need.Fields)))); e.deviceBatch == 0 || fit < e.deviceBatch {
				e.deviceBatch = fit
			}
			e.devices[lane] = machine.Lanes[lane].Index
			e.close() // it may have run on the CPU
		}
	}
	return nil
}

// devicesOf renumbers the GPU lanes of one rank as its share does.
func (e *engine) devicesOf(lanes plan.Span) map[int32]int {
	devices := map[int32]int{}
	for lane, number := range e.devices {
		if lane >= lanes.Lo && lane < lanes.Hi {
			devices[lane-lanes.Lo] = number
		}
	}
	return devices
}

// checkGPUs refuses a pass that needs GPUs where there are none.
func (e *engine) checkGPUs() error {
	if len(e.devices) == 0 || e.offload != nil {
		return nil
	}
	if _, err := cuda.Names(); err != nil {
		return fmt.Errorf("the plan runs tasks on a GPU, but %w; to run it here, build it for a platform without GPUs", err)
	}
	return nil
}

// run replays one batch.
func (e *engine) run(ctx context.Context, body replay.Body) error {
	if e.offload == nil {
		return e.runner.Run(ctx, body, e.record)
	}
	e.offload.Begin(body, e.record)
	return e.offload.End(e.runner.Run(ctx, e.offload, e.record), e.Workers())
}

// recordedLanes names the lanes of a record: the workers, and then the GPUs.
func (e *engine) recordedLanes(workers int) []string {
	if e.offload == nil {
		return trace.Workers(workers)
	}
	names := trace.Workers(e.Workers())
	for i := range len(e.devices) {
		names = append(names, fmt.Sprint(trace.GPU, i))
	}
	return names
}

// gpuTasks counts the tasks that run on each GPU, in the order of their lanes.
func (e *engine) gpuTasks() (counts []int) {
	if len(e.devices) == 0 {
		return nil
	}
	tasks := e.ByLane()
	for _, lane := range slices.Sorted(maps.Keys(e.devices)) {
		counts = append(counts, len(tasks[lane]))
	}
	return counts
}

// gpuKey tells apart the calibrations of different sets of GPUs.
func gpuKey() string {
	if names, err := cuda.Names(); err == nil {
		return fmt.Sprint(names, cuda.Version)
	}
	return ""
}

// A GPU's drills grow from smallDrill points until they keep it busy for
// gpuDrillNanos, or have drillGrowth times the points of the CPU's.
const (
	smallDrill    = 2500
	gpuDrillNanos = 2e6
	drillGrowth   = 4
)

// withGPUs measures the GPUs that this program can use, if any, and adds them to a
// platform. Those of one name share the costs of the first.
func withGPUs(ctx context.Context, platform *costmodel.Platform) (*costmodel.Platform, error) {
	names, _ := cuda.Names() // without them the platform is that of the CPUs
	gpus := make([]costmodel.GPU, len(names))
	for i, name := range names {
		gpu, err := cuda.Measure(i)
		if first := slices.Index(names, name); first < i {
			gpu.Costs = gpus[first].Costs
		} else if err == nil {
			gpu.Costs, err = gpuCosts(ctx, gpu, i)
		}
		if err != nil {
			return nil, fmt.Errorf("calibrating: %w", err)
		}
		gpu.Name = name
		gpus[i] = gpu
	}
	platform.Node.Sockets[0].GPUs = append(platform.Node.Sockets[0].GPUs, gpus...)
	return platform, nil
}

// gpuCosts runs the drills on a platform whose CPUs seem so slow that the GPU gets all the work.
func gpuCosts(ctx context.Context, gpu costmodel.GPU, number int) (costs costmodel.UnitCosts, err error) {
	example, err := plans.Platform("h100")
	if err != nil {
		return costs, err
	}
	gpu.Costs, gpu.Link = example.Node.GPUs()[0].Costs, example.Node.GPUs()[0].Link
	slow := costmodel.Prior()
	for u := plan.UnitPair32; u < plan.NumUnits; u++ {
		slow[u] *= 1e4
	}
	platform := costmodel.Host(slow)
	platform.Node.Sockets[0].GPUs = []costmodel.GPU{gpu}
	b, err := newBuilder(ctx, Options{Platform: platform})
	if err != nil {
		return costs, err
	}
	b.machine.Lanes[len(b.machine.Lanes)-1].Index = number
	var samples []costmodel.Sample
	for _, d := range drills {
		most, busy := drillGrowth*d.points, 0.0
		for d.points = smallDrill; d.points <= most && busy < gpuDrillNanos; d.points *= 4 {
			more, err := d.run(ctx, b)
			if err != nil {
				return costs, err
			}
			samples, busy = append(samples, more...), 0
			for _, s := range more {
				busy += s.Nanos
			}
		}
	}
	return costmodel.UnitCosts(costmodel.Fit(plan.Costs(gpu.Costs), samples)), nil
}

// aim makes a drill's plan run on the builder's GPU, if its last lane is one.
func (b *builder) aim(p *Plan) {
	last := len(b.machine.Lanes) - 1
	if lane := b.machine.Lanes[last]; lane.GPU {
		p.engines[0].devices = map[int32]int{int32(last): lane.Index}
	}
}

// timed reports whether a drill is meant to time a task: with a GPU, only its own.
func (e *engine) timed(task int) bool {
	_, onGPU := e.devices[e.Slots[task].Lane]
	return onGPU || e.devices == nil
}
