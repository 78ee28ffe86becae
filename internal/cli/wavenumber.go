package cli

import (
	"errors"
	"math"
	"math/cmplx"
	"regexp"
	"strconv"
	"strings"

	"github.com/spf13/pflag"
)

// Wavenumber is the flag -k, or --freq with --speed in its place.
type Wavenumber struct {
	k, freq, speed string
}

// Register adds the three flags.
func (w *Wavenumber) Register(flags *pflag.FlagSet) {
	flags.StringVarP(&w.k, "wavenumber", "k", "", "wavenumber `K` in radians per unit of length, such as 56.05, 0, -11 or 2.5+1i")
	flags.StringVar(&w.freq, "freq", "", "frequency in `HZ`, with --speed in place of -k")
	flags.StringVar(&w.speed, "speed", "", "`SPEED` of the waves in units of length a second")
}

// Given reports whether any of the flags was set.
func (w *Wavenumber) Given() bool { return *w != Wavenumber{} }

// Value returns the wavenumber that the flags give, or a usage error.
func (w *Wavenumber) Value() (complex128, error) {
	switch {
	case w.k != "" && (w.freq != "" || w.speed != ""):
		return 0, Usagef("give either -k or --freq with --speed, not both")
	case w.k != "":
		k, err := ParseComplex(w.k)
		if err != nil {
			return 0, Usagef("-k %q: %v", w.k, err)
		}
		if imag(k) < 0 {
			return 0, Usagef("-k %s would grow with distance: time goes as exp(-iwt), so damping is a positive imaginary part", w.k)
		}
		return k, nil
	case w.freq == "" || w.speed == "":
		return 0, Usagef("the wavenumber is missing: give -k, or both --freq and --speed")
	}
	freq, err := strconv.ParseFloat(w.freq, 64)
	if err != nil || !(freq >= 0) || math.IsInf(freq, 0) {
		return 0, Usagef("--freq %q is not a frequency in hertz, such as 2.58e9", w.freq)
	}
	speed, err := strconv.ParseFloat(w.speed, 64)
	if err != nil || !(speed > 0) || math.IsInf(speed, 0) {
		return 0, Usagef("--speed %q is not a positive number, such as 343 or 299792458", w.speed)
	}
	return complex(2*math.Pi*freq/speed, 0), nil
}

var (
	bareUnit    = regexp.MustCompile(`(^|[-+])i`)
	spacedSign  = regexp.MustCompile(`\s*([-+])\s*`)
	respellings = strings.NewReplacer("j", "i", "J", "i", "−", "-")
)

// ParseComplex reads a finite number such as 3, 2.5+1i, 2.5+i or (2.5+1j).
func ParseComplex(text string) (complex128, error) {
	text = spacedSign.ReplaceAllString(respellings.Replace(strings.TrimSpace(text)), "$1")
	z, err := strconv.ParseComplex(bareUnit.ReplaceAllString(text, "${1}1i"), 128)
	if err != nil || cmplx.IsNaN(z) || cmplx.IsInf(z) {
		return 0, errors.New("not a finite number such as 56.05, -11 or 2.5+1i")
	}
	return z, nil
}
