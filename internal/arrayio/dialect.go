package arrayio

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// census counts the kinds of cell in a row. What is neither a number nor a
// word, such as "1.2.3" or an empty cell, is taken for a damaged number.
type census struct{ cells, numbers, words int }

func takeCensus(text string, separator byte) census {
	var c census
	for _, cell := range split(nil, text, separator) {
		c.cells++
		first, _ := utf8.DecodeRuneInString(cell)
		if _, ok := parseNumber(cell); ok {
			c.numbers++
		} else if cell != "" && (!strings.ContainsAny(cell, "0123456789") || unicode.IsLetter(first)) {
			c.words++
		}
	}
	return c
}

// isData tells a row of the table, even a damaged one, from a title or a
// header. In doubt it is data: an error is better than a row dropped in silence.
func (c census) isData(usual census) bool {
	return c.words == 0 ||
		c.cells == usual.cells && c.words < c.cells && c.words <= usual.words+1 ||
		c.numbers >= max(usual.numbers, 3)
}

// headsIndex recognises the header that pandas and R write, such as ",0,1,2",
// by its empty cell above a column that counts the rows from 0 or 1.
func headsIndex(lines []line, separator byte) bool {
	if c := takeCensus(lines[0].text, separator); c.words == 0 && strings.Contains(lines[0].text, ".") {
		return false // values, whose index is missing
	}
	var column []string
	for _, l := range lines {
		if cells := split(nil, l.text, separator); !l.comment && len(cells) > 0 {
			column = append(column, cells[0])
		}
	}
	if len(column) < 2 || column[0] != "" {
		return false
	}
	start := 0
	if column[1] == "1" {
		start = 1
	}
	for i, cell := range column[1:] {
		if cell != strconv.Itoa(start+i) {
			return false
		}
	}
	return true
}

// numbersColumns says if the first row could be the header "0,1,2" that pandas
// gives three unnamed columns: it is that, and the numbers below are not written so.
func numbersColumns(rows []line) bool {
	if len(rows) < 2 || rows[0].text != "0,1,2" {
		return false
	}
	for _, l := range rows[1:] {
		for _, cell := range split(nil, l.text, ',') {
			if _, err := strconv.Atoi(cell); err == nil && !l.comment {
				return false
			}
		}
	}
	return true
}

// chooseSeparator returns the separator under which the sample is most nearly
// a table of numbers, and the census of its usual row.
func chooseSeparator(sample []line) (separator byte, usual census) {
	best, candidates := -1.0, ";\t, "
	if isDecimalCommaColumn(sample) {
		candidates = ";"
	}
	for _, candidate := range []byte(candidates) {
		var score float64
		var commonest census
		seen := map[census]int{}
		for _, l := range sample {
			if l.comment {
				continue
			}
			c := takeCensus(l.text, candidate)
			if c.numbers == 0 {
				continue
			}
			score += float64(c.numbers*c.numbers) / float64(c.cells)
			if seen[c]++; seen[c] > seen[commonest] || seen[c] == seen[commonest] && c.numbers > commonest.numbers {
				commonest = c
			}
		}
		if score > best {
			best, separator, usual = score, candidate, commonest
		}
	}
	return separator, usual
}

var commaDecimal = regexp.MustCompile(`^\s*[-+]?\d+(,(\d+)([eE][-+]?\d+)?)?\s*$`)

// isDecimalCommaColumn recognises one column such as 1,05 / 2 / -0,5, by a row
// that could not be two whole numbers.
func isDecimalCommaColumn(sample []line) bool {
	proof := false
	for _, l := range sample {
		if l.comment || takeCensus(l.text, ',').numbers == 0 {
			continue
		}
		m := commaDecimal.FindStringSubmatch(l.text)
		if m == nil {
			return false
		}
		proof = proof || len(m[2]) > 1 && m[2][0] == '0' || strings.HasPrefix(strings.TrimSpace(l.text), "-0,")
	}
	return proof
}
