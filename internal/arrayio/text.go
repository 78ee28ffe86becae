package arrayio

import (
	"fmt"
	"io"
	"regexp"
	"slices"
)

var axisNames = [3]string{"x", "y", "z"}

// A name counts where it stands apart from other letters: "x (m)", "pos_x", "Re(u)".
var (
	namedAxes = [3]*regexp.Regexp{apart("x"), apart("y"), apart("z")}
	namedReal = apart("re|real")
	namedImag = apart("im|imag|imaginary")
	indexName = regexp.MustCompile(`^(|id|index|idx|row|node|point)$`)

	coordinateName = regexp.MustCompile(`^[xyz] *([(\[].*)?$`) // not "j_x", which may be a density
)

func apart(names string) *regexp.Regexp {
	return regexp.MustCompile(`(^|\PL)(` + names + `)(\PL|$)`)
}

func matching(names []string, pattern *regexp.Regexp) []int {
	var columns []int
	for i, name := range names {
		if pattern.MatchString(name) {
			columns = append(columns, i)
		}
	}
	return columns
}

// byHeader returns the columns that the nearest header of use to choose names.
// If there is none, it returns every column.
func (t *table) byHeader(choose ...func(names []string) []int) (columns []int, named bool) {
	for _, c := range choose {
		for _, names := range t.headers {
			if columns := c(names); len(columns) > 0 {
				t.width = len(names)
				return columns, true
			}
		}
	}
	return count(0, t.width), false
}

func count(from, to int) []int {
	var all []int
	for i := from; i < to; i++ {
		all = append(all, i)
	}
	return all
}

func axisColumns(names []string) []int {
	var columns []int
	for axis, pattern := range namedAxes {
		found := matching(names, pattern)
		if exact := slices.Index(names, axisNames[axis]); exact >= 0 && len(found) > 1 {
			found = []int{exact}
		}
		if len(found) != 1 || slices.Contains(columns, found[0]) {
			return nil
		}
		columns = append(columns, found[0])
	}
	return columns
}

// pairColumns pairs the n-th real part with the n-th imaginary part.
func pairColumns(names []string) []int {
	re, im := matching(names, namedReal), matching(names, namedImag)
	if len(re) != len(im) || slices.Equal(re, im) {
		return nil
	}
	var columns []int
	for i := range re {
		columns = append(columns, re[i], im[i])
	}
	return columns
}

// afterIndex drops a first column that numbers the rows.
func afterIndex(names []string) []int {
	if !indexName.MatchString(names[0]) {
		return nil
	}
	return count(1, len(names))
}

// besideCoordinates drops the columns x, y and z, and an index, so that one
// file can hold both the points and their charges.
func besideCoordinates(names []string) []int {
	coordinates := matching(names, coordinateName)
	if len(coordinates) != 3 {
		return nil
	}
	return slices.DeleteFunc(count(0, len(names)), func(column int) bool {
		return slices.Contains(coordinates, column) || column == 0 && indexName.MatchString(names[0])
	})
}

func textPoints(r io.Reader) ([][3]float64, error) {
	t, err := openTable(r)
	if err != nil {
		return nil, err
	}
	columns, _ := t.byHeader(axisColumns, afterIndex)
	if len(columns) != 3 {
		return nil, fmt.Errorf("%d columns of values; points need three, or a header that names x, y and z", len(columns))
	}
	if len(t.headers) == 0 && numbersColumns(t.sample) {
		return nil, fmt.Errorf(`line %d: "0,1,2" could be a header or a point; make it x,y,z or 0.0,1.0,2.0`, t.sample[0].number)
	}
	values, _, err := t.read(columns, false, MaxPoints, fmt.Sprintf("the limit is %d points", MaxPoints))
	return view[[3]float64](values), err
}

func textField(r io.Reader, want Expect) (Field, error) {
	t, err := openTable(r)
	if err != nil {
		return Field{}, err
	}
	columns, pairs, err := t.fieldColumns(want)
	if err != nil {
		return Field{}, err
	}
	perValue := want.components()
	if pairs {
		perValue *= 2
	}
	if len(columns)%perValue != 0 {
		return Field{}, fmt.Errorf("%d columns of values; each right-hand side needs %d", len(columns), perValue)
	}
	f := Field{Points: want.Points, RHS: len(columns) / perValue, Vector: want.Vector}
	f.Block = f.RHS > 1
	if _, err := want.fit(f.Shape()); err != nil {
		return Field{}, err
	}
	tooMany := fmt.Sprintf("there are more rows than the %d %s", want.Points, want.Noun)
	values, rows, err := t.read(columns, !pairs, want.Points, tooMany)
	if err != nil {
		return Field{}, err
	}
	if rows != want.Points {
		return Field{}, fmt.Errorf("%d rows of values, but there are %d %s", rows, want.Points, want.Noun)
	}
	f.Data = view[complex128](values)
	return f, nil
}

// fieldColumns chooses the columns of a field, and says whether they are real
// and imaginary parts in turn.
func (t *table) fieldColumns(want Expect) (columns []int, pairs bool, err error) {
	if want.Columns != Real {
		if columns, named := t.byHeader(pairColumns); named {
			return columns, true, nil
		}
	}
	columns, _ = t.byHeader(func(names []string) []int {
		if !want.Vector {
			return besideCoordinates(names)
		} else if len(names) > 4 {
			return nil
		}
		return axisColumns(names)
	}, afterIndex)
	if want.Columns == Auto && !t.complex && len(columns) == 2*want.components() {
		other := ""
		if t.separator == ',' && !want.Vector {
			other = " (a lone column with decimal commas needs points instead)"
		}
		return nil, false, fmt.Errorf("%d columns could be real and imaginary parts or two real right-hand sides; "+
			"name them re and im in a header, or give --columns complex or --columns real%s", len(columns), other)
	}
	return columns, want.Columns == Pairs, nil
}
