package arrayio

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
)

// number is a parsed cell and how it was spelled.
type number struct {
	value        complex128
	complex      bool
	decimalComma bool
}

var (
	// respelling brings Fortran's exponents, Python's j, Julia's im and typeset minus signs to Go's forms.
	respelling = strings.NewReplacer("D", "e", "d", "e", "j", "i", "J", "i", "im", "i", "−", "-", " + ", "+", " - ", "-")
	// thousands matches a cell whose comma might as well group digits.
	thousands = regexp.MustCompile(`^[-+]?[1-9]\d{0,2},\d{3}$`)
)

// parseNumber reads 1.5, 1,5, 1.5D0, 1+2i, (1+2j) and Fortran's (1.0,2.0).
// NaN, Inf and values that overflow count as numbers.
func parseNumber(cell string) (n number, ok bool) {
	if v, ok := parseReal(cell); ok {
		return number{value: complex(v, 0)}, true
	}
	cell = respelling.Replace(cell)
	if inner, ok := strings.CutPrefix(cell, "("); ok && !strings.HasSuffix(cell, "i)") {
		inner, closed := strings.CutSuffix(inner, ")")
		first, second, _ := strings.Cut(inner, ",")
		re, okRe := parseReal(strings.TrimSpace(first))
		im, okIm := parseReal(strings.TrimSpace(second))
		return number{value: complex(re, im), complex: true}, closed && okRe && okIm
	}
	if strings.Contains(cell, ",") {
		if strings.Contains(cell, ".") || strings.HasSuffix(cell, ",") {
			return n, false
		}
		cell, n.decimalComma = strings.ReplaceAll(cell, ",", "."), true
	}
	n.complex = strings.HasSuffix(cell, "i") || strings.HasSuffix(cell, "i)")
	var err error
	n.value, err = strconv.ParseComplex(cell, 128)
	return n, err == nil || errors.Is(err, strconv.ErrRange)
}

func parseReal(cell string) (float64, bool) {
	if strings.IndexByte(cell, ',') >= 0 { // spares strconv an error for each decimal comma
		return 0, false
	}
	v, err := strconv.ParseFloat(cell, 64)
	return v, err == nil || errors.Is(err, strconv.ErrRange)
}
