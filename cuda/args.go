//go:build cuda

package cuda

import "github.com/fmmplan/fmm/plan"

// These mirror the structures of the same names in the folder kernels, which explain them.

const (
	threads     = 128 // in a block
	patchPoints = 64  // the most targets of one block
	panelRows   = 64
	warp        = 32
	firstBytes  = 32 // of the rows that a thread keeps in each product of a resampling
	secondBytes = 16
	band        = 8 // the targets that a warp translates into
)

type patch struct {
	origin                                                      [3]float64
	scale, rho, halfTurns, decay, potentialScale, gradientScale float64
	first, count, firstRun, sources                             int32
	from, to                                                    int64
}

type planes struct {
	data   pointer
	stride int64
}

type pairArgs struct {
	patches, runs                     pointer
	targets, sources, strengths, sums planes
	targetPlane, sourcePlane, rough   int64
}

type leafArgs struct {
	patches, frequencies, field pointer
	points, values              planes
	plane, pairs, rough         int64
	damping                     float64
}

type fan [band]int32

type translateArgs struct {
	first, sources, fans, table, from, to                          pointer
	fromPlane, toPlane, pitch, places, targets, firstCell, endCell int64
}

type sum struct {
	to           int64
	first, count int32
}

type term struct{ from, factors int64 }

type resampleArgs struct {
	sums, terms, a, b, shifts, c                 pointer
	aCol, bRow, bCol, cRow, cCol, bPlane, cPlane int64
	count, rows, cols, depth, add                int64
}

type panel struct {
	matrix                    pointer
	depth, width, first, rows int32
}

type row struct{ from, signs, to int64 }

type multiplyArgs struct {
	panels, rows, from, signs, to        pointer
	fromPlane, toPlane, wideFrom, wideTo int64
}

type product struct {
	from         int64
	signs, width int32
}

type collectArgs struct {
	sums, products, from, signs, to       pointer
	fromPlane, toPlane, count, width, add int64
}

type classArgs struct {
	fields, members, field, cells        pointer
	fieldPlane, cellPlane, count, places int64
}

type move struct{ at, words int64 }

type copyArgs struct {
	moves, host, device                           pointer
	hostPlane, devicePlane, count, rows, outwards int64
}

func flag(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

func ceil(n, size int64) int64 { return (n + size - 1) / size }

func length(s plan.Span) int64 { return int64(s.Len()) }
