package exec

import (
	"slices"
	"sync"

	"github.com/fmmplan/fmm/exec/replay"
	"github.com/fmmplan/fmm/internal/comm"
	"github.com/fmmplan/fmm/plan"
)

// Exchange runs the program of one rank's share among the other ranks. As a body
// for package replay, it packs and unpacks the planned messages, lends and borrows
// near intervals, and leaves all other tasks to another body.
//
// Every receive is started before the first task, so a message travels as soon as
// it is packed. The workers poll between their tasks, one at a time.
type Exchange struct {
	p     *Program
	comm  comm.Comm
	inner replay.Body

	messages []message
	indexOf  []int32 // for each task, that of its message or its parcel, or -1
	lending

	lock   sync.Mutex // over comm and all that a poll changes
	open   int        // transfers and chores that have not ended
	done   []int
	chores []event // that wait for a worker, outside the lock
}

// message is the state of a Send or a Receive.
type message struct {
	task    int
	parts   []plan.Access
	buffer  []byte // empty if it travels in place
	pieces  int    // that have yet to arrive
	state   int
	awaited bool // its task is pending
}

// The states of a message that is received.
const (
	onItsWay = iota
	here     // and left for its task to unpack, just before it is read
	unpacking
	unpacked
)

// An event is the end of a transfer, or a chore that follows from one. Its low
// bits tell the kind, and the rest the message, partner, loan or berth.
type event int

const (
	sent        event = iota // nothing follows
	arrived                  // a planned message
	signalled                // by a partner
	asked                    // a loan is to be packed
	loanSent                 // a part of it has left
	loanSummed               // its sums are back
	berthFilled              // a borrowed parcel is here
	berthFreed               // its sums have left
	eventKinds
)

func (e event) of(index int) event  { return e + eventKinds*event(index) }
func (e event) split() (event, int) { return e % eventKinds, int(e / eventKinds) }

// The tags of an exchange. Those of planned messages follow from their arrays.
const (
	signalTag = comm.GroupTag + 1
	parcelTag = signalTag + 1 // and up, by berth
	sumsTag   = parcelTag + maxBerths
	arrayTag  = sumsTag + maxBerths
)

func tagOf(a plan.Array) int { return arrayTag + int(a.Field)<<8 + int(a.Level) }

// NewExchange prepares the messages of a program, whose tasks have these slots.
func NewExchange(p *Program, slots []plan.Slot, c comm.Comm) *Exchange {
	x := &Exchange{p: p, comm: c, indexOf: slices.Repeat([]int32{-1}, len(p.tasks))}
	for i, t := range p.tasks {
		if t.Op.IsMessage() {
			x.indexOf[i] = int32(len(x.messages))
			x.messages = append(x.messages, message{task: i, parts: p.layout.Accesses(t)})
		}
	}
	x.initLending(slots)
	return x
}

// Begin starts the batch that the program has under way. All ranks must agree on lend.
func (x *Exchange) Begin(inner replay.Body, lend bool) {
	x.inner, x.p.exposed = inner, true
	for i := range x.messages {
		m, t := &x.messages[i], x.p.tasks[x.messages[i].task]
		if m.buffer, m.state, m.awaited = m.buffer[:0], onItsWay, false; !x.p.inPlace(m.parts) {
			m.buffer = resize(m.buffer, x.p.messageBytes(t))
		}
		if t.Op == plan.Receive {
			x.eachTransfer(m, func(data []byte) {
				m.pieces++
				x.receive(arrived.of(i), int(t.Peer), tagOf(t.Route().Array), data)
			})
		}
	}
	x.beginLending(lend)
}

// End must follow a batch that has run to its end.
func (x *Exchange) End() { x.p.exposed = false }

// eachTransfer visits the memory that a message leaves from, or arrives in.
func (x *Exchange) eachTransfer(m *message, visit func([]byte)) {
	if len(m.buffer) > 0 {
		visit(m.buffer)
		return
	}
	for i := range m.parts {
		x.p.eachPiece(&m.parts[i], visit)
	}
}

// resize returns n bytes, aligned for any type.
func resize(buffer []byte, n int) []byte {
	if n > cap(buffer) {
		buffer = comm.Bytes(make([]uint64, (n+7)/8))
	}
	return buffer[:n]
}

