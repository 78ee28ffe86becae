// Package trace records where and when the tasks of one product ran, or are
// predicted or simulated to run. A trace stands without its plan, and its file
// is in the Chrome trace format, which Perfetto opens.
package trace
