//go:build mpi

package comm

/*
#cgo pkg-config: ompi
#include <mpi.h>

enum { alarmTag = 32767, alarmBytes = 1000 };

// Handles such as MPI_BYTE are macros, which Go cannot name.
static int start(int send, char *data, int n, int peer, int tag, MPI_Comm comm, MPI_Request *request) {
	return send ? MPI_Isend(data, n, MPI_BYTE, peer, tag, comm, request)
	            : MPI_Irecv(data, n, MPI_BYTE, peer, tag, comm, request);
}

static int testSome(int n, MPI_Request *requests, int *count, int *indices) {
	return MPI_Testsome(n, requests, count, indices, MPI_STATUSES_IGNORE);
}

static int worldHandle(void) { return MPI_Comm_c2f(MPI_COMM_WORLD); }

// duplicate returns -1 for a handle that names no communicator of one group.
static int duplicate(int handle, MPI_Comm *comm, int *rank, int *size) {
	MPI_Comm from = MPI_Comm_f2c(handle);
	int inter = 0, err;
	if (from == NULL || from == MPI_COMM_NULL) return -1;
	if ((err = MPI_Comm_test_inter(from, &inter))) return err;
	if (inter) return -1;
	if ((err = MPI_Comm_dup(from, comm))) return err;
	if ((err = MPI_Comm_set_errhandler(*comm, MPI_ERRORS_RETURN))) return err;
	if ((err = MPI_Comm_rank(*comm, rank))) return err;
	return MPI_Comm_size(*comm, size);
}

static int cancel(MPI_Request *request) {
	int err = MPI_Cancel(request);
	return err ? err : MPI_Wait(request, MPI_STATUS_IGNORE);
}
*/
import "C"

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"
	"unsafe"
)

// HasMPI tells whether this program was built with MPI.
const HasMPI = true

// chunkBytes keeps each message within MPI's 32-bit counts.
var chunkBytes = 1 << 30

// library is what all communicators share.
var library struct {
	sync.Mutex            // over every call, as MPI_THREAD_SERIALIZED demands
	finalize   chan C.int // set while this package has MPI running
	open       []*mpi     // those that are open or have failed: MPI may still touch their buffers
}

// mpi polls from the goroutines that call it, and has no thread of its own.
type mpi struct {
	comm       C.MPI_Comm
	rank, size C.int
	requests   []C.MPI_Request
	operations []*operation // of each request
	spare      []*operation
	indices    []C.int
	count      C.int
	alarm      []byte // receives the rank and the reason of an Abort
	err        error
}

// operation is a transfer of one or more chunks.
type operation struct {
	id, left int
	pin      runtime.Pinner
}

// The ids of the transfers of an Abort.
const (
	alarmHeard = -1
	alarmSent  = -2
)

func failure(code C.int) error {
	if code == C.MPI_SUCCESS {
		return nil
	}
	var text [C.MPI_MAX_ERROR_STRING]C.char
	var n C.int
	C.MPI_Error_string(code, &text[0], &n)
	return fmt.Errorf("MPI: %s", C.GoStringN(&text[0], n))
}

func state() (started, ended bool) {
	var a, b C.int
	C.MPI_Initialized(&a)
	C.MPI_Finalized(&b)
	return a != 0, b != 0
}

// World returns a copy of MPI_COMM_WORLD. It starts MPI if nobody has, and then
// closing the last communicator ends it. Every rank must call it.
func World() (Comm, error) {
	library.Lock()
	defer library.Unlock()
	if started, _ := state(); !started {
		turns := make(chan C.int)
		go func() { // MPI must be ended by the thread that started it
			runtime.LockOSThread()
			var provided C.int
			turns <- C.MPI_Init_thread(nil, nil, C.MPI_THREAD_SERIALIZED, &provided)
			<-turns
			turns <- C.MPI_Finalize()
		}()
		if err := failure(<-turns); err != nil {
			return nil, err
		}
		library.finalize = turns
	}
	return open(func() C.int { return C.worldHandle() })
}

// FromHandle returns a copy of the caller's communicator, given as MPI_Comm_c2f
// gives it. Every rank of that communicator must call it.
func FromHandle(handle int) (Comm, error) {
	library.Lock()
	defer library.Unlock()
	return open(func() C.int { return C.int(handle) })
}

func open(handle func() C.int) (Comm, error) {
	if started, ended := state(); !started || ended {
		return nil, errors.New("MPI is not running: it has not been initialised, or has been finalised")
	}
	var level C.int
	if C.MPI_Query_thread(&level); level < C.MPI_THREAD_SERIALIZED {
		return nil, errors.New("MPI must be started by MPI_Init_thread, with MPI_THREAD_SERIALIZED or more")
	}
	c := &mpi{alarm: make([]byte, C.alarmBytes)}
	if code := C.duplicate(handle(), &c.comm, &c.rank, &c.size); code < 0 {
		return nil, fmt.Errorf("%d is not the handle of an MPI intracommunicator", handle())
	} else if err := failure(code); err != nil {
		return nil, err
	}
	library.open = append(library.open, c)
	c.start(0, alarmHeard, C.MPI_ANY_SOURCE, C.alarmTag, c.alarm)
	return c, nil
}

