package plan

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"unsafe"

	"github.com/vmihailenco/msgpack/v5"
)

// Version is the format that Write produces.
const Version = 1

// Magic begins every plan file: the msgpack string "fmmplan".
const Magic = "\xa7fmmplan"

// envelope starts a file. Its values are msgpack of fixed width, so that they can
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

func seal(version uint32, body []byte) envelope {
	return envelope{[len(Magic)]byte([]byte(Magic)), 0xce, version, 0xcf, uint64(len(body)),
		[2]byte{0xc4, sha256.Size}, sha256.Sum256(body)}
}

// header holds the scalars of a plan. It has no slices, maps or narrow integers,
// so no file can make the decoder allocate, recurse or truncate.
type header struct {
	KReal         float64 `msgpack:"k_real"`
	KImag         float64 `msgpack:"k_imag"`
	Tol           float64 `msgpack:"tol"`
	Dipoles       bool    `msgpack:"dipoles"`
	Gradient      bool    `msgpack:"gradient"`
	RHS           int64   `msgpack:"rhs"`
	CornerX       float64 `msgpack:"corner_x"`
	CornerY       float64 `msgpack:"corner_y"`
	CornerZ       float64 `msgpack:"corner_z"`
	Edge          float64 `msgpack:"edge"`
	Cutoff        float64 `msgpack:"cutoff"`
	Eps           float64 `msgpack:"eps"`
	Double        bool    `msgpack:"double"`
	MeasuredError float64 `msgpack:"measured_error"`
	Ranks         int64   `msgpack:"ranks"`
	Workers       int64   `msgpack:"workers"`
}

// chunkBytes is the most that one msgpack bin of a table holds.
const chunkBytes = 1 << 24

// Write encodes p. The same plan always gives the same bytes.
func (p *Plan) Write(w io.Writer) error {
	var body bytes.Buffer
	body.Grow(24*(len(p.Sources)+len(p.Targets)) + 1<<20)
	e := msgpack.NewEncoder(&body)
	c := p.Root.Corner
	err := e.Encode(&header{real(p.K), imag(p.K), p.Tol, p.Dipoles, p.Gradient, int64(p.RHS), c[0], c[1], c[2],
		p.Root.Edge, p.Cutoff, p.Eps, p.Double, p.MeasuredError, int64(p.Ranks), int64(p.Workers)})
	tables := []any{p.Platform, p.Levels, flat(p.Sources), flat(p.Targets)}
	for _, pass := range p.Passes {
		tables = append(tables, pass.Tasks, pass.Slots)
	}
	for _, table := range tables {
		err = errors.Join(err, writeTable(e, table))
	}
	if err != nil {
		return err
	}
	if err := binary.Write(w, binary.BigEndian, seal(Version, body.Bytes())); err != nil {
		return err
	}
	_, err = body.WriteTo(w)
	return err
}

// writeTable encodes a slice of fixed-size records as an array of little-endian chunks.
func writeTable(e *msgpack.Encoder, table any) error {
	data, err := binary.Append(nil, binary.LittleEndian, table)
	err = errors.Join(err, e.EncodeArrayLen((len(data)+chunkBytes-1)/chunkBytes))
	for chunk := range slices.Chunk(data, chunkBytes) {
		err = errors.Join(err, e.EncodeBytes(chunk))
	}
	return err
}

// flat views points as their coordinates, for which package binary is quick.
func flat(points [][3]float64) []float64 {
	return unsafe.Slice((*float64)(unsafe.Pointer(unsafe.SliceData(points))), 3*len(points))
}

// Read decodes a plan after checking its magic, version, length and checksum.
// It allocates in proportion to the bytes that r really holds. Open validates the rest.
func Read(r io.Reader) (*Plan, error) {
	var body bytes.Buffer
	if _, err := Verify(r, &body); err != nil {
		return nil, err
	}
	p, err := decode(body.Bytes())
	if err != nil {
		return nil, fmt.Errorf("the plan is malformed: %w", err)
	}
	return p, nil
}

