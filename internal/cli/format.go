package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
)

// Complex spells k so that ParseComplex reads it back exactly.
func Complex(k complex128) string {
	if imag(k) == 0 {
		return strconv.FormatFloat(real(k), 'g', -1, 64)
	}
	text := strconv.FormatComplex(k, 'g', -1, 128)
	return text[1 : len(text)-1]
}

// Count spells "1 worker" or "2 workers".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Median is the middle of a list that is not empty.
func Median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// JSON writes v as one object on one line.
func JSON(w io.Writer, v any) error { return json.NewEncoder(w).Encode(v) }
