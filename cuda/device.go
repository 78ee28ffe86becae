//go:build cuda

package cuda

import (
	"errors"

	"gorgonia.org/cu"

	"github.com/fmmplan/fmm/exec"
)

// device replays the launches of a job. Fetches, kernels and returns each have a
// stream, and events order the three parts of a step.
type device struct {
	*session
	in, work, out cu.Stream
	began         cu.Event
	steps         []step
}

type step struct {
	fetch, run, back            []launch
	fetched, finished, returned cu.Event
	started, ended              cu.Event // which read the clock
}

func newDevice(s *session) *device {
	_, urgent, err := cu.StreamPriorityRange()
	s.check("asking for priorities", err)
	return &device{session: s, in: s.stream(urgent), work: s.stream(0), out: s.stream(urgent), began: s.event(cu.DefaultEvent)}
}

func (d *device) addStep(fetch, run, back []launch) {
	d.steps = append(d.steps, step{
		fetch: fetch, run: run, back: back, started: d.event(cu.DefaultEvent), ended: d.event(cu.DefaultEvent),
		fetched: d.event(cu.DisableTiming), finished: d.event(cu.DisableTiming), returned: d.event(cu.DisableTiming),
	})
}

// Submit implements exec.Device.
func (d *device) Submit(i int, shape exec.Shape, timed bool) error {
	return d.within(func() {
		s := &d.steps[i]
		stamp := func(e cu.Event) {
			if timed {
				d.record(e, d.work)
			}
		}
		if i == 0 {
			stamp(d.began)
		}
		if s.fetch != nil {
			d.queue(s.fetch, d.in, shape)
			d.record(s.fetched, d.in)
			d.check("queueing a wait", d.work.Wait(s.fetched, 0))
		}
		stamp(s.started)
		d.queue(s.run, d.work, shape)
		stamp(s.ended)
		if s.back != nil {
			d.record(s.finished, d.work)
			d.check("queueing a wait", d.out.Wait(s.finished, 0))
			d.queue(s.back, d.out, shape)
			d.record(s.returned, d.out)
		}
	})
}

func (d *device) record(e cu.Event, on cu.Stream) { d.check("queueing an event", e.Record(on)) }

// Returned implements exec.Device.
func (d *device) Returned(i int) (back bool, err error) {
	err = d.within(func() {
		if err := d.steps[i].returned.Query(); !errors.Is(err, cu.NotReady) {
			back = d.check("running the kernels", err)
		}
	})
	return back, err
}

// Drain implements exec.Device.
func (d *device) Drain() error {
	return d.within(func() {
		for _, stream := range [...]cu.Stream{d.in, d.work, d.out} {
			d.check("running the kernels", stream.Synchronize())
		}
	})
}

// Times implements exec.Device.
func (d *device) Times(i int) (start, end int64, err error) {
	since := func(e cu.Event) int64 {
		millis, err := d.began.Elapsed(e)
		d.check("reading its clock", err)
		return int64(millis * 1e6)
	}
	err = d.within(func() { start, end = since(d.steps[i].started), since(d.steps[i].ended) })
	return start, max(start, end), err
}
