//go:build cuda

package cuda

import (
	"math"
	"slices"

	"github.com/fmmplan/fmm/internal/comm"
	"github.com/fmmplan/fmm/internal/octree"
	"github.com/fmmplan/fmm/plan"
)

// roughEps is the least error at which the special-function unit may give sines and cosines.
const roughEps = 2e-6

// newPatch returns a patch, as yet without points, for a frame in the user's units.
func (b *binder) newPatch(origin [3]float64, unit float64) patch {
	k, rho := b.Layout.Problem.K, b.Layout.Method.Root.Edge/math.Abs(unit)
	return patch{origin: origin, scale: 1 / unit, rho: rho, halfTurns: real(k) * unit / math.Pi, decay: imag(k) * unit}
}

// appendPatches shares some points evenly among copies of a patch.
func appendPatches(patches []patch, p patch, points plan.Span) []patch {
	for ; points.Len() > 0; points.Lo += p.count {
		p.first, p.count = points.Lo, int32(points.Piece(patchPoints).Len())
		patches = append(patches, p)
	}
	return patches
}

func (b *binder) addPairs(double bool, patches []patch, eps float64, args pairArgs) {
	if len(patches) == 0 {
		return
	}
	args.patches, args.rough = upload(b.session, patches...), flag(eps >= roughEps)
	l := newLaunch(b.kernel("pairs"+bits(double)), int64(len(patches)), args)
	l.byFour, l.derivatives = b.kernel("pairsByFour"+bits(double)), b.kernel("derivativePairs"+bits(double))
	l.plainIn, l.plainOut = args.sourcePlane != 0, args.targetPlane != 0
	b.launches = append(b.launches, l)
}

// near takes one launch for each precision that its groups need.
func (b *binder) near(t plan.Task) {
	lists := b.Layout.Lists
	first, end := lists.Groups[t.Items.Lo].Runs.Lo, lists.Groups[t.Items.Hi-1].Runs.Hi
	var patches [2][]patch
	for i := t.Items.Lo; i < t.Items.Hi; i++ {
		g, exact := &lists.Groups[i], flag(b.Layout.Exact[i])
		p := b.newPatch(b.Frame(i))
		if exact == 1 { // even a shift would round away the distance between the closest pairs
			p.origin = [3]float64{}
		}
		p.potentialScale, p.gradientScale, p.firstRun, p.sources = p.rho, p.rho*p.rho, g.Runs.Lo-first, g.Sources
		patches[exact] = appendPatches(patches[exact], p, g.Targets)
	}
	from, to, runs := b.array(plan.Strengths, 0), b.array(plan.NearSums, 0), upload(b.session, lists.Runs[first:end]...)
	for exact, list := range patches {
		// Blocks start in order, so the long ones go first.
		slices.SortStableFunc(list, func(p, q patch) int { return magnitude(q) - magnitude(p) })
		b.addPairs(exact == 1, list, plan.NearEps(b.Layout.Method.Eps), pairArgs{
			runs: runs, targets: to.coordinates, sources: from.coordinates, strengths: from.values(), sums: to.values(),
		})
	}
}

// magnitude is coarse, so that most neighbours stay together.
func magnitude(p patch) int { return math.Ilogb(1+float64(p.count)*float64(p.sources)) / 2 }

// leaves returns the leaves of an Aggregate or Disaggregate task, with their
// offsets in the field, and the array of their points.
func (b *binder) leaves(t plan.Task) (boxes []*octree.Box, offsets []int64, field plan.Field, points *array) {
	all, field, values := b.Layout.Lists.Levels[t.Level].Sources, plan.Outgoing, plan.Strengths
	if t.Op == plan.Disaggregate {
		all, field, values = b.Layout.Lists.Levels[t.Level].Targets, plan.Incoming, plan.FarSums
	}
	for i := t.Items.Lo; i < t.Items.Hi; i++ {
		if all[i].Leaf() {
			boxes, offsets = append(boxes, &all[i]), append(offsets, int64(i)*int64(b.Levels[t.Level].Pitch))
		}
	}
	return boxes, offsets, field, b.array(values, 0)
}

func (b *binder) waveLeaves(t plan.Task) {
	l := &b.Levels[t.Level]
	boxes, offsets, field, points := b.leaves(t)
	var patches []patch
	for i, box := range boxes {
		p := b.newPatch(box.Centre, l.Edge)
		p.first, p.count, p.from, p.to = box.Points.Lo, int32(box.Points.Len()), offsets[i], offsets[i]
		if t.Op == plan.Aggregate {
			patches = append(patches, p)
			continue
		}
		p.scale, p.gradientScale = -p.scale, -l.Rho
		patches = appendPatches(patches, p, box.Points)
	}
	args := leafArgs{
		patches: upload(b.session, patches...), frequencies: b.table(l.Frequencies), points: points.coordinates, values: points.values(),
		pairs: int64(b.Layout.Method.Levels[t.Level].Size() / 2), rough: flag(l.LeafEps >= roughEps), damping: l.Damping,
	}
	args.field, args.plane = b.field(field, t.Level)
	if t.Op == plan.Aggregate {
		add(b, "emit", int64(len(patches))*ceil(args.pairs, threads), args)
	} else {
		add(b, "receive", int64(len(patches)), args)
	}
}

// denseLeaves sums pairs between points and check points, whose values pass through scratch.
func (b *binder) denseLeaves(t plan.Task) {
	l, up := &b.Levels[t.Level], t.Op == plan.Aggregate
	boxes, offsets, field, points := b.leaves(t)
	n := int32(len(l.CheckPoints) / 3)
	runs, rows := []plan.Span{{Hi: n}}, make([]row, len(boxes))
	var patches []patch
	for i, box := range boxes {
		p, at := b.newPatch(box.Centre, l.Edge), 2*int64(n)*int64(i)
		p.potentialScale, p.gradientScale = 1, l.Rho
		if up {
			p.firstRun, p.sources, p.to = int32(len(runs)), int32(box.Points.Len()), at
			patches, runs, rows[i] = appendPatches(patches, p, runs[0]), append(runs, box.Points), row{from: at, to: offsets[i]}
		} else {
			p.sources, p.from = n, at
			patches, rows[i] = appendPatches(patches, p, box.Points), row{from: offsets[i], to: at}
		}
	}
	checks, values := planes{b.table(comm.Bytes(l.CheckPoints)), int64(n)}, planes{b.scratch, int64(n)}
	data, plane := b.field(field, t.Level)
	eps, scratchPlane := plan.LeafEps(b.Layout.Method.Eps), b.footprint.Scratch/8
	var p products
	if up {
		b.addPairs(b.value == 8, patches, eps, pairArgs{
			runs: upload(b.session, runs...), targets: checks, sources: points.coordinates,
			strengths: points.values(), sums: values, targetPlane: scratchPlane,
		})
		p.add(b, l.Outgoing, rows)
		p.launch(b, multiplyArgs{from: b.scratch, fromPlane: scratchPlane, wideFrom: 1, to: data, toPlane: plane})
		return
	}
	p.add(b, l.Incoming, rows)
	p.launch(b, multiplyArgs{from: data, fromPlane: plane, to: b.scratch, toPlane: scratchPlane, wideTo: 1})
	b.addPairs(b.value == 8, patches, eps, pairArgs{
		runs: upload(b.session, runs...), targets: points.coordinates, sources: checks,
		strengths: values, sums: points.values(), sourcePlane: scratchPlane,
	})
}
