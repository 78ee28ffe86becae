// Package clitest runs a command's own test binary as that command, so that
// tests see real arguments, streams, signals and exit statuses.
package clitest

import (
	"bytes"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/fmmplan/fmm/costmodel"
)

const asCommand = "FMMPLAN_TEST_AS_COMMAND"

// Main is the body of TestMain. It keeps calibrations out of the user's cache.
func Main(m *testing.M, main func()) {
	if os.Getenv(asCommand) != "" {
		main()
		return
	}
	cache, err := os.MkdirTemp("", "fmmplan-test-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(cache)
	os.Setenv("FMMPLAN_CACHE", cache)
	os.Setenv(asCommand, "1")
	os.Setenv("GORACE", strings.TrimSpace(os.Getenv("GORACE")+" atexit_sleep_ms=0"))
	m.Run()
}

// Scratch moves the test to an empty directory with a platform file,
// host.yaml, which spares it a calibration.
func Scratch(t *testing.T) *costmodel.Platform {
	t.Chdir(t.TempDir())
	platform := costmodel.Host(costmodel.Prior())
	Must(t, platform.Save("host.yaml"))
	return platform
}

// Must ends the test on an error.
func Must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Command prepares to run the command with the words of line, then more.
func Command(t *testing.T, line string, more ...string) *exec.Cmd {
	t.Helper()
	self, err := os.Executable()
	Must(t, err)
	return exec.CommandContext(t.Context(), self, append(strings.Fields(line), more...)...)
}

// Succeeds runs the command and returns its standard output.
func Succeeds(t *testing.T, line string, more ...string) []byte {
	t.Helper()
	var stderr bytes.Buffer
	cmd := Command(t, line, more...)
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", line, err, &stderr)
	}
	return stdout
}

// Fails expects the command to exit with status and one line of error that
// holds words, to print no result, and to change nothing in the directory.
func Fails(t *testing.T, line string, status int, words string) {
	t.Helper()
	var stderr strings.Builder
	before, cmd := snapshot(t), Command(t, line)
	cmd.Stderr = &stderr
	stdout, _ := cmd.Output()
	if message := stderr.String(); cmd.ProcessState.ExitCode() != status || len(stdout) > 0 ||
		strings.Count(message, "\n") != 1 || !strings.Contains(message, words) {
		t.Errorf("%s: %v, output %q, message %q; want status %d and %q", line, cmd.ProcessState, stdout, message, status, words)
	}
	if snapshot(t) != before {
		t.Errorf("%s: it failed, yet changed the directory", line)
	}
}

func snapshot(t *testing.T) string {
	entries, err := os.ReadDir(".")
	Must(t, err)
	var all strings.Builder
	for _, entry := range entries {
		contents, _ := os.ReadFile(entry.Name())
		all.WriteString(entry.Name())
		all.Write(contents)
	}
	return all.String()
}
