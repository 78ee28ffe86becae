package operators

import (
	"cmp"
	"math"
	"math/cmplx"
	"slices"

	"github.com/fmmplan/fmm/kernels"
)

// MaxRank is the largest rank of a dense level.
const MaxRank = 1024

// CheckReach bounds the distance from a check point to any point of its box.
const CheckReach = 8.0

// Rank is the size of a basis whose translations have a root-mean-square
// relative error of about eps, or 0 if that passes MaxRank. The formula is a fit
// to measured errors, and the package's tests hold it to them.
func Rank(kappa complex128, eps float64) int {
	rank := fittedRank(kappa, -math.Log10(eps))
	if rank > MaxRank {
		return 0
	}
	return 4 * max(2, int(math.Round(rank/4)))
}

func fittedRank(kappa complex128, digits float64) float64 {
	static := max(2.12*digits-1.8, 1.58*digits)
	return static*static + 1.6*math.Pow(digits, 0.42)*math.Pow(cmplx.Abs(kappa), 1.7)
}

// RankError is the inverse of Rank. Plans with steep bases rely on it, so it is part of their format.
func RankError(kappa complex128, rank int) float64 {
	lo, hi := 1.0, 17.0
	for range 20 {
		if digits := (lo + hi) / 2; fittedRank(kappa, digits) < float64(rank) {
			lo = digits
		} else {
			hi = digits
		}
	}
	return math.Pow(10, -hi)
}

// Checks is the number of check points in an octant, which is also the most
// functions that a parity class has.
func Checks(rank int) int { return int(math.Ceil(float64(rank)/8 + 0.45*math.Sqrt(float64(rank)))) }

// Member places a function of a basis within its parity class.
type Member struct{ Class, Slot int }

// Basis is a set of functions v on the unit box, orthonormal and in order of
// importance, that spans the fields of all sources beyond the box's neighbours.
// An outgoing field holds the sums of v times the charges, and an incoming field
// the coefficients of v.
type Basis struct {
	Members []Member

	kappa complex128
	steep bool
	outer probe // turns g from the check points to y into v(y)
	inner probe // turns a field at points in the box into its coefficients
}

// probe is a linear map from values at the images of points to one number for
// each member of a basis.
type probe struct {
	points [][3]float64
	maps   [8]Real[float64] // from the points to the slots of a class
}

// NewBasis returns the best rank functions that the check points can generate. A steep
// basis holds the fields of distant sources far better than those of near ones. That
// serves derivatives, which divide the error in a large, smooth field by the box's edge.
func NewBasis(kappa complex128, rank int, steep bool) *Basis {
	checks, growth := Checks(rank), 2.0
	if steep {
		growth = 4
	}
	inside, insideWeights := boxSamples(6*checks + 40)
	outside, outsideWeights, eligible := farSamples(12*checks+40, growth/(1+abs2(kappa)/8))

	// Each far point's field is scaled to the same size, so that errors count
	// relatively, though damping makes the farther ones count for less.
	var fields, transposed [8]Matrix
	for c := range fields {
		fields[c] = newMatrix(len(outside), len(inside))
	}
	for i, x := range outside {
		var size float64
		for j, y := range inside {
			var values [8]complex128
			for lane := range values {
				values[lane] = scale(green(kappa, along(x, -1, image(y, lane))), insideWeights[j])
			}
			hadamard(&values)
			size += energy(values[:])
			for c, z := range values {
				fields[c].row(i)[j] = z
			}
		}
		gap := norm([3]float64{max(0, x[0]-0.5), max(0, x[1]-0.5), max(0, x[2]-0.5)}) - 1
		outsideWeights[i] *= max(math.Exp(-imag(kappa)*gap), 0.03) / math.Sqrt(size+math.SmallestNonzeroFloat64)
		for _, m := range fields {
			for j, z := range m.row(i) {
				m.row(i)[j] = scale(z, outsideWeights[i])
			}
		}
	}
	for c, m := range fields {
		transposed[c] = m.Transpose()
	}
	outer := newSkeleton(fields[:], eligible, checks, 0)
	inner := newSkeleton(transposed[:], len(inside), checks+checks/5+1, 0)

	b := &Basis{kappa: kappa, steep: steep}
	var importance [8][]float64
	for c := range fields {
		var rotation Matrix
		rotation, importance[c] = principal(outer.weights[c])
		values := rotation.times(outer.basis[c]) // v times the weights, at the inside samples
		b.outer.set(c, rotation.times(outer.solve(c)), outer.picks, outside, outsideWeights, 1)
		projection := values.adjoint().Transpose().times(inner.weights[c]).times(inner.solve(c))
		b.inner.set(c, projection, inner.picks, inside, insideWeights, 1.0/8)
		for slot := range checks {
			b.Members = append(b.Members, Member{c, slot})
		}
	}
	slices.SortStableFunc(b.Members, func(m, n Member) int {
		return cmp.Compare(importance[n.Class][n.Slot], importance[m.Class][m.Slot])
	})
	b.Members = b.Members[:rank]
	return b
}

