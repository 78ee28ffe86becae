package main

import (
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"github.com/fmmplan/fmm"
	"github.com/fmmplan/fmm/internal/arrayio"
	"github.com/fmmplan/fmm/internal/cli"
	"github.com/fmmplan/fmm/internal/clitest"
)

// server is a running stream.
type server struct {
	*exec.Cmd
	in     io.WriteCloser
	out    *arrayio.Stream
	stderr strings.Builder
}

func serve(t *testing.T, line string) *server {
	scratch(t)
	s := &server{Cmd: clitest.Command(t, line)}
	s.Stderr = &s.stderr
	stdout, err := s.StdoutPipe()
	clitest.Must(t, err)
	s.in, err = s.StdinPipe()
	clitest.Must(t, err)
	clitest.Must(t, s.Start())
	s.out = arrayio.NewStream(stdout, "the answers")
	return s
}

func (s *server) answer(t *testing.T, want arrayio.Expect) arrayio.Field {
	f, err := s.out.Next(want, nil)
	clitest.Must(t, err)
	return f
}

func (s *server) wantEnd(t *testing.T, status int, words string) {
	t.Helper()
	_ = s.Wait()
	if s.ProcessState.ExitCode() != status || !strings.Contains(s.stderr.String(), words) {
		t.Errorf("%v, %q; want status %d and %q", s.ProcessState, &s.stderr, status, words)
	}
}

func TestStreamAnswersBeforeTheNextArray(t *testing.T) {
	s := serve(t, "apply full.plan - --dipoles - -o - --gradient - --json")
	for _, rhs := range []int{2, 5, 3} {
		u, d := random(n, rhs, false), random(n, rhs, true)
		clitest.Must(t, u.WriteNPY(s.in))
		clitest.Must(t, d.WriteNPY(s.in))
		want := direct(t, fmm.Fields{Scalar: u.Data, Vector: d.Data}, sources, targets, k, rhs)
		wantClose(t, "potentials", s.answer(t, arrayio.Expect{Points: m}), want.Scalar, m, rhs)
		wantClose(t, "gradients", s.answer(t, arrayio.Expect{Points: m, Vector: true}), want.Vector, m, 3, rhs)
	}
	s.in.Close()
	s.wantEnd(t, 0, `"rhs":3`)
}

func TestStreamNamesABadArray(t *testing.T) {
	s := serve(t, "apply plain.plan - -o -")
	clitest.Must(t, random(n, 1, false).WriteNPY(s.in))
	s.answer(t, arrayio.Expect{Points: n})
	clitest.Must(t, random(2, 1, false).WriteNPY(s.in))
	s.wantEnd(t, cli.StatusFailure, "standard input, array 2: the shape is (2,)")
}

func TestInterruptEndsAnIdleStream(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows cannot send an interrupt")
	}
	s := serve(t, "apply plain.plan - -o -")
	clitest.Must(t, random(n, 1, false).WriteNPY(s.in))
	s.answer(t, arrayio.Expect{Points: n})
	clitest.Must(t, s.Process.Signal(os.Interrupt))
	s.wantEnd(t, cli.StatusInterrupted, "interrupted")
}
