package arrayio

import (
	"fmt"
	"io"
	"slices"
	"strings"
)

// chunkElements are read, converted and checked at a time, within the cache.
const chunkElements = 1 << 14

// readValues reads the array after h in C order, as width numbers an element:
// 1 for real, 2 for complex. It uses the memory of values if that is enough.
func (h header) readValues(s source, values []float64, width int) ([]float64, error) {
	elementBytes := h.size * h.parts()
	claimed := h.count * int64(elementBytes)
	cutShort := func(held int64) error {
		return fmt.Errorf("cut short: the header claims shape %s, which is %d bytes, but only %d follow",
			formatShape(h.shape), claimed, held)
	}
	total := int(h.count) * width
	if s.size >= 0 {
		if held := s.size - h.length; held < claimed {
			return nil, cutShort(held)
		}
		values = make([]float64, total)
	}
	inPlace := h.native && h.parts() == width
	var raw []byte
	if !inPlace {
		raw = make([]byte, min(int(h.count), chunkElements)*elementBytes)
	}
	for done := 0; done < total; {
		end := min(done+chunkElements*width, total)
		if end > len(values) { // a pipe: grow with what has really arrived
			grown := make([]float64, min(4*end, total))
			copy(grown, values[:done])
			values = grown
		}
		chunk := values[done:end]
		if inPlace {
			raw = view[byte](chunk)
		}
		raw = raw[:len(chunk)/width*elementBytes]
		if n, err := io.ReadFull(s, raw); err == io.EOF || err == io.ErrUnexpectedEOF {
			return nil, cutShort(int64(done/width*elementBytes + n))
		} else if err != nil {
			return nil, err
		}
		if !inPlace {
			clear(chunk)
			h.convert(chunk, width/h.parts(), raw)
		}
		for i, v := range chunk {
			if !finite(v) {
				return nil, fmt.Errorf("element %s is %v; values must be finite", h.index((done+i)/width), v)
			}
		}
		done = end
	}
	if h.fortran {
		return toCOrder(values[:total], h.shape, width), nil
	}
	return values[:total], nil
}

// index spells the place of the file's n-th element as NumPy indexes it.
func (h header) index(n int) string {
	index := make([]int, len(h.shape))
	for i := range index {
		axis := len(index) - 1 - i
		if h.fortran {
			axis = i
		}
		index[axis], n = n%h.shape[axis], n/h.shape[axis]
	}
	return strings.ReplaceAll(fmt.Sprint(index), " ", ", ")
}

// toCOrder reorders a Fortran-order array of up to three axes.
func toCOrder(values []float64, shape []int, width int) []float64 {
	if width == 2 {
		return view[float64](transpose(view[complex128](values), shape))
	}
	return transpose(values, shape)
}

func transpose[T any](src []T, shape []int) []T {
	const tile = 64
	shape = append(slices.Clone(shape), 1, 1)
	rows, middle, last := shape[0], shape[1], shape[2]
	if middle*last == 1 {
		return src
	}
	dst := make([]T, len(src))
	for first := 0; first < rows; first += tile {
		for j := range middle {
			for k := range last {
				column := src[(k*middle+j)*rows:]
				for i := first; i < min(first+tile, rows); i++ {
					dst[(i*middle+j)*last+k] = column[i]
				}
			}
		}
	}
	return dst
}
