package parallel

import (
	"runtime"

	"golang.org/x/sys/unix"
)

// Nap gives up the processor for well under a millisecond, between two polls.
// An idle Go runtime rounds time.Sleep up to a whole one.
func Nap() {
	runtime.Gosched()
	_ = unix.Nanosleep(&unix.Timespec{Nsec: 10_000}, nil) // a signal only shortens it
}
