package clouds

import (
	"math"
	"math/rand/v2"
)

var goldenAngle = math.Pi * (3 - math.Sqrt(5))

func generate(n int, point func(i int) [3]float64) [][3]float64 {
	points := make([][3]float64, n)
	for i := range points {
		points[i] = point(i)
	}
	return points
}

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0x666d6d)) }

// spiral is point i of a Fibonacci spiral on the unit sphere, at height z.
func spiral(i int, z float64) [3]float64 {
	r := math.Sqrt((1 - z) * (1 + z))
	sin, cos := math.Sincos(float64(i) * goldenAngle)
	return [3]float64{r * cos, r * sin, z}
}

// Transform scales each axis and then shifts, in place, and returns points.
func Transform(points [][3]float64, scale, shift [3]float64) [][3]float64 {
	for i := range points {
		for d := range 3 {
			points[i][d] = points[i][d]*scale[d] + shift[d]
		}
	}
	return points
}

func uniformly(s float64) [3]float64 { return [3]float64{s, s, s} }

// Sphere is the Fibonacci lattice on the unit sphere.
func Sphere(n int) [][3]float64 {
	return generate(n, func(i int) [3]float64 { return spiral(i, 1-float64(2*i+1)/float64(n)) })
}

// Cube is uniform random in [0,1]³.
func Cube(n int) [][3]float64 {
	r := seeded(1)
	return generate(n, func(int) [3]float64 { return [3]float64{r.Float64(), r.Float64(), r.Float64()} })
}

// Torus covers evenly a torus of radii 1 and 0.3.
func Torus(n int) [][3]float64 {
	const tube = 0.3
	return generate(n, func(i int) [3]float64 {
		// Equal areas lie between equal steps of v + tube·sin v.
		area := 2 * math.Pi * (float64(i) + 0.5) / float64(n)
		v := area
		for range 4 {
			v -= (v + tube*math.Sin(v) - area) / (1 + tube*math.Cos(v))
		}
		sin, cos := math.Sincos(float64(i) * goldenAngle)
		r := 1 + tube*math.Cos(v)
		return [3]float64{r * cos, r * sin, tube * math.Sin(v)}
	})
}

// Ellipsoid is Sphere with semi-axes 1, 0.5 and 0.25.
func Ellipsoid(n int) [][3]float64 {
	return Transform(Sphere(n), [3]float64{1, 0.5, 0.25}, [3]float64{})
}

// Line is evenly spaced on a slanted segment of length 1.
func Line(n int) [][3]float64 {
	return generate(n, func(i int) [3]float64 {
		t := (float64(i) + 0.5) / float64(n)
		return [3]float64{t * 6 / 7, t * 3 / 7, t * 2 / 7}
	})
}

// Plate is uniform random in a unit square plate 1e-3 thick.
func Plate(n int) [][3]float64 {
	return Transform(Cube(n), [3]float64{1, 1, 1e-3}, [3]float64{})
}

// Lattice is the first n nodes of a grid of 2^j+1 nodes a side on [0,1]³, so
// that they fall on the faces and corners of that cube's octree.
func Lattice(n int) [][3]float64 {
	cells := 1
	for (cells+1)*(cells+1)*(cells+1) < n {
		cells *= 2
	}
	side, h := cells+1, 1/float64(cells)
	return generate(n, func(i int) [3]float64 {
		return [3]float64{h * float64(i%side), h * float64(i/side%side), h * float64(i/side/side)}
	})
}

// Duplicates is a sphere on which a quarter of the points lie at one place and
// another quarter repeat other points once.
func Duplicates(n int) [][3]float64 {
	points := Sphere(n - n/2)
	for i := range n / 2 {
		if i%2 == 0 {
			points = append(points, points[n/6])
		} else {
			points = append(points, points[i])
		}
	}
	return points
}

// UlpPairs is a sphere whose points come in pairs one unit in the last place apart.
func UlpPairs(n int) [][3]float64 {
	points := Transform(Sphere(n-n/2), uniformly(1), uniformly(2))
	for i := range n / 2 {
		twin := points[i]
		twin[i%3] = math.Nextafter(twin[i%3], math.Inf(1))
		points = append(points, twin)
	}
	return points
}

// Cluster is a sphere, with half of the points in a cube 1e-9 of its size.
func Cluster(n int) [][3]float64 {
	return append(Sphere(n-n/2), Transform(Cube(n/2), uniformly(2e-9), [3]float64{0.3, -0.2, 0.6})...)
}

// Graded is a sphere whose spacing grows 100-fold from one pole to the other.
func Graded(n int) [][3]float64 {
	const areaRatio = 100 * 100
	return generate(n, func(i int) [3]float64 {
		t := (float64(i) + 0.5) / float64(n)
		return spiral(i, 1-2*(math.Pow(areaRatio, t)-1)/(areaRatio-1))
	})
}

// Offset is Sphere, millions of diameters from the origin.
func Offset(n int) [][3]float64 {
	return Transform(Sphere(n), uniformly(1), [3]float64{6e6, -4e6, 5e6})
}

// Nano is Sphere with radius 1e-9.
func Nano(n int) [][3]float64 { return Transform(Sphere(n), uniformly(1e-9), [3]float64{}) }

// TwoBodies is two unit spheres 300 diameters apart.
func TwoBodies(n int) [][3]float64 {
	return append(Sphere(n-n/2), Transform(Sphere(n/2), uniformly(1), [3]float64{480, 360, 0})...)
}
