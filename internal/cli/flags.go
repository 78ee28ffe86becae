package cli

import (
	"errors"
	"strconv"

	"github.com/spf13/pflag"
)

// In fmm.Options zero means "the default". On a command line it is a mistake,
// so these flags refuse it.

// Positive adds a flag for a whole number of at least 1.
func Positive(flags *pflag.FlagSet, p *int, name string, value int, usage string) {
	*p = value
	flags.Var((*positive)(p), name, usage)
}

type positive int

func (p *positive) String() string { return strconv.Itoa(int(*p)) }
func (p *positive) Type() string   { return "int" }

func (p *positive) Set(text string) error {
	n, err := strconv.ParseInt(text, 10, 32)
	if err != nil || n < 1 {
		return errors.New("it must be a whole number from 1 to 2147483647")
	}
	*p = positive(n)
	return nil
}

// Tolerance adds the flag --tol.
func Tolerance(flags *pflag.FlagSet, p *float64) {
	*p = 1e-3
	flags.Var((*tolerance)(p), "tol", "relative l2 error `TOL` that a product may have")
}

type tolerance float64

func (t *tolerance) String() string { return strconv.FormatFloat(float64(*t), 'g', -1, 64) }
func (t *tolerance) Type() string   { return "float" }

func (t *tolerance) Set(text string) error {
	tol, err := strconv.ParseFloat(text, 64)
	if err != nil || !(tol > 0 && tol < 1) {
		return errors.New("a tolerance is a number between 0 and 1, such as 1e-6")
	}
	*t = tolerance(tol)
	return nil
}
