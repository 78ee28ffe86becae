package main

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/fmmplan/fmm/internal/arrayio"
)

// installScript builds the source tree's interfaces into the directory $1.
const installScript = `set -e
cd "$(go list -m -f '{{.Dir}}' github.com/fmmplan/fmm)"
go build -o "$1/bin/" ./cmd/fmmplan ./cmd/fmmexec
make -s -C cmd/libfmm install PREFIX="$1"
${CC:-cc} -O2 -o "$1/timing" bench/drivers/timing.c -I"$1/include" -L"$1/lib" -Wl,-rpath,"$1/lib" -lfmm
cp -R python/fmmplan bench/drivers/timing.py "$1"
cp "$1"/lib/libfmm.* "$1/fmmplan/libfmm.so"
"$2" -c 'import numpy'`

func (shop workshop) install(ctx context.Context, python string) ([]frontEnd, error) {
	python, err := exec.LookPath(python)
	if err != nil {
		return nil, err
	}
	if python, err = filepath.Abs(python); err != nil {
		return nil, err
	}
	if _, err := outputOf(exec.CommandContext(ctx, "sh", "-c", installScript, "install", string(shop), python)); err != nil {
		return nil, err
	}
	return []frontEnd{commands{shop}, driver{shop, []any{shop.path("timing")}}, driver{shop, []any{python, "timing.py"}}}, nil
}

func (shop workshop) command(ctx context.Context, words ...any) *exec.Cmd {
	line := make([]string, len(words))
	for i, word := range words {
		line[i] = fmt.Sprint(word)
	}
	command := exec.CommandContext(ctx, line[0], line[1:]...)
	command.Dir = string(shop)
	return command
}

// wall times a whole process.
func (shop workshop) wall(ctx context.Context, words ...any) (float64, error) {
	return stopwatch(func() error {
		_, err := outputOf(shop.command(ctx, words...))
		return err
	})
}

func (shop workshop) writeRaw(name string, data any) error {
	raw, err := binary.Append(nil, binary.NativeEndian, data)
	if err != nil {
		return err
	}
	return os.WriteFile(shop.path(name), raw, 0o666)
}

// driver is a program of bench/drivers. It prints seconds, one number a line, for
//
//	build N K_REAL K_IMAG TOL WORKERS                planning points.raw and saving
//	apply RHS VECTOR_IN VECTOR_OUT ADJOINT PRODUCTS  loading, then each product of in.raw into out.raw
type driver struct {
	workshop
	program []any
}

func (d driver) times(ctx context.Context, want int, arguments ...any) ([]float64, error) {
	output, err := outputOf(d.command(ctx, slices.Concat(d.program, arguments)...))
	times := numbersIn(output)
	if err == nil && len(times) != want {
		err = fmt.Errorf("%s printed %d times, not %d", d.program, len(times), want)
	}
	return times, err
}

func (d driver) build(ctx context.Context, w workload) (float64, error) {
	times, err := d.times(ctx, 1, "build", w.N, w.K[0], w.K[1], w.Tol, w.Workers)
	if err != nil {
		return 0, err
	}
	return times[0], nil
}

func (d driver) apply(ctx context.Context, t *trial, products int) (float64, []float64, []complex128, error) {
	if err := d.writeRaw("in.raw", slices.Concat(t.in.Scalar, t.in.Vector)); err != nil {
		return 0, nil, nil, err
	}
	bit := map[bool]int{true: 1}
	times, err := d.times(ctx, 1+products, "apply", t.RHS, bit[t.in.Vector != nil], bit[t.out.Vector != nil], bit[t.Adjoint], products)
	if err != nil {
		return 0, nil, nil, err
	}
	raw, err := os.ReadFile(d.path("out.raw"))
	if err != nil {
		return 0, nil, nil, err
	}
	out := make([]complex128, len(raw)/16)
	_, err = binary.Decode(raw, binary.NativeEndian, out)
	return times[0], times[1:], out, errors.Join(err, os.Remove(d.path("out.raw")))
}

// commands is fmmplan and fmmexec.
type commands struct{ workshop }

