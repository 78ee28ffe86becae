package mesh

import (
	"bufio"
	"fmt"
	"io"
	"strings"
)

// Attribute is a scalar or a vector for each triangle.
type Attribute struct {
	Name   string
	Values []float64 // one or three to a triangle
}

// WriteVTK writes the mesh and its attributes as a legacy VTK file, which ParaView opens.
func (m *Mesh) WriteVTK(w io.Writer, attributes ...Attribute) error {
	n := len(m.Triangles)
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, "# vtk DataFile Version 3.0\nsurface\nASCII\nDATASET POLYDATA\nPOINTS %d double\n", len(m.Vertices))
	for _, v := range m.Vertices {
		fmt.Fprintln(out, v.X, v.Y, v.Z)
	}
	fmt.Fprintf(out, "POLYGONS %d %d\n", n, 4*n)
	for _, t := range m.Triangles {
		fmt.Fprintln(out, 3, t[0], t[1], t[2])
	}
	if len(attributes) > 0 {
		fmt.Fprintf(out, "CELL_DATA %d\nFIELD attributes %d\n", n, len(attributes))
	}
	for _, a := range attributes {
		if len(a.Values) != n && len(a.Values) != 3*n {
			return fmt.Errorf("attribute %q has %d values for %d triangles", a.Name, len(a.Values), n)
		}
		fmt.Fprintf(out, "%s %d %d double\n", strings.Join(strings.Fields(a.Name), "_"), len(a.Values)/n, n)
		for _, x := range a.Values {
			fmt.Fprintf(out, "%.7g\n", x)
		}
	}
	return out.Flush()
}
