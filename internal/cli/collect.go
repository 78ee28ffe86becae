package cli

import (
	"os"
	"runtime/debug"
)

// CollectOften keeps a command's peak memory near what it holds, unless the user has set GOGC.
// The heap is a few large arrays without pointers, so collecting is cheap.
func CollectOften() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(10)
	}
}
