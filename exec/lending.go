package exec

import (
	"cmp"
	"slices"
	"sync/atomic"

	"github.com/fmmplan/fmm/exec/replay"
	"github.com/fmmplan/fmm/internal/comm"
	"github.com/fmmplan/fmm/plan"
)

const (
	// reserve is how many parcels a rank keeps back for each of its workers.
	reserve = 2
	// maxBerths bounds the parcels that a rank has borrowed or asked for at once.
	maxBerths = 512
	// keptBytes bounds the geometry that a rank keeps of one partner's parcels.
	keptBytes = 16 << 20
)

// lending balances the near field between ranks while a batch runs.
//
// A rank's partners are those 1, 2, 4, ... ranks away around a ring. Once a rank is
// down to its reserve it is dry, tells its partners, and whenever a worker is idle
// asks those that are not dry for parcels. An owner lends from the end of its
// list while its own workers start from the front.
//
// Ending. Signals between two ranks keep their order. A rank answers "dry" with
// "bye" and asks no more. It grants nothing after its own "dry", which voids the
// asks that it holds. So once a rank has heard both from a partner, no signal of
// this batch is still on its way.
type lending struct {
	parcels   []parcel
	order     []int // of lending
	next      int   // in order
	spare     atomic.Int32
	loads     int32        // tasks that write strengths
	unloaded  atomic.Int32 // those of them that have not ended
	dry       bool
	packing   int // loans whose grants have yet to be sent
	ring      []partner
	partners  []partner // the ring, or none if lending is off
	loans     []*loan
	berths    []berth
	filled    []int // berths whose parcels wait for a worker
	guests    []*guest
	farewells [2]signal

	// Lent and Borrowed count the parcels of the last batch.
	Lent, Borrowed int
}

// signal is what partners say to each other.
type signal struct {
	kind, berth int64
	// A grant names a parcel and its size, of which the first keep bytes are geometry to be kept.
	parcel, bytes, keep int64
}

const (
	signalDry = iota
	signalBye
	signalAsk   // for a parcel for this berth
	signalGrant // one follows
)

type partner struct {
	rank      int
	heard     [1]signal
	dry, bye  bool  // what it has said
	asks      []int // its berths that wait for a parcel
	lent, due int   // parcels that it holds of this rank's, and berths here that are booked for it

	knows    map[int64]bool   // the parcels of this rank whose geometry it keeps
	known    int              // their bytes
	geometry map[int64][]byte // of its parcels
}

// loan is a parcel on its way out and back.
type loan struct {
	parcel       *parcel
	partner      *partner
	grant        [1]signal
	packed, sums []byte
	open         int // steps that have not ended; at 0 the loan can be used again
}

// berth is the place for one borrowed parcel.
type berth struct {
	partner      *partner // nil if it is free
	ask          [1]signal
	grant        signal // of no bytes until it has come
	geometry     []byte // that was kept, and belongs at the start of packed
	packed, sums []byte
}

func (x *Exchange) initLending(slots []plan.Slot) {
	x.parcels, x.farewells = cutParcels(x.p, slots, x.indexOf), [2]signal{{kind: signalDry}, {kind: signalBye}}
	for i := range x.parcels {
		x.order = append(x.order, i)
	}
	slices.SortFunc(x.order, func(a, b int) int { return cmp.Compare(x.parcels[b].first, x.parcels[a].first) })
	for _, t := range x.p.tasks {
		if t.Op == plan.Load || t.Op == plan.Receive && t.Field == plan.Strengths {
			x.loads++
		}
	}
	rank, size := x.comm.Rank(), x.comm.Size()
	for step := 1; step < size; step *= 2 {
		for _, other := range []int{(rank + step) % size, (rank - step + size) % size} {
			if !slices.ContainsFunc(x.ring, func(p partner) bool { return p.rank == other }) {
				x.ring = append(x.ring, partner{rank: other, knows: map[int64]bool{}, geometry: map[int64][]byte{}})
			}
		}
	}
}

func (x *Exchange) beginLending(lend bool) {
	if len(x.guests) == 0 || x.guests[0].room != x.p.room {
		x.guests = nil
		for range x.p.room.workers {
			x.guests = append(x.guests, newGuest(x.p))
		}
		// Enough to stay busy while the owner is in one of its own tasks.
		x.berths = make([]berth, min(maxBerths, 4+2*len(x.guests)))
	}
	for i := range x.parcels {
		x.parcels[i].state.Store(parcelSpare)
		x.parcels[i].back = false
	}
	x.spare.Store(int32(len(x.parcels)))
	x.unloaded.Store(x.loads)
	x.next, x.dry, x.partners, x.Lent, x.Borrowed = 0, false, nil, 0, 0
	if lend {
		x.partners = x.ring
	}
	for i := range x.partners {
		p := &x.partners[i]
		p.dry, p.bye, p.asks = false, false, p.asks[:0]
		x.receive(signalled.of(i), p.rank, signalTag, comm.Bytes(p.heard[:]))
	}
}

