// Package replay runs the tasks of a pass on a crew of workers. It knows the
// tasks' order and dependencies, and nothing of what they compute.
//
// [Static] follows the plan. [Dynamic] and [Steal] decide at run time over the
// same graph, so that the plan can be measured against them. Under all three a
// task runs once, after its predecessors, and sees everything that they wrote.
package replay
