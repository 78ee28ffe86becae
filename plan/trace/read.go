package trace

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/fmmplan/fmm/plan"
)

// ErrNotTrace is the error for input that does not even begin as a trace does.
var ErrNotTrace = errors.New("not a trace: it does not begin with a JSON object")

var errTooLarge = fmt.Errorf("the trace is over the limit of %d MiB", MaxFileBytes>>20)

// Load reads the trace in a file. Its errors name the file.
func Load(path string) (*Trace, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	var size int64
	if info, err := f.Stat(); err == nil {
		size = info.Size()
	}
	t, err := read(f, size)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return t, nil
}

// Read reads what Write wrote, however the JSON has been laid out since. It
// refuses a trace that is cut short, altered or of a later version.
func Read(r io.Reader) (*Trace, error) { return read(r, 0) }

// read takes the input's size too, or 0 if that is unknown.
func read(r io.Reader, size int64) (*Trace, error) {
	in := bufio.NewReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	head, err := in.Peek(512)
	switch {
	case err != nil && err != io.EOF:
		return nil, err
	case !bytes.HasPrefix(bytes.TrimSpace(head), []byte("{")):
		return nil, ErrNotTrace
	case size > MaxFileBytes:
		return nil, errTooLarge
	}
	text := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	if _, err := text.ReadFrom(io.LimitReader(in, MaxFileBytes+1)); err != nil {
		return nil, err
	}
	if text.Len() > MaxFileBytes {
		return nil, errTooLarge
	}
	return decode(text.Bytes())
}

func decode(text []byte) (*Trace, error) {
	t := new(Trace)
	file := struct {
		Events   eventReader `json:"traceEvents"`
		Metadata metadata    `json:"metadata"`
	}{Events: eventReader{trace: t}}
	err := json.Unmarshal(text, &file)
	meta := &file.Metadata
	var syntax *json.SyntaxError
	switch isSyntax := errors.As(err, &syntax); {
	case isSyntax && int(syntax.Offset) >= len(text):
		return nil, fmt.Errorf("the trace is cut short after %d bytes", len(text))
	case isSyntax:
		return nil, fmt.Errorf("line %d: %w", 1+bytes.Count(text[:syntax.Offset], []byte("\n")), err)
	case meta.Format != formatName:
		return nil, fmt.Errorf("this JSON is not a trace of a product: its metadata lacks \"format\": %q", formatName)
	case meta.Version != Version && (meta.Version != 0 || err == nil): // an unreadable one is an alteration
		return nil, fmt.Errorf("the trace is of version %d, and this program reads version %d", meta.Version, Version)
	}
	t.Source, t.Problem, t.Settings, t.Lanes, t.Levels = meta.Source, meta.Problem, meta.Settings, meta.Lanes, meta.Levels
	if t.Source == Predicted {
		t.Actual = nil
	}
	if err = errors.Join(err, file.Events.err); err == nil {
		err = t.verify(meta)
	}
	if err != nil {
		return nil, fmt.Errorf("the trace has been altered: %w", err)
	}
	return t, nil
}

// verify adds the graph to a decoded trace and checks the whole.
func (t *Trace) verify(meta *metadata) (err error) {
	if t.Graph, err = unpackGraph(meta.Graph, len(t.Tasks)); err != nil {
		return err
	}
	if err := t.Validate(); err != nil {
		return err
	}
	again, err := t.writeEvents(io.Discard)
	if err == nil && again.Checksum != meta.Checksum {
		return errors.New("its checksum does not match")
	}
	return err
}

// eventReader adds events to a trace one by one. It holds back its error, which
// means nothing until the file's format and version are known.
type eventReader struct {
	trace *Trace
	err   error
}

func (r *eventReader) UnmarshalJSON(text []byte) error {
	events := json.NewDecoder(bytes.NewReader(text))
	if token, _ := events.Token(); token != json.Delim('[') {
		r.err = errors.New("traceEvents is not an array")
	}
	work := map[string]float64{}
	for i := 0; r.err == nil && events.More(); i++ {
		clear(work)
		e := event{Args: args{Work: work}}
		err := events.Decode(&e)
		if err == nil {
			err = r.trace.add(&e)
		}
		if err != nil {
			r.err = fmt.Errorf("event %d: %w", i, err)
		}
	}
	return nil
}

var (
	opsByName   = byName(plan.NumOps)
	unitsByName = byName(plan.NumUnits)
)

func byName[T interface {
	~uint8
	fmt.Stringer
}](count T) map[string]T {
	values := map[string]T{}
	for v := T(0); v < count; v++ {
		values[v.String()] = v
	}
	return values
}

// add takes in a task or a transfer. Other events are only for viewers.
func (t *Trace) add(e *event) error {
	a := &e.Args
	start, end := nanoseconds(e.Start, e.Duration)
	switch {
	case e.Category != taskCategory && e.Category != transferCategory:
		return nil
	case a.Task == nil:
		return errors.New("it names no task")
	case e.Category == transferCategory:
		t.Transfers = append(t.Transfers, Transfer{Link: a.Name, Task: *a.Task, Bytes: a.Bytes, Start: start, End: end})
		return nil
	case int(*a.Task) != len(t.Tasks):
		return fmt.Errorf("task %d stands where task %d should", *a.Task, len(t.Tasks))
	case a.Planned == nil:
		return errors.New("it has no planned slot")
	}
	op, ok := opsByName[e.Name]
	if !ok {
		return fmt.Errorf("unknown operation %.40q", e.Name)
	}
	var work plan.Work
	for name, count := range a.Work {
		unit, ok := unitsByName[name]
		if !ok {
			return fmt.Errorf("unknown unit of work %.40q", name)
		}
		work[unit] = count
	}
	if t.Work == nil && len(a.Work) > 0 {
		t.Work = make([]plan.Work, len(t.Tasks))
	}
	if t.Work != nil {
		t.Work = append(t.Work, work)
	}
	t.Tasks = append(t.Tasks, plan.Task{Op: op, Level: a.Level, Items: plan.Span{Lo: a.Items[0], Hi: a.Items[1]}, Rings: plan.Span{Lo: a.Rings[0], Hi: a.Rings[1]},
		Rank: a.Rank, Peer: a.Peer, Field: a.Field})
	t.Actual = append(t.Actual, plan.Slot{Lane: e.Thread - 1, Start: start, End: end})
	start, end = nanoseconds(a.Planned.Start, a.Planned.Duration)
	t.Planned = append(t.Planned, plan.Slot{Lane: a.Planned.Lane, Start: start, End: end})
	return nil
}
