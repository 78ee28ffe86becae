package diff

import (
	"embed"
	"html/template"
	"io"

	"github.com/fmmplan/fmm/plan"
)

//go:embed page
var pageFiles embed.FS

// chart is one side's bars in columns: its tasks, then its transfers.
type chart struct {
	Rows       []string `json:"rows"`
	Makespan   int64    `json:"makespan"`
	LowerBound float64  `json:"lowerBound"`
	Predicted  bool     `json:"predicted"`

	Row      []int32 `json:"row"`
	Kind     []int32 `json:"kind"` // the operation, or plan.NumOps for a transfer
	Start    []int64 `json:"start"`
	Duration []int64 `json:"duration"`

	// For tasks only.
	Planned []int64    `json:"planned"` // the predicted duration
	Detail  [][5]int32 `json:"detail"`  // level, items and rings
	Twin    []int32    `json:"twin"`
	Change  []int32    `json:"change"`

	Bytes []int64 `json:"bytes"` // for transfers only
}

func (c *chart) addBar(row int32, kind plan.Op, start, end int64) {
	c.Row, c.Kind = append(c.Row, row), append(c.Kind, int32(kind))
	c.Start, c.Duration = append(c.Start, start), append(c.Duration, end-start)
}

func newChart(s *Side) *chart {
	t := s.trace
	c := &chart{
		Rows: s.timeline.Rows, Makespan: t.Makespan(), LowerBound: s.LowerBound * 1e9, Predicted: t.Actual == nil, Twin: s.twins,
		Row: []int32{}, Change: []int32{},
	}
	for i, slot := range t.Slots() {
		task := t.Tasks[i]
		c.addBar(s.timeline.Tasks[i], task.Op, slot.Start, slot.End)
		c.Planned = append(c.Planned, t.Planned[i].End-t.Planned[i].Start)
		c.Detail = append(c.Detail, [5]int32{int32(task.Level), task.Items.Lo, task.Items.Hi, task.Rings.Lo, task.Rings.Hi})
		c.Change = append(c.Change, int32(s.changes[i]))
	}
	for i, x := range t.Transfers {
		c.addBar(s.timeline.Transfers[i], plan.NumOps, x.Start, x.End)
		c.Bytes = append(c.Bytes, x.Bytes)
	}
	return c
}

// WriteHTML writes the report as one page that needs no other file, with a
// Gantt chart of each side on a common axis.
func (r *Report) WriteHTML(w io.Writer) error {
	page, err := template.ParseFS(pageFiles, "page/page.html")
	if err != nil {
		return err
	}
	style, err := pageFiles.ReadFile("page/page.css")
	if err != nil {
		return err
	}
	script, err := pageFiles.ReadFile("page/gantt.js")
	if err != nil {
		return err
	}
	var kinds []string
	for op := range plan.NumOps {
		kinds = append(kinds, op.String())
	}
	return page.Execute(w, map[string]any{
		"Report": r, "Tables": r.tables(), "Style": template.CSS(style), "Script": template.JS(script),
		"Data": map[string]any{"kinds": append(kinds, "transfer"), "charts": []*chart{newChart(r.A), newChart(r.B)}},
	})
}
