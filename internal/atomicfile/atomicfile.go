package atomicfile

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Write replaces the file at path with what fill writes. If fill or the disk
// fails, an earlier file is left as it was. The writer is buffered. A replaced
// file keeps its permissions; a new one gets 0666 less the umask.
func Write(path string, fill func(io.Writer) error) error {
	return WriteAll(Output{Path: path, Fill: fill})
}

// Output is one file of a set that belongs together.
type Output struct {
	Path string
	Fill func(io.Writer) error
}

// WriteAll is Write for several files: none is replaced until all are written.
func WriteAll(outputs ...Output) error {
	var staged []*staging
	defer func() {
		for _, s := range staged {
			s.discard()
		}
	}()
	for _, out := range outputs {
		s, err := stage(out.Path)
		if err != nil {
			return describe(out.Path, err)
		}
		staged = append(staged, s)
		if err := s.fill(out.Fill); err != nil {
			return describe(out.Path, err)
		}
	}
	for i, s := range staged {
		if err := s.commit(); err != nil {
			return describe(outputs[i].Path, err)
		}
	}
	return nil
}

// Probe reports whether Write could create path, and changes nothing. Commands
// call it before long work.
func Probe(path string) error {
	dest, err := locate(path)
	if err != nil {
		return describe(path, err)
	}
	if dest.inPlace { // opening a pipe would block, and closing it would end its reader
		return nil
	}
	s, err := stage(path)
	if err != nil {
		return describe(path, err)
	}
	s.discard()
	return nil
}

// staging is a file being written.
type staging struct {
	destination
	file *os.File
	done bool
}

func stage(path string) (*staging, error) {
	dest, err := locate(path)
	if err != nil {
		return nil, err
	}
	s := &staging{destination: dest}
	if dest.inPlace {
		s.file, err = os.OpenFile(dest.path, os.O_WRONLY|os.O_APPEND, 0)
		return s, err
	}
	mode := fs.FileMode(0o666)
	if dest.earlier != nil {
		// A rename would replace a read-only file without complaint.
		f, err := os.OpenFile(dest.path, os.O_WRONLY, 0)
		if err != nil {
			return nil, err
		}
		f.Close()
		mode = dest.earlier.Mode().Perm()
	}
	dir, _ := filepath.Split(dest.path)
	s.file, err = os.OpenFile(dir+"."+rand.Text()[:12]+".tmp", os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err == nil && dest.earlier != nil {
		_ = s.file.Chmod(mode) // undoes the umask; some file systems have no modes
	}
	return s, err
}

func (s *staging) fill(fill func(io.Writer) error) error {
	w := bufio.NewWriterSize(s.file, 1<<16)
	if err := fill(w); err != nil {
		return err
	}
	if err := w.Flush(); err != nil {
		return err
	}
	if !s.inPlace {
		if err := s.file.Sync(); err != nil && !errors.Is(err, errors.ErrUnsupported) {
			return err
		}
	}
	return s.file.Close()
}

func (s *staging) commit() error {
	if !s.inPlace {
		if err := os.Rename(s.file.Name(), s.path); err != nil {
			return err
		}
	}
	s.done = true
	return nil
}

func (s *staging) discard() {
	if s.done {
		return
	}
	s.file.Close()
	if !s.inPlace {
		os.Remove(s.file.Name())
	}
}

// describe names the user's path in place of the temporary file's.
func describe(path string, err error) error {
	switch e := err.(type) {
	case *fs.PathError:
		err = e.Err
	case *os.LinkError:
		err = e.Err
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}
