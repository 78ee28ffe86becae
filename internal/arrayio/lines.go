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
	scanner *bufio.Scanner
	number  int
}

func newLineReader(r io.Reader) *lineReader {
	scanner := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	scanner.Buffer(make([]byte, 1<<16), maxLineBytes)
	scanner.Split(splitLines)
	return &lineReader{scanner: scanner}
}

// splitLines ends a line at LF, CRLF or a lone CR.
func splitLines(data []byte, atEOF bool) (advance int, token []byte, err error) {
	end := bytes.IndexByte(data, '\n')
	if end < 0 {
		end = len(data)
	}
	if cr := bytes.IndexByte(data[:max(end-1, 0)], '\r'); cr >= 0 {
		return cr + 1, data[:cr], nil
	}
	return bufio.ScanLines(data, atEOF)
}

// spreadsheetError matches a cell such as #N/A or #DIV/0!, which is a lost
// value and must not pass for a comment.
var spreadsheetError = regexp.MustCompile(`^#([A-Z/0]+[!?]|N/A|NV|#+[,;\t]-?\d+[.,]?\d*)([\s,;]|$)`)

// next returns io.EOF after the last line.
func (r *lineReader) next() (line, error) {
	for r.scanner.Scan() {
		r.number++
		text := r.scanner.Text()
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

// split appends the cells of text, less any empty ones at the end. A separator
// of ' ' means any run of spaces and tabs. Quotes and parentheses group.
func split(cells []string, text string, separator byte) []string {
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
		for end < len(text) && text[end] != separator && (separator != ' ' || text[end] != '\t') {
			end++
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
