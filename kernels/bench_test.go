package kernels

import (
	"fmt"
	"math"
	"slices"
	"testing"
)

func aligned[T Float](n int) []T { return fill(newSource(), Aligned[T](n)) }

// measure times call and reports the nanoseconds for each of its units of work.
func measure(b *testing.B, name string, units int, unit string, call func()) {
	b.Run(name, func(b *testing.B) {
		for b.Loop() {
			call()
		}
		b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*units), "ns/"+unit)
	})
}

func benchBoth(b *testing.B, single, double func(*testing.B)) {
	inEachWidth(func() {
		b.Run(Name()+"/float32", single)
		b.Run(Name()+"/float64", double)
	})
}

func BenchmarkPairs(b *testing.B) { benchBoth(b, benchPairs[float32], benchPairs[float64]) }

func benchPairs[T Float](b *testing.B) {
	eps := map[int]float64{4: 1e-4, 8: 1e-8}[sizeOf[T]()]
	for _, c := range []struct {
		name                  string
		form                  Form
		targets, sources, rhs int
		k                     complex128
		eps                   float64
	}{
		{"plain", Charges, 20, 240, 1, 3, eps},
		{"tight", Charges, 20, 240, 1, 3, eps * eps * 100},
		{"21x24", Charges, 21, 24, 1, 3, eps},
		{"21x64", Charges, 21, 64, 1, 3, eps},
		{"short", Charges, 20, 240, 1, 0.4, eps},
		{"short21x24", Charges, 21, 24, 1, 0.4, eps},
		{"static", Charges, 20, 240, 1, 0, eps},
		{"damped", Charges, 20, 240, 1, 3 + 1i, eps},
		{"3rhs", Charges, 20, 240, 3, 3, eps},
		{"16rhs", Charges, 20, 240, 16, 3, eps},
		{"16rhsQuasistatic", Charges, 35, 512, 16, 0.1, 1e-4},
		{"16rhs21x64", Charges, 21, 64, 16, 3, eps},
		{"allShort", Charges | Dipoles | Gradient, 20, 240, 1, 0.4, eps},
		{"allQuasistatic", Charges | Dipoles | Gradient, 23, 376, 1, 0.1, 1e-4},
		{"allQuasistatic2", Charges | Dipoles | Gradient, 23, 376, 1, 0.05, 1e-4},
		{"allStatic", Charges | Dipoles | Gradient, 23, 376, 1, 0, eps},
		{"dipolesQuasistatic", Charges | Dipoles, 23, 376, 1, 0.1, 1e-4},
		{"gradientQuasistatic", Charges | Gradient, 23, 376, 1, 0.1, 1e-4},
		{"dipoles", Charges | Dipoles, 20, 240, 1, 3, eps},
		{"gradient", Charges | Gradient, 20, 240, 1, 3, eps},
		{"all", Charges | Dipoles | Gradient, 20, 240, 1, 3, eps},
	} {
		block := newBlock[T](newSource(), c.form, c.targets, Padded[T](c.sources), c.rhs)
		block.K, block.Eps, block.SourceStride = c.k, c.eps, block.NumSources+3*Cell
		block.Sources, block.Strengths = aligned[T](3*block.SourceStride), aligned[T](8*c.rhs*block.SourceStride)
		measure(b, c.name, c.targets*c.sources, "pair", func() { Pairs(block) })
	}
}

func BenchmarkMonomials(b *testing.B) { benchBoth(b, benchMonomials[float32], benchMonomials[float64]) }

func benchMonomials[T Float](b *testing.B) {
	for _, form := range []Form{Charges, Charges | Dipoles | Gradient} {
		for _, degree := range []int{5, 7, 12} {
			block, e := newBlock[T](newSource(), form, 23, 24, 1), newExpansion[T](newSource(), degree, 1)
			scratch, name := Aligned[T](MomentScratch(degree)), fmt.Sprint("form", form, "degree", degree)
			measure(b, "Moments/"+name, 24, "point", func() { Moments(e, block, scratch, false) })
			measure(b, "Evaluate/"+name, 23, "point", func() { Evaluate(block, e) })
		}
	}
}

func BenchmarkGemm(b *testing.B) { benchBoth(b, benchGemm[float32], benchGemm[float64]) }

func benchGemm[T Float](b *testing.B) {
	shapes := func(name string, kernel func(c, a, b View[T], m, n, k int, add bool), factor, element int, shapes [][3]int) {
		for _, shape := range shapes {
			m, n, k := shape[0], shape[1], shape[2]
			view := func(rows, cols, element int) View[T] {
				return View[T]{aligned[T](rows * cols * element), cols * element, element}
			}
			c, x, y := view(m, n, element), view(m, k, factor), view(k, n, element)
			measure(b, fmt.Sprintf("%s%dx%dx%d", name, m, n, k), m*n*k*element, "fma", func() { kernel(c, x, y, m, n, k, false) })
		}
	}
	shapes("", Gemm[T], 1, Lanes, [][3]int{{2, 32, 20}, {8, 32, 20}, {64, 5, 64}, {128, 16, 128}, {250, 30, 400}})
	shapes("lane", LaneGemm[T], Lanes, Cell, [][3]int{{9, 6, 5}, {20, 12, 12}, {100, 60, 60}, {20, 1, 32}, {20, 4, 200}})
}

