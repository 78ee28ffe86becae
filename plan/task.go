package plan

import (
	"fmt"

	"github.com/fmmplan/fmm/internal/octree"
)

// Op is what a task does. Each is defined for both kinds of level.
type Op uint8

// The operations: first those that compute, in the order in which data flows through them.
const (
	Load         Op = iota // the user's strengths into tree order
	Aggregate              // sources of leaves into outgoing fields
	Interpolate            // children's outgoing fields, resampled and shifted up
	Translate              // outgoing fields into incoming fields of far boxes
	Anterpolate            // parents' incoming fields, shifted down and resampled
	Disaggregate           // incoming fields of leaves onto their targets
	Near                   // pairs of points, summed directly
	Store                  // near plus far results into the user's order
	Send                   // a part of an array to another rank
	Receive                // the other end of a Send
	NumOps
)

var opNames = [NumOps]string{
	"load", "aggregate", "interpolate", "translate", "anterpolate", "disaggregate", "near", "store", "send", "receive",
}

func (op Op) String() string {
	if op >= NumOps {
		return fmt.Sprintf("op(%d)", uint8(op))
	}
	return opNames[op]
}

// IsMessage reports whether op moves data between ranks.
func (op Op) IsMessage() bool { return op == Send || op == Receive }

// OnHost reports whether op can run only on a CPU.
func (op Op) OnHost() bool { return op == Load || op == Store || op.IsMessage() }

// Span is the half-open range [Lo, Hi).
type Span = octree.Span

// Task is one block of work. Its accesses and its work are pure functions of
// this record and the plan's geometry.
type Task struct {
	Op    Op
	Level uint8 // the level written, or for Disaggregate read; 0 for Load, Near and Store
	Items Span  // points for Load and Store, groups of targets for Near, otherwise boxes
	Rings Span  // rings of directions; [0, 1) where there are no directions
	Rank  int32 // the process that owns it

	// A Send or a Receive moves a part of the array Field at Level to or from the
	// rank Peer. The length of its Items is the size of that part, in rings of one item.
	Peer  int32
	Field Field
}

// Floating is the lane of a task that any idle worker may claim at run time.
const Floating = -1

// Slot is where and when a task is predicted to run.
type Slot struct {
	Lane       int32 // a worker, or Floating
	Start, End int64 // nanoseconds from the start of the product
}

// Pass is the schedule of one direction of the operator. Tasks are in a
// topological order. Each lane runs its tasks in that order, and floating
// tasks are claimed in that order.
type Pass struct {
	Tasks []Task
	Slots []Slot // one for each task
}

// Makespan is the predicted time of the pass in nanoseconds.
func (p *Pass) Makespan() int64 {
	var end int64
	for _, s := range p.Slots {
		end = max(end, s.End)
	}
	return end
}

// Graph holds the dependencies of a list of tasks in compressed rows.
// Every predecessor of a task comes before it in the list.
type Graph struct {
	First []int32 // task t's edges are First[t] to First[t+1]
	Pred  []int32 // the task that an edge comes from
	Bytes []int64 // how much of what that task wrote is read over the edge
	Wrote []int64 // for each task, the bytes that it writes
}

// Len is the number of tasks.
func (g *Graph) Len() int { return len(g.First) - 1 }

// Preds lists the tasks that must end before task t starts, in rising order.
func (g *Graph) Preds(t int) []int32 { return g.Pred[g.First[t]:g.First[t+1]] }
