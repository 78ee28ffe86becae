package arrayio

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
)

const magic = "\x93NUMPY"

// header describes the data of a .npy array, in format 1.0, 2.0 or 3.0.
type header struct {
	dtype
	fortran bool
	shape   []int
	count   int64 // elements
	length  int64 // bytes before the data
}

// The header is a Python dict, whose keys may come in any order.
var (
	descrKey   = regexp.MustCompile(`['"]descr['"]\s*:\s*(?:['"]([^'"]*)['"]|\[)`)
	fortranKey = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`)
	shapeKey   = regexp.MustCompile(`['"]shape['"]\s*:\s*\(([^)]*)\)`)
)

func readHeader(r io.Reader) (header, error) {
	var h header
	var start [12]byte
	if _, err := io.ReadFull(r, start[:10]); err != nil {
		return h, headerCutShort(err)
	}
	if string(start[:len(magic)]) != magic {
		return h, errors.New("this is not a .npy array")
	}
	switch major := start[6]; major {
	case 1:
		h.length = 10
	case 2, 3:
		h.length = 12
	default:
		return h, fmt.Errorf(".npy format version %d.%d is unknown", major, start[7])
	}
	if _, err := io.ReadFull(r, start[10:h.length]); err != nil {
		return h, headerCutShort(err)
	}
	size := binary.LittleEndian.Uint32(start[8:])
	if size > maxHeaderBytes {
		return h, fmt.Errorf("the .npy header claims to be %d bytes long; the limit is %d", size, maxHeaderBytes)
	}
	dict := make([]byte, size)
	if _, err := io.ReadFull(r, dict); err != nil {
		return h, headerCutShort(err)
	}
	h.length += int64(size)
	err := h.parse(string(dict))
	return h, err
}

func headerCutShort(err error) error {
	if err == io.EOF || err == io.ErrUnexpectedEOF {
		return errors.New("cut short inside the .npy header")
	}
	return err
}

func (h *header) parse(dict string) (err error) {
	descr := descrKey.FindStringSubmatch(dict)
	fortran := fortranKey.FindStringSubmatch(dict)
	shape := shapeKey.FindStringSubmatch(dict)
	if descr == nil || fortran == nil || shape == nil {
		return errors.New("the .npy header is damaged: it lacks descr, fortran_order or shape")
	}
	if h.dtype, err = parseDtype(descr[1]); err != nil {
		return err
	}
	h.fortran, h.count = fortran[1] == "True", 1
	for axis := range strings.FieldsSeq(strings.ReplaceAll(shape[1], ",", " ")) {
		n, err := strconv.Atoi(strings.TrimSuffix(axis, "L")) // Python 2 marks long integers
		if err != nil || n < 0 || len(h.shape) == 64 {
			return fmt.Errorf("the .npy header is damaged: %.40q is not a shape", shape[1])
		}
		if n > 0 && h.count > MaxValues/int64(n) {
			return fmt.Errorf("the header claims the shape %.60q; the limit is %d values", shape[1], int64(MaxValues))
		}
		h.shape = append(h.shape, n)
		h.count *= int64(n)
	}
	return nil
}

// writeHeader starts a C-order array in format 1.0, padded as NumPy pads it.
func writeHeader(w io.Writer, descr string, shape []int) error {
	dict := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': %s, }", descr, formatShape(shape))
	dict += strings.Repeat(" ", 63-(10+len(dict))%64) + "\n"
	start := binary.LittleEndian.AppendUint16([]byte(magic+"\x01\x00"), uint16(len(dict)))
	_, err := w.Write(append(start, dict...))
	return err
}
