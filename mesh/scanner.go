package mesh

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// scanner reads words, lines and numbers, as text or binary. Its first error
// sticks and ends the input, so callers check ok in loops and err at the end.
type scanner struct {
	data  []byte
	pos   int
	mark  int              // where the last item began
	order binary.ByteOrder // nil while numbers are text
	err   error
}

// scalar is the binary form of a number: 'i', 'u' or 'f', and its bytes.
type scalar struct {
	class byte
	size  int
}

var (
	int32Type   = scalar{'i', 4}
	float32Type = scalar{'f', 4}
	float64Type = scalar{'f', 8}
)

func (s *scanner) ok() bool   { return s.err == nil }
func (s *scanner) more() bool { return s.pos < len(s.data) }

// fail records an error at the last item.
func (s *scanner) fail(format string, args ...any) {
	if s.err != nil {
		return
	}
	place := fmt.Sprintf("byte %d", s.mark)
	if s.order == nil {
		before := s.data[:s.mark]
		place = fmt.Sprintf("line %d", 1+max(bytes.Count(before, []byte("\n")), bytes.Count(before, []byte("\r"))))
	}
	s.err = fmt.Errorf("%s: %s", place, fmt.Sprintf(format, args...))
	s.pos = len(s.data)
}

// line returns the rest of the line, which ends with LF, CRLF or CR.
func (s *scanner) line() string {
	s.mark = s.pos
	for s.more() && s.data[s.pos] != '\n' && s.data[s.pos] != '\r' {
		s.pos++
	}
	text := string(s.data[s.mark:s.pos])
	if bytes.HasPrefix(s.data[s.pos:], []byte("\r\n")) {
		s.pos++
	}
	s.pos = min(s.pos+1, len(s.data))
	return text
}

// word returns the next run of characters that are not space, or "" at the end.
func (s *scanner) word() string {
	for s.more() && s.data[s.pos] <= ' ' {
		s.pos++
	}
	s.mark = s.pos
	for s.more() && s.data[s.pos] > ' ' {
		s.pos++
	}
	return string(s.data[s.mark:s.pos])
}

// float parses a finite number.
func (s *scanner) float(text string) float64 {
	x, err := strconv.ParseFloat(text, 64)
	switch {
	case text == "":
		s.fail("a number is missing; the file may be cut short")
	case err != nil && strings.Contains(text, ","):
		s.fail("%.40q is not a number; this format takes decimal points, and spaces between numbers", text)
	case err != nil || math.IsNaN(x) || math.IsInf(x, 0):
		s.fail("%.40q is not a finite number", text)
	default:
		return x
	}
	return 0
}

// whole converts a number that must be an integer.
func (s *scanner) whole(x float64) int {
	if x != math.Trunc(x) || math.Abs(x) > 1<<53 {
		s.fail("%g is not a whole number in range", x)
		return 0
	}
	return int(x)
}

// take returns the next n bytes, or zeros after an error.
func (s *scanner) take(n int) []byte {
	s.mark = s.pos
	if len(s.data)-s.pos < n {
		s.fail("the file is cut short")
		return make([]byte, n)
	}
	s.pos += n
	return s.data[s.mark:s.pos]
}

// number reads a word, or a value of type t in binary data.
func (s *scanner) number(t scalar) float64 {
	if s.order == nil {
		return s.float(s.word())
	}
	var bits uint64
	switch b := s.take(t.size); t.size {
	case 1:
		bits = uint64(b[0])
	case 2:
		bits = uint64(s.order.Uint16(b))
	case 4:
		bits = uint64(s.order.Uint32(b))
	default:
		bits = s.order.Uint64(b)
	}
	switch unused := 64 - 8*t.size; {
	case t == float32Type:
		return float64(math.Float32frombits(uint32(bits)))
	case t == float64Type:
		return math.Float64frombits(bits)
	case t.class == 'i':
		return float64(int64(bits<<unused) >> unused)
	}
	return float64(bits)
}

// skip passes over a value whatever it holds.
func (s *scanner) skip(t scalar) {
	if s.order != nil {
		s.take(t.size)
	} else if s.word() == "" {
		s.fail("the file is cut short")
	}
}

func (s *scanner) integer(t scalar) int { return s.whole(s.number(t)) }

func (s *scanner) point(t scalar) Vec { return Vec{s.number(t), s.number(t), s.number(t)} }

// count checks a number of items to come against the bytes that are left.
func (s *scanner) count(n int) int {
	if left := len(s.data) - s.pos; n < 0 || n > left {
		s.fail("%d items are announced but %d bytes follow; the file may be cut short", n, left)
		return 0
	}
	return n
}
