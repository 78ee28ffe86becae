package planner

import (
	"context"
	"math"
	"slices"

	"github.com/fmmplan/fmm/internal/octree"
	"github.com/fmmplan/fmm/internal/parallel"
)

// cutoff returns a distance beyond which damping leaves less than eps of a
// typical result, in the product and in its adjoint, or 0 if all distances count.
func cutoff(ctx context.Context, clouds [2]*octree.Cloud, k complex128, eps, diameter float64) float64 {
	if imag(k)*diameter < -math.Log(eps) {
		return 0
	}
	distance := cutoffFrom(ctx, clouds[0].Points, clouds[1].Points, imag(k), eps)
	if clouds[0] != clouds[1] {
		distance = max(distance, cutoffFrom(ctx, clouds[1].Points, clouds[0].Points, imag(k), eps))
	}
	if distance >= diameter {
		return 0
	}
	return distance
}

// cutoffFrom finds, for sampled targets, where the sum of the kernel's sizes
// beyond falls to a share of the row's norm. The rows with the largest norms
// have the shortest distances, so the upper quartile is on the safe side.
func cutoffFrom(ctx context.Context, sources, targets [][3]float64, damping, eps float64) float64 {
	const shells, perDecay = 1500, 2 // exp underflows beyond
	distances := make([]float64, min(24, len(targets)))
	_ = parallel.For(ctx, len(distances), func(i int) { // Choose reports ctx's end
		var sums, squares [shells]float64 // of 1/r, in decay lengths
		target := &targets[(2*i+1)*len(targets)/(2*len(distances))]
		for j := range sources {
			if r := damping * octree.Distance(target, &sources[j]); r > 0 && r < shells/perDecay {
				sums[int(r*perDecay)] += 1 / r
				squares[int(r*perDecay)] += 1 / (r * r)
			}
		}
		var norm, tail float64
		for shell, square := range squares {
			norm = math.Hypot(norm, math.Sqrt(square)*math.Exp(-float64(shell+1)/perDecay))
		}
		shell := shells - 1
		for ; shell > 0 && tail+sums[shell]*math.Exp(-float64(shell)/perDecay) <= eps/2*norm; shell-- {
			tail += sums[shell] * math.Exp(-float64(shell)/perDecay)
		}
		if norm == 0 {
			shell = shells - 1
		}
		distances[i] = float64(shell+1) / perDecay / damping
	})
	slices.Sort(distances)
	return distances[len(distances)*3/4]
}
