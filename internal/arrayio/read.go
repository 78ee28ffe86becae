package arrayio

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

// Standard is the path that stands for standard input or output.
const Standard = "-"

// source is an input and, if it is a regular file, its size.
type source struct {
	*bufio.Reader
	size int64 // negative if unknown
}

func newSource(r io.Reader, size int64) source { return source{bufio.NewReaderSize(r, 1<<16), size} }

// ReadPoints reads a .npy array of shape (N,3), or text with three columns.
func ReadPoints(path string) ([][3]float64, error) { return readFile(path, source.points) }

// ReadField reads a real or complex field from a .npy or text file.
func ReadField(path string, want Expect) (Field, error) {
	return readFile(path, func(s source) (Field, error) { return s.field(want) })
}

func readFile[T any](path string, read func(source) (T, error)) (result T, err error) {
	file, name, size := os.Stdin, "standard input", int64(-1)
	if path != Standard {
		name = path
		if file, err = os.Open(path); err != nil {
			return result, inFile(name, err)
		}
		defer file.Close()
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			size = info.Size()
		}
	}
	if result, err = read(newSource(file, size)); err != nil {
		var none T
		return none, inFile(name, err)
	}
	return result, nil
}

func inFile(name string, err error) error {
	if e, ok := err.(*fs.PathError); ok {
		err = e.Err
	}
	return fmt.Errorf("%s: %w", name, err)
}

// isNPY tells .npy from text, and refuses what is neither.
func (s source) isNPY() (bool, error) {
	start, err := s.Peek(len(magic))
	switch {
	case err != nil && err != io.EOF:
		return false, err
	case len(start) == 0:
		return false, errors.New("the file is empty")
	case bytes.HasPrefix(start, []byte("PK\x03\x04")):
		return false, errors.New("this is a zip archive, such as .npz or .xlsx; save one array as .npy or text")
	}
	return bytes.HasPrefix([]byte(magic), start), nil
}

func (s source) points() ([][3]float64, error) {
	npy, err := s.isNPY()
	if err != nil {
		return nil, err
	}
	if !npy {
		return textPoints(s)
	}
	h, err := readHeader(s)
	switch {
	case err != nil:
		return nil, err
	case h.complex:
		return nil, errors.New("the array is complex, but points are real")
	case len(h.shape) == 2 && h.shape[0] == 3 && h.shape[1] > 3:
		return nil, fmt.Errorf("the shape is %s, but points need (N, 3); transpose it", formatShape(h.shape))
	case len(h.shape) != 2 || h.shape[1] != 3:
		return nil, fmt.Errorf("the shape is %s, but points need (N, 3)", formatShape(h.shape))
	case h.shape[0] == 0:
		return nil, errors.New("the array is empty: it holds no points")
	case h.shape[0] > MaxPoints:
		return nil, fmt.Errorf("the header claims %d points; the limit is %d", h.shape[0], MaxPoints)
	}
	values, err := h.readValues(s, nil, 1)
	if err != nil {
		return nil, err
	}
	return view[[3]float64](values), s.atEnd()
}

func (s source) field(want Expect) (Field, error) {
	npy, err := s.isNPY()
	if err != nil {
		return Field{}, err
	}
	if !npy {
		return textField(s, want)
	}
	f, err := s.npyField(want, nil)
	if err != nil {
		return f, err
	}
	return f, s.atEnd()
}

func (s source) npyField(want Expect, reuse []complex128) (Field, error) {
	h, err := readHeader(s)
	if err != nil {
		return Field{}, err
	}
	f, err := want.fit(h.shape)
	if err != nil {
		return f, err
	}
	values, err := h.readValues(s, view[float64](reuse[:cap(reuse)]), 2)
	f.Data = view[complex128](values)
	return f, err
}

func (s source) atEnd() error {
	_, err := s.Peek(1)
	switch err {
	case io.EOF:
		return nil
	case nil:
		return errors.New("more data follows the array that the header describes")
	}
	return err
}

// Stream reads .npy arrays that follow one another. It never waits for a byte
// beyond the array that it is reading.
type Stream struct {
	source source
	name   string
	arrays int
}

// NewStream reads from r, which messages call name.
func NewStream(r io.Reader, name string) *Stream {
	return &Stream{source: newSource(r, -1), name: name}
}

// Next reads one array, into the memory of reuse if that is large enough. It
// returns io.EOF if the stream has ended between arrays.
func (s *Stream) Next(want Expect, reuse []complex128) (Field, error) {
	if _, err := s.source.Peek(1); err == io.EOF {
		return Field{}, err
	}
	s.arrays++
	f, err := s.source.npyField(want, reuse)
	if err != nil {
		return Field{}, inFile(fmt.Sprintf("%s, array %d", s.name, s.arrays), err)
	}
	return f, nil
}
