package plan

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"unsafe"

	"github.com/vmihailenco/msgpack/v5"
)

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
	Steep         bool    `msgpack:"steep,omitempty"`
	Coarse        bool    `msgpack:"coarse,omitempty"`
}

// chunkBytes is the most that one msgpack bin of a table holds.
const chunkBytes = 1 << 24

// Write encodes p as a whole. The same plan always gives the same bytes.
func (p *Plan) Write(w io.Writer) error {
	body, err := p.encode()
	if err != nil {
		return err
	}
	if p.Steep || p.Coarse {
		return writeSection(w, methodVersion, body)
	}
	return writeSection(w, wholeVersion, body)
}

func (p *Plan) encode() ([]byte, error) {
	e := newEncoder(24*(len(p.Sources)+len(p.Targets)) + 1<<20)
	e.head(p)
	for _, pass := range p.Passes {
		e.tables(pass.Tasks, pass.Slots)
	}
	return e.body.Bytes(), e.err
}

// encoder writes the body of a section, and keeps the first error.
type encoder struct {
	*msgpack.Encoder
	body bytes.Buffer
	err  error
}

// newEncoder expects a body of about this size.
func newEncoder(size int) *encoder {
	e := &encoder{}
	e.body.Grow(size)
	e.Encoder = msgpack.NewEncoder(&e.body)
	return e
}

// head encodes all of a plan but its passes.
func (e *encoder) head(p *Plan) {
	c := p.Root.Corner
	e.err = e.Encode(&header{real(p.K), imag(p.K), p.Tol, p.Dipoles, p.Gradient, int64(p.RHS), c[0], c[1], c[2],
		p.Root.Edge, p.Cutoff, p.Eps, p.Double, p.MeasuredError, int64(p.Ranks), int64(p.Workers), p.Steep, p.Coarse})
	e.tables(p.Platform, p.Levels, p.Sources, p.Targets)
}

// tables encodes slices of fixed-size records, each as an array of little-endian chunks.
func (e *encoder) tables(tables ...any) {
	for _, table := range tables {
		data, err := binary.Append(nil, binary.LittleEndian, flat(table))
		e.err = cmp.Or(e.err, err, e.EncodeArrayLen((len(data)+chunkBytes-1)/chunkBytes))
		for chunk := range slices.Chunk(data, chunkBytes) {
			e.err = cmp.Or(e.err, e.EncodeBytes(chunk))
		}
	}
}

// flat views the long kinds of table as plain numbers, for which package binary is quick.
func flat(table any) any {
	switch t := table.(type) {
	case [][3]float64:
		return unsafe.Slice((*float64)(unsafe.Pointer(unsafe.SliceData(t))), 3*len(t))
	case []Span:
		return unsafe.Slice((*int32)(unsafe.Pointer(unsafe.SliceData(t))), 2*len(t))
	}
	return table
}

// decoder reads tables until the first error.
type decoder struct {
	*msgpack.Decoder
	body []byte
	rest *bytes.Reader
	err  error
}

func newDecoder(body []byte) *decoder {
	d := &decoder{body: body, rest: bytes.NewReader(body)}
	d.Decoder = msgpack.NewDecoder(d.rest)
	d.DisallowUnknownFields(true)
	return d
}

// end returns the first error, of which data that is left over is one.
func (d *decoder) end() error {
	if d.err == nil && d.rest.Len() > 0 {
		return errors.New("data follows the last table")
	}
	return d.err
}

func decode(body []byte) (*Plan, error) {
	d := newDecoder(body)
	p := d.head()
	for d.err == nil && d.rest.Len() > 0 && len(p.Passes) < 2 {
		p.Passes = append(p.Passes, Pass{readTable[Task](d), readTable[Slot](d)})
	}
	return p, d.end()
}

// head decodes all of a plan but its passes.
func (d *decoder) head() *Plan {
	var h header
	if d.err = d.Decode(&h); d.err == nil && !(h.MeasuredError >= 0 && h.MeasuredError <= MaxTol) {
		d.err = errors.New("the measured error is out of range")
	}
	narrow := func(n int64) int { return int(max(0, min(n, 1<<30))) }
	p := &Plan{
		Problem:       Problem{K: complex(h.KReal, h.KImag), Tol: h.Tol, Dipoles: h.Dipoles, Gradient: h.Gradient, RHS: narrow(h.RHS)},
		Method:        Method{Cutoff: h.Cutoff, Eps: h.Eps, Double: h.Double, Steep: h.Steep, Coarse: h.Coarse},
		MeasuredError: h.MeasuredError, Ranks: narrow(h.Ranks), Workers: narrow(h.Workers),
	}
	p.Root.Corner, p.Root.Edge = [3]float64{h.CornerX, h.CornerY, h.CornerZ}, h.Edge
	p.Platform, p.Levels = readTable[byte](d), readTable[Level](d)
	p.Sources, p.Targets = readTable[[3]float64](d), readTable[[3]float64](d)
	return p
}

// readTable returns nil for an empty table.
func readTable[T any](d *decoder) []T {
	data := d.chunks()
	var record T
	if size := binary.Size(record); len(data)%size != 0 {
		d.err = errors.New("a table ends within a record")
	} else if len(data) > 0 {
		table := make([]T, len(data)/size)
		_, d.err = binary.Decode(data, binary.LittleEndian, flat(table))
		return table
	}
	return nil
}

// chunks joins the chunks of one table.
func (d *decoder) chunks() []byte {
	var count, size int
	var chunks [][]byte
	if d.err == nil {
		count, d.err = d.DecodeArrayLen()
	}
	for ; count > 0 && d.err == nil; count-- {
		if size, d.err = d.DecodeBytesLen(); d.err == nil && (size < 0 || size > d.rest.Len()) {
			d.err = errors.New("a table claims more bytes than the file holds")
		}
		if d.err == nil && size > 0 {
			chunks = append(chunks, d.body[len(d.body)-d.rest.Len():][:size])
			_, d.err = d.rest.Seek(int64(size), io.SeekCurrent)
		}
	}
	switch {
	case d.err != nil:
		return nil
	case len(chunks) == 1:
		return chunks[0]
	}
	return bytes.Join(chunks, nil)
}