// set stores the map of a class, given as slots by weighted picks.
func (p *probe) set(class int, m Matrix, picks []int, points [][3]float64, weights []float64, factor float64) {
	p.points = p.points[:0]
	for _, pick := range picks {
		p.points = append(p.points, points[pick])
	}
	p.maps[class] = Embed[float64](tabulate(m.Cols, m.Rows, func(i, slot int) complex128 {
		return scale(m.At(slot, i), weights[picks[i]])
	}), factor)
}

// size is the number of images of the points.
func (p *probe) size() int { return 8 * len(p.points) }

// at is the i-th of those images.
func (p *probe) at(i int) [3]float64 { return image(p.points[i/8], i%8) }

// apply maps each of n functions, given by their values at p.at(j), to a row.
func (p *probe) apply(members []Member, n int, value func(i, j int) complex128) Matrix {
	var classes [8]Matrix
	for c := range classes {
		classes[c] = newMatrix(n, len(p.points))
	}
	for i := range n {
		for j := range p.points {
			var values [8]complex128
			for lane := range values {
				values[lane] = value(i, 8*j+lane)
			}
			hadamard(&values)
			for c, z := range values {
				classes[c].row(i)[j] = z
			}
		}
	}
	for c := range classes {
		classes[c] = classes[c].apply(&p.maps[c])
	}
	return tabulate(n, len(members), func(i, j int) complex128 { return classes[members[j].Class].At(i, members[j].Slot) })
}

// spread is the i-th point of a low-discrepancy sequence in the unit cube.
func spread(i int) (u [3]float64) {
	const ratio = 1.2207440846057595 // the positive root of x⁴ = x+1
	step := 1.0
	for axis := range u {
		step /= ratio
		_, u[axis] = math.Modf(0.5 + step*float64(i+1))
	}
	return u
}

// boxSamples covers an octant of the unit box, most densely near its surface,
// with weights whose squares sum to 1.
func boxSamples(n int) (points [][3]float64, weights []float64) {
	points, weights = make([][3]float64, n), make([]float64, n)
	var total float64
	for i := range points {
		volume := 1.0
		for axis, u := range spread(i) {
			sin, cos := math.Sincos(u * math.Pi / 2)
			points[i][axis], volume = sin/2, volume*cos
		}
		weights[i] = volume + 0.02
		total += weights[i]
	}
	for i, w := range weights {
		weights[i] = math.Sqrt(w / total)
	}
	return points, weights
}

// farSamples covers an octant of the space beyond the unit box's neighbours, most
// densely near them. Weights grow with a power of the distance: in a small box,
// far fields are the smooth ones that carry large values, and a gradient magnifies
// any error in them. The first eligible points can be check points; farther ones
// would amplify rounding.
func farSamples(n int, growth float64) (points [][3]float64, weights []float64, eligible int) {
	points, weights = make([][3]float64, n), make([]float64, n)
	for i := range points {
		u, depth := spread(i), float64(i)/float64(n)
		half := 1.5 * math.Exp(3*math.Pow(depth, 5))
		face := int(3 * u[0])
		points[i][face] = half
		points[i][(face+1)%3], points[i][(face+2)%3] = half*math.Tan(u[1]*math.Pi/4), half*math.Tan(u[2]*math.Pi/4)
		weights[i] = (depth*depth + 0.1) * math.Pow(half, growth)
		if half*math.Sqrt(3) < CheckReach-1 {
			eligible = i + 1
		}
	}
	return points, weights, eligible
}

