package fmm_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/fmmplan/fmm"
	"github.com/fmmplan/fmm/exec/replay"
	"github.com/fmmplan/fmm/internal/clouds"
)

func savedAt(t *testing.T, p *fmm.Plan) string {
	path, _ := save(t, p)
	return path
}

// onRanks runs a function on each of some links, and returns its errors.
func onRanks(comms []fmm.Comm, run func(c fmm.Comm) error) []error {
	errs := make([]error, len(comms))
	var all sync.WaitGroup
	for rank, c := range comms {
		all.Go(func() {
			defer c.Close()
			errs[rank] = run(c)
		})
	}
	all.Wait()
	return errs
}

// onParts runs a function on each rank's part of a plan, and returns its errors.
func onParts(t *testing.T, p *fmm.Plan, run func(rank int, part *fmm.Part) error) []error {
	path := savedAt(t, p)
	return onRanks(fmm.LocalComms(p.Info().Ranks), func(c fmm.Comm) error {
		part, err := fmm.LoadPart(ctx, path, c)
		if err != nil {
			return err
		}
		defer part.Close()
		return run(c.Rank(), part)
	})
}

// resized returns zero fields with the parts of f, for another number of points.
func resized(f fmm.Fields, from, to int) (g fmm.Fields) {
	if f.Scalar != nil {
		g.Scalar = make([]complex128, len(f.Scalar)/from*to)
	}
	if f.Vector != nil {
		g.Vector = make([]complex128, len(f.Vector)/from*to)
	}
	return g
}

// sameBits compares a distributed product with that of the whole plan, which it leaves in want.
func sameBits(p *fmm.Plan, rank int, part *fmm.Part, want, in fmm.Fields, adjoint bool) error {
	from, to, points, rows, product, whole := fmm.AtSources, fmm.AtTargets, p.Info().Targets, part.Targets(), part.Eval, p.Eval
	if adjoint {
		from, to, points, rows, product, whole = to, from, p.Info().Sources, part.Sources(), part.Adjoint, p.Adjoint
	}
	got, out := resized(want, 1, 1), resized(want, points, len(rows))
	own, err := part.Scatter(ctx, in, from)
	for i := 0; i < 2 && err == nil; i++ {
		err = product(ctx, out, own)
	}
	found, checkErr := part.Check(ctx, out, own, 20, adjoint)
	if err = errors.Join(err, checkErr, part.Gather(ctx, got, out, to)); err != nil || rank > 0 {
		return err
	}
	if err := whole(ctx, want, in); err != nil {
		return err
	}
	if !slices.Equal(got.Scalar, want.Scalar) || !slices.Equal(got.Vector, want.Vector) {
		return fmt.Errorf("the ranks differ from one process by %g and %g", distance(got.Scalar, want.Scalar), distance(got.Vector, want.Vector))
	}
	alone, err := p.Check(ctx, want, in, 20, adjoint)
	if !(math.Abs(found.Scalar-alone.Scalar)+math.Abs(found.Vector-alone.Vector) < 1e-12) {
		return fmt.Errorf("the ranks find the errors %v, and one process %v", found, alone)
	}
	return err
}

func TestRanksGiveTheSameBits(t *testing.T) {
	for i, c := range []struct {
		name           string
		points         [][3]float64
		k              complex128
		ranks, workers int
		tol            float64
	}{
		{"waves", clouds.Sphere(6000), 25, 2, 1, 1e-3},
		{"more ranks than top boxes", clouds.Line(3000), 90, 13, 1, 1e-3},
		{"dense", clouds.Cube(3000), 0, 3, 2, 1e-2},
		{"adaptive", clouds.Cluster(3000), 12 + 0.5i, 5, 1, 1e-2},
		{"float64", clouds.Duplicates(2500), 12, 4, 2, 1e-6},
		{"direct", clouds.Sphere(200), 900, 3, 1, 1e-3},
		{"ranks with nothing", clouds.Cube(3), 1, 5, 1, 1e-3},
	} {
		if testing.Short() && c.name == "adaptive" {
			continue
		}
		t.Run(c.name, func(t *testing.T) {
			p := build(t, c.points, c.k, fmm.Options{Ranks: c.ranks, Workers: c.workers, Tol: c.tol})
			n := len(c.points)
			in, want := fmm.Fields{Scalar: clouds.Normal(n, 1)}, fmm.Fields{Scalar: make([]complex128, n)}
			owned := make([][]int32, c.ranks)
			if err := errors.Join(onParts(t, p, func(rank int, part *fmm.Part) error {
				owned[rank] = part.Sources()
				return errors.Join(part.Configure(fmm.RunOptions{Schedule: replay.Schedule(i % 3)}), sameBits(p, rank, part, want, in, false))
			})...); err != nil {
				t.Fatal(err)
			}
			if found := errorsOf(want, in, c.points, c.points, c.k).Scalar; !(found <= c.tol) {
				t.Errorf("error %g", found)
			}
			all := slices.Sorted(slices.Values(slices.Concat(owned...)))
			if len(all) != n || len(slices.Compact(all)) != n {
				t.Errorf("the ranks own %d points, of %d", len(all), n)
			}
		})
	}
}

