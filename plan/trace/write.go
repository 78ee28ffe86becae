package trace

import (
	"bufio"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/fmmplan/fmm/plan"
)

// Write writes t as Chrome trace JSON, one event a line.
func (t *Trace) Write(w io.Writer) error {
	if err := t.Validate(); err != nil {
		return fmt.Errorf("inconsistent trace: %w", err)
	}
	out := bufio.NewWriterSize(w, 1<<16)
	meta, err := t.writeEvents(out)
	if err != nil {
		return err
	}
	text, err := json.Marshal(meta)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "\"metadata\":%s}\n", text)
	return out.Flush()
}

// writeEvents writes a file up to its metadata, and returns that.
func (t *Trace) writeEvents(w io.Writer) (*metadata, error) {
	sum := crc32.NewIEEE()
	w = io.MultiWriter(w, sum)
	encoder := json.NewEncoder(w)
	separator := []byte("{\"traceEvents\":[\n")
	for e := range t.events {
		if _, err := w.Write(separator); err != nil {
			return nil, err
		}
		if err := encoder.Encode(e); err != nil {
			return nil, err
		}
		separator = append(separator[:0], ',')
	}
	if _, err := io.WriteString(w, "],\"displayTimeUnit\":\"ns\",\n"); err != nil {
		return nil, err
	}
	meta := &metadata{Format: formatName, Version: Version, Source: t.Source, Graph: packGraph(t.Graph),
		Problem: validParams(t.Problem), Settings: validParams(t.Settings), Lanes: validTexts(t.Lanes), Levels: validTexts(t.Levels)}
	err := json.NewEncoder(sum).Encode(meta)
	meta.Checksum = sum.Sum32()
	return meta, err
}

// events yields the names of the rows, the tasks and the transfers.
func (t *Trace) events(yield func(*event) bool) {
	line := t.Timeline()
	if !yield(&event{Phase: "M", Name: "process_name", Process: 1, Args: args{Name: fmt.Sprintf("product (%s)", t.Source)}}) {
		return
	}
	for row, name := range line.Rows {
		if !yield(&event{Phase: "M", Name: "thread_name", Process: 1, Thread: int32(row) + 1, Args: args{Name: validText(name)}}) {
			return
		}
	}
	var (
		id      int32
		planned plannedSlot
		e       = event{Phase: "X", Category: taskCategory, Process: 1}
		work    = map[string]float64{}
	)
	for i, s := range t.Slots() {
		k := t.Tasks[i]
		id, planned.Lane = int32(i), t.Planned[i].Lane
		planned.Start, planned.Duration = microseconds(t.Planned[i].Start, t.Planned[i].End)
		if clear(work); t.Work != nil {
			for u, count := range t.Work[i] {
				if count != 0 {
					work[plan.Unit(u).String()] = count
				}
			}
		}
		e.Name, e.Thread = k.Op.String(), line.Tasks[i]+1
		e.Start, e.Duration = microseconds(s.Start, s.End)
		e.Args = args{Task: &id, Level: k.Level, Items: [2]int32{k.Items.Lo, k.Items.Hi}, Rings: [2]int32{k.Rings.Lo, k.Rings.Hi},
			Rank: k.Rank, Peer: k.Peer, Field: k.Field, Planned: &planned, Work: work}
		if !yield(&e) {
			return
		}
	}
	e.Category, e.Name = transferCategory, transferCategory
	for i, x := range t.Transfers {
		e.Thread, e.Args = line.Transfers[i]+1, args{Name: validText(x.Link), Task: &x.Task, Bytes: x.Bytes}
		e.Start, e.Duration = microseconds(x.Start, x.End)
		if !yield(&e) {
			return
		}
	}
}

// validText is s as it will be read back: JSON holds only valid UTF-8.
func validText(s string) string { return string([]rune(s)) }

func validTexts(texts []string) (valid []string) {
	for _, s := range texts {
		valid = append(valid, validText(s))
	}
	return valid
}

func validParams(params []Param) (valid []Param) {
	for _, p := range params {
		valid = append(valid, Param{validText(p.Name), validText(p.Value)})
	}
	return valid
}
