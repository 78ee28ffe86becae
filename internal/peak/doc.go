// Package peak reads the largest resident size of processes, for benchmarks.
package peak