func (c commands) build(ctx context.Context, w workload) (float64, error) {
	words := []any{c.path("bin/fmmplan"), "build", "points.npy", "-k", w.k(), "--tol", w.Tol, "--platform", w.Platform, "-o", "built.plan"}
	if w.Workers > 0 {
		words = append(words, "--workers", w.Workers)
	}
	return c.wall(ctx, words...)
}

func (c commands) apply(ctx context.Context, t *trial, products int) (float64, []float64, []complex128, error) {
	words := []any{c.path("bin/fmmexec"), "apply", "workload.plan", "u.npy", "-o", "v.npy", "--json", "--repeat", products, "--adjoint=" + fmt.Sprint(t.Adjoint)}
	err := arrayio.WriteField(c.path("u.npy"), arrayio.Field{Data: t.in.Scalar, Points: t.N, RHS: t.RHS})
	if err == nil && t.in.Vector != nil {
		words = append(words, "--dipoles", "d.npy")
		err = arrayio.WriteField(c.path("d.npy"), arrayio.Field{Data: t.in.Vector, Points: t.N, RHS: t.RHS, Vector: true})
	}
	if err != nil {
		return 0, nil, nil, err
	}
	if t.out.Vector != nil {
		words = append(words, "--gradient", "g.npy")
	}
	output, err := outputOf(c.command(ctx, words...))
	if err != nil {
		return 0, nil, nil, err
	}
	var report struct {
		Seconds []float64 `json:"seconds"`
		Load    float64   `json:"load_seconds"`
	}
	if err := json.Unmarshal(output, &report); err != nil {
		return 0, nil, nil, err
	}
	var vector arrayio.Field
	scalar, err := arrayio.ReadField(c.path("v.npy"), arrayio.Expect{Points: t.N})
	if err == nil && t.out.Vector != nil {
		vector, err = arrayio.ReadField(c.path("g.npy"), arrayio.Expect{Points: t.N, Vector: true})
	}
	return report.Load, report.Seconds, append(scalar.Data, vector.Data...), err
}

// filesAndStream times what the commands add around a plain product.
func (c commands) filesAndStream(ctx context.Context, t *trial, loading float64, inGo timing) ([]comparison, error) {
	trips, err := c.stream(ctx, t, len(inGo.Seconds))
	if err != nil {
		return nil, err
	}
	rows := []comparison{{name: "plain, round trip of a stream", seconds: []float64{inGo.median(), trips.median()}}}
	for _, format := range []string{".npy", ".txt"} {
		if err := arrayio.WriteField(c.path("u"+format), arrayio.Scalars(t.in.Scalar)); err != nil {
			return nil, err
		}
		seconds, err := c.wall(ctx, c.path("bin/fmmexec"), "apply", "workload.plan", "u"+format, "-o", "v"+format)
		if err != nil {
			return nil, err
		}
		rows = append(rows, comparison{name: "loading and one product, " + format + " files", seconds: []float64{loading + inGo.First, seconds}})
	}
	return rows, nil
}

func (c commands) stream(ctx context.Context, t *trial, repeat int) (trips timing, err error) {
	server := c.command(ctx, c.path("bin/fmmexec"), "apply", "workload.plan", "-", "-o", "-")
	server.Stderr = os.Stderr
	var requests io.WriteCloser
	var answers io.Reader
	if requests, err = server.StdinPipe(); err != nil {
		return trips, err
	}
	if answers, err = server.StdoutPipe(); err != nil {
		return trips, err
	}
	if err := server.Start(); err != nil {
		return trips, err
	}
	var answer arrayio.Field
	stream := arrayio.NewStream(answers, "the stream")
	trips, err = repeatedly(repeat, func() (err error) {
		if err = arrayio.Scalars(t.in.Scalar).WriteNPY(requests); err == nil {
			answer, err = stream.Next(arrayio.Expect{Points: t.N}, answer.Data)
		}
		return err
	})
	return trips, errors.Join(err, requests.Close(), server.Wait(), t.sameOutput(answer.Data))
}
