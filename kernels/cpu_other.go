//go:build !amd64 || purego

package kernels

// vector reports whether the assembly runs.
const vector = false

// wide reports whether that is the assembly for vectors of 64 bytes.
var wide = false
