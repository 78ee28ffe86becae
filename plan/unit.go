package plan

// Unit is a kind of elementary work. A device has one cost for each.
type Unit uint8

// The units. Those that depend on precision come in pairs, float32 first.
const (
	UnitTask       Unit = iota // starting a task
	UnitBox                    // visiting one box or group of targets
	UnitPoint                  // moving one complex value between user and tree order
	UnitByte                   // one byte of a field or table streamed from memory
	UnitCopy                   // one real value gathered, scattered or mixed within cache
	UnitPair32                 // one value of the Green's function
	UnitPair64                 //
	UnitShort32                // the same within a fraction of a wavelength
	UnitShort64                //
	UnitTerm32                 // one complex multiply-add on such a value
	UnitTerm64                 //
	UnitWave32                 // one plane wave at one point
	UnitWave64                 //
	UnitDiagonal32             // one direction of one pair of boxes
	UnitDiagonal64             //
	UnitResample32             // one real multiply-add of a product by lanes
	UnitResample64             //
	UnitDense32                // one real multiply-add of a dense product
	UnitDense64                //
	NumUnits
)

var unitNames = [NumUnits]string{
	"task", "box", "point", "byte", "copy", "pair32", "pair64", "short32", "short64", "term32", "term64",
	"wave32", "wave64", "diagonal32", "diagonal64", "resample32", "resample64", "dense32", "dense64",
}

func (u Unit) String() string { return unitNames[u] }

// In gives the float64 twin of a float32 unit if double is set.
func (u Unit) In(double bool) Unit {
	if double {
		return u + 1
	}
	return u
}

// Work counts the units in a task.
type Work [NumUnits]float64

// Add adds n times v to w.
func (w *Work) Add(v *Work, n float64) {
	for u := range w {
		w[u] += n * v[u]
	}
}

// Costs holds the nanoseconds that one device takes for each unit.
type Costs [NumUnits]float64

// Time is the predicted nanoseconds for w.
func (c *Costs) Time(w *Work) float64 {
	var t float64
	for u := range w {
		t += c[u] * w[u]
	}
	return t
}
