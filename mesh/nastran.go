package mesh

import (
	"bytes"
	"regexp"
	"strings"
)

// nastranShells gives the corners of each kind of surface element.
var nastranShells = map[string]int{
	"CTRIA3": 3, "CTRIAR": 3, "CTRIA6": 3, "CQUAD4": 4, "CQUADR": 4, "CQUAD8": 4, "CQUAD": 4,
}

// bareExponent matches the sign in Nastran's 1.5-3, which means 1.5E-3.
var bareExponent = regexp.MustCompile(`([0-9.])([+-])`)

// card is one bulk data entry with its continuations joined.
type card struct {
	name   string
	fields []string
	at     int
}

func (c *card) field(i int) string {
	if i < len(c.fields) {
		return c.fields[i]
	}
	return ""
}

// readNastran reads bulk data in small, large and free field formats.
func readNastran(s *scanner) (*soup, error) {
	var out labelled
	var current card
	if i := bytes.Index(s.data, []byte("\nBEGIN BULK")); i >= 0 {
		s.pos = i
	}
	for s.more() && current.name != "ENDDATA" {
		text, _, _ := strings.Cut(strings.ToUpper(s.line()), "$")
		if strings.TrimSpace(text) == "" {
			continue
		}
		if strings.HasPrefix(text, "INCLUDE") {
			s.fail("INCLUDE is not supported; export the mesh as one file")
		}
		name, fields := nastranFields(text)
		if name == "" || name[0] == '+' || name[0] == '*' {
			current.fields = append(current.fields, fields...)
			continue
		}
		next := card{strings.TrimSuffix(name, "*"), fields, s.mark}
		current.addTo(&out, s)
		current = next
	}
	current.addTo(&out, s)
	if !s.ok() {
		return nil, s.err
	}
	return out.resolve()
}

// nastranFields cuts a line into its name and its eight, or four large, data fields.
func nastranFields(text string) (name string, fields []string) {
	free := strings.Contains(text, ",")
	if free {
		fields = strings.Split(text, ",")
		name, fields = fields[0], fields[1:]
	} else {
		var columns []byte
		for _, c := range []byte(text) {
			if c == '\t' {
				columns = append(columns, "        "[len(columns)%8:]...)
			} else {
				columns = append(columns, c)
			}
		}
		text = string(columns) + strings.Repeat(" ", max(0, 72-len(columns)))
		name = text[:8]
	}
	count, width := 8, 8
	if strings.Contains(name, "*") {
		count, width = 4, 16
	}
	trimmed := make([]string, count)
	for i := range trimmed {
		if !free {
			trimmed[i] = strings.TrimSpace(text[8+i*width:][:width])
		} else if i < len(fields) {
			trimmed[i] = strings.TrimSpace(fields[i])
		}
	}
	return strings.TrimSpace(name), trimmed
}

// addTo adds the card if it is a grid point or a surface element.
func (c *card) addTo(out *labelled, s *scanner) {
	s.mark = c.at
	integer := func(i int) int { return s.whole(s.float(c.field(i))) }
	coordinate := func(i int) float64 {
		text := strings.Replace(c.field(i), "D", "E", 1)
		if text == "" {
			return 0
		}
		if strings.LastIndexAny(text, "+-") > 0 {
			text = bareExponent.ReplaceAllString(text, "${1}E$2")
		}
		return s.float(text)
	}
	switch first, _, spaced := strings.Cut(c.name, " "); {
	case c.name == "GRID" || c.name == "GRDSET":
		if c.field(1) != "" && integer(1) != 0 {
			s.fail("coordinate system %s is not supported; export the points in the basic system", c.field(1))
		}
		if c.name == "GRDSET" {
			return
		}
		if len(c.fields) < 5 {
			s.fail("the second line of GRID* is missing")
		}
		if err := out.node(integer(0), Vec{coordinate(2), coordinate(3), coordinate(4)}); err != nil {
			s.fail("%v", err)
		}
	case nastranShells[c.name] > 0:
		corners := make([]int, nastranShells[c.name])
		for i := range corners {
			corners[i] = integer(2 + i)
		}
		out.element(integer(0), corners)
		if c.name == "CTRIA6" || c.name == "CQUAD8" || c.name == "CQUAD" {
			out.repairs.Reduced++
		}
	case c.name == "CTETRA" || c.name == "CHEXA" || c.name == "CPENTA" || c.name == "CPYRAM":
		out.repairs.Ignored++
	case spaced && (first == "GRID" || nastranShells[first] > 0):
		s.fail("the fields of %s must fill columns of eight characters, or be separated by commas", first)
	case strings.HasPrefix(c.name, "="):
		s.fail("replicated entries are not supported; export the mesh in full")
	}
}
