package atomicfile

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func text(s string) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, s)
		return err
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantContents(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("%s holds %q, %v; want %q", path, got, err, want)
	}
}

func TestFailureKeepsEveryEarlierFile(t *testing.T) {
	dir := t.TempDir()
	a, b := filepath.Join(dir, "a"), filepath.Join(dir, "b")
	must(t, WriteAll(Output{a, text("old a")}, Output{b, text("old b")}))
	broken := errors.New("broken")
	err := WriteAll(Output{a, text("new a")}, Output{b, func(io.Writer) error { return broken }})
	if !errors.Is(err, broken) {
		t.Errorf("got %v, want the filler's error", err)
	}
	must(t, Probe(a))
	must(t, Probe(filepath.Join(dir, "c")))
	wantContents(t, a, "old a")
	wantContents(t, b, "old b")
	if entries, _ := os.ReadDir(dir); len(entries) != 2 {
		t.Errorf("left behind: %v", entries)
	}
}

func TestErrorsNameTheDestination(t *testing.T) {
	dir := t.TempDir()
	for _, path := range []string{dir, filepath.Join(dir, "missing", "a")} {
		for _, err := range []error{Probe(path), Write(path, text(""))} {
			if err == nil || !strings.Contains(err.Error(), path) || strings.Contains(err.Error(), ".tmp") {
				t.Errorf("%s: got %v", path, err)
			}
		}
	}
}

func TestLinksAndModesSurvive(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs Unix links and modes")
	}
	dir := t.TempDir()
	file, link := filepath.Join(dir, "file"), filepath.Join(dir, "link")
	must(t, os.Symlink("file", link))
	if !SameFile(link, file) || SameFile(link, file+"2") {
		t.Error("SameFile is wrong for a dangling link")
	}
	must(t, Write(link, text("first")))
	must(t, os.Chmod(file, 0o660))
	must(t, Write(link, text("second")))
	wantContents(t, file, "second")
	if info, _ := os.Stat(file); info.Mode().Perm() != 0o660 {
		t.Errorf("mode is %v", info.Mode())
	}
	if !SameFile(link, file) {
		t.Error("the link was replaced")
	}
}

func TestDescriptorIsWrittenInPlace(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs /dev/fd")
	}
	f, err := os.Create(filepath.Join(t.TempDir(), "log"))
	must(t, err)
	defer f.Close()
	must(t, text("before ")(f))
	must(t, Write(fmt.Sprintf("/dev/fd/%d", f.Fd()), text("after")))
	wantContents(t, f.Name(), "before after")
}