func (c *mpi) Rank() int { return int(c.rank) }
func (c *mpi) Size() int { return int(c.size) }

func (c *mpi) Send(id, peer, tag int, data []byte) {
	library.Lock()
	defer library.Unlock()
	c.start(1, id, peer, tag, data)
}

func (c *mpi) Receive(id, peer, tag int, data []byte) {
	library.Lock()
	defer library.Unlock()
	c.start(0, id, peer, tag, data)
}

func (c *mpi) start(send C.int, id, peer, tag int, data []byte) {
	if c.err == errClosed {
		return
	}
	if len(c.spare) == 0 {
		c.spare = append(c.spare, new(operation))
	}
	op := c.spare[len(c.spare)-1]
	c.spare, op.id = c.spare[:len(c.spare)-1], id
	if len(data) > 0 {
		op.pin.Pin(&data[0])
	}
	for first := true; first || len(data) > 0; first = false {
		n, at := min(len(data), chunkBytes), (*C.char)(nil)
		if n > 0 {
			at = (*C.char)(unsafe.Pointer(&data[0]))
		}
		c.requests, c.operations = append(c.requests, nil), append(c.operations, op)
		code := C.start(send, at, C.int(n), C.int(peer), C.int(tag), c.comm, &c.requests[len(c.requests)-1])
		if err := failure(code); err != nil {
			c.requests[len(c.requests)-1], c.err = nil, cmp.Or(c.err, err)
		}
		data = data[n:]
		op.left++
	}
}

func (c *mpi) Poll(done []int) ([]int, error) {
	library.Lock()
	defer library.Unlock()
	if c.err == nil {
		done = c.test(done)
	}
	return done, c.err
}

func (c *mpi) test(done []int) []int {
	c.indices = slices.Grow(c.indices[:0], len(c.requests))[:len(c.requests)]
	if c.err = failure(C.testSome(C.int(len(c.requests)), &c.requests[0], &c.count, &c.indices[0])); c.err != nil || c.count <= 0 {
		return done
	}
	for _, i := range c.indices[:c.count] {
		op := c.operations[i]
		c.requests[i], c.operations[i] = nil, nil
		if op.left--; op.left > 0 {
			continue
		}
		op.pin.Unpin()
		if c.spare, done = append(c.spare, op), append(done, op.id); op.id == alarmHeard {
			c.err = &PeerError{int(binary.LittleEndian.Uint32(c.alarm)), string(bytes.TrimRight(c.alarm[4:], "\x00"))}
		}
	}
	c.requests = slices.DeleteFunc(c.requests, func(r C.MPI_Request) bool { return r == nil })
	c.operations = slices.DeleteFunc(c.operations, func(op *operation) bool { return op == nil })
	return done
}

// Abort waits a little for its news to leave, since this process may be about to exit.
func (c *mpi) Abort(reason string) {
	library.Lock()
	defer library.Unlock()
	news, unsent := make([]byte, C.alarmBytes), c.Size()-1
	binary.LittleEndian.PutUint32(news, uint32(c.rank))
	copy(news[4:], reason)
	for peer := range c.Size() {
		if peer != c.Rank() {
			c.start(1, alarmSent, peer, C.alarmTag, news)
		}
	}
	for start := time.Now(); c.err == nil && unsent > 0 && time.Since(start) < time.Second; {
		for _, id := range c.test(nil) {
			if id == alarmSent {
				unsent--
			}
		}
	}
	c.err = cmp.Or(c.err, errors.New(reason))
}

// Close leaves MPI running after a failure: MPI_Finalize would wait for ranks that
// may never call it.
func (c *mpi) Close() error {
	library.Lock()
	defer library.Unlock()
	if c.err == errClosed {
		return nil
	}
	_, ended := state()
	failed := c.err != nil || len(c.requests) > 1 || ended
	if c.err = errClosed; failed {
		return nil
	}
	err := errors.Join(failure(C.cancel(&c.requests[0])), failure(C.MPI_Comm_free(&c.comm)))
	c.operations[0].pin.Unpin()
	library.open = slices.DeleteFunc(library.open, func(other *mpi) bool { return other == c })
	if len(library.open) == 0 && library.finalize != nil {
		library.finalize <- 0
		err, library.finalize = errors.Join(err, failure(<-library.finalize)), nil
	}
	return err
}
