package diff

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode/utf8"
)

// WriteText writes the report for a terminal. A star marks each parameter that differs.
func (r *Report) WriteText(w io.Writer) error {
	var text strings.Builder
	fmt.Fprintf(&text, "A: %s (%s)\nB: %s (%s)\n", printable(r.A.Name), r.A.Source, printable(r.B.Name), r.B.Source)
	for _, note := range r.Notes {
		fmt.Fprintf(&text, "Note: %s\n", printable(note))
	}
	for _, t := range r.tables() {
		columns := tabwriter.NewWriter(&text, 0, 0, 3, ' ', 0)
		fmt.Fprintf(columns, "\n%s\n", strings.Join(t.Head, "\t"))
		for _, row := range t.Rows {
			separator := "  "
			if row.Marked {
				separator = "* "
			}
			for _, cell := range row.Cells {
				fmt.Fprint(columns, separator, printable(cell))
				separator = "\t"
			}
			fmt.Fprintln(columns)
		}
		if err := columns.Flush(); err != nil {
			return err
		}
	}
	_, err := io.WriteString(w, text.String())
	return err
}

// printable quotes text that would otherwise steer the terminal or the columns.
func printable(s string) string {
	if !utf8.ValidString(s) || strings.ContainsFunc(s, func(r rune) bool { return !strconv.IsGraphic(r) }) {
		return strconv.QuoteToGraphic(s)
	}
	return s
}
