package operators

import (
	"math"
	"math/bits"
	"math/cmplx"
)

// green is exp(i kappa r)/r at the vector d.
func green(kappa complex128, d [3]float64) complex128 {
	r := norm(d)
	sin, cos := math.Sincos(real(kappa) * r)
	size := 1 / r
	if imag(kappa) != 0 {
		size *= math.Exp(-imag(kappa) * r)
	}
	return complex(size*cos, size*sin)
}

// wave is exp(-i kappa s·d).
func wave(kappa complex128, s, d [3]float64) complex128 {
	return cmplx.Exp(scale(-1i*kappa, dot(s, d)))
}

// hankel fills h with the spherical Hankel functions of the first kind at z.
func hankel(h []complex128, z complex128) {
	inverse := 1 / z
	before := cmplx.Exp(1i*z) * inverse // of degree -1
	h[0] = -1i * before
	for l := 1; l < len(h); l++ {
		h[l], before = scale(inverse, float64(2*l-1))*h[l-1]-before, h[l-1]
	}
}

// bessel fills j, of at least two values, with the spherical Bessel functions
// at z. Their ratios are stable downwards from well above the turning point.
func bessel(j []complex128, z complex128) {
	var ratio complex128
	inverse := 1 / z
	for l := max(len(j), int(1.1*cmplx.Abs(z))) + 20; l > 0; l-- {
		d := scale(inverse, float64(2*l+1)) - ratio
		ratio = scale(cmplx.Conj(d), 1/abs2(d))
		if l < len(j) {
			j[l] = ratio
		}
	}
	j[0] = cmplx.Sin(z) * inverse
	if cmplx.Abs(j[1]) <= 1 {
		j[1] *= j[0]
	} else { // j[0] is near a zero and has lost digits
		j[1] = (j[0] - cmplx.Cos(z)) * inverse
	}
	for l := 2; l < len(j); l++ {
		j[l] *= j[l-1]
	}
}

// image is the mirror image of p in the given lane.
func image(p [3]float64, lane int) [3]float64 {
	for axis := range p {
		if lane>>axis&1 != 0 {
			p[axis] = -p[axis]
		}
	}
	return p
}

// Fold returns the image of d in the positive octant, and the lane of d.
func Fold(d [3]float64) (positive [3]float64, lane int) {
	for axis, x := range d {
		positive[axis] = math.Abs(x)
		if x < 0 {
			lane |= 1 << axis
		}
	}
	return positive, lane
}

// Parity is the factor that a function of the class takes in the lane.
func Parity(class, lane int) float64 { return float64(1 - 2*(bits.OnesCount(uint(class&lane))&1)) }

// hadamard turns the values of eight lanes into eight times those of the classes.
func hadamard(v *[8]complex128) {
	for step := 1; step < 8; step *= 2 {
		for i := range 8 {
			if i&step == 0 {
				v[i], v[i|step] = v[i]+v[i|step], v[i]-v[i|step]
			}
		}
	}
}

func scale(z complex128, x float64) complex128 { return complex(real(z)*x, imag(z)*x) }
func abs2(z complex128) float64                { return real(z)*real(z) + imag(z)*imag(z) }
func dot(a, b [3]float64) float64              { return a[0]*b[0] + a[1]*b[1] + a[2]*b[2] }
func norm(a [3]float64) float64                { return math.Sqrt(dot(a, a)) }

// along is a + t·b.
func along(a [3]float64, t float64, b [3]float64) [3]float64 {
	return [3]float64{a[0] + t*b[0], a[1] + t*b[1], a[2] + t*b[2]}
}
