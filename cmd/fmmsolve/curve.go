package main

import (
	"bufio"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/fmmplan/fmm/bem"
	"github.com/fmmplan/fmm/internal/atomicfile"
	"github.com/fmmplan/fmm/mesh"
)

const csvHeader = "theta_deg,phi_deg,vv_dbsm,hh_dbsm"

func writeCurve(w io.Writer, curve []bem.CrossSection) error {
	out := bufio.NewWriter(w)
	fmt.Fprintln(out, csvHeader)
	for _, c := range curve {
		fmt.Fprintf(out, "%g,%g,%.6f,%.6f\n", c.Theta, c.Phi, bem.Decibels(c.VV), bem.Decibels(c.HH))
	}
	return out.Flush()
}

// readCurve reads what writeCurve wrote.
func readCurve(path string) ([]bem.CrossSection, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var curve []bem.CrossSection
	for i, line := range strings.Fields(strings.TrimPrefix(string(data), csvHeader)) {
		v, err := numbers("", line, csvHeader, ",")
		if err != nil {
			return nil, fmt.Errorf("%s: line %d does not hold four numbers", path, i+2)
		}
		curve = append(curve, bem.CrossSection{Direction: bem.Direction{Theta: v[0], Phi: v[1]}, VV: math.Pow(10, v[2]/10), HH: math.Pow(10, v[3]/10)})
	}
	return curve, nil
}

// checkpoint keeps the finished angles of a sweep beside its output. The file's
// name holds a digest of the problem, so only the same sweep takes it up again.
type checkpoint struct {
	path       string
	directions []bem.Direction
	saved      []bem.CrossSection
}

// openCheckpoint reads the angles that an earlier run finished, if there are any.
func openCheckpoint(output string, m *mesh.Mesh, k, tol float64, directions []bem.Direction) (*checkpoint, error) {
	digest := sha256.New()
	for _, part := range []any{m.Vertices, m.Triangles, k, tol, directions} {
		if err := binary.Write(digest, binary.LittleEndian, part); err != nil {
			return nil, err
		}
	}
	stem := strings.TrimSuffix(output, filepath.Ext(output))
	if output == "-" || strings.HasPrefix(output, "/dev/") {
		stem = "rcs"
	}
	c := &checkpoint{path: fmt.Sprintf("%s.partial-%x.csv", stem, digest.Sum(nil)[:6]), directions: directions}
	var err error
	if c.saved, err = readCurve(c.path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w; delete it to start afresh", err)
	}
	for i, row := range c.saved {
		if i >= len(directions) || row.Direction != directions[i] {
			return nil, fmt.Errorf("%s: line %d is not an angle of this sweep; delete the file to start afresh", c.path, i+2)
		}
	}
	return c, nil
}

func (c *checkpoint) save(curve []bem.CrossSection) error {
	err := atomicfile.Write(c.path, func(w io.Writer) error { return writeCurve(w, curve) })
	if err == nil {
		c.saved = curve
	}
	return err
}

// explain adds to an error where the finished angles are.
func (c *checkpoint) explain(err error) error {
	if c == nil || err == nil || len(c.saved) == 0 {
		return err
	}
	return fmt.Errorf("%w; %d of %d angles are kept in %s, and the same command continues from there", err, len(c.saved), len(c.directions), c.path)
}

func (c *checkpoint) remove() error {
	if c == nil || len(c.saved) == 0 {
		return nil
	}
	return os.Remove(c.path)
}
