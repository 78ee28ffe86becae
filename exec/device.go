package exec

import (
	"github.com/fmmplan/fmm/internal/comm"
	"github.com/fmmplan/fmm/internal/operators"
	"github.com/fmmplan/fmm/kernels"
	"github.com/fmmplan/fmm/plan"
)

// A Device runs some of a program's tasks in a memory of its own. Calls never overlap.
type Device interface {
	// Submit queues a step, after the one before it. What it fetches is ready on the host.
	// Reading the clock takes time, so only a timed step has Times.
	Submit(step int, shape Shape, timed bool) error
	// Returned reports whether what a submitted step returns has reached the host.
	Returned(step int) (bool, error)
	// Drain waits for all that was submitted.
	Drain() error
	// Times gives a drained step's start and end, in nanoseconds after the first was submitted.
	Times(step int) (start, end int64, err error)
	Close()
}

// A Driver binds a job to the device of this number.
type Driver func(number int, job *Job) (Device, error)

// Shape is the size of a batch: its right-hand sides, and the components at a
// source (1, 3 or 4) and at a target (1 or 4).
type Shape struct{ RHS, In, Out int }

// Job is all that a device needs for its part of a program.
type Job struct {
	Layout *plan.Layout
	Steps  []Step
	Room   Shape // bounds the batches
	Levels []LevelTables
	// Host holds the stored arrays. They start on pages, and outlive the device.
	Host map[plan.Array]HostArray

	program *Program
}

// Step is a task with the pieces that move for it, each of them once in a product.
type Step struct {
	plan.Task
	Fetch  []plan.Access // from the host, before it runs
	Return []plan.Access // to the host, afterwards
}

// HostArray is an array in the host's memory. Its planes are right-hand sides, or for
// points their real and imaginary components. Distances are in bytes.
type HostArray struct {
	Data              []byte
	First             int // where the first plane starts
	Plane, Item, Ring int
}

// Frame is the origin and the unit of length in which a group's near field is summed.
func (j *Job) Frame(group int32) (origin [3]float64, unit float64) {
	return j.program.frames[group].origin, j.program.frames[group].unit
}

// Matrix is a real matrix, by rows, in the precision of the fields.
type Matrix struct {
	Rows, Width int
	Data        []byte
}

// LevelTables shows a device the tables of a level as the CPU has them.
type LevelTables struct {
	Pitch     int // values from one box to the next
	Edge, Rho float64

	// Of a plane-wave level. Rings and Around lead to its parent.
	Shifts                                   [8][]byte
	Frequencies, Rings, Around, Translations []byte
	Damping, LeafEps                         float64

	// Of a dense level. Ascent, Descent and Radiation lead to its parent.
	Members            []operators.Member
	CheckPoints        []float64
	Signs, Radiation   []byte
	Outgoing, Incoming Matrix
	Ascent, Descent    []Matrix
	Transfers          [][]Matrix
	// Batches calls visit with the terms that each matrix of a task reads and adds to.
	Batches func(t plan.Task, visit func(shape int32, from, to []kernels.Term))
}

func matrices[T kernels.Float](list ...operators.Real[T]) (all []Matrix) {
	for _, m := range list {
		all = append(all, Matrix{m.Rows, m.Width(), comm.Bytes(m.Data)})
	}
	return all
}

// job describes the program as it is now reserved.
func (p *Program) job(steps []Step) *Job {
	j := &Job{
		Layout: p.layout, Steps: steps, Room: Shape{p.room.rhs, p.room.in, p.room.out},
		Host: map[plan.Array]HostArray{}, program: p,
	}
	for _, f := range []plan.Field{plan.Strengths, plan.NearSums, plan.FarSums} {
		in, first := p.sources, 3
		if f == plan.NearSums {
			in, first = p.nearSums, 0
		} else if f == plan.FarSums {
			in, first = p.farSums, 0
		}
		j.Host[plan.Array{Field: f}] = HostArray{comm.Bytes(in.data), 8 * first * in.stride, 8 * in.stride, 8, 8}
	}
	p.far.describe(j)
	return j
}

func (ls *levels[T]) describe(j *Job) {
	value := len(comm.Bytes(make([]T, 1)))
	for i := range ls.at {
		l := &ls.at[i]
		for name, f := range map[plan.Field]*field[T]{plan.Outgoing: &l.outgoing, plan.Incoming: &l.incoming} {
			j.Host[plan.Array{Field: name, Level: uint8(i)}] = HostArray{
				comm.Bytes(f.data), 0, value * f.plane, value * f.pitch, value * f.size / int(ls.layout.Method.Levels[i].Rings()),
			}
		}
		t := LevelTables{Pitch: l.outgoing.pitch, Edge: l.edge, Rho: l.rho}
		if w := l.waves; w != nil {
			for octant, shift := range w.shifts {
				t.Shifts[octant] = comm.Bytes(shift)
			}
			t.Frequencies, t.Damping, t.LeafEps = comm.Bytes(w.leaf.frequencies), float64(w.leaf.damping), w.leaf.eps
			t.Rings, t.Around, t.Translations = comm.Bytes(w.rings), comm.Bytes(w.around), comm.Bytes(w.table)
		}
		if d := l.dense; d != nil {
			t.Members, t.Signs, t.Radiation = d.basis.Members, comm.Bytes(d.signs), comm.Bytes(d.radiation)
			t.CheckPoints = operators.CheckPoints[float64](d.basis)
			t.Outgoing, t.Incoming = matrices(d.outgoing)[0], matrices(d.incoming)[0]
			t.Ascent, t.Descent = matrices(d.ascent...), matrices(d.descent...)
			for _, factors := range d.transfers {
				t.Transfers = append(t.Transfers, matrices(factors...))
			}
			t.Batches = func(task plan.Task, visit func(int32, []kernels.Term, []kernels.Term)) {
				for _, b := range l.denseBatches(task) {
					visit(b.shape, b.from, b.to)
				}
			}
		}
		j.Levels = append(j.Levels, t)
	}
}
