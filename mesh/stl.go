package mesh

import (
	"bytes"
	"encoding/binary"
	"strings"
)

const stlHeader, stlFacet = 84, 50

// isBinarySTL looks at the facet count and not at the word "solid", with which
// many binary headers begin too. Text in no encoding has a count under 2^24
// followed by two zero bytes in a row.
func isBinarySTL(data []byte) bool {
	if len(data) < stlHeader {
		return false
	}
	n := int64(binary.LittleEndian.Uint32(data[stlHeader-4:]))
	return int64(len(data)) == stlHeader+stlFacet*n || n < 1<<24 && bytes.Contains(data[stlHeader-4:], []byte{0, 0})
}

func readBinarySTL(s *scanner) (*soup, error) {
	var out soup
	s.order = binary.LittleEndian
	s.take(stlHeader - 4)
	n := s.integer(scalar{'u', 4})
	if held := (len(s.data) - stlHeader) / stlFacet; held != n {
		s.fail("the header announces %d facets but the file holds %d", n, held)
	}
	for i := 0; i < n && s.ok(); i++ {
		s.point(float32Type) // the normal
		first := int32(len(out.vertices))
		out.vertices = append(out.vertices, s.point(float32Type), s.point(float32Type), s.point(float32Type))
		out.add(first, first+1, first+2)
		s.take(2)
	}
	return &out, s.err
}

// readTextSTL reads any number of solids.
func readTextSTL(s *scanner) (*soup, error) {
	var out soup
	var corners []int32
	inside := false
	for word := s.word(); word != ""; word = s.word() {
		switch word = strings.ToLower(word); word {
		case "solid", "endsolid":
			inside = word == "solid"
			s.line() // the name
		case "normal":
			for range 3 {
				s.skip(float32Type)
			}
		case "vertex":
			corners = append(corners, int32(len(out.vertices)))
			out.vertices = append(out.vertices, s.point(float64Type))
		case "endloop":
			if len(corners) < 3 {
				s.fail("the facet has %d vertices", len(corners))
			}
			out.add(corners...)
			corners = corners[:0]
		case "facet", "outer", "loop", "endfacet":
			if len(corners) > 0 {
				s.fail("endloop is missing")
			}
		case "color":
			s.line()
		default:
			s.fail("%.40q is not an STL keyword", word)
		}
	}
	if inside || len(corners) > 0 {
		s.fail("endsolid is missing; the file may be cut short")
	}
	return &out, s.err
}
