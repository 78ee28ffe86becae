package plan

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
)

// The versions of the format. A plan is written in the first that can hold it.
const (
	wholeVersion  = 1 // one section, the whole plan
	methodVersion = 2 // the same, and it may be Steep or Coarse
	sharedVersion = 3 // then an outline, and the share of each rank

	// Version is the latest format that this program reads.
	Version = sharedVersion
)

// Magic begins every plan file: the msgpack string "fmmplan".
const Magic = "\xa7fmmplan"

// envelope starts each section of a file. Its values are msgpack of fixed width, so that they can
// be checked before any decoder runs.
type envelope struct {
	Magic      [len(Magic)]byte
	VersionTag byte
	Version    uint32
	LengthTag  byte
	Length     uint64 // of the body that follows
	SumTag     [2]byte
	Sum        [sha256.Size]byte // of that body
}

var (
	envelopeSize = binary.Size(envelope{})

	errDamaged  = errors.New("the plan has been altered or damaged: its checksum does not match")
	errNoShares = errors.New("the plan is cut short or altered: it does not hold one share for each rank")
)

func seal(version uint32, body []byte) envelope {
	return envelope{[len(Magic)]byte([]byte(Magic)), 0xce, version, 0xcf, uint64(len(body)),
		[2]byte{0xc4, sha256.Size}, sha256.Sum256(body)}
}

func writeSection(w io.Writer, version uint32, body []byte) error {
	if err := binary.Write(w, binary.BigEndian, seal(version, body)); err != nil {
		return err
	}
	_, err := w.Write(body)
	return err
}

// readEnvelope reads the start of a file or, given that, of a later section. At the end it returns io.EOF.
func readEnvelope(r io.Reader, first *envelope) (found envelope, err error) {
	start := make([]byte, envelopeSize)
	n, err := io.ReadFull(r, start)
	_, _ = binary.Decode(start, binary.BigEndian, &found) // start has the right size
	want := seal(max(wholeVersion, found.Version), nil)
	want.Length, want.Sum = min(found.Length, 1<<62), found.Sum
	switch foreign := !bytes.HasPrefix([]byte(Magic), start[:min(n, len(Magic))]); {
	case err == io.EOF && first == nil:
		return found, errors.New("the file is empty, and not a plan")
	case err != nil && err != io.ErrUnexpectedEOF:
		return found, err
	case first != nil && (foreign || first.Version < sharedVersion || err == nil && found.Version != first.Version):
		return found, errDamaged
	case foreign:
		return found, errors.New("not a plan file: it does not begin as one that fmmplan build writes")
	case err != nil:
		return found, fmt.Errorf("the plan is cut short, %d bytes into a section", n)
	case found.Version > Version:
		return found, fmt.Errorf("the plan has format version %d, and this program reads up to version %d: use a later release",
			found.Version, Version)
	case found != want:
		return found, errDamaged
	}
	return found, nil
}

func (e *envelope) cutShort(length int64) error {
	return fmt.Errorf("the plan is cut short: a section has %d of %d bytes", length, e.Length)
}

// copyBody checks the length and the checksum of a section's body while it copies it to w.
func (e *envelope) copyBody(w io.Writer, r io.Reader) error {
	hash := sha256.New()
	length, err := io.Copy(io.MultiWriter(hash, w), io.LimitReader(r, int64(e.Length)))
	switch {
	case err != nil:
		return err
	case uint64(length) < e.Length:
		return e.cutShort(length)
	case [sha256.Size]byte(hash.Sum(nil)) != e.Sum:
		return errDamaged
	}
	return nil
}

// Read decodes a plan after checking the magic, version, length and checksum of every section.
// It allocates in proportion to the bytes that r really holds. Open validates the rest.
func Read(r io.Reader) (*Plan, error) {
	var body bytes.Buffer
	first, err := readEnvelope(r, nil)
	if err == nil {
		err = first.copyBody(&body, r)
	}
	later := 0
	for err == nil {
		var next envelope
		if next, err = readEnvelope(r, &first); err == nil {
			later, err = later+1, next.copyBody(io.Discard, r)
		}
	}
	if err != io.EOF {
		return nil, err
	}
	p, err := decode(body.Bytes())
	if err != nil {
		return nil, fmt.Errorf("the plan is malformed: %w", err)
	} else if first.Version == sharedVersion && later != 1+p.Ranks {
		return nil, errNoShares
	}
	return p, nil
}

// File is a plan file whose sections are read one by one, as they are asked for.
type File struct {
	r         io.ReaderAt
	envelopes []envelope
	bodies    []int64 // where each starts
}

// Scan finds the sections in a file of some size. It reads none of their bodies.
func Scan(r io.ReaderAt, size int64) (*File, error) {
	f := &File{r: r}
	for at, first := int64(0), (*envelope)(nil); len(f.envelopes) <= 2+MaxWorkers; first = &f.envelopes[0] {
		e, err := readEnvelope(io.NewSectionReader(r, at, size-at), first)
		if err == io.EOF {
			break
		} else if err != nil {
			return nil, err
		}
		if at += int64(envelopeSize); int64(e.Length) > size-at {
			return nil, e.cutShort(size - at)
		}
		f.envelopes, f.bodies, at = append(f.envelopes, e), append(f.bodies, at), at+int64(e.Length)
	}
	if f.HasShares() && len(f.envelopes) < 3 {
		return nil, errNoShares
	}
	return f, nil
}

// HasShares reports whether the file has an outline and shares.
func (f *File) HasShares() bool { return f.envelopes[0].Version == sharedVersion }

// Digest is a number other than 0 that tells the file from others.
func (f *File) Digest() uint64 {
	hash := sha256.New()
	_ = binary.Write(hash, binary.BigEndian, f.envelopes) // a hash takes all
	return binary.BigEndian.Uint64(hash.Sum(nil)) | 1
}

func (f *File) copyBody(w io.Writer, section int) error {
	return f.envelopes[section].copyBody(w, io.NewSectionReader(f.r, f.bodies[section], int64(f.envelopes[section].Length)))
}

func (f *File) body(section int) ([]byte, error) {
	body := bytes.NewBuffer(make([]byte, 0, f.envelopes[section].Length))
	err := f.copyBody(body, section)
	return body.Bytes(), err
}

// VerifyWhole checks the section of the whole plan, without holding it.
func (f *File) VerifyWhole() error { return f.copyBody(io.Discard, 0) }

// Outline reads the outline of a file that has shares.
func (f *File) Outline() (*Outline, error) {
	body, err := f.body(1)
	if err != nil {
		return nil, err
	}
	o, err := DecodeOutline(body)
	if err == nil && len(f.envelopes) != 2+o.Ranks {
		return nil, errNoShares
	}
	return o, err
}

// Share reads the encoded share of one of the outline's ranks.
func (f *File) Share(rank int) ([]byte, error) { return f.body(2 + rank) }
