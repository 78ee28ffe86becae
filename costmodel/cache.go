package costmodel

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/gofrs/flock"
	"github.com/klauspost/cpuid/v2"

	"github.com/fmmplan/fmm/internal/atomicfile"
)

// lockPatience bounds the wait for another process's measurement, in case it was stopped.
const lockPatience = 30 * time.Second

// Cached returns the platform that is stored for this machine under key, or
// calls measure and stores its result. The store is the directory named by
// FMMPLAN_CACHE, or else fmmplan in the user's cache directory.
//
// Processes that start together measure once and end with the same platform.
// A store that is damaged or cannot be written only costs a measurement.
func Cached(key string, measure func() (*Platform, error)) (*Platform, error) {
	path, err := cachePath(key)
	if err != nil {
		return measure()
	}
	if p, err := Read(path); err == nil {
		return p, nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), lockPatience)
	defer cancel()
	lock := flock.New(path + ".lock")
	defer lock.Close()
	_, _ = lock.TryLockContext(ctx, 20*time.Millisecond) // without the lock, measure all the same
	if p, err := Read(path); err == nil {
		return p, nil
	}
	p, err := measure()
	if err != nil {
		return nil, err
	}
	_ = p.Save(path) // the next run measures again
	return p, nil
}

// Remember replaces the platform that Cached has stored under key, if the store can be written.
func Remember(key string, p *Platform) {
	if path, err := cachePath(key); err == nil {
		_ = p.Save(path)
	}
}

// Save writes p's platform file, replacing an earlier file only on success.
func (p *Platform) Save(path string) error {
	text, err := p.Marshal()
	if err != nil {
		return err
	}
	return atomicfile.Write(path, func(w io.Writer) error {
		_, err := w.Write(text)
		return err
	})
}

func cachePath(key string) (string, error) {
	dir := os.Getenv("FMMPLAN_CACHE")
	if dir == "" {
		base, err := os.UserCacheDir()
		if err != nil {
			return "", err
		}
		dir = filepath.Join(base, "fmmplan")
	}
	host := Host(Prior())
	sum := sha256.Sum256(fmt.Appendln(nil, Version, runtime.GOARCH, host.Name, cpuid.CPU.Family, cpuid.CPU.Model,
		host.Node.Memory>>30, host.Node.Sockets, key))
	return filepath.Join(dir, fmt.Sprintf("platform-%x.yaml", sum[:8])), os.MkdirAll(dir, 0o755)
}
