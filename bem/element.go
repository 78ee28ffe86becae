package bem

// element is the matrix between the shape functions of two triangles: tests by sources.
type element [3][3]complex128

// station is a quadrature point of a test triangle with its weighted probes.
type station struct {
	x     vec
	tests [3]probe
}

// tester integrates the fields of other triangles over one triangle.
type tester struct {
	*surface
	target                      *triangle
	product, fair, fine, graded []station // the product's rule; and those for near, close and adjacent sources

	seen   potentials // kept here because they escape through the equation's methods
	fields [3]field
}

// aim moves the tester to triangle t.
func (e *tester) aim(t *triangle) {
	place := func(stations []station, rule []node) []station {
		stations = stations[:0]
		for _, n := range rule {
			x, tests := e.probes(t, n)
			stations = append(stations, station{x, tests})
		}
		return stations
	}
	e.target = t
	e.product, e.fair, e.fine = place(e.product, t.rule()), place(e.fair, threePoints), place(e.fine, sevenPoints)
	e.graded = place(e.graded, gradedPoints)
}

// integrate returns the element of source, by the given rule or, if that is nil, in closed form.
func (e *tester) integrate(stations []station, source *triangle, rule []node) (z element) {
	for i := range stations {
		at := &stations[i]
		if rule == nil {
			e.seen = source.exact(e.k, at.x)
		} else {
			e.seen = source.sampled(e.k, at.x, rule)
		}
		e.radiate(&e.fields, source, at.x, &e.seen)
		for b, scale := range source.scale {
			for a := 0; a < 3 && scale != 0; a++ {
				z[a][b] -= scaled(scale, at.tests[a].of(&e.fields[b]))
			}
		}
	}
	return z
}

// asProduct returns the element as the point product computes it.
func (e *tester) asProduct(source *triangle) element {
	return e.integrate(e.product, source, source.rule())
}

// accurate returns the element of the equation.
func (e *tester) accurate(source *triangle) element {
	t := e.target
	if three, _ := e.reaches(); t.centre.Sub(source.centre).Norm() >= three*(t.radius+source.radius) {
		return e.integrate(e.fair, source, threePoints)
	}
	stations := e.fine
	if t.sharedCorners(source) >= 2 {
		stations = e.graded
	}
	z := e.integrate(stations, source, nil)
	if source == t {
		for a := range z {
			for b := range z {
				z[a][b] += scaled(t.scale[a]*t.scale[b]*e.mass(t, a, b), e.jump(t))
			}
		}
	}
	return z
}

func (t *triangle) sharedCorners(other *triangle) (n int) {
	for _, c := range t.corner {
		if c == other.corner[0] || c == other.corner[1] || c == other.corner[2] {
			n++
		}
	}
	return n
}
