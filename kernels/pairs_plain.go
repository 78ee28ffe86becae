package kernels

import "math"

// plainChunk is the number of pairs whose kernel values the Go form keeps for all right-hand sides.
const plainChunk = 64

// pair holds, with d the target less the source, g(r), r and d/r². It is zero if r is.
type pair struct {
	g complex128
	r float64
	m [3]float64
}

// pairsGo works in float64 whatever T is: without vectors that costs nothing.
func pairsGo[T Float](b *Block[T]) {
	var chunk [plainChunk]pair
	in, _ := b.Form.planes()
	phase := longPhase(b.Eps, sizeOf[T]())
	for i := range b.NumTargets {
		for j := 0; j < b.NumSources; j += plainChunk {
			pairs := chunk[:min(plainChunk, b.NumSources-j)]
			evaluatePairs(pairs, b, i, j, phase)
			for q := range b.RHS {
				var sums [4]complex128
				if strengths := b.Strengths[q*in*b.SourceStride+j:]; b.Form == Charges {
					sums[0] = sumCharges(pairs, strengths, b.SourceStride)
				} else {
					sums = sumDerivatives(pairs, strengths, b)
				}
				b.addSums(q, i, &sums)
			}
		}
	}
}

// evaluatePairs fills pairs for target i and the sources from j on. Two short loops overlap better than one long.
func evaluatePairs[T Float](pairs []pair, b *Block[T], i, j int, phase *phasePolynomial) {
	x, y, z := b.Targets[i], b.Targets[b.TargetStride+i], b.Targets[2*b.TargetStride+i]
	n, stride := len(pairs), b.SourceStride
	xs, ys, zs := b.Sources[j:][:n], b.Sources[stride+j:][:n], b.Sources[2*stride+j:][:n]
	for s := range pairs {
		dx, dy, dz := float64(x-xs[s]), float64(y-ys[s]), float64(z-zs[s])
		p, inverse := &pairs[s], 0.0
		if p.r = math.Sqrt(dx*dx + dy*dy + dz*dz); p.r != 0 {
			inverse = 1 / p.r
		}
		q := inverse * inverse
		p.g, p.m[0], p.m[1], p.m[2] = complex(inverse, 0), dx*q, dy*q, dz*q
	}
	halfTurns, decay := real(b.K)/math.Pi, imag(b.K)
	for s := range pairs {
		p := &pairs[s]
		rest, amplitude := reduce(halfTurns * p.r)
		amplitude *= phase.lead * real(p.g)
		if decay != 0 {
			amplitude *= math.Exp(-decay * p.r)
		}
		p.g = complex(amplitude*horner(phase.cos, rest*rest), amplitude*rest*horner(phase.sin, rest*rest))
	}
}

func strengthAt[T Float](planes []T, stride, index, j int) complex128 {
	return complex(float64(planes[2*index*stride+j]), float64(planes[(2*index+1)*stride+j]))
}

// strength returns the charge and the dipole of source j in the planes of one right-hand side.
func (b *Block[T]) strength(planes []T, j int) (u complex128, p [3]complex128) {
	if b.Form&Charges != 0 {
		u = strengthAt(planes, b.SourceStride, 0, j)
	}
	for axis := 0; axis < 3 && b.Form&Dipoles != 0; axis++ {
		p[axis] = strengthAt(planes, b.SourceStride, int(b.Form&Charges)+axis, j)
	}
	return u, p
}

// addSums adds a potential and its gradient to the output of target i and right-hand side q.
func (b *Block[T]) addSums(q, i int, sums *[4]complex128) {
	_, out := b.Form.planes()
	scale := b.Scale
	for p, sum := range sums[:out/2] {
		at := (q*out+2*p)*b.OutStride + i
		b.Out[at] += scale * real(sum)
		b.Out[at+b.OutStride] += scale * imag(sum)
		scale = b.GradientScale
	}
}

func scaled(z complex128, f float64) complex128 { return complex(real(z)*f, imag(z)*f) }

func sumCharges[T Float](pairs []pair, strengths []T, stride int) (sum complex128) {
	for j := range pairs {
		sum += pairs[j].g * strengthAt(strengths, stride, 0, j)
	}
	return sum
}

// sumDerivatives returns the potential and its gradient. With ε = 1 - iKr, s = p·m and w = u + ε·s, a pair adds
// g·w to the one and (g·ε/r²)·p - g·(ε·(w + s) + s)·m to the other.
func sumDerivatives[T Float](pairs []pair, strengths []T, b *Block[T]) (sums [4]complex128) {
	for j := range pairs {
		g, r, m := pairs[j].g, pairs[j].r, &pairs[j].m
		u, p := b.strength(strengths, j)
		s := scaled(p[0], m[0]) + scaled(p[1], m[1]) + scaled(p[2], m[2])
		epsilon := complex(1+imag(b.K)*r, -real(b.K)*r)
		w := u + epsilon*s
		sums[0] += g * w
		if b.Form&Gradient != 0 {
			along, radial := scaled(g*epsilon, m[0]*m[0]+m[1]*m[1]+m[2]*m[2]), g*(epsilon*(w+s)+s)
			for axis := range p {
				sums[1+axis] += along*p[axis] - scaled(radial, m[axis])
			}
		}
	}
	return sums
}
