package mesh

import (
	"bytes"
	"encoding/binary"
	"strings"
)

// gmshType describes an element type of the MSH format. Corners come first
// among an element's nodes.
type gmshType struct{ dimension, nodes, corners int }

var gmshTypes = map[int]gmshType{
	15: {0, 1, 0},
	1:  {1, 2, 0}, 8: {1, 3, 0}, 26: {1, 4, 0}, 27: {1, 5, 0}, 28: {1, 6, 0},
	2: {2, 3, 3}, 9: {2, 6, 3}, 20: {2, 9, 3}, 21: {2, 10, 3}, 22: {2, 12, 3}, 23: {2, 15, 3}, 24: {2, 15, 3}, 25: {2, 21, 3},
	3: {2, 4, 4}, 10: {2, 9, 4}, 16: {2, 8, 4}, 36: {2, 16, 4}, 37: {2, 25, 4}, 38: {2, 36, 4}, 39: {2, 12, 4}, 40: {2, 16, 4}, 41: {2, 20, 4},
	4: {3, 4, 0}, 5: {3, 8, 0}, 6: {3, 6, 0}, 7: {3, 5, 0}, 11: {3, 10, 0}, 12: {3, 27, 0}, 13: {3, 18, 0}, 14: {3, 14, 0},
	17: {3, 20, 0}, 18: {3, 15, 0}, 19: {3, 13, 0}, 29: {3, 20, 0}, 30: {3, 35, 0}, 31: {3, 56, 0}, 92: {3, 64, 0}, 93: {3, 125, 0},
}

// gmshReader reads MSH 2.2 and 4.1, text or binary.
type gmshReader struct {
	*scanner
	out     labelled
	version int    // 2 or 4, once the header is read
	label   scalar // the type of labels and, in version 4, of counts
}

func readGmsh(s *scanner) (*soup, error) {
	g := gmshReader{scanner: s}
	for word := g.word(); word != ""; word = g.word() {
		section, ok := strings.CutPrefix(word, "$")
		if !ok {
			continue
		}
		g.line()
		end := "$End" + section
		switch {
		case section == "MeshFormat":
			g.header()
		case section != "Nodes" && section != "Elements":
			if i := bytes.Index(g.data[g.pos:], []byte(end)); i >= 0 {
				g.pos += i
			}
		case g.version == 0:
			g.fail("$MeshFormat must come first")
		case section == "Nodes" && g.version == 2:
			g.nodes2()
		case section == "Nodes":
			g.nodes4()
		case g.version == 2:
			g.elements2()
		default:
			g.elements4()
		}
		if g.word() != end {
			g.fail("%.40q is expected here; a count may be wrong, or the file cut short", end)
		}
	}
	if g.version == 0 {
		g.fail("$MeshFormat is missing: this is not a Gmsh 2.2 or 4.1 file")
	}
	if !g.ok() {
		return nil, g.err
	}
	return g.out.resolve()
}

func (g *gmshReader) header() {
	f := strings.Fields(g.line())
	if len(f) != 3 {
		g.fail("the header needs a version, a file type and a data size")
		return
	}
	switch version, size := g.float(f[0]), g.whole(g.float(f[2])); {
	case version >= 2 && version < 3 && size == 8:
		g.version, g.label = 2, int32Type
	case version == 4.1 && (size == 4 || size == 8):
		g.version, g.label = 4, scalar{'u', size}
	default:
		g.fail("version %g with data size %d is not supported; save as MSH 4.1 or 2.2", version, size)
	}
	if g.float(f[1]) != 0 && g.ok() {
		g.order = binary.LittleEndian
		if one := g.take(4); binary.BigEndian.Uint32(one) == 1 {
			g.order = binary.BigEndian
		} else if g.order.Uint32(one) != 1 {
			g.fail("the mark of the byte order is damaged")
		}
	}
}

// textCount reads a count of version 2, which is a line of text in binary files too.
func (g *gmshReader) textCount() int {
	n := g.whole(g.float(g.word()))
	g.line()
	return g.count(n)
}

func (g *gmshReader) node(label int) {
	if err := g.out.node(label, g.point(float64Type)); err != nil {
		g.fail("%v", err)
	}
}

func (g *gmshReader) nodes2() {
	for n := g.textCount(); n > 0 && g.ok(); n-- {
		g.node(g.integer(g.label))
	}
}

func (g *gmshReader) elements2() {
	for n := g.textCount(); n > 0 && g.ok(); {
		var label int
		run := 1
		if g.order == nil {
			label = g.integer(g.label)
		}
		kind := g.kind()
		if g.order != nil {
			run = g.count(g.integer(int32Type))
		}
		tags := g.count(g.integer(int32Type))
		for ; run > 0 && g.ok(); run, n = run-1, n-1 {
			if g.order != nil {
				label = g.integer(g.label)
			}
			for i := 0; i < tags && g.ok(); i++ {
				g.skip(int32Type)
			}
			g.element(label, kind)
		}
	}
}

// blocks reads the head of a section of version 4 and returns its number of blocks.
func (g *gmshReader) blocks() int {
	n := g.count(g.integer(g.label))
	for range 3 { // the number of items and the range of their labels
		g.skip(g.label)
	}
	return n
}

func (g *gmshReader) nodes4() {
	for n := g.blocks(); n > 0 && g.ok(); n-- {
		dimension, _, parametric := g.integer(int32Type), g.integer(int32Type), g.integer(int32Type)
		var labels []int
		for count := g.count(g.integer(g.label)); count > 0 && g.ok(); count-- {
			labels = append(labels, g.integer(g.label))
		}
		for _, label := range labels {
			g.node(label)
			for i := 0; parametric != 0 && i < min(dimension, 3); i++ {
				g.skip(float64Type)
			}
		}
	}
}

func (g *gmshReader) elements4() {
	for n := g.blocks(); n > 0 && g.ok(); n-- {
		g.skip(int32Type) // the entity's dimension
		g.skip(int32Type) // and its label
		kind := g.kind()
		for count := g.count(g.integer(g.label)); count > 0 && g.ok(); count-- {
			g.element(g.integer(g.label), kind)
		}
	}
}

func (g *gmshReader) kind() gmshType {
	code := g.integer(int32Type)
	kind, ok := gmshTypes[code]
	if !ok {
		g.fail("element type %d is not supported; save the mesh at order 5 or less", code)
	}
	return kind
}

// element reads the nodes of one element and keeps it if it is a surface.
func (g *gmshReader) element(label int, kind gmshType) {
	var corners [4]int
	for i := range kind.nodes {
		if node := g.integer(g.label); i < kind.corners {
			corners[i] = node
		}
	}
	switch kind.dimension {
	case 2:
		g.out.element(label, corners[:kind.corners])
		if kind.nodes > kind.corners {
			g.out.repairs.Reduced++
		}
	case 3:
		g.out.repairs.Ignored++
	}
}
