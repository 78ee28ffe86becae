//go:build !purego

package kernels

import "golang.org/x/sys/cpu"

// vector reports whether the assembly runs.
var vector = cpu.X86.HasAVX2 && cpu.X86.HasFMA

// wide reports whether that is the assembly for vectors of 64 bytes.
var wide = vector && cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512VL
