package kernels

import "unsafe"

// Gemm sets c(i,j) = Σ_p a(i,p)·b(p,j), or adds that sum to c if add is set. The elements of a are scalars and
// those of b and c are groups; c has m rows of n groups, and p runs below k, which may be zero.
func Gemm[T Float](c, a, b View[T], m, n, k int, add bool) {
	if !vector || min(m, n, k) <= 0 {
		gemmGo(c, a, b, m, n, k, add)
		return
	}
	multiply(&c, &a, &b, m, n, k, add, false)
}

// LaneGemm is Gemm lane by lane: the elements of a are groups of real factors, those of b and c are cells.
func LaneGemm[T Float](c, a, b View[T], m, n, k int, add bool) {
	if !vector || min(m, n, k) <= 0 {
		laneGemmGo(c, a, b, m, n, k, add)
		return
	}
	multiply(&c, &a, &b, m, n, k, add, true)
}

// maxPanelRows is the height of the tallest tile that the assembly keeps in registers.
const maxPanelRows = 6

// gemmArgs describes the product of panels·height rows. Strides are in bytes.
type gemmArgs struct {
	c, a, b                            unsafe.Pointer
	cRow, cCol, aRow, aCol, bRow, bCol int
	panels, height, n, k               int
	add                                bool
}

// multiply cuts the rows into panels whose heights differ by at most one, since a low last panel would be slow.
func multiply[T Float](c, a, b *View[T], m, n, k int, add, byLane bool) {
	size, factor, element := sizeOf[T](), 1, Lanes
	if byLane {
		factor, element = Lanes, Cell
	}
	_ = a.Data[(m-1)*a.Row+(k-1)*a.Col+factor-1]
	_ = b.Data[(k-1)*b.Row+(n-1)*b.Col+element-1]
	_ = c.Data[(m-1)*c.Row+(n-1)*c.Col+element-1]
	var args gemmArgs
	args.cRow, args.cCol, args.aRow, args.aCol = c.Row*size, c.Col*size, a.Row*size, a.Col*size
	args.bRow, args.bCol, args.k, args.add = b.Row*size, b.Col*size, k, add
	panels := (m + maxPanelRows - 1) / maxPanelRows
	low, taller := m/panels, m%panels
	columnCost := maxPanelRows * k * element
	cols := partsWithin(callProducts, n, columnCost)
	for j := 0; j < n; j += cols {
		args.n, args.b = min(cols, n-j), unsafe.Pointer(&b.Data[j*b.Col])
		for i, panel := 0, 0; panel < panels; i, panel = i+args.panels*args.height, panel+args.panels {
			args.height, args.panels = low, panels-panel
			if panel < taller {
				args.height, args.panels = low+1, taller-panel
			}
			args.panels = partsWithin(callProducts, args.panels, args.n*columnCost)
			args.a, args.c = unsafe.Pointer(&a.Data[i*a.Row]), unsafe.Pointer(&c.Data[i*c.Row+j*c.Col])
			if byLane {
				laneGemmVector(&args, size, wide)
			} else {
				gemmVector(&args, size, wide && b.Col == Lanes)
			}
		}
	}
}

func gemmGo[T Float](c, a, b View[T], m, n, k int, add bool) {
	for j := range n {
		for i := range m {
			var s0, s1, s2, s3, s4, s5, s6, s7 T
			for p := range k {
				f, g := a.Data[i*a.Row+p*a.Col], groupAt(b.Data, p*b.Row+j*b.Col)
				s0, s1, s2, s3 = s0+f*g[0], s1+f*g[1], s2+f*g[2], s3+f*g[3]
				s4, s5, s6, s7 = s4+f*g[4], s5+f*g[5], s6+f*g[6], s7+f*g[7]
			}
			put(groupAt(c.Data, i*c.Row+j*c.Col), &[Lanes]T{s0, s1, s2, s3, s4, s5, s6, s7}, add)
		}
	}
}

func laneGemmGo[T Float](c, a, b View[T], m, n, k int, add bool) {
	for j := range n {
		for i := range m {
			for part := 0; part < Cell; part += Lanes {
				var s0, s1, s2, s3, s4, s5, s6, s7 T
				for p := range k {
					f, g := groupAt(a.Data, i*a.Row+p*a.Col), groupAt(b.Data, p*b.Row+j*b.Col+part)
					s0, s1, s2, s3 = s0+f[0]*g[0], s1+f[1]*g[1], s2+f[2]*g[2], s3+f[3]*g[3]
					s4, s5, s6, s7 = s4+f[4]*g[4], s5+f[5]*g[5], s6+f[6]*g[6], s7+f[7]*g[7]
				}
				put(groupAt(c.Data, i*c.Row+j*c.Col+part), &[Lanes]T{s0, s1, s2, s3, s4, s5, s6, s7}, add)
			}
		}
	}
}

// put stores src in dst, or adds it.
func put[T Float](dst, src *[Lanes]T, add bool) {
	if !add {
		*dst = *src
		return
	}
	for l, v := range src {
		dst[l] += v
	}
}
