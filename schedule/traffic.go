package schedule

import "math"

// Transfer is one copy of a task's output between two memory spaces. A GPU
// exchanges data with its own host only, so a longer way takes several.
type Transfer struct {
	Task       int32 // whose output it is
	From, To   int32
	Bytes      int64
	Start, End int64 // from the first byte's leaving to the last one's arrival
	Link       int32 // the first link of its route
	Sent       int64 // when it leaves that link free
}

// traffic knows where each task's output is, and books the links that move it.
// Between a host and a GPU the whole output moves; between ranks, what the
// receiver reads. Nothing is evicted during a product.
type traffic struct {
	*model
	end       []int64     // when each task ends
	where     []int32     // the space in which it ran
	copies    [][]arrival // of its output in other spaces; nil with one space
	used      []int64     // bytes in each space
	links     []timeline
	transfers []Transfer
	route     []int32
}

type arrival struct {
	space int32
	at    int64
}

func newTraffic(md *model) *traffic {
	tr := &traffic{
		model: md, end: make([]int64, md.n), where: make([]int32, md.n),
		used: make([]int64, len(md.machine.Spaces)), links: make([]timeline, len(md.machine.Links)),
	}
	if len(md.machine.Spaces) > 1 {
		tr.copies = make([][]arrival, md.n)
	}
	return tr
}

// carries reports whether edge e into task t moves anything, or merely orders two tasks of one rank.
func (md *model) carries(e, t int32) bool {
	return md.Graph.Bytes[e] > 0 || md.rank[md.Graph.Pred[e]] != md.rank[t]
}

// present tells when t's output reaches a space, if that is settled.
func (tr *traffic) present(t, space int32) (int64, bool) {
	if tr.where[t] == space {
		return tr.end[t], true
	}
	for _, c := range tr.copies[t] {
		if c.space == space {
			return c.at, true
		}
	}
	return 0, false
}

// fetch tells when t's output can be in a space, if no copy starts before now,
// and for how long its last copy keeps a link busy. It makes the copies if book is set.
func (tr *traffic) fetch(t, to int32, now int64, book bool) (at, busy int64) {
	if at, ok := tr.present(t, to); ok {
		return at, 0
	}
	dst, bytes := &tr.machine.Spaces[to], tr.Graph.Wrote[t]
	if rank := int32(dst.Rank); rank != tr.rank[t] {
		bytes = min(bytes, tr.needs[message{t, rank}])
	}
	from := tr.host(t)
	if dst.GPU {
		from = int32(dst.Host)
	} else if to == from {
		from = tr.where[t]
	}
	start, _ := tr.fetch(t, from, now, book)
	start = max(start, now)

	// The head of the data waits for each link in turn; the slowest sets the pace.
	var latency float64
	transfer := Transfer{Task: t, From: from, To: to, Bytes: bytes}
	tr.route = tr.machine.Route(tr.route[:0], int(from), int(to))
	for i, l := range tr.route {
		link := &tr.machine.Links[l]
		length := max(1, int64(math.Ceil(float64(bytes)/link.Bandwidth)))
		if book {
			start = tr.links[l].reserve(start, length)
		} else {
			start, _ = tr.links[l].earliest(start, length)
		}
		if i == 0 {
			transfer.Start, transfer.Link, transfer.Sent = start, l, start+length
		}
		at, busy = max(at, start+length), max(busy, length)
		latency += link.Latency
	}
	at += int64(latency)
	if book {
		tr.copies[t] = append(tr.copies[t], arrival{to, at})
		tr.used[to] += bytes
		transfer.End = at
		tr.transfers = append(tr.transfers, transfer)
	}
	return at, busy
}

// gather tells when all of t's inputs can be in a space, and for how long
// their copies keep links busy. It makes the copies if book is set.
func (tr *traffic) gather(t, space int32, now int64, book bool) (ready, busy int64) {
	g := tr.Graph
	if tr.copies == nil {
		for _, from := range tr.preds(t) {
			ready = max(ready, tr.end[from])
		}
		return ready, 0
	}
	firstCopy := int64(never)
	for e := g.First[t]; e < g.First[t+1]; e++ {
		from := g.Pred[e]
		if tr.where[from] == space || !tr.carries(e, t) {
			ready = max(ready, tr.end[from])
			continue
		}
		at, length := tr.fetch(from, space, now, book)
		ready, busy = max(ready, at), busy+length
		if length > 0 {
			firstCopy = min(firstCopy, at-length)
		}
	}
	if !book && busy > 0 { // copies that were not booked have not queued behind each other
		ready = max(ready, firstCopy+busy)
	}
	return ready, busy
}

// fits reports whether a GPU can run t, and has room for its output and missing inputs.
func (tr *traffic) fits(t, lane int32) bool {
	if tr.times[lane][t] == never {
		return false
	}
	g, space := tr.Graph, tr.space(lane)
	need := tr.GPUTables + tr.used[space] + g.Wrote[t]
	for e := g.First[t]; e < g.First[t+1]; e++ {
		if _, ok := tr.present(g.Pred[e], space); !ok && tr.carries(e, t) {
			need += g.Wrote[g.Pred[e]]
		}
	}
	return need <= tr.machine.Spaces[space].Bytes
}

// settle makes room for t's output in a space, and brings its inputs there.
func (tr *traffic) settle(t, space int32, now int64) (ready int64) {
	tr.where[t] = space
	tr.used[space] += tr.Graph.Wrote[t]
	ready, _ = tr.gather(t, space, now, true)
	return ready
}
