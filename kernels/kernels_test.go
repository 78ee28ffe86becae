package kernels

import (
	"math"
	"math/bits"
	"slices"
	"testing"
	"unsafe"
)

func TestAligned(t *testing.T) {
	for n := 1; n < 100; n++ {
		v := Aligned[float32](n)
		if len(v) != n || uintptr(unsafe.Pointer(&v[0]))%64 != 0 {
			t.Fatalf("Aligned(%d) has %d values at %p", n, len(v), v)
		}
	}
}

// randomLayout returns strides, with gaps and in either order, and the values that they span.
func randomLayout(s source, rows, cols, element int) (row, col, values int) {
	if rows == 0 || cols == 0 {
		return 0, 0, 0
	}
	col = element + s.IntN(3)
	row = cols*col + s.IntN(3)
	if s.flip() {
		row = col
		col = rows*row + s.IntN(3)
	}
	return row, col, (rows-1)*row + (cols-1)*col + element
}

func inputView[T Float](s source, rows, cols, element int) View[T] {
	row, col, n := randomLayout(s, rows, cols, element)
	return View[T]{input[T](s, n), row, col}
}

func TestGemm(t *testing.T) { inBothPrecisions(t, testGemm[float32], testGemm[float64]) }

func testGemm[T Float](t *testing.T) {
	s := newSource()
	shapes := [][3]int{{131, 9, 301}, {7, 150, 400}}
	for m := range 15 {
		for n := range 14 {
			shapes = append(shapes, [3]int{m, n, s.IntN(9)})
		}
	}
	for _, kernel := range []struct {
		run, plain      func(c, a, b View[T], m, n, k int, add bool)
		factor, element int
	}{{Gemm[T], gemmGo[T], 1, Lanes}, {LaneGemm[T], laneGemmGo[T], Lanes, Cell}} {
		for _, shape := range shapes {
			m, n, k, add := shape[0], shape[1], shape[2], s.flip()
			a, b := inputView[T](s, m, k, kernel.factor), inputView[T](s, k, n, kernel.element)
			row, col, values := randomLayout(s, m, n, kernel.element)
			c := newOutput[T](s, values)
			split := slices.Clone(c.got)
			kernel.run(View[T]{c.got, row, col}, a, b, m, n, k, add)
			kernel.plain(View[T]{c.want, row, col}, a, b, m, n, k, add)
			c.check(t, 2*float64(k)*roundoff[T](), kernel.element, shape, add)
			for i := range m {
				kernel.run(View[T]{split[i*row:], row, col}, View[T]{a.Data[i*a.Row:], a.Row, a.Col}, b, 1, n, k, add)
			}
			if !slices.Equal(split, c.got) {
				t.Fatalf("shape %v: the product differs when taken row by row", shape)
			}
		}
	}
}

func TestCells(t *testing.T) { inBothPrecisions(t, testCells[float32], testCells[float64]) }

func testCells[T Float](t *testing.T) {
	s := newSource()
	for _, cells := range []int{0, 1, 2, 3, 4, 7, streamValues/Cell + 5} {
		n := cells * Cell
		a, b := input[T](s, n), input[T](s, n)
		for _, add := range []bool{false, true} {
			for name, forms := range map[string][2]func(dst, src []T){
				"Butterfly": {func(d, s []T) { Butterfly(d, s, add) }, func(d, s []T) { butterflyGo(d, s, add) }},
				"MulAdd":    {func(d, s []T) { MulAdd(d, s, b, NoMix, add) }, func(d, s []T) { mulAddGo(d, s, b, NoMix, add) }},
			} {
				dst := newOutput[T](newSource(), n)
				forms[0](dst.got, a)
				forms[1](dst.want, a)
				dst.check(t, 8*roundoff[T](), name, cells, add)
				forms[0](dst.got, dst.got)
				forms[1](dst.want, dst.want)
				dst.check(t, 64*roundoff[T](), name, "in place", cells, add)
			}
		}
		stride := Cell + s.IntN(5)
		src, re, im := input[T](s, cells*stride), newOutput[float64](s, cells), newOutput[float64](s, cells)
		SumLanes(re.got, im.got, src, stride, -0.3)
		sumLanesGo(re.want, im.want, src, stride, -0.3)
		re.check(t, 8*roundoff[T](), "SumLanes", cells)
		im.check(t, 8*roundoff[T](), "SumLanes", cells)
	}
}

