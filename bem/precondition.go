package bem

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/fmmplan/fmm/bem/internal/linear"
)

// invertPatches makes an additive Schwarz preconditioner. It answers the
// residual on each run of unknowns with the solution of the equation on a patch:
// that run and a margin of its nearest neighbours. Cutting the residual and not
// the solution keeps loops of current closed; cut loops would leave charges,
// whose fields swamp all others at low frequency.
func (n *nearField[T]) invertPatches(ctx context.Context) (*linear.Patches[T], error) {
	matrix := linear.NewPatches[T](n.unknowns(), n.layout.run)
	return matrix, n.options.loop(ctx, "preconditioner", n.unknowns(), n.layout.run, func() func(int, int) error {
		patch := &selection{position: make([]int32, n.unknowns())}
		e := &tester{surface: n.surface}
		var local linear.Matrix
		return func(lo, hi int) error {
			n.selectColumns(patch, lo, hi)
			patch.set(n.patch(patch.list, lo, hi))
			local = zeros(local, len(patch.list), len(patch.list))
			for at, row := range patch.list {
				n.addRow(local.Row(at), 1, int(row), patch)
			}
			n.addFar(local, patch, e)
			inverse, ok := linear.Eliminate(local, hi-lo)
			if !ok {
				return fmt.Errorf("the equation is singular near %v; surfaces may coincide there", n.places[lo].Add(n.origin))
			}
			matrix.Set(lo, patch.list, inverse)
			return nil
		}
	})
}

// patch returns the nearest of the candidates around the unknowns from lo to hi, and then those.
func (n *nearField[T]) patch(candidates []int32, lo, hi int) []int32 {
	type neighbour struct {
		unknown  int32
		distance float64
	}
	var margin []neighbour
	for _, u := range candidates {
		if int(u) >= lo && int(u) < hi {
			continue
		}
		nearest := math.Inf(1)
		for _, own := range n.places[lo:hi] {
			gap := own.Sub(n.places[u])
			nearest = min(nearest, gap.Dot(gap))
		}
		t, _ := n.shapes(int(u), int(u)+1)[0].split()
		margin = append(margin, neighbour{u, math.Sqrt(nearest) / n.triangles[t].radius})
	}
	slices.SortFunc(margin, func(a, b neighbour) int { return cmp.Compare(a.distance, b.distance) })
	var patch []int32
	for _, m := range margin[:min(len(margin), n.layout.margin)] {
		patch = append(patch, m.unknown)
	}
	for u := lo; u < hi; u++ {
		patch = append(patch, int32(u))
	}
	return patch
}

// addFar adds the pairs of a patch that are not near, each triangle taken as one point.
func (n *nearField[T]) addFar(local linear.Matrix, patch *selection, e *tester) {
	var members []int32
	for _, u := range patch.list {
		for _, piece := range n.shapes(int(u), int(u)+1) {
			t, _ := piece.split()
			members = append(members, int32(t))
		}
	}
	slices.Sort(members)
	members = slices.Compact(members)
	for _, i := range members {
		t, near := &n.triangles[i], n.neighbours[i]
		var centre [1]station
		centre[0].x, centre[0].tests = n.probes(t, onePoint[0])
		for _, j := range members {
			for len(near) > 0 && near[0] < j {
				near = near[1:]
			}
			if len(near) > 0 && near[0] == j {
				continue
			}
			z := e.integrate(centre[:], &n.triangles[j], onePoint)
			for b, u := range n.triangles[j].unknown {
				column := patch.find(u)
				for a := 0; a < 3 && column >= 0; a++ {
					if row := patch.find(t.unknown[a]); row >= 0 {
						local.Row(row)[column] += z[a][b]
					}
				}
			}
		}
	}
}
