package arrayio

import (
	"encoding/binary"
	"fmt"
	"io"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/fmmplan/fmm/internal/atomicfile"
)

// textSeparators lists the extensions that are written as text.
var textSeparators = map[string]string{".txt": " ", ".dat": " ", ".xyz": " ", ".csv": ",", ".tsv": "\t"}

// WriteField replaces the file at path, atomically. A name that ends in .txt,
// .dat, .xyz, .csv or .tsv gets text, and any other gets .npy.
func WriteField(path string, f Field) error { return atomicfile.WriteAll(f.Output(path)) }

// Output is WriteField as one of several files.
func (f Field) Output(path string) atomicfile.Output {
	return output(path, "<c16", f.Shape(), f.columnNames, view[float64](f.Data))
}

// WriteNPY writes f as one complex128 array.
func (f Field) WriteNPY(w io.Writer) error {
	return writeNPY(w, "<c16", f.Shape(), view[float64](f.Data))
}

// WritePoints is WriteField for points.
func WritePoints(path string, points [][3]float64) error {
	names := func() []string { return axisNames[:] }
	return atomicfile.WriteAll(output(path, "<f8", []int{len(points), 3}, names, view[float64](points)))
}

func output(path, descr string, shape []int, names func() []string, values []float64) atomicfile.Output {
	return atomicfile.Output{Path: path, Fill: func(w io.Writer) error {
		if separator, ok := textSeparators[strings.ToLower(filepath.Ext(path))]; ok {
			return writeText(w, separator, names(), values)
		}
		return writeNPY(w, descr, shape, values)
	}}
}

func writeNPY(w io.Writer, descr string, shape []int, values []float64) error {
	if err := writeHeader(w, descr, shape); err != nil {
		return err
	}
	if hostIsBigEndian {
		return binary.Write(w, le, values)
	}
	_, err := w.Write(view[byte](values))
	return err
}

// columnNames is re, im; or re_x_0, im_x_0, re_x_1 and so on.
func (f Field) columnNames() []string {
	components := []string{""}
	if f.Vector {
		components = []string{"_x", "_y", "_z"}
	}
	var names []string
	for _, component := range components {
		for r := range f.RHS {
			suffix := component
			if f.RHS > 1 {
				suffix += fmt.Sprintf("_%d", r)
			}
			names = append(names, "re"+suffix, "im"+suffix)
		}
	}
	return names
}

// writeText writes the shortest digits that read back exactly. Among spaces the
// header is a comment, which NumPy's loadtxt and gnuplot skip.
func writeText(w io.Writer, separator string, names []string, values []float64) error {
	var text []byte
	if separator == " " {
		text = append(text, "# "...)
	}
	text = append(text, strings.Join(names, separator)+"\n"...)
	for ; len(values) > 0; values = values[len(names):] {
		for _, v := range values[:len(names)] {
			text = append(strconv.AppendFloat(text, v, 'g', -1, 64), separator...)
		}
		text[len(text)-1] = '\n'
		if len(text) >= 1<<16 {
			if _, err := w.Write(text); err != nil {
				return err
			}
			text = text[:0]
		}
	}
	_, err := w.Write(text)
	return err
}