func TestMixes(t *testing.T) { inBothPrecisions(t, testMixed[float32], testMixed[float64]) }

func testMixed[T Float](t *testing.T) {
	const n = 5 * Cell
	s := newSource()
	same, butterfly := func(_, _ []T) {}, func(dst, src []T) { butterflyGo(dst, src, false) }
	for mix, maps := range map[Mix][2]func(dst, src []T){
		ButterflyFirst: {butterfly, same}, ButterflyLast: {same, butterfly},
		MirrorFirst: {mirrorGo[T], same}, MirrorLast: {same, mirrorGo[T]},
	} {
		for _, add := range []bool{false, true} {
			a, dst := input[T](s, n), newOutput[T](s, n)
			steps := slices.Clone(dst.got)
			maps[0](steps, steps)
			mulAddGo(steps, a, steps, NoMix, false)
			maps[1](steps, steps)
			for at := 0; at < n; at += Lanes {
				put(groupAt(dst.want, at), groupAt(steps, at), add)
			}
			MulAdd(dst.got, a, dst.got, mix, add)
			dst.check(t, 32*roundoff[T](), mix, add)
		}
	}
}

func TestButterflyAndMirrorFollowTheirDefinitions(t *testing.T) {
	s := newSource()
	src, hadamard, mirrored := input[float64](s, Cell), newOutput[float64](s, Cell), newOutput[float64](s, Cell)
	Butterfly(hadamard.got, src, true)
	ones := slices.Concat(slices.Repeat([]float64{1}, Lanes), make([]float64, Lanes))
	MulAdd(mirrored.got, ones, src, MirrorFirst, false)
	for l := range Lanes {
		for o := range Lanes {
			sign := float64(1 - bits.OnesCount(uint(l&o))%2*2)
			hadamard.want[l] += sign * src[o]
			hadamard.want[Lanes+l] += sign * src[Lanes+o]
		}
		z := ((1-1i)*complex(src[l], src[Lanes+l]) + (1+1i)*complex(src[7-l], src[15-l])) / 2
		mirrored.want[l], mirrored.want[Lanes+l] = real(z), imag(z)
	}
	hadamard.check(t, 1e-14)
	mirrored.check(t, 1e-15)
}

func TestDiagonal(t *testing.T) { inBothPrecisions(t, testDiagonal[float32], testDiagonal[float64]) }

func testDiagonal[T Float](t *testing.T) {
	s := newSource()
	for trial := range 60 {
		const boxes, numOps = 6, 5
		cells, rows, mostTerms := s.between(1, 9), s.IntN(6), 11
		if trial == 0 {
			rows, mostTerms = 500, 200
		}
		x := Translation[T]{
			NumOps: numOps, Planes: s.between(1, 3), First: s.IntN(3),
			DstPlane: max(1, rows)*cells*Cell + 3, SrcPlane: boxes*cells*Cell + 5,
		}
		x.To = s.between(1, cells)
		x.From = s.IntN(x.To)
		x.Src, x.Ops = input[T](s, x.Planes*x.SrcPlane), input[T](s, cells*numOps*Cell)
		x.Terms = make([]Term, x.First)
		for _, r := range s.Perm(rows) {
			for range s.IntN(mostTerms) {
				x.Terms = append(x.Terms, Term{uint32(s.IntN(boxes) * cells), uint32(s.IntN(numOps))})
			}
			x.Rows = append(x.Rows, Row{uint32(r * cells), uint32(len(x.Terms))})
		}
		dst := newOutput[T](s, x.Planes*x.DstPlane)
		split := slices.Clone(dst.got)
		x.Dst = dst.got
		Diagonal(&x)
		x.Dst = dst.want
		diagonalGo(&x)
		dst.check(t, 4*float64(mostTerms)*roundoff[T](), trial)
		for c, one := x.From, x; c < x.To; c++ {
			one.Dst, one.From, one.To = split, c, c+1
			Diagonal(&one)
		}
		if !slices.Equal(split, dst.got) {
			t.Fatalf("trial %d: the result differs when taken cell by cell", trial)
		}
	}
}

