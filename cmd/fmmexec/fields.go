package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/fmmplan/fmm"
	"github.com/fmmplan/fmm/internal/arrayio"
	"github.com/fmmplan/fmm/internal/atomicfile"
	"github.com/fmmplan/fmm/internal/cli"
)

// fields is the input or the output of a product. An absent part has no data.
type fields struct{ scalar, vector arrayio.Field }

func (f fields) data() fmm.Fields { return fmm.Fields{Scalar: f.scalar.Data, Vector: f.vector.Data} }

// rhs is the number of right-hand sides.
func (f fields) rhs() int { return max(f.scalar.RHS, f.vector.RHS) }

// paths names the files of a product. An empty name is an absent part.
type paths struct{ in, dipoles, out, gradient string }

func (p paths) streaming() bool {
	return (p.in == arrayio.Standard || p.dipoles == arrayio.Standard) &&
		(p.out == arrayio.Standard || p.gradient == arrayio.Standard)
}

func (p paths) validate() error {
	if p.out == "" && p.gradient == "" {
		return cli.Usagef("name the output with -o")
	}
	if p.in == "" && p.dipoles == "" {
		return cli.Usagef("the name of IN is empty")
	}
	for _, path := range []string{p.in, p.dipoles, p.out, p.gradient} {
		if p.streaming() && path != "" && path != arrayio.Standard {
			return cli.Usagef("in a stream every array goes through standard input and output: give - in place of %s", path)
		}
	}
	if !p.streaming() && p.in == arrayio.Standard && p.dipoles == arrayio.Standard {
		return cli.Usagef("IN and --dipoles can share standard input only in a stream, with -o -")
	}
	return nil
}

// read reads the inputs of one product from their files.
func (p paths) read(want arrayio.Expect) (in fields, err error) {
	if p.in != "" {
		if in.scalar, err = arrayio.ReadField(p.in, want); err != nil {
			return in, err
		}
	}
	if want.Vector = true; p.dipoles != "" {
		if in.vector, err = arrayio.ReadField(p.dipoles, want); err != nil {
			return in, err
		}
	}
	return in, p.agree(in)
}

// next reads the inputs of one product from a stream, into the memory of the
// last. It returns io.EOF if the stream ends between products.
func (p paths) next(stream *arrayio.Stream, want arrayio.Expect, last fields) (in fields, err error) {
	if p.in != "" {
		if in.scalar, err = stream.Next(want, last.scalar.Data); err != nil {
			return in, err
		}
	}
	if want.Vector = true; p.dipoles != "" {
		in.vector, err = stream.Next(want, last.vector.Data)
		if err == io.EOF && p.in != "" {
			return in, errors.New("standard input: it ends after an array of charges, where their dipoles should follow")
		} else if err != nil {
			return in, err
		}
	}
	return in, p.agree(in)
}

func (p paths) agree(in fields) error {
	if p.in != "" && p.dipoles != "" && in.scalar.RHS != in.vector.RHS {
		return fmt.Errorf("the charges (%s) have %s, but the dipoles (%s) have %d",
			p.in, cli.Count(in.scalar.RHS, "right-hand side"), p.dipoles, in.vector.RHS)
	}
	return nil
}

// write writes the outputs of one product and the other files, all or none.
func (p paths) write(stdout io.Writer, out fields, others ...atomicfile.Output) error {
	files := others
	for _, part := range []struct {
		path  string
		field arrayio.Field
	}{{p.out, out.scalar}, {p.gradient, out.vector}} {
		switch part.path {
		case "":
		case arrayio.Standard:
			if err := part.field.WriteNPY(stdout); err != nil {
				return fmt.Errorf("standard output: %w", err)
			}
		default:
			files = append(files, part.field.Output(part.path))
		}
	}
	return atomicfile.WriteAll(files...)
}
