package arrayio

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

// The first lines settle the separator, and where the data starts.
const (
	sampleLines = 200
	sampleBytes = 1 << 18
)

// table is a text file, opened at its first row of data.
type table struct {
	lines     *lineReader
	sample    []line // read ahead, from the first row of data on
	separator byte
	width     int        // cells in a row
	headers   [][]string // lines above the data that could name its columns, nearest first
	declared  line       // a count of rows on a line of its own, if there is one
	complex   bool       // the sample has complex numbers in single cells
}

func openTable(r io.Reader) (*table, error) {
	t := &table{lines: newLineReader(r)}
	for rows, size := 0, 0; rows < sampleLines && (size < sampleBytes || rows < 3); {
		l, err := t.lines.next()
		if err == io.EOF {
			break
		} else if err != nil {
			return nil, err
		}
		if !l.comment {
			rows, size = rows+1, size+len(l.text)
		} else if n := len(t.sample); n >= sampleLines && t.sample[n-1].comment {
			t.sample = t.sample[:n-1] // of endless comments, keep the last
		}
		t.sample = append(t.sample, l)
	}
	var usual census
	t.separator, usual = chooseSeparator(t.sample)
	t.width = usual.cells
	if t.width == 0 {
		return nil, errors.New("no rows of numbers were found")
	}
	for len(t.sample) > 0 {
		l := t.sample[0]
		if c := takeCensus(l.text, t.separator); !l.comment && c.isData(usual) && !headsIndex(t.sample, t.separator) {
			_, err := strconv.Atoi(strings.TrimSpace(l.text))
			if err != nil || t.width < 3 || t.declared.number != 0 {
				break
			}
			t.declared = l
		} else if names := t.names(l.text); len(names) == t.width || len(names) > t.width && t.separator != ' ' {
			t.headers = append(t.headers, names)
		}
		t.sample = t.sample[1:]
	}
	slices.Reverse(t.headers)
	for _, l := range t.sample {
		for _, cell := range split(nil, l.text, t.separator) {
			n, ok := parseNumber(cell)
			t.complex = t.complex || ok && n.complex && !l.comment
		}
	}
	return t, nil
}

// names splits a possible header into lower-case column names.
func (t *table) names(text string) []string {
	text = strings.ToLower(text)
	if t.separator != ' ' {
		return split(nil, text, t.separator)
	}
	isUnit := func(name string) bool { return strings.HasPrefix(name, "(") || strings.HasPrefix(name, "[") }
	return slices.DeleteFunc(split(nil, strings.ReplaceAll(text, ",", " "), ' '), isUnit)
}

func (t *table) nextLine() (line, error) {
	if len(t.sample) == 0 {
		return t.lines.next()
	}
	l := t.sample[0]
	t.sample = t.sample[1:]
	return l, nil
}

// read returns the chosen columns of every row, as one number a cell or, if
// cells are complex, as two. It refuses more than maxRows rows.
func (t *table) read(columns []int, complexCells bool, maxRows int, tooMany string) (values []float64, rows int, err error) {
	var cells []string
	var marks decimalMarks
	for {
		l, err := t.nextLine()
		if err == io.EOF {
			break
		} else if err != nil {
			return nil, 0, err
		} else if l.comment {
			continue
		}
		cells = split(cells[:0], l.text, t.separator)
		if len(cells) > t.width || len(cells) < t.width && t.separator == ' ' {
			return nil, 0, fmt.Errorf("line %d has %d columns where others have %d: %.60q", l.number, len(cells), t.width, l.text)
		}
		if rows++; rows > maxRows {
			return nil, 0, fmt.Errorf("line %d: %s", l.number, tooMany)
		}
		if need := 2 * len(columns); cap(values)-len(values) < need {
			values = slices.Grow(values, len(values)+need) // append's own growth copies five times as much
		}
		for _, column := range columns {
			v, err := marks.parse(cells, column, l.number, complexCells)
			if err != nil {
				return nil, 0, fmt.Errorf("line %d, column %d: %w", l.number, column+1, err)
			}
			if values = append(values, real(v)); complexCells {
				values = append(values, imag(v))
			}
		}
		if int64(len(values)) > MaxValues {
			return nil, 0, fmt.Errorf("line %d: the limit is %d values", l.number, int64(MaxValues))
		}
	}
	if n, err := strconv.Atoi(strings.TrimSpace(t.declared.text)); err == nil && n != rows {
		return nil, 0, fmt.Errorf("line %d holds one number, %d, which is not the count of the %d rows below it", t.declared.number, n, rows)
	}
	if rows == 0 {
		return nil, 0, errors.New("no rows of numbers were found")
	}
	if marks.commaLine != 0 && !marks.certain && t.separator != ';' {
		return nil, 0, fmt.Errorf("line %d: the comma in %q could mark decimals or thousands; write numbers with a decimal point",
			marks.commaLine, marks.commaCell)
	}
	return values, rows, nil
}

// decimalMarks holds a file to one decimal mark, so that a comma or point
// between thousands is never read as one.
type decimalMarks struct {
	pointLine, commaLine int
	commaCell            string
	certain              bool // some comma cannot be between thousands
}

func (m *decimalMarks) parse(cells []string, column, line int, allowComplex bool) (complex128, error) {
	if column >= len(cells) || cells[column] == "" {
		return 0, errors.New("the value is missing")
	}
	cell := cells[column]
	if m.pointLine != 0 && m.commaLine == 0 { // the usual case, with nothing left to learn
		if v, err := strconv.ParseFloat(cell, 64); err == nil && finite(v) {
			return complex(v, 0), nil
		}
	}
	n, ok := parseNumber(cell)
	switch {
	case !ok:
		return 0, fmt.Errorf("%.40q is not a number", cell)
	case !finite(real(n.value)) || !finite(imag(n.value)):
		return 0, fmt.Errorf("%.40q is NaN or Inf; values must be finite", cell)
	case n.complex && !allowComplex:
		return 0, fmt.Errorf("%.40q is complex, but a real number belongs here", cell)
	case n.decimalComma:
		if m.commaLine == 0 {
			m.commaLine, m.commaCell = line, cell
		}
		m.certain = m.certain || !thousands.MatchString(cell)
	case m.pointLine == 0 && strings.Contains(cell, "."):
		m.pointLine = line
	}
	if m.commaLine != 0 && m.pointLine != 0 {
		return 0, fmt.Errorf("%.40q: line %d has a decimal point and line %d a comma; use one mark, and none between thousands",
			cell, m.pointLine, m.commaLine)
	}
	return n.value, nil
}