func TestPickAndPlace(t *testing.T) { inBothPrecisions(t, testPick[float32], testPick[float64]) }

func testPick[T Float](t *testing.T) {
	s := newSource()
	for n := range 10 {
		terms := make([]Term, []int{0, 1, 7, 600}[n%4])
		for i := range terms {
			terms[i] = Term{uint32(s.IntN(5)), uint32(s.IntN(5))}
		}
		stride, signs := n*Lanes+s.IntN(3), input[T](s, (n+4)*Lanes)
		for i, v := range signs {
			signs[i] = T(math.Copysign(1, float64(v)))
		}
		field, packed := newOutput[T](s, len(signs)), newOutput[T](s, len(terms)*stride)
		Place(field.got, packed.got, stride, signs, terms, n)
		placeGo(field.want, packed.want, stride, signs, terms, n)
		field.check(t, 0, "Place", n)
		Pick(packed.got, stride, field.got, signs, terms, n)
		pickGo(packed.want, stride, field.want, signs, terms, n)
		packed.check(t, 0, "Pick", n)
	}
}

func TestGather(t *testing.T) { inBothPrecisions(t, testGather[float32], testGather[float64]) }

func testGather[T Float](t *testing.T) {
	s := newSource()
	for trial := range 200 {
		const points = 41
		maps, runs, count := make([]Affine, s.between(1, 5)), make([]Run, s.IntN(5)), 0
		for p := range maps {
			maps[p] = Affine{s.Float64(), s.Float64(), s.Float64()}
		}
		for r := range runs {
			lo := s.IntN(points)
			runs[r] = Run{int32(lo), int32(s.between(lo, points))}
			count += int(runs[r].Hi) - lo
		}
		padded := Padded[T](count)
		stride := padded + Cell
		src, dst := input[float64](s, len(maps)*points+Lanes), newOutput[T](s, len(maps)*stride)
		if n := Gather(dst.got, stride, src, points, maps, runs); n != count {
			t.Fatalf("trial %d: count is %d, want %d", trial, n, count)
		}
		gatherGo(dst.want, stride, src, points, maps, runs)
		for p := range maps {
			copy(dst.want[p*stride+padded:][:Cell], dst.got[p*stride+padded:])
		}
		dst.check(t, 0, trial)
	}
}

func TestWaves(t *testing.T) { inBothPrecisions(t, testWaves[float32], testWaves[float64]) }

// testWaves uses coordinates with few bits, so that t is exact and only the error of the polynomials shows.
func testWaves[T Float](t *testing.T) {
	s := newSource()
	coarse := func(n int, scale float64) []T {
		v := input[T](s, n)
		for i := range v {
			v[i] = T(math.Round(float64(v[i])*scale) / 64)
		}
		return v
	}
	for trial := range 150 {
		points, groups, eps := s.IntN(6), s.IntN(9), math.Pow(10, -float64(3+trial%15))
		if trial == 0 {
			points, groups = 70, 150
		}
		reach, damp, phase := 64*300.0, T(0), T(s.IntN(8))/8
		if s.flip() {
			reach, damp = 64, T(s.between(-2, 2))/8
		}
		x, y, z, dirs := coarse(points, reach), coarse(points, 64), coarse(points, 64), coarse(3*groups*Lanes, 64)
		stride := groups*Lanes + s.IntN(3)
		table := newOutput[T](s, points*stride)
		Waves(table.got, stride, x, y, z, dirs, phase, damp, eps)
		wavesGo(table.want, stride, x, y, z, dirs, phase, damp, cosine(eps, sizeOf[T]()))
		table.check(t, 8*roundoff[T](), "against the Go form", trial)
		for p := range points {
			for d := range groups * Lanes {
				dir := dirs[d/Lanes*3*Lanes+d%Lanes:]
				turns := float64(x[p]*dir[0] + y[p]*dir[Lanes] + z[p]*dir[2*Lanes])
				cos := math.Cos(2 * math.Pi * math.Remainder(turns+float64(phase), 1))
				table.want[p*stride+d] = T(cos * math.Exp(float64(damp)*turns))
			}
		}
		table.check(t, math.Exp(3*math.Abs(float64(damp)))*(eps+4*roundoff[T]()), "against the definition", trial)
	}
}

