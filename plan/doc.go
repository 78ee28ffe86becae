// Package plan describes a planned product as data.
//
// A Plan is what a file holds: the problem, the method chosen for it, and the
// scheduled tasks. A Layout is the tree and the interaction lists that follow
// from the first two. Against a layout, each Task has accesses, from which the
// dependencies come, and work, from which its cost comes. Planners, executors and
// simulators share those two functions and nothing else.
package plan
