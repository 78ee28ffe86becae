package costmodel

import (
	"errors"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/fmmplan/fmm/plan"
)

func TestCached(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("FMMPLAN_CACHE", dir)
	var calls atomic.Int32
	// expect checks which measurement, counted from 1, a key gives.
	expect := func(key string, want float64) {
		t.Helper()
		p, err := Cached(key, func() (*Platform, error) { return Host(plan.Costs{float64(calls.Add(1))}), nil })
		if err != nil || p.CPUCosts()[0] != want {
			t.Errorf("key %q: got %+v, %v; want measurement %g", key, p, err, want)
		}
	}
	var group sync.WaitGroup
	for range 6 {
		group.Go(func() { expect("a", 1) })
	}
	group.Wait()
	expect("b", 2)

	path, _ := cachePath("a")
	if err := os.WriteFile(path, []byte("version: 1\nno"), 0o644); err != nil {
		t.Fatal(err)
	}
	expect("a", 3)
	expect("a", 3)

	failure := errors.New("cancelled")
	if _, err := Cached("c", func() (*Platform, error) { return nil, failure }); !errors.Is(err, failure) {
		t.Errorf("got %v", err)
	}

	t.Setenv("FMMPLAN_CACHE", filepath.Join(path, "under a file"))
	expect("a", 4)
}
