package arrayio

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// line is a line of text that is not blank.
type line struct {
	number  int
	text    string // without a trailing comment, or a leading comment mark
	comment bool
}

// lineReader yields the lines of a text that are not blank.
type lineReader struct {
	scanner  *bufio.Scanner // of blocks, which spares each line an allocation and two searches
	block    string         // the lines left, with LF for every line end
	unusual  bool           // the block has a NUL or a #
	searched int            // bytes of an unfinished line that are known to hold no line end
	number   int
}

func newLineReader(r io.Reader) *lineReader {
	scanner := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	scanner.Buffer(make([]byte, 1<<16), maxLineBytes)
	lines := &lineReader{scanner: scanner}
	scanner.Split(lines.splitBlocks)
	return lines
}

// splitBlocks yields as many whole lines as there are. A line ends at LF, CRLF or a lone CR.
func (r *lineReader) splitBlocks(data []byte, atEOF bool) (advance int, token []byte, err error) {
	end := len(data)
	if !atEOF {
		fresh := bytes.TrimSuffix(data[r.searched:], []byte("\r")) // its LF may be yet to come
		last := bytes.LastIndexAny(fresh, "\r\n")
		if last < 0 {
			r.searched += len(fresh)
			return 0, nil, nil
		}
		end = r.searched + last + 1
	}
	if r.searched = 0; end == 0 {
		return 0, nil, nil
	}
	return end, data[:end], nil
}

func (r *lineReader) fill() bool {
	if r.block == "" && r.scanner.Scan() {
		r.block = strings.ReplaceAll(strings.ReplaceAll(r.scanner.Text(), "\r\n", "\n"), "\r", "\n")
		r.unusual = strings.Contains(r.block, "\x00") || strings.Contains(r.block, "#")
	}
	return r.block != ""
}

// spreadsheetError matches a cell such as #N/A or #DIV/0!, which is a lost
// value and must not pass for a comment.
var spreadsheetError = regexp.MustCompile(`^#([A-Z/0]+[!?]|N/A|NV|#+[,;\t]-?\d+[.,]?\d*)([\s,;]|$)`)

// next returns io.EOF after the last line.
func (r *lineReader) next() (line, error) {
	for r.fill() {
		var text string
		text, r.block, _ = strings.Cut(r.block, "\n")
		r.number++
		if !r.unusual && len(text) > 0 && (text[0] == '-' || '0' <= text[0] && text[0] <= '9') {
			return line{number: r.number, text: text}, nil
		}
		if strings.IndexByte(text, 0) >= 0 {
			return line{}, fmt.Errorf("line %d holds binary data; the file is neither .npy nor text", r.number)
		}
		trimmed := strings.TrimSpace(text)
		if strings.TrimLeft(trimmed, ",;\" \t") == "" {
			continue
		}
		switch trimmed[0] {
		case '#', '%', '!', '/', '`':
			if !spreadsheetError.MatchString(trimmed) {
				return line{r.number, strings.TrimLeft(trimmed, "#%!/` "), true}, nil
			}
		}
		if i := strings.IndexByte(text, '#'); i > 0 && isBlank(text[i-1]) && !spreadsheetError.MatchString(text[i:]) {
			text = text[:i]
		}
		return line{number: r.number, text: text}, nil
	}
	switch err := r.scanner.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return line{}, fmt.Errorf("line %d is longer than the limit of %d bytes", r.number+1, maxLineBytes)
	case err != nil:
		return line{}, err
	}
	return line{}, io.EOF
}

func isBlank(c byte) bool { return c == ' ' || c == '\t' }

// spacedComplex matches "1 + 2i", as MATLAB and Julia print it, and printf's "1 +2i".
var spacedComplex = regexp.MustCompile(`((?:^| )[-+]?[\d.]+(?:[eE][-+]?\d+)?) +([-+]) *([\d.]+(?:[eE][-+]?\d+)?[ij])`)

// split appends the cells of text, less any empty ones at the end. A separator
// of ' ' means any run of spaces and tabs. Quotes and parentheses group.
func split(cells []string, text string, separator byte) []string {
	if separator == ' ' && strings.IndexByte(text, '\t') >= 0 {
		text = strings.ReplaceAll(text, "\t", " ")
	}
	if separator == ' ' && (strings.IndexByte(text, 'i') >= 0 || strings.IndexByte(text, 'j') >= 0) {
		text = spacedComplex.ReplaceAllString(text, "$1$2$3")
	}
	for {
		for text != "" && isBlank(text[0]) && (separator != '\t' || text[0] == ' ') {
			text = text[1:]
		}
		if text == "" {
			break
		}
		end := 0
		switch text[0] {
		case '"':
			end = strings.IndexByte(text[1:], '"') + 1
		case '(':
			end = max(strings.IndexByte(text[:min(len(text), 128)], ')'), 0)
		}
		if i := strings.IndexByte(text[end:], separator); i >= 0 {
			end += i
		} else {
			end = len(text)
		}
		cell := strings.TrimSpace(text[:end])
		if len(cell) >= 2 && cell[0] == '"' && cell[len(cell)-1] == '"' {
			cell = strings.TrimSpace(cell[1 : len(cell)-1])
		}
		cells = append(cells, cell)
		text = text[min(end+1, len(text)):]
	}
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return cells
}
