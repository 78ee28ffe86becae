package diff

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/fmmplan/fmm/internal/spell"
	"github.com/fmmplan/fmm/plan/trace"
)

// A table is one section of the report, for the text and the page alike.
type table struct {
	Head []string // the first is the title
	Rows []row
}

type row struct {
	Cells  []string
	Marked bool // A and B differ in a parameter
}

func (t *table) add(cells ...string) { t.Rows = append(t.Rows, row{Cells: cells}) }

// absent fills a cell that has no value.
const absent = "-"

func (r *Report) tables() []table {
	tables := []table{r.scheduleTable(), r.parameterTable()}
	if c := r.Changes; c != nil {
		t := table{Head: []string{"Tasks", "count"}}
		t.add("in both", strconv.Itoa(c.Common))
		t.add("  moved to another worker", strconv.Itoa(c.Moved))
		t.add("  reordered on their worker", strconv.Itoa(c.Reordered))
		t.add("  claimed at run time", strconv.Itoa(c.Floating))
		t.add("only in A", strconv.Itoa(c.OnlyA))
		t.add("only in B", strconv.Itoa(c.OnlyB))
		tables = append(tables, t)
	}
	return append(tables, r.kindTable(), r.workerTable())
}

func (r *Report) parameterTable() table {
	t := table{Head: []string{"Parameters", "A", "B"}}
	for _, p := range r.Parameters {
		t.Rows = append(t.Rows, row{[]string{p.Name, cmp.Or(p.A, absent), cmp.Or(p.B, absent)}, p.A != p.B})
	}
	return t
}

func (r *Report) scheduleTable() table {
	t := table{Head: []string{"Schedule", "A " + string(r.A.Source), "B " + string(r.B.Source), "B/A"}}
	add := func(name string, format func(float64) string, value func(*Side) float64) {
		a, b := value(r.A), value(r.B)
		t.add(name, format(a), format(b), ratio(b, a))
	}
	time := spell.Seconds
	add("makespan", time, func(s *Side) float64 { return s.Makespan })
	if r.A.Source != trace.Predicted || r.B.Source != trace.Predicted {
		add("predicted makespan", time, func(s *Side) float64 { return s.Predicted })
	}
	add("lower bound", time, func(s *Side) float64 { return s.LowerBound })
	add("  critical path", time, func(s *Side) float64 { return s.CriticalPath })
	add("  work per worker", time, func(s *Side) float64 { return s.Work / float64(len(s.Workers)) })
	t.add("makespan / lower bound", ratio(r.A.Makespan, r.A.LowerBound), ratio(r.B.Makespan, r.B.LowerBound), "")
	add("tasks", func(n float64) string { return fmt.Sprintf("%.0f", n) }, func(s *Side) float64 { return float64(s.Tasks) })
	add("bytes across workers", formatBytes, func(s *Side) float64 { return float64(s.BytesAcrossWorkers) })
	if r.A.BytesOverLinks+r.B.BytesOverLinks > 0 {
		add("bytes over links", formatBytes, func(s *Side) float64 { return float64(s.BytesOverLinks) })
	}
	return t
}

func (r *Report) kindTable() table {
	byOrder := func(k, l Kind) int { return k.sums.Compare(l.sums) }
	kinds := slices.Concat(r.A.Kinds, r.B.Kinds)
	slices.SortFunc(kinds, byOrder)
	kinds = slices.CompactFunc(kinds, func(k, l Kind) bool { return byOrder(k, l) == 0 })
	t := table{Head: []string{"Time by kind of task"}}
	for _, k := range kinds {
		t.add(k.Name)
	}
	for side, s := range []*Side{r.A, r.B} {
		letter := string(rune('A' + side))
		head := []string{letter + " tasks", letter + " predicted", letter + " " + string(s.Source), "ratio"}
		if s.Source == trace.Predicted {
			head = head[:2]
		}
		t.Head = append(t.Head, head...)
		for i, kind := range kinds {
			cells := []string{"0", absent, absent, absent}
			if j, found := slices.BinarySearchFunc(s.Kinds, kind, byOrder); found {
				k := s.Kinds[j]
				cells = []string{strconv.Itoa(k.Tasks), spell.Seconds(k.Predicted), spell.Seconds(k.Actual), ratio(k.Actual, k.Predicted)}
			}
			t.Rows[i].Cells = append(t.Rows[i].Cells, cells[:len(head)]...)
		}
	}
	return t
}

func (r *Report) workerTable() table {
	t := table{Head: []string{"Idle time", "A tasks", "A idle", "share", "B tasks", "B idle", "share"}}
	for i := range max(len(r.A.Workers), len(r.B.Workers)) {
		var names, cells []string
		for _, s := range []*Side{r.A, r.B} {
			if i >= len(s.Workers) {
				cells = append(cells, absent, absent, absent)
				continue
			}
			w := s.Workers[i]
			names = append(names, w.Name)
			cells = append(cells, strconv.Itoa(w.Tasks), spell.Seconds(w.Idle), fmt.Sprintf("%.1f%%", 100*w.Idle/max(s.Makespan, 1e-9)))
		}
		t.add(append([]string{strings.Join(slices.Compact(names), " / ")}, cells...)...)
	}
	return t
}

func ratio(x, y float64) string {
	if y == 0 {
		return absent
	}
	return fmt.Sprintf("%.3f", x/y)
}

func formatBytes(n float64) string { return spell.Bytes(int64(n)) }
