//go:build !amd64 || purego

package kernels

// vector reports whether the assembly runs.
const vector = false
