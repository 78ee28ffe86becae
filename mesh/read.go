package mesh

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// readers maps a file's extension to its format.
var readers = map[string]func(*scanner) (*soup, error){
	"msh": readGmsh, "stl": readTextSTL, "obj": readOBJ, "ply": readPLY,
	"nas": readNastran, "bdf": readNastran, "dat": readNastran, "fem": readNastran,
}

// Read reads and repairs the mesh in a file. The extension names the format:
// .msh (Gmsh), .stl, .obj, .ply, or .nas, .bdf, .dat or .fem (Nastran).
func Read(path string) (*Mesh, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	m, err := Parse(data, filepath.Ext(path))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

// Parse is [Read] for the contents of a file with the given extension.
func Parse(data []byte, extension string) (*Mesh, error) {
	format := strings.ToLower(strings.TrimPrefix(extension, "."))
	read, ok := readers[format]
	if !ok {
		return nil, fmt.Errorf("the extension %q names no mesh format; use .msh, .stl, .obj, .ply, .nas or .bdf", extension)
	}
	if len(data) == 0 {
		return nil, errors.New("the file is empty")
	}
	var err error
	if format == "stl" && isBinarySTL(data) {
		read = readBinarySTL
	} else if data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data); err != nil {
		return nil, err
	}
	s, err := read(&scanner{data: data})
	if err != nil {
		return nil, err
	}
	return s.mesh()
}
