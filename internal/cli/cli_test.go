package cli

import (
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func TestWavenumberFlags(t *testing.T) {
	parse := func(line string) (complex128, error) {
		var w Wavenumber
		flags := pflag.NewFlagSet("", pflag.ContinueOnError)
		w.Register(flags)
		if err := flags.Parse(strings.Split(line, "|")); err != nil {
			return 0, err
		}
		return w.Value()
	}
	for line, want := range map[string]complex128{
		"-k|56.05": 56.05, "-k|0": 0, "-k|-11": -11, "-k|2.5+1i": 2.5 + 1i, "-k|(2.5+1j)": 2.5 + 1i,
		"-k|2 + i": 2 + 1i, "-k|3i": 3i, "-k|1e-3+2e+1i": 1e-3 + 20i, "--freq|4|--speed|2": 4 * math.Pi,
	} {
		if got, err := parse(line); err != nil || got != want {
			t.Errorf("%s: got %v, %v", line, got, err)
		}
		if got, err := ParseComplex(Complex(want)); err != nil || got != want {
			t.Errorf("%v reads back as %v, %v", want, got, err)
		}
	}
	for _, line := range []string{"", "-k|nan", "-k|inf", "-k|1 2", "-k|16,7", "-k|1-1i", "--freq|4", "-k|1|--freq|4", "--freq|4|--speed|0"} {
		if got, err := parse(line); err == nil {
			t.Errorf("%s: got %v", line, got)
		}
	}
}

func TestStatusAndMessage(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for _, c := range []struct {
		ctx     context.Context
		args    []string
		status  int
		message string
	}{
		{t.Context(), []string{"go", "a"}, StatusFailure, "tool: a: broken twice\n"},
		{t.Context(), []string{"go"}, StatusUsage, "tool: missing FILE (see tool go --help)\n"},
		{cancelled, []string{"go", "a"}, StatusInterrupted, "tool: interrupted\n"},
	} {
		root := &cobra.Command{Use: "tool"}
		root.AddCommand(&cobra.Command{Use: "go", Args: Args("FILE"), RunE: func(cmd *cobra.Command, args []string) error {
			if err := cmd.Context().Err(); err != nil {
				return err
			}
			return errors.New(args[0] + ": broken\ntwice")
		}})
		var stderr strings.Builder
		root.SetErr(&stderr)
		if status := Run(c.ctx, root, c.args); status != c.status || stderr.String() != c.message {
			t.Errorf("%v: status %d, %q", c.args, status, stderr.String())
		}
	}
}

func TestCheckOutputs(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("in", nil, 0o666); err != nil {
		t.Fatal(err)
	}
	if err := CheckOutputs([]string{"in", "-", ""}, "a", "b", "-", "-", ""); err != nil {
		t.Error(err)
	}
	for _, outputs := range [][]string{{"./in"}, {"a", "./a"}, {filepath.Join("missing", "a")}} {
		if CheckOutputs([]string{"in"}, outputs...) == nil {
			t.Errorf("%v was accepted", outputs)
		}
	}
}

func TestProgressShowsOnlyLongWork(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for wait, want := range map[time.Duration]bool{quietStart / 2: false, 5 * time.Second: true} {
			var screen strings.Builder
			p := newProgress(&screen, true)
			p.Report("planning", 1, 4)
			time.Sleep(wait)
			p.Stop()
			if got := screen.String(); strings.Contains(got, "planning") != want || want && !strings.HasSuffix(got, "\r") {
				t.Errorf("after %v the screen has %q", wait, got)
			}
		}
	})
}
