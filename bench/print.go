package main

import (
	"fmt"
	"io"
	"text/tabwriter"
)

// table aligns rows of values. Flush prints it.
type table struct{ *tabwriter.Writer }

func newTable(w io.Writer, headings ...any) table {
	t := table{tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)}
	t.row(headings...)
	return t
}

func (t table) row(cells ...any) {
	for i, cell := range cells {
		if i > 0 {
			fmt.Fprint(t, "\t")
		}
		fmt.Fprint(t, cell)
	}
	fmt.Fprintln(t)
}

func scientific(x float64) string { return fmt.Sprintf("%.1e", x) }
func decimal(x float64) string    { return fmt.Sprintf("%.1f", x) }
func ratio(x float64) string      { return fmt.Sprintf("%.2fx", x) }
func mebibytes(n int64) string    { return fmt.Sprintf("%d MiB", (n+1<<19)>>20) }

// against sets a figure beside its target, if it has one.
func against(value, target float64) string {
	switch {
	case target == 0:
		return "-"
	case value > target:
		return fmt.Sprintf("%g MISSED", target)
	}
	return fmt.Sprint(target)
}
