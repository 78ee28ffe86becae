package bem

// layout holds the sizes that trade memory for speed. Small problems take the
// fastest, and large ones the leanest.
type layout struct {
	panel       int // rows in a panel of the correction
	run, margin int // unknowns in a patch of the preconditioner: its own, and those around them
	scalars     int // right-hand sides in one product, each with its own fields
}

func newLayout(unknowns, points int) layout {
	scalars := min(max((1<<20)/points, 1), 18)
	if unknowns > 150_000 {
		return layout{4, 32, 48, scalars}
	}
	return layout{8, 64, 128, scalars}
}

// batch is what goes through the product at once: some densities of some vectors.
type batch struct{ vectors, densities int }

// batch returns the shape of the products for solving up to this many vectors together.
func (s *surface) batch(vectors int) batch {
	if s.layout.scalars < s.components() {
		return batch{1, 1}
	}
	return batch{min(vectors, s.layout.scalars/s.components()), s.components()}
}
