package mesh

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"strings"
	"testing"
	"unicode/utf16"
)

// Every sample is the pyramid with base [0,1]² and apex (0,0,3): volume 1.
var (
	pyramidNodes = [][3]float64{{0, 0, 0}, {1, 0, 0}, {1, 1, 0}, {0, 1, 0}, {0, 0, 3}}
	pyramidFaces = [][3]int32{{0, 1, 2}, {0, 2, 3}, {0, 1, 4}, {1, 2, 4}, {2, 3, 4}, {3, 0, 4}}
)

const (
	pyramidOBJ = "# a pyramid\nv 0 0 0\nv 1 0 0\nv 1 1 0 1\nv 0 1 0\nv 0 0 3\nvn 0 0 1\nf 1 2 \\\n3 4\nf 1/1/1 2//1 -1\nf 2 3 5\nf 3 4 5\nf 4 1 5 # last\n"
	pyramidPLY = "ply\nformat ascii 1.0\ncomment a pyramid\nelement vertex 5\nproperty float x\nproperty float y\nproperty float z\nproperty uchar red\n" +
		"element face 5\nproperty list uchar int vertex_indices\nend_header\n0 0 0 9\n1 0 0 9\n1 1 0 9\n0 1 0 9\n0 0 3 9\n4 0 1 2 3\n3 0 1 4\n3 1 2 4\n3 2 3 4\n3 3 0 4\n"
	pyramidMSH2 = "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n6\n1 0 0 0\n2 1 0 0\n3 1 1 0\n4 0 1 0\n50 0 0 3\n60 9 9 9\n$EndNodes\n$Elements\n8\n" +
		"1 15 2 0 1 1\n2 3 2 0 1 1 2 3 4\n3 9 2 0 1 1 2 50 60 60 60\n4 2 0 2 3 50\n5 2 0 3 4 50\n6 2 0 4 1 50\n7 2 1 7 4 1 50\n8 4 0 1 2 3 50\n$EndElements\n"
	pyramidMSH4 = "$MeshFormat\n4.1 0 8\n$EndMeshFormat\n$Entities\n0 0 0 0\n$EndEntities\n$Nodes\n2 5 1 5\n0 1 0 1\n5\n0 0 3\n2 1 1 4\n1\n2\n3\n4\n" +
		"0 0 0 .5 .5\n1 0 0 .5 .5\n1 1 0 .5 .5\n0 1 0 .5 .5\n$EndNodes\n$Elements\n2 5 1 5\n2 1 3 1\n1 1 2 3 4\n2 2 2 4\n2 1 2 5\n3 2 3 5\n4 3 4 5\n5 4 1 5\n$EndElements\n"
	pyramidNAS = "SOL 101\nBEGIN BULK\n$ a pyramid\nCQUAD4         1       1       1       2       3       4\n" +
		"GRID           1\nGRID           2       0  1000-30.0000000.000000\nGRID,3,,1.,.1+1,0.\ngrid\t4\t\t0.\t1.D0\t0.\n" +
		"GRID*                  5                             0.0             0.0*A\n*A                3.0E+0\n" +
		"CTRIA3,2,1,1,2,5\nCTRIA3,3,1,2,3,5\nCTRIA6,4,1,3,4,5,7,8,9,+\n+,0.\nCTRIA3*,5,1,4,1\n*,5\nENDDATA\nGRID,1,,7.,7.,7.\n"
)

// pack writes strings as they are and other values in binary.
func pack(order binary.ByteOrder, items ...any) string {
	var b bytes.Buffer
	for _, item := range items {
		if text, ok := item.(string); ok {
			b.WriteString(text)
		} else if err := binary.Write(&b, order, item); err != nil {
			panic(err)
		}
	}
	return b.String()
}

// samples returns the pyramid in every format, by file name.
func samples() map[string]string {
	le, be := binary.LittleEndian, binary.BigEndian
	textSTL, binarySTL := "solid vertex\n", pack(le, fmt.Sprintf("%-80s", "solid but binary"), uint32(6))
	ply := pack(be, "ply\nformat binary_big_endian 1.0\nelement vertex 5\nproperty double x\nproperty double y\nproperty double z\n"+
		"element face 6\nproperty list uchar int vertex_index\nend_header\n", pyramidNodes)
	msh2 := pack(be, "$MeshFormat\n2.2 1 8\n", int32(1), "\n$EndMeshFormat\n$Nodes\n5\n")
	for i, p := range pyramidNodes {
		msh2 += pack(be, int32(i), p)
	}
	msh2 += pack(be, "\n$EndNodes\n$Elements\n6\n", []int32{2, 6, 1})
	msh4 := pack(le, "$MeshFormat\n4.1 1 8\n", int32(1), "\n$EndMeshFormat\n$Nodes\n", []uint64{1, 5, 0, 4}, []int32{2, 1, 0},
		[]uint64{5, 0, 1, 2, 3, 4}, pyramidNodes, "\n$EndNodes\n$Elements\n", []uint64{1, 6, 0, 5}, []int32{2, 1, 2}, uint64(6))
	for i, f := range pyramidFaces {
		textSTL += " facet normal nan 0 0\n  outer loop\n"
		binarySTL += pack(le, [3]float32{})
		msh4 += pack(le, uint64(i))
		for _, v := range f {
			p := pyramidNodes[v]
			textSTL += fmt.Sprintf("   vertex %e %e %e\n", p[0], p[1], p[2])
			binarySTL += pack(le, float32(p[0]), float32(p[1]), float32(p[2]))
			msh4 += pack(le, uint64(v))
		}
		textSTL += "  endloop\n endfacet\n"
		binarySTL += "\x00\x00"
		ply += pack(be, uint8(3), f)
		msh2 += pack(be, int32(i), int32(7), f)
	}
	return map[string]string{
		"text.obj": pyramidOBJ, "text.ply": pyramidPLY, "text2.msh": pyramidMSH2, "text4.msh": pyramidMSH4, "text.nas": pyramidNAS,
		"text.stl": textSTL + "endsolid vertex\n", "binary.stl": binarySTL, "binary.ply": ply,
		"binary2.msh": msh2 + "\n$EndElements\n", "binary4.msh": msh4 + "\n$EndElements\n",
	}
}