// Verify checks a file's magic, version, length and checksum while it copies the
// body to w. It returns the checksum, which tells plans apart.
func Verify(r io.Reader, w io.Writer) (sum []byte, err error) {
	start := make([]byte, binary.Size(envelope{}))
	n, err := io.ReadFull(r, start)
	var found envelope
	_, _ = binary.Decode(start, binary.BigEndian, &found) // start has the right size
	switch {
	case errors.Is(err, io.EOF):
		return nil, errors.New("the file is empty, and not a plan")
	case err != nil && !errors.Is(err, io.ErrUnexpectedEOF):
		return nil, err
	case !bytes.HasPrefix([]byte(Magic), start[:min(n, len(Magic))]):
		return nil, errors.New("not a plan file: it does not begin as one that fmmplan build writes")
	case err != nil:
		return nil, fmt.Errorf("the plan is cut short after %d bytes", n)
	case found.Version > Version:
		return nil, fmt.Errorf("the plan has format version %d, and this program reads up to version %d: use a later release",
			found.Version, Version)
	}
	hash := sha256.New()
	length, err := io.Copy(io.MultiWriter(hash, w), io.LimitReader(r, int64(min(found.Length, 1<<62))+1))
	want := seal(Version, nil)
	want.Length, want.Sum = uint64(length), [sha256.Size]byte(hash.Sum(nil))
	switch {
	case err != nil:
		return nil, err
	case want.Length < found.Length:
		return nil, fmt.Errorf("the plan is cut short: its body has %d of %d bytes", length, found.Length)
	case found != want:
		return nil, errors.New("the plan has been altered or damaged: its checksum does not match")
	}
	return found.Sum[:], nil
}

// decoder reads tables until the first error.
type decoder struct {
	*msgpack.Decoder
	body []byte
	rest *bytes.Reader
	err  error
}

func decode(body []byte) (*Plan, error) {
	d := decoder{body: body, rest: bytes.NewReader(body)}
	d.Decoder = msgpack.NewDecoder(d.rest)
	d.DisallowUnknownFields(true)
	var h header
	if err := d.Decode(&h); err != nil {
		return nil, err
	}
	narrow := func(n int64) int { return int(max(0, min(n, 1<<30))) }
	p := &Plan{
		Problem:       Problem{K: complex(h.KReal, h.KImag), Tol: h.Tol, Dipoles: h.Dipoles, Gradient: h.Gradient, RHS: narrow(h.RHS)},
		Method:        Method{Cutoff: h.Cutoff, Eps: h.Eps, Double: h.Double},
		MeasuredError: h.MeasuredError, Ranks: narrow(h.Ranks), Workers: narrow(h.Workers),
	}
	p.Root.Corner, p.Root.Edge = [3]float64{h.CornerX, h.CornerY, h.CornerZ}, h.Edge
	p.Platform, p.Levels = readTable[byte](&d), readTable[Level](&d)
	p.Sources, p.Targets = readTable[[3]float64](&d), readTable[[3]float64](&d)
	for d.err == nil && d.rest.Len() > 0 {
		if len(p.Passes) == 2 {
			return nil, errors.New("data follows the last pass")
		}
		p.Passes = append(p.Passes, Pass{readTable[Task](&d), readTable[Slot](&d)})
	}
	if d.err == nil && !(p.MeasuredError >= 0 && p.MeasuredError <= MaxTol) {
		return nil, errors.New("the measured error is out of range")
	}
	return p, d.err
}

// readTable returns nil for an empty table.
func readTable[T any](d *decoder) []T {
	data := d.chunks()
	var record T
	if size := binary.Size(record); len(data)%size != 0 {
		d.err = errors.New("a table ends within a record")
	} else if len(data) > 0 {
		table := make([]T, len(data)/size)
		var into any = table
		if points, ok := into.([][3]float64); ok {
			into = flat(points)
		}
		_, d.err = binary.Decode(data, binary.LittleEndian, into)
		return table
	}
	return nil
}

// chunks joins the chunks of one table.
func (d *decoder) chunks() (data []byte) {
	var count, size int
	if d.err == nil {
		count, d.err = d.DecodeArrayLen()
	}
	for ; count > 0 && d.err == nil; count-- {
		if size, d.err = d.DecodeBytesLen(); d.err == nil && (size < 0 || size > d.rest.Len()) {
			d.err = errors.New("a table claims more bytes than the file holds")
		}
		if d.err == nil {
			data = append(data, d.body[len(d.body)-d.rest.Len():][:size]...)
			_, d.err = d.rest.Seek(int64(size), io.SeekCurrent)
		}
	}
	if d.err != nil {
		return nil
	}
	return data
}
