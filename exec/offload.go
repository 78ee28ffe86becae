package exec

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/fmmplan/fmm/exec/replay"
	"github.com/fmmplan/fmm/plan"
)

// Offload is a body for package replay that runs some lanes on devices.
//
// A device takes its tasks in the order of the pass. Whichever worker polls submits
// a task as soon as its predecessors elsewhere have ended, so the device's queue
// runs ahead of its work. To the crew, such a task is only a wait for its results.
type Offload struct {
	p      *Program
	graph  *plan.Graph
	driver Driver
	queues []*queue
	owner  []*queue // of each task; nil on the host
	ended  []atomic.Bool

	inner  replay.Body
	record []plan.Slot      // nil unless the batch is timed
	ends   []func(task int) // each worker's, from its last poll
	relays []func(task int) // which note an end before they pass it on

	lock    sync.Mutex // guards the devices, the queues and what follows
	settled []bool     // the task needs nothing more of its device
	awaited []bool
	began   time.Time
}

// queue is the part of a pass on one device.
type queue struct {
	number int
	lane   int32
	tasks  []int32
	steps  []Step
	device Device

	submitted, met, returned int // steps; predecessors of the next that have ended; steps
	first                    time.Duration
}

// NewOffload gives the tasks of some lanes, none of them OnHost, to the devices of the
// given numbers. These are bound when the program next reserves its fields, and closed with it.
func NewOffload(p *Program, stage plan.Stage, devices map[int32]int, driver Driver) *Offload {
	n := len(stage.Tasks)
	o := &Offload{
		p: p, graph: stage.Graph, driver: driver,
		owner: make([]*queue, n), ended: make([]atomic.Bool, n), settled: make([]bool, n), awaited: make([]bool, n),
	}
	deviceOf := slices.Repeat([]int{-1}, n)
	for i, slot := range stage.Slots {
		number, ok := devices[slot.Lane]
		if !ok {
			continue
		}
		at := slices.IndexFunc(o.queues, func(q *queue) bool { return q.lane == slot.Lane })
		if at < 0 {
			at, o.queues = len(o.queues), append(o.queues, &queue{number: number, lane: slot.Lane})
		}
		q := o.queues[at]
		deviceOf[i], o.owner[i], q.tasks = at, q, append(q.tasks, int32(i))
	}
	for i, steps := range stepsOf(p.layout, p.tasks, deviceOf, len(o.queues)) {
		o.queues[i].steps = steps
	}
	p.offload, p.room = o, capacity{}
	return o
}

// bind makes the devices for fields that have just been reserved.
func (o *Offload) bind() (err error) {
	for _, q := range o.queues {
		if q.device, err = o.driver(q.number, o.p.job(q.steps)); err != nil {
			o.release()
			o.p.room = capacity{}
			return err
		}
	}
	o.ends, o.relays = make([]func(int), o.p.room.workers), nil
	for worker := range o.ends {
		o.relays = append(o.relays, func(task int) {
			o.ended[task].Store(true)
			o.ends[worker](task)
		})
	}
	return nil
}

// release closes the devices, if there are any.
func (o *Offload) release() {
	if o == nil {
		return
	}
	for _, q := range o.queues {
		if q.device != nil {
			q.device.Close()
			q.device = nil
		}
	}
}

// Begin starts a batch, whose other tasks go to inner. End must follow the run.
func (o *Offload) Begin(inner replay.Body, record []plan.Slot) {
	o.inner, o.record, o.began = inner, record, time.Now()
	clear(o.ended)
	clear(o.settled)
	clear(o.awaited)
	for _, q := range o.queues {
		q.submitted, q.met, q.returned = 0, 0, 0
	}
}

// End waits for the devices, however the run ended, and enters their times in the
// record, on the lanes from firstLane on. It returns the first error.
// After a device's, the next product binds anew.
func (o *Offload) End(run error, firstLane int) error {
	var err error
	for lane, q := range o.queues {
		err = cmp.Or(err, q.device.Drain())
		for i := 0; i < len(q.tasks) && o.record != nil && run == nil && err == nil; i++ {
			slot := &o.record[q.tasks[i]]
			slot.Start, slot.End, err = q.device.Times(i)
			slot.Lane, slot.Start, slot.End = int32(firstLane+lane), slot.Start+int64(q.first), slot.End+int64(q.first)
		}
	}
	if err != nil {
		o.release()
		o.p.room = capacity{}
	}
	return cmp.Or(run, err)
}

// Do implements replay.Body.
func (o *Offload) Do(worker, task int) (err error) {
	if o.owner[task] == nil {
		err = o.inner.Do(worker, task)
	} else {
		o.lock.Lock()
		if !o.settled[task] {
			o.awaited[task], err = true, replay.ErrPending
		}
		o.lock.Unlock()
	}
	if err == nil {
		o.ended[task].Store(true)
	}
	return err
}

// Poll implements replay.Poller.
func (o *Offload) Poll(worker int, idle bool, end func(task int)) (activity replay.Activity, err error) {
	o.ends[worker] = end
	if inner, ok := o.inner.(replay.Poller); ok {
		if activity, err = inner.Poll(worker, idle, o.relays[worker]); err != nil {
			return activity, err
		}
	}
	if !o.lock.TryLock() {
		return max(activity, replay.Waiting), nil
	}
	defer o.lock.Unlock()
	for _, q := range o.queues {
		before := q.submitted + q.returned
		if err := cmp.Or(o.submit(q, worker), o.collect(q, worker)); err != nil {
			return activity, err
		}
		if q.submitted+q.returned > before {
			activity = replay.Worked
		} else if q.returned < len(q.tasks) {
			activity = max(activity, replay.Waiting)
		}
	}
	return activity, nil
}

// submit hands a device the steps whose inputs from elsewhere are on the host.
func (o *Offload) submit(q *queue, worker int) error {
	for ; q.submitted < len(q.tasks); q.submitted, q.met = q.submitted+1, 0 {
		task := q.tasks[q.submitted]
		for preds := o.graph.Preds(int(task)); q.met < len(preds); q.met++ {
			if from := preds[q.met]; o.owner[from] != q && !o.ended[from].Load() {
				return nil
			}
		}
		if q.submitted == 0 {
			q.first = time.Since(o.began)
		}
		if err := q.device.Submit(q.submitted, Shape{o.p.rhs, o.p.in, o.p.out}, o.record != nil); err != nil {
			return err
		}
		if q.steps[q.submitted].Return == nil {
			o.settle(task, worker)
		}
	}
	return nil
}

// collect settles the steps whose results have come back.
func (o *Offload) collect(q *queue, worker int) error {
	for ; q.returned < q.submitted; q.returned++ {
		if q.steps[q.returned].Return == nil {
			continue
		}
		if back, err := q.device.Returned(q.returned); !back || err != nil {
			return err
		}
		o.settle(q.tasks[q.returned], worker)
	}
	return nil
}

func (o *Offload) settle(task int32, worker int) {
	if o.settled[task] = true; o.awaited[task] {
		o.relays[worker](int(task))
	}
}
