//go:build !purego

package kernels

import "golang.org/x/sys/cpu"

// vector reports whether the assembly runs.
var vector = cpu.X86.HasAVX2 && cpu.X86.HasFMA