func BenchmarkDiagonal(b *testing.B) { benchBoth(b, benchDiagonal[float32], benchDiagonal[float64]) }

// boxesIn lists in Morton order the boxes of a level that a sphere cuts, or that it encloses too.
func boxesIn(level int, solid bool) (boxes [][3]int) {
	for code := range 1 << (3 * level) {
		var box [3]int
		for bit := range 3 * level {
			box[bit%3] |= code >> bit & 1 << (bit / 3)
		}
		radius, square := float64(int(1)<<level)/2, 0.0
		for _, v := range box {
			square += math.Pow(float64(v)+0.5-radius, 2)
		}
		if depth := radius - math.Sqrt(square); depth > 0 && (solid || depth < 1.5) {
			boxes = append(boxes, box)
		}
	}
	return boxes
}

// interactions lists for each box the children of its parent's neighbours that do not touch it.
func interactions(boxes [][3]int, cells int) (rows []Row, terms []Term) {
	for i, t := range boxes {
		for j, s := range boxes {
			apart, parentsApart, op := 0, 0, 0
			for axis := range t {
				d, p := s[axis]-t[axis], s[axis]/2-t[axis]/2
				apart, parentsApart, op = max(apart, d, -d), max(parentsApart, p, -p), 7*op+d+3
			}
			if apart > 1 && parentsApart <= 1 {
				terms = append(terms, Term{uint32(j * cells), uint32(op)})
			}
		}
		rows = append(rows, Row{uint32(i * cells), uint32(len(terms))})
	}
	return rows, terms
}

// benchDiagonal translates a whole level, block after block.
func benchDiagonal[T Float](b *testing.B) {
	for _, c := range []struct {
		name         string
		level, cells int
	}{{"surface", 5, 17}, {"surface", 5, 61}, {"surface", 4, 257}, {"surface", 4, 601}, {"volume", 4, 41}} {
		const numOps = 7 * 7 * 7
		rows, terms := interactions(boxesIn(c.level, c.name == "volume"), c.cells)
		x := Translation[T]{
			Dst: aligned[T](len(rows) * c.cells * Cell), Src: aligned[T](len(rows) * c.cells * Cell),
			Ops: aligned[T](numOps * c.cells * Cell), NumOps: numOps, To: c.cells, Planes: 1, Terms: terms,
		}
		for _, block := range []int{64, 256} {
			measure(b, fmt.Sprint(c.name, c.cells, "x", block), len(terms)*c.cells*Lanes, "direction", func() {
				x.First = 0
				for x.Rows = range slices.Chunk(rows, block) {
					Diagonal(&x)
					x.First = int(x.Rows[len(x.Rows)-1].End)
				}
			})
		}
	}
}

func BenchmarkStreams(b *testing.B) { benchBoth(b, benchStreams[float32], benchStreams[float64]) }

func benchStreams[T Float](b *testing.B) {
	const points, groups, n = 20, 32, 32 * Cell
	table, x, y, sums := aligned[T](points*n), aligned[T](3*n), aligned[T](n), make([]float64, 2*points)
	eps := map[int]float64{4: 4e-5, 8: 1e-9}[sizeOf[T]()]
	for i, damp := range []T{0, 0.1} {
		measure(b, []string{"Waves", "WavesDamped"}[i], points*groups*Lanes, "value", func() {
			Waves(table, groups*Lanes, y[:points], y[points:], y[2*points:], x[:3*groups*Lanes], 0.125, damp, eps)
		})
	}
	measure(b, "Butterfly", n/Cell, "cell", func() { Butterfly(table, y, false) })
	for mix, name := range []string{"MulAdd", "ButterflyFirst", "ButterflyLast", "MirrorFirst", "MirrorLast"} {
		measure(b, name, n/Cell, "cell", func() { MulAdd(table, x, y, Mix(mix), true) })
	}
	measure(b, "SumLanes", points, "cell", func() { SumLanes(sums[:points], sums[points:], y, Cell, 1) })

	terms := make([]Term, points)
	for i := range terms {
		terms[i] = Term{uint32(7 * i), uint32(i % 4 * 7)}
	}
	measure(b, "Pick", points*7, "group", func() { Pick(table, 7*Lanes, x, y, terms, 7) })
	measure(b, "Place", points*7, "group", func() { Place(x, table, 7*Lanes, y, terms, 7) })

	src, maps, runs := aligned[float64](5*400), make([]Affine, 5), make([]Run, 6)
	for i := range runs {
		runs[i] = Run{int32(60 * i), int32(60*i + 35)}
	}
	measure(b, "Gather", 5*6*35, "value", func() { Gather(table, 232, src, 400, maps, runs) })
}