func (x *Exchange) send(e event, peer, tag int, data []byte) {
	x.open++
	x.comm.Send(int(e), peer, tag, data)
}

func (x *Exchange) receive(e event, peer, tag int, data []byte) {
	x.open++
	x.comm.Receive(int(e), peer, tag, data)
}

func (x *Exchange) addChore(e event) {
	x.open++
	x.chores = append(x.chores, e)
}

// Do implements replay.Body.
func (x *Exchange) Do(worker, task int) error {
	switch t, i := x.p.tasks[task], x.indexOf[task]; {
	case t.Op == plan.Send:
		m := &x.messages[i]
		x.copy(m)
		x.lock.Lock()
		defer x.lock.Unlock()
		x.eachTransfer(m, func(data []byte) { x.send(sent, int(t.Peer), tagOf(t.Route().Array), data) })
		return nil
	case t.Op == plan.Receive:
		m := &x.messages[i]
		x.lock.Lock()
		state := m.state
		m.awaited = state == onItsWay || state == unpacking
		x.lock.Unlock()
		if state == here {
			x.unpack(m)
		} else if state != unpacked {
			return replay.ErrPending
		}
		return nil
	case t.Op == plan.Near && i >= 0 && !x.parcels[i].keep(&x.spare):
		return x.awaitLent(&x.parcels[i], task)
	case t.Op == plan.Load:
		defer x.unloaded.Add(-1)
	}
	return x.inner.Do(worker, task)
}

// copy packs or unpacks a message that has a buffer.
func (x *Exchange) copy(m *message) {
	if len(m.buffer) > 0 {
		x.p.move(m.parts, m.buffer)
	}
}

func (x *Exchange) unpack(m *message) {
	x.copy(m)
	if x.p.tasks[m.task].Field == plan.Strengths {
		x.unloaded.Add(-1)
	}
}

// Poll implements replay.Poller. It does every chore that waits, and then sums
// one borrowed parcel if there is any.
func (x *Exchange) Poll(worker int, idle bool, end func(task int)) (activity replay.Activity, err error) {
	if inner, ok := x.inner.(replay.Poller); ok {
		if activity, err = inner.Poll(worker, idle, end); err != nil {
			return activity, err
		}
	}
	if !x.lock.TryLock() {
		return max(activity, replay.Waiting), nil
	}
	defer x.lock.Unlock()
	if x.done, err = x.comm.Poll(x.done[:0]); err != nil {
		return activity, err
	}
	for _, id := range x.done {
		x.note(event(id))
	}
	x.negotiate(idle)
	if len(x.done)+len(x.chores)+len(x.filled) > 0 {
		activity = replay.Worked
	}
	for len(x.chores) > 0 {
		chore := x.chores[0]
		x.chores = slices.Delete(x.chores, 0, 1)
		x.perform(chore, end)
		x.open--
	}
	x.sumBorrowed(worker)
	if x.open > 0 || len(x.partners) > 0 && !x.dry {
		activity = max(activity, replay.Waiting)
	}
	return activity, nil
}

// note takes in the end of a transfer.
func (x *Exchange) note(e event) {
	x.open--
	switch kind, i := e.split(); kind {
	case arrived:
		m := &x.messages[i]
		if m.pieces--; m.pieces > 0 {
			break
		}
		// Strengths are unpacked at once, as nothing can be lent without them.
		if m.state = here; m.awaited || x.p.tasks[m.task].Field == plan.Strengths {
			m.state = unpacking
			x.addChore(e)
		}
	case signalled:
		x.hear(i)
	case loanSent:
		x.loans[i].open--
	case loanSummed:
		x.addChore(e)
	case berthFilled:
		x.filled = append(x.filled, i)
		x.open++
	case berthFreed:
		x.berths[i].partner = nil
	}
}

// perform does a chore. It holds the lock, except while it copies.
func (x *Exchange) perform(chore event, end func(task int)) {
	switch kind, i := chore.split(); kind {
	case arrived:
		m := &x.messages[i]
		x.unlocked(func() { x.unpack(m) })
		if m.state = unpacked; m.awaited {
			end(m.task)
		}
	case asked:
		x.grant(i)
	case loanSummed:
		x.settle(i, end)
	}
}

func (x *Exchange) unlocked(work func()) {
	x.lock.Unlock()
	defer x.lock.Lock()
	work()
}
