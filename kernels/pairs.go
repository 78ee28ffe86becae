package kernels

import (
	"math"
	"unsafe"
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
const PairScratch = 8192

// Block describes one call of Pairs.
type Block[T Float] struct {
	// Targets holds the planes x, y and z.
	Targets                  []T
	TargetStride, NumTargets int
	// Sources holds the planes x, y and z. NumSources is a multiple of Lanes, and is best Padded; padding has zero strength.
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
// gives the potential u·g + p·∇_y g, and the gradient of that at the target. Pairs are skipped if r² is zero;
// they may be if it is subnormal. In float32 with both dipoles and gradients, others lie at least 1e-6·Reach apart.
func Pairs[T Float](b *Block[T]) {
	if min(b.NumTargets, b.NumSources, b.RHS) <= 0 {
		return
	}
	b.checkSources()
	b.checkTargets()
	switch degree := b.quasistatic(); {
	case !vector:
		pairsGo(b)
	case degree > 0:
		pairsQuasistatic(b, degree)
	case b.Form == Charges && QuasistaticBatch(b.K, b.Reach, b.Eps, b.RHS):
		pairsInBatch(b)
	default:
		pairsInStages(b)
	}
}

// checkSources panics unless the sources and their strengths fit their slices.
func (b *Block[T]) checkSources() {
	switch {
	case b.NumSources%Lanes != 0:
		panic("kernels: NumSources is not a multiple of Lanes")
	case b.Form&(Charges|Dipoles) == 0:
		panic("kernels: form has no sources")
	}
	in, _ := b.Form.planes()
	_ = &b.Sources[2*b.SourceStride+b.NumSources-1]
	_ = &b.Strengths[(b.RHS*in-1)*b.SourceStride+b.NumSources-1]
}

// checkTargets does the same for the targets and their results.
func (b *Block[T]) checkTargets() {
	_, out := b.Form.planes()
	_ = &b.Targets[2*b.TargetStride+b.NumTargets-1]
	_ = &b.Out[(b.RHS*out-1)*b.OutStride+b.NumTargets-1]
}

// wide reports whether the sources take the wide assembly, which needs whole vectors.
func (b *Block[T]) wide() bool { return wide && b.NumSources == Padded[T](b.NumSources) }

// items returns the aligned start of the planes of Scratch.
func (b *Block[T]) items() unsafe.Pointer {
	scratch := start(b.Scratch, (4*planeBytes+cacheLine)/sizeOf[T]())
	return unsafe.Add(scratch, -uintptr(scratch)%cacheLine)
}

// Short reports whether Pairs takes its cheaper path, without range reduction, for these arguments.
func Short(k complex128, reach, eps float64) bool {
	return shortPhase(k, reach, eps, 8) != nil
}

// The assembly works on items, each one target against one vector of sources. Scratch holds four planes with a
// vector for each item, which together fill two thirds of the first-level cache.
const (
	tileTargets = 2
	planeBytes  = 5<<10 + 256
)

// batchItems leaves slack in each plane, since the assembly looks a few items ahead.
func batchItems(wide bool) int { return (planeBytes - 256) / vectorBytes(wide) }

// roughRootError bounds the relative error in 1/r³ where the float64 assembly does without the divider.
const roughRootError = 1.5e-9

// pairArgs describes a batch of targets against a chunk of sources. Strides are in bytes.
type pairArgs struct {
	items, targets, sources, strengths, out unsafe.Pointer
	targetStride, sourceStride, outStride   int
	numTargets, vectors, numItems           int
	phase                                   *phasePolynomial
	exp                                     *float64
	expTerms, form, rhs                     int
	// halfTurns and octaves are the phase and the binary logarithm of the damping for each unit of distance.
	k, kIm, halfTurns, octaves float64
	scale, gradientScale       float64
	roughRoots, damped         bool
}

// prepare chooses the polynomials for a kernel, and reports whether they are those of the short path.
func (a *pairArgs) prepare(k complex128, reach, eps float64, size int) (short bool) {
	a.k, a.kIm, a.damped = real(k), imag(k), imag(k) != 0
	if a.phase = shortPhase(k, reach, eps, size); a.phase != nil {
		a.roughRoots = a.phase.bound+roughRootError <= eps
		return true
	}
	if a.damped {
		eps /= 2
		exp := powerOfTwo(eps, size)
		a.exp, a.expTerms, a.octaves = &exp[0], len(exp), -imag(k)*math.Log2E
	}
	a.phase, a.halfTurns = longPhase(eps, size), real(k)/math.Pi
	return false
}

// pairsInStages fills Scratch with distances, turns them into values of g, and sums those for each right-hand
// side. The chunks of sources do not depend on the targets, so neither does the order of any sum.
func pairsInStages[T Float](b *Block[T]) {
	size, wide := sizeOf[T](), b.wide()
	in, out := b.Form.planes()
	var args pairArgs
	short := args.prepare(b.K, b.Reach, b.Eps, size)
	args.items = b.items()
	args.targetStride, args.sourceStride, args.outStride = b.TargetStride*size, b.SourceStride*size, b.OutStride*8
	missing := args.phase.lead // the factor that the assembly leaves out of g
	if size == 4 {
		missing /= 2
	}
	args.form, args.scale, args.gradientScale = int(b.Form), b.Scale*missing, b.GradientScale*missing
	// Where each value of g is used once it is not stored, and the distances may fill all planes.
	fused, items := b.Form == Charges && b.RHS == 1 && !args.damped, batchItems(wide)
	if fused {
		items *= 4
	}

	lanes := vectorBytes(wide) / size
	most := items / tileTargets * lanes
	for j, chunks := 0, (b.NumSources+most-1)/most; chunks > 0; j, chunks = j+args.vectors*lanes, chunks-1 {
		args.sources, args.vectors = unsafe.Pointer(&b.Sources[j]), (b.NumSources-j)/lanes/chunks
		batch := items / tileTargets / args.vectors * tileTargets
		for i := 0; i < b.NumTargets; i += batch {
			args.targets, args.numTargets = unsafe.Pointer(&b.Targets[i]), min(batch, b.NumTargets-i)
			args.numItems = args.numTargets * args.vectors
			distancesVector(&args, size, wide)
			if !fused {
				args.storeValues(short, size, wide)
			}
			for q := 0; q < b.RHS; q += args.rhs {
				args.rhs = 1
				args.strengths = unsafe.Pointer(&b.Strengths[q*in*b.SourceStride+j])
				args.out = unsafe.Pointer(&b.Out[q*out*b.OutStride+i])
				switch {
				case fused && short:
					shortPotentialsVector(&args, size, wide)
				case fused:
					longPotentialsVector(&args, size, wide)
				case b.Form == Charges:
					args.rhs = min(2, b.RHS-q)
					chargeSumsVector(&args, size, wide)
				default:
					derivativeSumsVector(&args, size, wide)
				}
			}
		}
	}
}

func (a *pairArgs) storeValues(short bool, size int, wide bool) {
	if short {
		shortValuesVector(a, size, wide)
	} else {
		longValuesVector(a, size, wide)
	}
	if a.damped {
		dampValuesVector(a, size, wide)
	}
}
