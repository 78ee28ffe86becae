package comm

import (
	"errors"
	"fmt"
	"unsafe"
)

// MaxTag is the highest tag of a message.
const MaxTag = 32766

var errClosed = errors.New("the communicator is closed")

// Comm is one rank's end of the links between all ranks. Its calls must not overlap.
//
// Messages from one rank with one tag arrive in the order in which they were
// sent, and a receive has exactly the length of its message. A buffer belongs to
// the Comm until Poll has returned the id of its transfer.
type Comm interface {
	// Rank numbers this end among Size of them, from 0.
	Rank() int
	Size() int
	// Send and Receive start a transfer and return at once.
	Send(id, peer, tag int, data []byte)
	Receive(id, peer, tag int, data []byte)
	// Poll advances the transfers, and appends the ids of those that are complete.
	// After an error, the Comm is of no more use.
	Poll(done []int) ([]int, error)
	// Abort makes Poll fail on every other rank, with a [*PeerError].
	Abort(reason string)
	// Close frees this end. Every rank must call it.
	Close() error
}

// PeerError is a failure that began on another rank, which reports it as well.
type PeerError struct {
	Rank   int
	Reason string
}

func (e *PeerError) Error() string { return fmt.Sprintf("rank %d: %s", e.Rank, e.Reason) }

// Bytes views values that hold no pointers as their memory.
func Bytes[T any](values []T) []byte {
	var value T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(value)))
}