// hear takes in a partner's signal.
func (x *Exchange) hear(i int) {
	p := &x.partners[i]
	switch s := p.heard[0]; s.kind {
	case signalAsk:
		p.asks = append(p.asks, int(s.berth))
	case signalGrant:
		b := &x.berths[s.berth]
		b.grant, b.geometry = s, p.geometry[s.parcel]
		b.packed = resize(b.packed, len(b.geometry)+int(s.bytes))
		x.receive(berthFilled.of(int(s.berth)), p.rank, parcelTag+int(s.berth), b.packed[len(b.geometry):])
	case signalDry:
		p.dry = true
		x.send(sent, p.rank, signalTag, comm.Bytes(x.farewells[signalBye:][:1]))
		for j := range x.berths {
			if b := &x.berths[j]; b.partner == p && b.grant.bytes == 0 {
				b.partner = nil
				p.due--
			}
		}
	case signalBye:
		p.bye = true
	}
	if !p.dry || !p.bye {
		x.receive(signalled.of(i), p.rank, signalTag, comm.Bytes(p.heard[:]))
	}
}

// negotiate lends what can be spared, or borrows if nothing can.
func (x *Exchange) negotiate(idle bool) {
	if x.dry {
		if idle {
			x.borrow()
		}
		return
	}
	kept := reserve * len(x.guests)
	for i := 0; i < len(x.partners) && x.unloaded.Load() == 0; i++ {
		// A partner gets no longer a queue than is left here.
		for p := &x.partners[i]; len(p.asks) > 0 && int(x.spare.Load()) > max(kept, p.lent) && x.next < len(x.order); x.next++ {
			if c := x.order[x.next]; x.parcels[c].take(parcelLent, &x.spare) {
				x.lend(c, p)
			}
		}
	}
	if x.dry = int(x.spare.Load()) <= kept && x.packing == 0; x.dry {
		for i := range x.partners { // by index: a signal may be arriving in the partner
			x.send(sent, x.partners[i].rank, signalTag, comm.Bytes(x.farewells[signalDry:][:1]))
		}
	}
}

// borrow books each free berth for the partner that has the fewest.
func (x *Exchange) borrow() {
	for i := range x.berths {
		b := &x.berths[i]
		if b.partner != nil {
			continue
		}
		for j := range x.partners {
			if p := &x.partners[j]; !p.dry && (b.partner == nil || p.due < b.partner.due) {
				b.partner = p
			}
		}
		if b.partner == nil {
			return
		}
		b.partner.due++
		if b.grant.bytes = 0; b.ask[0].kind != signalAsk { // written once: a voided ask may still be leaving
			b.ask[0] = signal{kind: signalAsk, berth: int64(i)}
		}
		x.send(sent, b.partner.rank, signalTag, comm.Bytes(b.ask[:]))
	}
}

// lend answers a partner's oldest ask.
func (x *Exchange) lend(c int, p *partner) {
	i := slices.IndexFunc(x.loans, func(l *loan) bool { return l.open == 0 })
	if i < 0 {
		i, x.loans = len(x.loans), append(x.loans, new(loan))
	}
	l := x.loans[i]
	l.parcel, l.partner, l.grant[0], l.open = &x.parcels[c], p, signal{kind: signalGrant, berth: int64(p.asks[0]), parcel: int64(c)}, 3
	p.asks = slices.Delete(p.asks, 0, 1)
	p.lent++
	x.Lent++
	x.packing++
	x.addChore(asked.of(i))
}

// grant packs a loan and sends it.
func (x *Exchange) grant(i int) {
	l := x.loans[i]
	p, grant, geometry := l.partner, &l.grant[0], 0
	unknown := !p.knows[grant.parcel]
	x.unlocked(func() {
		l.packed, geometry = l.parcel.pack(x.p, l.packed, unknown)
		l.sums = resize(l.sums, 16*x.p.rhs*x.p.out*l.parcel.targets.Len())
	})
	if grant.bytes = int64(len(l.packed)); unknown && p.known+geometry <= keptBytes {
		grant.keep, p.knows[grant.parcel], p.known = int64(geometry), true, p.known+geometry
	}
	x.packing--
	x.send(loanSent.of(i), p.rank, signalTag, comm.Bytes(l.grant[:]))
	x.send(loanSent.of(i), p.rank, parcelTag+int(grant.berth), l.packed)
	x.receive(loanSummed.of(i), p.rank, sumsTag+int(grant.berth), l.sums)
}

// sumBorrowed computes the oldest borrowed parcel, and sends its sums back.
func (x *Exchange) sumBorrowed(worker int) {
	if len(x.filled) == 0 {
		return
	}
	i := x.filled[0]
	b := &x.berths[i]
	x.filled = slices.Delete(x.filled, 0, 1)
	x.unlocked(func() {
		copy(b.packed, b.geometry)
		b.sums = x.guests[worker].sum(x.p, b.packed, b.sums)
	})
	if b.grant.keep > 0 {
		b.partner.geometry[b.grant.parcel] = slices.Clone(b.packed[:b.grant.keep])
	}
	x.send(berthFreed.of(i), b.partner.rank, sumsTag+i, b.sums)
	b.partner.due--
	x.open--
	x.Borrowed++
}

// settle puts the sums of a loan in their place, and ends the tasks that wait for them.
func (x *Exchange) settle(i int, end func(task int)) {
	l := x.loans[i]
	c := l.parcel
	x.unlocked(func() { x.p.nearSums.move(0, 2*x.p.rhs*x.p.out, []plan.Span{c.targets}, l.sums, true) })
	for _, task := range c.awaiting {
		end(task)
	}
	c.back, c.awaiting = true, c.awaiting[:0]
	l.partner.lent--
	l.open--
}

// awaitLent is Do for a task of a parcel that has been lent.
func (x *Exchange) awaitLent(c *parcel, task int) error {
	x.lock.Lock()
	defer x.lock.Unlock()
	if c.back {
		return nil
	}
	c.awaiting = append(c.awaiting, task)
	return replay.ErrPending
}
