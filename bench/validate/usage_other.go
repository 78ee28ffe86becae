//go:build !unix

package main

import (
	"math"
	"runtime"
)

// cpuSeconds is not measured on this system.
func cpuSeconds() float64 { return math.NaN() }

// peakBytes returns the memory that the runtime has taken from the system.
func peakBytes() int64 {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.Sys)
}