func TestWholeOperatorAcrossRanks(t *testing.T) {
	const rhs = 3
	sources := clouds.Sphere(2000)
	for name, separate := range placements(1200) {
		t.Run(name, func(t *testing.T) {
			p := build(t, sources, 10, fmm.Options{Ranks: 4, Workers: 1, Tol: 1e-2, Targets: separate, Dipoles: true, Gradient: true, RHS: 2})
			n, m := len(sources)*rhs, p.Info().Targets*rhs
			x, y, ax, ay := randomFields(n, 1), randomFields(m, 3), randomFields(m, 5), randomFields(n, 7)
			x.Scalar[0] *= 1e30 // every rank must scale by this
			if err := errors.Join(onParts(t, p, func(rank int, part *fmm.Part) error {
				return errors.Join(sameBits(p, rank, part, ax, x, false), sameBits(p, rank, part, ay, y, true),
					sameBits(p, rank, part, fmm.Fields{Scalar: ax.Scalar}, fmm.Fields{Vector: x.Vector}, false))
			})...); err != nil {
				t.Fatal(err)
			}
		})
	}
}

// slow is a link whose rank dawdles between its tasks.
type slow struct{ fmm.Comm }

func (s slow) Poll(done []int) ([]int, error) {
	time.Sleep(50 * time.Microsecond)
	return s.Comm.Poll(done)
}

func TestIdleRanksBorrowNearIntervals(t *testing.T) {
	sources := clouds.Sphere(3000)
	for name, targets := range map[string][][3]float64{"same": nil, "separate": clouds.Sphere(2500)} {
		p := build(t, sources, 12, fmm.Options{Ranks: 3, Workers: 1, Tol: 1e-2, Shares: []float64{6, 1, 1}, Targets: targets, Gradient: true})
		path, in, want := savedAt(t, p), fmm.Fields{Scalar: clouds.Normal(2*len(sources), 1)}, randomFields(2*p.Info().Targets, 1)
		for _, own := range []bool{false, true} {
			comms, lent, borrowed := fmm.LocalComms(3), make([]int, 3), make([]int, 3)
			comms[0] = slow{comms[0]}
			err := errors.Join(onRanks(comms, func(c fmm.Comm) error {
				part, err := fmm.LoadPart(ctx, path, c)
				if err != nil {
					return err
				}
				defer part.Close()
				err = errors.Join(part.Configure(fmm.RunOptions{OwnNear: own}), sameBits(p, c.Rank(), part, want, in, false))
				lent[c.Rank()], borrowed[c.Rank()] = part.NearLoans()
				return err
			})...)
			if err != nil || own != (lent[0] == 0) || lent[0]+lent[1]+lent[2] != borrowed[0]+borrowed[1]+borrowed[2] {
				t.Errorf("%s, OwnNear %t: lent %v, borrowed %v, error %v", name, own, lent, borrowed, err)
			}
		}
	}
}

// allFail checks that every rank names the cause, and that only one claims it.
func allFail(t *testing.T, errs []error, origin int, cause string) {
	t.Helper()
	for rank, err := range errs {
		if err == nil || !strings.Contains(err.Error(), cause) || errors.As(err, new(*fmm.PeerError)) != (rank != origin) {
			t.Errorf("rank %d: got %v, want %q from rank %d", rank, err, cause, origin)
		}
	}
}

func TestLoadingFailsOnEveryRank(t *testing.T) {
	opt := fmm.Options{Ranks: 3}
	good, other := savedAt(t, build(t, clouds.Sphere(300), 1, opt)), savedAt(t, build(t, clouds.Sphere(300), 2, opt))
	data, err := os.ReadFile(good)
	if err = errors.Join(err, os.WriteFile(good+".cut", data[:len(data)/2], 0o600)); err != nil {
		t.Fatal(err)
	}
	load := func(paths ...string) []error {
		return onRanks(fmm.LocalComms(len(paths)), func(c fmm.Comm) error {
			_, err := fmm.LoadPart(ctx, paths[c.Rank()], c)
			return err
		})
	}
	allFail(t, load(good, good), 0, "for 3 ranks, and the job has 2")
	allFail(t, load(good, good, other), 0, "different plans")
	allFail(t, load(good, good, good+".cut"), 2, "cut short")
	allFail(t, load(good+".none", good, good), 0, ".none")
}

