// Package series holds the exact solutions for a sphere about the origin, with
// which the solver is compared. Time goes as e^{−iωt}, and k is positive.
package series

import (
	"math"
	"math/cmplx"
)

// terms returns how many terms converge at the size parameter x.
func terms(x float64) int { return int(x+6*math.Cbrt(x)) + 12 }

// hankel returns the spherical Hankel functions of the first kind of orders 0 to n.
// Their real parts come from a downward recurrence, which is the stable one.
func hankel(n int, x float64) []complex128 {
	ratios := make([]float64, n+2) // j_l / j_{l−1}
	ratio := 0.0
	for l := max(n+1, terms(x)) + 20; l >= 1; l-- {
		ratio = 1 / (float64(2*l+1)/x - ratio)
		if l <= n+1 {
			ratios[l] = ratio
		}
	}
	h := make([]complex128, n+1)
	y, next := -math.Cos(x)/x, -math.Cos(x)/(x*x)-math.Sin(x)/x
	for l := range h {
		h[l] = complex(1/(x*x*(ratios[l+1]*y-next)), y) // by the Wronskian
		y, next = next, float64(2*l+3)/x*next-y
	}
	return h
}

// derivative returns h_l′(x), given the orders up to l+1.
func derivative(h []complex128, l int, x float64) complex128 {
	return complex(float64(l)/x, 0)*h[l] - h[l+1]
}

// reflection returns the regular part of z divided by z.
func reflection(z complex128) complex128 { return complex(real(z), 0) / z }

// Conductor returns the cross sections of a perfectly conducting sphere at an
// angle, in radians, from the direction back to the source: for an electric
// field across the plane of the two directions, and in it.
func Conductor(radius, k, angle float64) (across, within float64) {
	x, mu := k*radius, -math.Cos(angle)
	n := terms(x)
	h := hankel(n+1, x)
	var s1, s2 complex128
	previous, pi := 0.0, 1.0
	for l := 1; l <= n; l++ {
		order := float64(l)
		tau := order*mu*pi - (order+1)*previous
		electric, magnetic := reflection(h[l]+complex(x, 0)*derivative(h, l, x)), reflection(h[l])
		weight := (2*order + 1) / (order * (order + 1))
		s1 += electric*complex(weight*pi, 0) + magnetic*complex(weight*tau, 0)
		s2 += electric*complex(weight*tau, 0) + magnetic*complex(weight*pi, 0)
		previous, pi = pi, ((2*order+1)*mu*pi-(order+1)*previous)/order
	}
	sigma := func(s complex128) float64 { return 4 * math.Pi * real(s*cmplx.Conj(s)) / (k * k) }
	return sigma(s1), sigma(s2)
}

// Scattered returns the pressure that a soft or rigid sphere scatters from the
// wave e^{ikz} to a point outside it.
func Scattered(radius, k float64, rigid bool, point [3]float64) (sum complex128) {
	x, r := k*radius, math.Hypot(math.Hypot(point[0], point[1]), point[2])
	n, mu := terms(x), point[2]/r
	surface, outgoing := hankel(n+1, x), hankel(n, k*r)
	previous, legendre, power := 0.0, 1.0, complex(1, 0)
	for l := range n + 1 {
		order, boundary := float64(l), surface[l]
		if rigid {
			boundary = derivative(surface, l, x)
		}
		sum -= power * complex((2*order+1)*legendre, 0) * reflection(boundary) * outgoing[l]
		previous, legendre, power = legendre, ((2*order+1)*mu*legendre-order*previous)/(order+1), power*1i
	}
	return sum
}
