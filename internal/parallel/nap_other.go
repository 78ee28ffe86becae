//go:build !linux

package parallel

import "time"

// Nap gives up the processor briefly, between two polls.
func Nap() { time.Sleep(50 * time.Microsecond) }