func TestWrongCallsFailOnEveryRankAndDoNoHarm(t *testing.T) {
	p := build(t, clouds.Sphere(1500), 5, fmm.Options{Ranks: 3})
	in, want := fmm.Fields{Scalar: clouds.Normal(1500, 1)}, fmm.Fields{Scalar: make([]complex128, 1500)}
	var short, wide, infinite, astray [3]error
	err := errors.Join(onParts(t, p, func(rank int, part *fmm.Part) error {
		n := len(part.Sources())
		u, v := make([]complex128, 2*n), make([]complex128, 2*n)
		short[rank] = part.Apply(ctx, v[:n], u[:n-rank%2])
		wide[rank] = part.Apply(ctx, v[:n+rank%2*n], u[:n+rank%2*n])
		u[0] = complex(1/float64(2-rank), 0)
		if infinite[rank] = part.Apply(ctx, v, u); rank == 1 {
			astray[rank] = part.Prepare(ctx)
		} else {
			astray[rank] = part.Apply(ctx, v, u)
		}
		return sameBits(p, rank, part, want, in, false)
	})...)
	if err != nil {
		t.Error(err)
	}
	allFail(t, short[:], 1, "the input has")
	allFail(t, wide[:], 0, "right-hand sides")
	allFail(t, infinite[:], 2, "not finite")
	allFail(t, astray[:], 0, "out of step")
}

// tripwire is a link that calls a function at its first planned message.
type tripwire struct {
	fmm.Comm
	trip func()
}

func (w tripwire) Send(id, peer, tag int, data []byte) {
	if tag > 1 {
		w.trip()
		return
	}
	w.Comm.Send(id, peer, tag, data)
}

func TestLosingARankInMidProductEndsAll(t *testing.T) {
	path := savedAt(t, build(t, clouds.Sphere(2000), 8, fmm.Options{Ranks: 3}))
	comms := fmm.LocalComms(3)
	doomed, cancel := context.WithCancel(ctx)
	comms[1] = tripwire{comms[1], cancel}
	allFail(t, onRanks(comms, func(c fmm.Comm) error {
		part, err := fmm.LoadPart(ctx, path, c)
		if err != nil {
			return err
		}
		defer part.Close()
		u := make([]complex128, len(part.Sources()))
		err = part.Apply([]context.Context{ctx, doomed, ctx}[c.Rank()], slices.Clone(u), u)
		if again := part.Apply(ctx, slices.Clone(u), u); again == nil {
			t.Errorf("rank %d went on after the failure", c.Rank())
		}
		return err
	}), 1, "canceled")
}

func TestTraceOfAllRanks(t *testing.T) {
	p := build(t, clouds.Sphere(2000), 8, fmm.Options{Ranks: 2, Workers: 1})
	if err := errors.Join(onParts(t, p, func(rank int, part *fmm.Part) error {
		u := make([]complex128, len(part.Sources()))
		if err := errors.Join(part.Configure(fmm.RunOptions{Record: true}), part.Apply(ctx, slices.Clone(u), u)); err != nil {
			return err
		}
		tr, err := part.RecordedTrace(ctx)
		for i := 0; err == nil && rank == 0 && i < len(tr.Tasks); i++ {
			if slot := tr.Actual[i]; slot.End == 0 || slot.Lane != tr.Tasks[i].Rank {
				return fmt.Errorf("task %d of rank %d has the slot %+v", i, tr.Tasks[i].Rank, slot)
			}
		}
		return err
	})...); err != nil {
		t.Fatal(err)
	}
}

func TestSharesMustFitTheRanks(t *testing.T) {
	for cause, shares := range map[string][]float64{"3 shares for 2 ranks": {1, 1, 1}, "share of rank 1": {1, math.NaN()}} {
		_, err := fmm.Build(ctx, clouds.Cube(9), 1, fmm.Options{Platform: platform(), Ranks: 2, Shares: shares})
		if err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
}

func TestRanksAllocateNothingForTheirMessages(t *testing.T) {
	const products = 20
	p := build(t, clouds.Sphere(2000), 8, fmm.Options{Ranks: 2, Workers: 1})
	var allocations float64
	err := errors.Join(onParts(t, p, func(rank int, part *fmm.Part) error {
		u, v := make([]complex128, part.Rows(fmm.AtSources)), make([]complex128, part.Rows(fmm.AtTargets))
		err := part.Configure(fmm.RunOptions{OwnNear: true})
		product := func() { err = cmp.Or(err, part.Apply(ctx, v, u)) }
		if product(); rank == 0 {
			allocations = testing.AllocsPerRun(products, product)
		}
		for i := 0; rank > 0 && i <= products; i++ {
			product()
		}
		return err
	})...)
	if err != nil || allocations > 0 {
		t.Errorf("%g allocations a product, error %v", allocations, err)
	}
}
