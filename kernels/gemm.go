package kernels

// Gemm sets c(i,j) = Σ_p a(i,p)·b(p,j), or adds that sum to c if add is set. The elements of a are scalars and
// those of b and c are groups; c has m rows of n groups, and p runs below k, which may be zero.
func Gemm[T Float](c, a, b View[T], m, n, k int, add bool) {
	gemmGo(c, a, b, m, n, k, add)
}

// LaneGemm is Gemm lane by lane: the elements of a are groups of real factors, those of b and c are cells.
func LaneGemm[T Float](c, a, b View[T], m, n, k int, add bool) {
	laneGemmGo(c, a, b, m, n, k, add)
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
