package kernels

import (
	"math"
	"math/cmplx"
)

// Form says which sources a block has and whether it wants the gradient beside the potential.
type Form uint8

// A form has at least one of Charges and Dipoles.
const (
	Charges Form = 1 << iota
	Dipoles
	Gradient
)

// PairScratch is the number of values that Block.Scratch must hold.
const PairScratch = 16384

// Block describes one call of Pairs.
type Block[T Float] struct {
	// Targets holds the planes x, y and z.
	Targets                  []T
	TargetStride, NumTargets int
	// Sources holds the planes x, y and z. NumSources is a multiple of Lanes; padding has zero strength.
	Sources                  []T
	SourceStride, NumSources int
	// Strengths holds planes SourceStride apart. For each right-hand side they are (re, im) of the charge, if the
	// form has Charges, then (re, im) of px, py and pz, if it has Dipoles.
	Strengths []T
	RHS       int
	Form      Form
	// K is the wavenumber. Its imaginary part is not negative.
	K complex128
	// Reach bounds the distance from a target to a source. Padding may be 20 times as far.
	Reach float64
	// Eps is the relative error allowed in g.
	Eps float64
	// Out holds the planes that are added to. For each right-hand side they are (re, im) of the potential, then, if
	// the form has Gradient, (re, im) of its derivatives in x, y and z.
	Out       []float64
	OutStride int
	// Scale and GradientScale multiply the sums before they are added.
	Scale, GradientScale float64
	// Scratch holds PairScratch values.
	Scratch []T
}

// planes returns the number of planes of strengths and of results that one right-hand side has.
func (f Form) planes() (in, out int) {
	return 2*int(f&Charges) + 3*int(f&Dipoles), 2 + 6*int(f&Gradient/Gradient)
}

// Pairs sums the near interactions of a block. With g(r) = exp(iKr)/r, a source at y with charge u and dipole p
// gives the potential u·g + p·∇_y g, and the gradient of that at the target. Pairs with r² = 0 are skipped.
func Pairs[T Float](b *Block[T]) {
	pairsGo(b)
}

// Short reports whether Pairs takes its cheaper path, without range reduction, for these arguments.
func Short(k complex128, reach, eps float64) bool {
	return k == 0
}

func pairsGo[T Float](b *Block[T]) {
	in, out := b.Form.planes()
	ik := complex(-imag(b.K), real(b.K))
	for i := range b.NumTargets {
		for j := range b.NumSources {
			var n [3]float64
			for a := range n {
				n[a] = float64(b.Targets[a*b.TargetStride+i] - b.Sources[a*b.SourceStride+j])
			}
			r := math.Sqrt(n[0]*n[0] + n[1]*n[1] + n[2]*n[2])
			if r == 0 {
				continue
			}
			inv := complex(1/r, 0)
			g := cmplx.Exp(ik*complex(r, 0)) * inv
			h := g * (ik - inv)
			for q := range b.RHS {
				var u, pn complex128
				var p [3]complex128
				at := q*in*b.SourceStride + j
				next := func() complex128 {
					at += 2 * b.SourceStride
					return complex(float64(b.Strengths[at-2*b.SourceStride]), float64(b.Strengths[at-b.SourceStride]))
				}
				add := func(plane int, v complex128, scale float64) {
					b.Out[(q*out+plane)*b.OutStride+i] += scale * real(v)
					b.Out[(q*out+plane+1)*b.OutStride+i] += scale * imag(v)
				}
				if b.Form&Charges != 0 {
					u = next()
				}
				if b.Form&Dipoles != 0 {
					for a := range p {
						p[a] = next()
						pn += p[a] * complex(n[a]/r, 0)
					}
				}
				add(0, u*g-h*pn, b.Scale)
				if b.Form&Gradient != 0 {
					radial := u*h + (3*h*inv-ik*ik*g)*pn
					for a := range p {
						add(2+2*a, radial*complex(n[a]/r, 0)-h*inv*p[a], b.GradientScale)
					}
				}
			}
		}
	}
}
