//go:build unix

package peak

import (
	"os"
	"runtime"
	"syscall"
)

// Of is the largest resident size of a process that has ended.
func Of(state *os.ProcessState) int64 { return maxRSS(state.SysUsage().(*syscall.Rusage)) }

// Own is the largest resident size of this process so far.
func Own() int64 {
	var usage syscall.Rusage
	if syscall.Getrusage(syscall.RUSAGE_SELF, &usage) != nil {
		return 0
	}
	return maxRSS(&usage)
}

func maxRSS(usage *syscall.Rusage) int64 {
	if runtime.GOOS == "darwin" {
		return int64(usage.Maxrss)
	}
	return int64(usage.Maxrss) << 10
}
