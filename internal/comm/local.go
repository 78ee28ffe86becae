package comm

import (
	"fmt"
	"slices"
	"sync"
)

// Local returns the ends of n ranks within this process, one for each goroutine.
func Local(n int) []Comm {
	h, ends := &hub{ends: make([]local, n)}, make([]Comm, n)
	for rank := range ends {
		h.ends[rank] = local{hub: h, rank: rank}
		ends[rank] = &h.ends[rank]
	}
	return ends
}

type hub struct {
	lock sync.Mutex
	ends []local
}

// local copies a message when both of its ends have been started. Nothing is
// buffered, so code that relies on buffering hangs here as it may under MPI.
type local struct {
	*hub
	rank            int
	sends, receives []transfer // that wait for their other ends
	done            []int
	closed          bool
	err             error
}

type transfer struct {
	id, peer, tag int
	data          []byte
}

func (c *local) Rank() int { return c.rank }
func (c *local) Size() int { return len(c.ends) }

func (c *local) Send(id, peer, tag int, data []byte) {
	c.lock.Lock()
	defer c.lock.Unlock()
	if into, ok := c.meet(transfer{id, peer, tag, data}, &c.sends, &c.ends[peer].receives); ok {
		copy(into, data)
	}
}

func (c *local) Receive(id, peer, tag int, data []byte) {
	c.lock.Lock()
	defer c.lock.Unlock()
	if from, ok := c.meet(transfer{id, peer, tag, data}, &c.receives, &c.ends[peer].sends); ok {
		copy(data, from)
	}
}

// meet completes t with its other end and returns the buffer there, or leaves t to wait.
func (c *local) meet(t transfer, waiting, others *[]transfer) ([]byte, bool) {
	peer := &c.ends[t.peer]
	i := slices.IndexFunc(*others, func(o transfer) bool { return o.peer == c.rank && o.tag == t.tag })
	if i < 0 || peer.err != nil {
		*waiting = append(*waiting, t)
		return nil, false
	}
	other := (*others)[i]
	*others = slices.Delete(*others, i, i+1)
	if len(other.data) != len(t.data) {
		c.fail(fmt.Errorf("a message between ranks %d and %d has %d bytes at one end and %d at the other",
			c.rank, t.peer, len(t.data), len(other.data)))
		return nil, false
	}
	c.done, peer.done = append(c.done, t.id), append(peer.done, other.id)
	return other.data, true
}

func (c *local) Poll(done []int) ([]int, error) {
	c.lock.Lock()
	defer c.lock.Unlock()
	for _, waiting := range [...][]transfer{c.sends, c.receives} {
		for _, t := range waiting {
			if c.ends[t.peer].closed {
				c.fail(&PeerError{t.peer, "it has left the job"})
			}
		}
	}
	done, c.done = append(done, c.done...), c.done[:0]
	return done, c.err
}

func (c *local) fail(err error) {
	if c.err == nil {
		c.err = err
	}
}

func (c *local) Abort(reason string) {
	c.lock.Lock()
	defer c.lock.Unlock()
	for rank := range c.ends {
		c.ends[rank].fail(&PeerError{c.rank, reason})
	}
}

func (c *local) Close() error {
	c.lock.Lock()
	defer c.lock.Unlock()
	c.closed, c.sends, c.receives = true, nil, nil
	c.fail(errClosed)
	return nil
}
