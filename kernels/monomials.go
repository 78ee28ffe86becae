package kernels

import "unsafe"

// Monomials returns the number of products xᵃyᵇzᶜ with a+b+c ≤ degree.
func Monomials(degree int) int { return (degree + 1) * (degree + 2) * (degree + 3) / 6 }

// Powers lists (a, b, c) for each monomial up to a degree, in lexical order.
func Powers(degree int) (powers [][3]int) {
	for a := 0; a <= degree; a++ {
		for b := 0; a+b <= degree; b++ {
			for c := 0; a+b+c <= degree; c++ {
				powers = append(powers, [3]int{a, b, c})
			}
		}
	}
	return powers
}

// Expansion holds a complex number for each monomial and right-hand side. That of the ith entry of Powers and
// right-hand side q has its real part at Data[q*Pitch+Places[i]], and its imaginary part next.
type Expansion[T Float] struct {
	Degree int
	Places []int32
	Data   []T
	Pitch  int
}

// MomentScratch is the number of values of scratch memory that Moments needs.
func MomentScratch(degree int) int { return 2 * Cell * (Monomials(degree) + 1) }

// Moments sets the number of each monomial f to the sum of u·f(y) + p·∇f(y) over the sources of a block, or adds
// that if add is set. The block has at least one source; its targets, kernel and output play no part.
func Moments[T Float](e *Expansion[T], b *Block[T], scratch []T, add bool) {
	b.checkSources()
	if !vector {
		momentsGo(e, b, add)
		return
	}
	size := sizeOf[T]()
	in, _ := b.Form.planes()
	args := e.arguments(b)
	args.form &^= int(Gradient)
	args.sums, args.pointStride = start(scratch, MomentScratch(e.Degree)), b.SourceStride*size
	most := Cell * partsWithin(callMonomials, b.NumSources/Cell+1, args.monomials)
	for q := range b.RHS {
		args.data = start(e.Data[q*e.Pitch:], e.Pitch)
		for j := 0; j < b.NumSources; j += most {
			args.points, args.strengths = unsafe.Pointer(&b.Sources[j]), unsafe.Pointer(&b.Strengths[q*in*b.SourceStride+j])
			args.numPoints, args.add = min(most, b.NumSources-j), add || j > 0
			momentsVector(&args, size, b.wide())
		}
	}
}

// Evaluate adds to the output of a block the polynomials with these coefficients at its targets, and their
// gradients if its form has Gradient. The block's sources and kernel play no part.
func Evaluate[T Float](b *Block[T], e *Expansion[T]) {
	switch {
	case min(b.NumTargets, b.RHS) <= 0:
	case vector:
		evaluateAround(b, e, [3]float64{}, 0, b.RHS)
	default:
		evaluateGo(b, e)
	}
}

// callMonomials bounds the product of monomials and sixteens of points in one call of the assembly.
const callMonomials = 1 << 14

// monomialArgs describes one right-hand side. Strides are in bytes.
type monomialArgs struct {
	points, strengths, data, sums, out unsafe.Pointer
	places                             *int32
	pointStride, outStride, numPoints  int
	degree, monomials, form            int
	originX, originY, originZ          float64
	scale, gradientScale               float64
	add                                bool
}

func (e *Expansion[T]) arguments(b *Block[T]) monomialArgs {
	n := Monomials(e.Degree)
	return monomialArgs{places: (*int32)(start(e.Places, n)), degree: e.Degree, monomials: n, form: int(b.Form)}
}

// evaluateAround takes the targets from an origin, and adds to n right-hand sides from first on.
func evaluateAround[T Float](b *Block[T], e *Expansion[T], origin [3]float64, first, n int) {
	b.checkTargets()
	size := sizeOf[T]()
	_, out := b.Form.planes()
	args := e.arguments(b)
	args.form &= int(Gradient)
	args.pointStride, args.outStride, args.scale, args.gradientScale = b.TargetStride*size, b.OutStride*8, b.Scale, b.GradientScale
	args.originX, args.originY, args.originZ = origin[0], origin[1], origin[2]
	most := Cell * partsWithin(callMonomials, b.NumTargets/Cell+1, args.monomials)
	for q := range n {
		args.data = start(e.Data[q*e.Pitch:], e.Pitch)
		for i := 0; i < b.NumTargets; i += most {
			args.points, args.out = unsafe.Pointer(&b.Targets[i]), unsafe.Pointer(&b.Out[(first+q)*out*b.OutStride+i])
			args.numPoints = min(most, b.NumTargets-i)
			evaluateVector(&args, size, wide)
		}
	}
}

// momentsGo multiplies a strength by one coordinate after another. By the product rule, each step adds the
// dipole's component along that coordinate.
func momentsGo[T Float](e *Expansion[T], b *Block[T], add bool) {
	in, _ := b.Form.planes()
	for q := range b.RHS {
		data := e.Data[q*e.Pitch:]
		for i := 0; i < Monomials(e.Degree) && !add; i++ {
			data[e.Places[i]], data[e.Places[i]+1] = 0, 0
		}
		for j := range b.NumSources {
			x, y, z := float64(b.Sources[j]), float64(b.Sources[b.SourceStride+j]), float64(b.Sources[2*b.SourceStride+j])
			u, p := b.strength(b.Strengths[q*in*b.SourceStride:], j)
			places := e.Places
			for left := e.Degree + 1; left > 0; left-- {
				v, py, pz := u, p[1], p[2]
				for n := left; n > 0; n-- {
					w, along := v, pz
					for _, place := range places[:n] {
						data[place], data[place+1] = data[place]+T(real(w)), data[place+1]+T(imag(w))
						w, along = scaled(w, z)+along, scaled(along, z)
					}
					v, py, pz, places = scaled(v, y)+py, scaled(py, y), scaled(pz, y), places[n:]
				}
				u, p = scaled(u, x)+p[0], [3]complex128{scaled(p[0], x), scaled(p[1], x), scaled(p[2], x)}
			}
		}
	}
}

// evaluateGo is Horner's rule in z within y within x, the transpose of momentsGo.
func evaluateGo[T Float](b *Block[T], e *Expansion[T]) {
	for q := range b.RHS {
		data := e.Data[q*e.Pitch:]
		for i := range b.NumTargets {
			x, y, z := float64(b.Targets[i]), float64(b.Targets[b.TargetStride+i]), float64(b.Targets[2*b.TargetStride+i])
			var sums [4]complex128
			next := Monomials(e.Degree)
			for rows := 1; rows <= e.Degree+1; rows++ {
				var v, dy, dz complex128
				for n := 1; n <= rows; n++ {
					var w, along complex128
					for range n {
						next--
						place := e.Places[next]
						w, along = scaled(w, z)+complex(float64(data[place]), float64(data[place+1])), scaled(along, z)+w
					}
					v, dy, dz = scaled(v, y)+w, scaled(dy, y)+v, scaled(dz, y)+along
				}
				sums = [4]complex128{scaled(sums[0], x) + v, scaled(sums[1], x) + sums[0], scaled(sums[2], x) + dy, scaled(sums[3], x) + dz}
			}
			b.addSums(q, i, &sums)
		}
	}
}