func TestShortSlicesPanic(t *testing.T) {
	v := make([]float32, 2*Cell)
	full, short := View[float32]{v, Cell, Lanes}, View[float32]{v[:len(v)-1], Cell, Lanes}
	short.Data = slices.Clip(short.Data)
	for name, call := range map[string]func(){
		"Gemm":           func() { Gemm(short, full, full, 2, 2, 2, false) },
		"LaneGemm":       func() { LaneGemm(full, full, short, 1, 1, 2, false) },
		"Butterfly":      func() { Butterfly(short.Data, v, false) },
		"part of a cell": func() { Butterfly(v, short.Data, false) },
		"MulAdd":         func() { MulAdd(v, short.Data, v, NoMix, false) },
		"SumLanes":       func() { SumLanes(make([]float64, 2), make([]float64, 2), short.Data, Cell, 1) },
		"Pick":           func() { Pick(short.Data, Cell, v, v, make([]Term, 2), 2) },
		"Waves":          func() { Waves(short.Data, 3*Lanes, v[:2], v, v, v[:3*Lanes], 0, 0, 1e-3) },
		"Gather":         func() { Gather(v, 0, make([]float64, 3), 0, []Affine{{}}, []Run{{0, 4}}) },
		"Pairs": func() {
			b := newBlock[float32](newSource(), Charges, 3, 8, 1)
			b.Out = b.Out[:b.OutStride+2]
			Pairs(b)
		},
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if recover() == nil {
					t.Error("no panic")
				}
			}()
			call()
		})
	}
}

// TestNoAllocation keeps every argument on the stack, where an escape would show as an allocation.
func TestNoAllocation(t *testing.T) {
	block := newBlock[float32](newSource(), Charges|Dipoles|Gradient, 5, 16, 2)
	allocations := testing.AllocsPerRun(3, func() {
		var a, b [4 * Cell]float32
		var d [Cell]float64
		terms, c, v := []Term{{}}, View[float32]{Data: a[:]}, View[float32]{Data: b[:]}
		Gemm(c, v, v, 1, 1, 1, true)
		LaneGemm(c, v, v, 1, 1, 1, true)
		Butterfly(a[:], b[:], true)
		MulAdd(a[:], b[:], b[:], MirrorLast, true)
		SumLanes(d[:1], d[1:], a[:], Cell, 1)
		Diagonal(&Translation[float32]{Dst: a[:], Src: b[:], Ops: b[:], NumOps: 1, To: 1, Planes: 1, Rows: []Row{{0, 1}}, Terms: terms})
		Pick(a[:], Cell, b[:], b[:], terms, 1)
		Place(a[:], b[:], Cell, b[:], terms, 1)
		Waves(a[:], Cell, b[:1], b[:], b[:], b[:24], 0, 1, 1e-4)
		Gather(a[:], Cell, d[:], 0, []Affine{{}}, []Run{{0, 3}})
		onStack := *block
		Pairs(&onStack)
	})
	if allocations != 0 {
		t.Errorf("the kernels allocate %v times", allocations)
	}
}
