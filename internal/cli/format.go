package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
)

// Seconds spells a time to three digits, in a unit that suits it.
func Seconds(s float64) string {
	switch {
	case s >= 999.5:
		return fmt.Sprintf("%.0f s", s)
	case s >= 0.9995 || s == 0:
		return fmt.Sprintf("%.3g s", s)
	case s >= 0.9995e-3:
		return fmt.Sprintf("%.3g ms", s*1e3)
	}
	return fmt.Sprintf("%.3g µs", s*1e6)
}

// Bytes spells a size in binary units.
func Bytes(n int64) string {
	size, units := float64(n), []string{"B", "KiB", "MiB", "GiB", "TiB"}
	for size >= 999.5 && len(units) > 1 {
		size, units = size/1024, units[1:]
	}
	return fmt.Sprintf("%.3g %s", size, units[0])
}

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
