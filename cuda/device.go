//go:build cuda

package cuda

import (
	"errors"
	"unsafe"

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
	words         [4]int64
	parameters    []unsafe.Pointer // to the words
}

type step struct {
	fetch, run, back                     []launch
	fetched, started, finished, returned cu.Event
}

// launch is a kernel with its arguments. Its grid is blocks by right-hand sides.
type launch struct {
	kernel
	args   pointer
	blocks int
	copies bool // the kernel loops over the right-hand sides itself

	// A sum of pairs has two more forms, and may ignore one end's components.
	byFour, derivatives kernel
	plainIn, plainOut   bool
}

type kernel struct {
	cu.Function
	doing string
}

func newDevice(s *session) *device {
	_, urgent, err := cu.StreamPriorityRange()
	s.check("asking for priorities", err)
	d := &device{session: s, in: s.stream(urgent), work: s.stream(0), out: s.stream(urgent), began: s.event(cu.DefaultEvent)}
	for i := range d.words {
		d.parameters = append(d.parameters, unsafe.Pointer(&d.words[i]))
	}
	return d
}

func (d *device) addStep(fetch, run, back []launch) {
	d.steps = append(d.steps, step{fetch, run, back,
		d.event(cu.DisableTiming), d.event(cu.DefaultEvent), d.event(cu.DefaultEvent), d.event(cu.DisableTiming)})
}

// Submit implements exec.Device.
func (d *device) Submit(i int, shape exec.Shape) error {
	return d.within(func() {
		s := &d.steps[i]
		if i == 0 {
			d.record(d.began, d.work)
		}
		if s.fetch != nil {
			d.launch(s.fetch, d.in, shape)
			d.record(s.fetched, d.in)
			d.check("queueing a wait", d.work.Wait(s.fetched, 0))
		}
		d.record(s.started, d.work)
		d.launch(s.run, d.work, shape)
		d.record(s.finished, d.work)
		if s.back != nil {
			d.check("queueing a wait", d.out.Wait(s.finished, 0))
			d.launch(s.back, d.out, shape)
			d.record(s.returned, d.out)
		}
	})
}

func (d *device) record(e cu.Event, on cu.Stream) { d.check("queueing an event", e.Record(on)) }

func (d *device) launch(list []launch, on cu.Stream, shape exec.Shape) {
	for i := 0; i < len(list) && d.err == nil; i++ {
		l := &list[i]
		k, rows := &l.kernel, shape.RHS
		switch {
		case l.copies:
			rows = 1
		case l.byFour.doing == "":
		case shape.In > 1 && !l.plainIn || shape.Out > 1 && !l.plainOut:
			k = &l.derivatives
		case rows > 1:
			k, rows = &l.byFour, (rows+3)/4
		}
		d.words = [...]int64{l.args, int64(shape.RHS), int64(shape.In), int64(shape.Out)}
		d.check(k.doing, k.Launch(l.blocks, rows, 1, threads, 1, 1, 0, on, d.parameters))
	}
}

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
	err = d.within(func() { start, end = since(d.steps[i].started), since(d.steps[i].finished) })
	return start, max(start, end), err
}