func extension(name string) string { return name[strings.LastIndex(name, "."):] }

func TestFormats(t *testing.T) {
	for name, data := range samples() {
		forms := map[string]string{"plain": data}
		if strings.HasPrefix(name, "text") {
			forms["CRLF"] = strings.ReplaceAll(data, "\n", "\r\n")
			forms["CR"] = strings.ReplaceAll(data, "\n", "\r")
			forms["BOM"] = "\ufeff" + data
			forms["UTF-16"] = pack(binary.LittleEndian, utf16.Encode([]rune("\ufeff"+data)))
			forms["unterminated"] = strings.TrimSpace(data)
		}
		for form, data := range forms {
			m, err := Parse([]byte(data), strings.ToUpper(extension(name)))
			if err != nil {
				t.Errorf("%s, %s: %v", name, form, err)
				continue
			}
			if s := m.Summary(); s.Vertices != 5 || s.Triangles != 6 || s.ClosedBodies != 1 || math.Abs(s.Volume-1) > 1e-12 || m.Check() != nil {
				t.Errorf("%s, %s: %+v, %v", name, form, s, m.Check())
			}
		}
	}
}

func TestBadFiles(t *testing.T) {
	all := samples()
	edit := func(name, old, new string) string { return strings.Replace(all[name], old, new, 1) }
	for _, c := range []struct{ extension, data, want string }{
		{".step", "x", "names no mesh format"},
		{".obj", "", "empty"},
		{".obj", "v 0 0 0\n", "no triangles"},
		{".obj", edit("text.obj", "v 1 0 0", "v NaN 0 0"), `line 3: "NaN" is not a finite`},
		{".obj", edit("text.obj", "v 1 0 0", "v 1,5 0 0"), "decimal points"},
		{".obj", edit("text.obj", "v 1 0 0", "v 1e200 0 0"), "beyond"},
		{".obj", edit("text.obj", "f 2 3 5", "f 2 3 6"), "line 11: there is no vertex 6"},
		{".obj", edit("text.obj", "f 2 3 5", "f 0 3 5"), "count from 1"},
		{".stl", all["binary.stl"][:200], "announces 6 facets but the file holds 2"},
		{".stl", edit("text.stl", "endsolid vertex", ""), "cut short"},
		{".ply", edit("text.ply", "vertex 5", "vertex 4000000000"), "announced"},
		{".ply", edit("text.ply", "face 5", "face 4"), "more data"},
		{".ply", edit("text.ply", "3 3 0 4", "3 3 0 5"), "no vertex 5"},
		{".ply", all["binary.ply"][:len(all["binary.ply"])-2], "cut short"},
		{".msh", edit("text4.msh", "4.1", "4"), "version 4 "},
		{".msh", edit("text2.msh", "50 0 0 3", "51 0 0 3"), "element 3 names node 50"},
		{".msh", edit("text2.msh", "$Elements\n8", "$Elements\n7"), "$EndElements"},
		{".msh", "hello", "not a Gmsh"},
		{".nas", edit("text.nas", "GRID,3,,", "GRID,3,2,"), "line 7: coordinate system 2"},
		{".nas", edit("text.nas", "CTRIA3,2,1,1,2,5", "CTRIA3 2 1 1 2 5"), "columns of eight"},
		{".nas", edit("text.nas", "$ a pyramid", "INCLUDE 'more.bdf'"), "INCLUDE"},
		{".nas", "CTETRA,1,1,1,2,3,4\n", "export the boundary"},
	} {
		if _, err := Parse([]byte(c.data), c.extension); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for name, data := range samples() {
		f.Add([]byte(data), extension(name))
	}
	f.Fuzz(func(t *testing.T, data []byte, extension string) {
		m, err := Parse(data, extension)
		if err != nil {
			return
		}
		if s := m.Summary(); s.Triangles == 0 || math.IsNaN(s.Area+s.Volume+s.MeanEdge) {
			t.Fatalf("accepted %+v", s)
		}
		if m.Check() == nil {
			checkWinding(t, m)
		}
	})
}
