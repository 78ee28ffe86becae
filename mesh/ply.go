package mesh

import (
	"encoding/binary"
	"strings"
)

var plyTypes = map[string]scalar{
	"char": {'i', 1}, "int8": {'i', 1}, "uchar": {'u', 1}, "uint8": {'u', 1},
	"short": {'i', 2}, "int16": {'i', 2}, "ushort": {'u', 2}, "uint16": {'u', 2},
	"int": int32Type, "int32": int32Type, "uint": {'u', 4}, "uint32": {'u', 4},
	"int64": {'i', 8}, "uint64": {'u', 8},
	"float": float32Type, "float32": float32Type, "double": float64Type, "float64": float64Type,
}

type plyElement struct {
	name       string
	count      int
	properties []plyProperty
}

type plyProperty struct {
	name   string
	value  scalar
	length scalar // zero unless the property is a list
}

// readPLY reads the vertex and face elements of a text or binary file.
func readPLY(s *scanner) (*soup, error) {
	elements := readPLYHeader(s)
	vertices := 0
	for _, e := range elements {
		if e.name == "vertex" {
			vertices += e.count
		}
	}
	var out soup
	var corners []int32
	for _, e := range elements {
		for i := 0; i < e.count && s.ok() && (len(e.properties) > 0 || e.name == "vertex"); i++ {
			var p [3]float64
			axes := 0
			for _, property := range e.properties {
				axis := strings.Index("xyz", property.name)
				switch {
				case property.length.size > 0:
					isFace := e.name == "face" && (property.name == "vertex_indices" || property.name == "vertex_index")
					corners = corners[:0]
					for n := s.count(s.integer(property.length)); n > 0 && s.ok(); n-- {
						if !isFace {
							s.skip(property.value)
						} else if v := s.integer(property.value); v >= 0 && v < vertices {
							corners = append(corners, int32(v))
						} else {
							s.fail("there is no vertex %d; the file has %d, counted from 0", v, vertices)
						}
					}
					if isFace {
						out.add(corners...)
					}
				case e.name == "vertex" && len(property.name) == 1 && axis >= 0:
					p[axis] = s.number(property.value)
					axes |= 1 << axis
				default:
					s.skip(property.value)
				}
			}
			if e.name == "vertex" {
				if axes != 7 {
					s.fail("vertices need the properties x, y and z")
				}
				out.vertices = append(out.vertices, Vec{p[0], p[1], p[2]})
			}
		}
	}
	if s.order == nil && s.word() != "" {
		s.fail("there is more data than the header announces")
	}
	return &out, s.err
}

// readPLYHeader leaves the scanner at the data, in their byte order.
func readPLYHeader(s *scanner) []plyElement {
	if !strings.EqualFold(s.word(), "ply") {
		s.fail(`a PLY file begins with "ply"`)
	}
	kind := func(name string) scalar {
		t, ok := plyTypes[name]
		if !ok {
			s.fail("%.40q is not a PLY type", name)
		}
		return t
	}
	var elements []plyElement
	var order binary.ByteOrder
	for s.more() {
		f := strings.Fields(strings.ToLower(s.line()))
		switch {
		case len(f) == 0 || f[0] == "comment" || f[0] == "obj_info":
		case f[0] == "end_header":
			if s.ok() {
				s.order = order
			}
			return elements
		case f[0] == "format" && len(f) == 3 && f[1] == "ascii":
		case f[0] == "format" && len(f) == 3 && f[1] == "binary_little_endian":
			order = binary.LittleEndian
		case f[0] == "format" && len(f) == 3 && f[1] == "binary_big_endian":
			order = binary.BigEndian
		case f[0] == "element" && len(f) == 3:
			elements = append(elements, plyElement{name: f[1], count: s.count(s.whole(s.float(f[2])))})
		case f[0] == "property" && len(elements) > 0 && (len(f) == 3 || len(f) == 5 && f[1] == "list"):
			property := plyProperty{name: f[len(f)-1], value: kind(f[len(f)-2])}
			if len(f) == 5 {
				property.length = kind(f[2])
			}
			last := &elements[len(elements)-1]
			last.properties = append(last.properties, property)
		default:
			s.fail("%.60q is not a line of a PLY header", strings.Join(f, " "))
		}
	}
	s.fail("end_header is missing")
	return nil
}
