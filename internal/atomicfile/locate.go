package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const maxLinks = 40

// destination is where a path leads once its links are followed.
type destination struct {
	path    string
	earlier fs.FileInfo // nil if there is no file yet
	inPlace bool        // a device, pipe or open descriptor
}

// locate follows links one at a time, so that a dangling link leads to the
// file it would name and a link to a descriptor is not followed past it.
func locate(path string) (destination, error) {
	if path == "" {
		return destination{}, errors.New("the file name is empty")
	}
	for range maxLinks {
		if isDescriptor(path) {
			return destination{path: path, inPlace: true}, nil
		}
		info, err := os.Lstat(path)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return destination{path: path}, nil
		case err != nil:
			return destination{}, err
		case info.IsDir():
			return destination{}, errors.New("it is a directory")
		case info.Mode()&fs.ModeSymlink == 0:
			return destination{path: path, earlier: info, inPlace: !info.Mode().IsRegular()}, nil
		}
		target, err := os.Readlink(path)
		if err != nil {
			return destination{}, err
		}
		if !filepath.IsAbs(target) {
			// Not Join: it would cancel ".." against a directory that is itself a link.
			dir, _ := filepath.Split(path)
			target = dir + target
		}
		path = target
	}
	return destination{}, errors.New("too many levels of symbolic links")
}

func isDescriptor(path string) bool {
	return strings.HasPrefix(path, "/dev/fd/") || strings.HasPrefix(path, "/proc/self/fd/")
}

// SameFile reports whether writing to a would replace what b names, or will
// name. Devices and pipes are never replaced.
func SameFile(a, b string) bool {
	da, errA := locate(a)
	db, errB := locate(b)
	switch {
	case errA != nil || errB != nil || da.inPlace || db.inPlace:
		return false
	case da.earlier != nil || db.earlier != nil:
		return da.earlier != nil && db.earlier != nil && os.SameFile(da.earlier, db.earlier)
	}
	dirA, nameA := filepath.Split(da.path)
	dirB, nameB := filepath.Split(db.path)
	infoA, errA := os.Stat(dirA + ".")
	infoB, errB := os.Stat(dirB + ".")
	return nameA == nameB && errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