// CheckPoints returns the x, y and z planes of the 8·Checks(rank) check points.
func CheckPoints[T kernels.Float](b *Basis) []T {
	n := b.outer.size()
	planes := kernels.Aligned[T](3 * n)
	for i := range n {
		for axis, x := range b.outer.at(i) {
			planes[axis*n+i] = T(x)
		}
	}
	return planes
}

// Signs returns, for each lane, the factors that mirror a field of interleaved parts.
func Signs[T kernels.Float](b *Basis) []T {
	signs := kernels.Aligned[T](8 * 2 * len(b.Members))[:0]
	for lane := range 8 {
		for _, m := range b.Members {
			signs = append(signs, T(Parity(m.Class, lane)), T(Parity(m.Class, lane)))
		}
	}
	return signs
}

// LeafMaps returns the matrix from potentials at the check points to an outgoing
// field, and that from an incoming field to charges on them. At the check
// points, all real parts come before all imaginary parts.
func LeafMaps[T kernels.Float](b *Basis) (outgoing, incoming Real[T]) {
	n := b.outer.size()
	m := b.outer.apply(b.Members, n, func(i, j int) complex128 {
		if i == j {
			return 1
		}
		return 0
	})
	outgoing, incoming = Embed[T](m, 1), Embed[T](m.Transpose(), 1)
	separate(outgoing.Data, outgoing.Width())
	for row := range slices.Chunk(incoming.Data, incoming.Width()) {
		separate(row, 1)
	}
	return outgoing, incoming
}

// separate moves the even blocks of data before the odd ones.
func separate[T kernels.Float](data []T, block int) {
	mixed := slices.Clone(data)
	for i := range len(data) / block {
		copy(data[i%2*len(data)/2+i/2*block:][:block], mixed[i*block:])
	}
}

// Ascent is the matrix that takes the outgoing field of the child in octant 0,
// as a row, to that of its parent. Its transpose takes incoming fields down.
func Ascent(child, parent *Basis) Matrix {
	values := parent.outer.apply(parent.Members, child.inner.size(), func(i, j int) complex128 {
		y := along([3]float64{0.25, 0.25, 0.25}, 0.5, child.inner.at(i))
		return green(parent.kappa, along(parent.outer.at(j), -1, y))
	})
	return child.inner.apply(child.Members, len(parent.Members), func(i, j int) complex128 {
		return values.At(j, i)
	}).Transpose()
}

// Radiation returns the matrix of groups that takes an outgoing field to the
// parity classes of its plane waves on a grid. It has a row for each cell, and
// for each slot a column of real parts and one of imaginary parts.
func Radiation[T kernels.Float](b *Basis, g *Grid) []T {
	m := b.inner.apply(b.Members, len(g.Directions), func(i, j int) complex128 {
		return wave(b.kappa, g.Directions[i], b.inner.at(j))
	})
	width := len(b.outer.points) * kernels.Cell
	groups := kernels.Aligned[T](m.Rows * width)
	for cell := range m.Rows {
		for j, member := range b.Members {
			at := cell*width + member.Slot*kernels.Cell + member.Class
			groups[at], groups[at+kernels.Lanes] = T(real(m.At(cell, j))), T(imag(m.At(cell, j)))
		}
	}
	return groups
}

// Transfer returns one or two factors whose product takes an outgoing field, as
// a row, to the incoming field of a box at the offset, with a relative error of
// eps. They may use only a leading part of either field.
func (b *Basis) Transfer(offset [3]float64, eps float64) []Matrix {
	n, rank := b.inner.size(), len(b.Members)
	half := b.inner.apply(b.Members, n, func(i, j int) complex128 {
		return green(b.kappa, along(along(offset, 1, b.inner.at(i)), -1, b.inner.at(j)))
	})
	m := b.inner.apply(b.Members, rank, func(i, j int) complex128 { return half.At(j, i) })

	// The fields of smooth densities survive factoring nearly whole. What cutting drops, a derivative magnifies.
	allowed, cut := eps*eps*energy(m.Data), 1.0/5
	if b.steep {
		cut = 1.0 / 16
	}
	for budget := cut * allowed; rank > 4; rank -= 4 {
		for i := rank - 4; i < rank; i++ {
			for j := range i {
				budget -= abs2(m.At(i, j)) + abs2(m.At(j, i))
			}
			budget -= abs2(m.At(i, i))
		}
		if budget < 0 {
			break
		}
	}
	return m.corner(rank, rank).factors((1 - cut) * allowed)
}
