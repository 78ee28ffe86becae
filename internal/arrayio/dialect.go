package arrayio

import (
	"regexp"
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
