package trace

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/fmmplan/fmm/plan"
)

const ms = int64(time.Millisecond)

func slot(lane int32, start, end int64) plan.Slot {
	return plan.Slot{Lane: lane, Start: start * ms, End: end * ms}
}

// sample is a load, a translation, two floating near tasks and a store.
func sample(source Source) *Trace {
	t := &Trace{
		Source:   source,
		Problem:  []Param{{"k", "2.5+1i"}, {"<b>\"name\"\n", "π"}},
		Settings: []Param{{"schedule", "static"}},
		Lanes:    Workers(2),
		Levels:   []string{"", "", "plane wave"},
		Tasks: []plan.Task{{Op: plan.Load, Items: plan.Span{Hi: 100}}, {Op: plan.Translate, Level: 2, Items: plan.Span{Lo: 3, Hi: 9}, Rings: plan.Span{Lo: 1, Hi: 4}},
			{Op: plan.Near}, {Op: plan.Near}, {Op: plan.Store}},
		Graph:     &plan.Graph{First: []int32{0, 0, 1, 2, 3, 6}, Pred: []int32{0, 0, 0, 1, 2, 3}, Bytes: []int64{10, 20, 30, 1 << 40, 0, 60}},
		Planned:   []plan.Slot{slot(0, 0, 1), slot(0, 3, 6), slot(plan.Floating, 1, 3), slot(plan.Floating, 1, 6), slot(0, 6, 7)},
		Work:      []plan.Work{{}, {plan.UnitTask: 1, plan.UnitDiagonal32: 1e9 / 3.}, {plan.UnitPair64: 5}, {}, {}},
		Transfers: []Transfer{{Link: "pcie", Task: 1, Bytes: 4096, Start: 1001, End: 2003}},
	}
	if source != Predicted {
		t.Actual = []plan.Slot{{Start: 7, End: ms + 1}, slot(1, 2, 19), slot(0, 2, 4), slot(0, 4, 9), slot(1, 19, 20)}
	}
	return t
}

func encoded(t testing.TB, trace *Trace) string {
	var file strings.Builder
	if err := trace.Write(&file); err != nil {
		t.Fatal(err)
	}
	return file.String()
}

func TestRoundTripSurvivesReformatting(t *testing.T) {
	for _, source := range []Source{Predicted, Measured, Simulated} {
		want := sample(source)
		file := encoded(t, want)
		var tree any
		if err := json.Unmarshal([]byte(file), &tree); err != nil {
			t.Fatal(err)
		}
		sorted, _ := json.MarshalIndent(tree, "", "\t")
		utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(file)
		for name, text := range map[string]string{
			"as written": file, "keys sorted": string(sorted), "UTF-16": utf16,
			"Windows": "\ufeff\r\n" + strings.ReplaceAll(file, "\n", "\r\n"),
		} {
			if got, err := Read(strings.NewReader(text)); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("%s, %s: got %+v, %v", source, name, got, err)
			}
		}
	}
}

func TestNamesNeedNotBeUTF8(t *testing.T) {
	trace := sample(Measured)
	trace.Lanes[0], trace.Transfers[0].Link, trace.Problem[0].Value = "caf\xe9", "\xff", "\xfe"
	if got, err := Read(strings.NewReader(encoded(t, trace))); err != nil || got.Lanes[0] != "caf\ufffd" {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestViewersSeeCompleteEvents(t *testing.T) {
	var file struct{ TraceEvents []map[string]any }
	if err := json.Unmarshal([]byte(encoded(t, sample(Measured))), &file); err != nil {
		t.Fatal(err)
	}
	i := slices.IndexFunc(file.TraceEvents, func(e map[string]any) bool { return e["name"] == "translate" })
	if e := file.TraceEvents[i]; e["ph"] != "X" || e["ts"] != 2000.0 || e["dur"] != 17000.0 || e["tid"] != 2.0 {
		t.Errorf("event %v", e)
	}
}

func TestEveryCutIsRefused(t *testing.T) {
	file := strings.TrimSpace(encoded(t, sample(Measured)))
	for n := 1; n < len(file); n++ {
		if _, err := Read(strings.NewReader(file[:n])); err == nil || !strings.Contains(err.Error(), "cut short") {
			t.Fatalf("cut at %d: %v", n, err)
		}
	}
}

func TestAlterationsAreNamed(t *testing.T) {
	file := encoded(t, sample(Measured))
	for _, c := range []struct{ old, new, want string }{
		{`"version":1`, `"version":2,"lanes":7`, "version 2"},
		{`"version":1`, `"version":"1"`, "altered"},
		{`"format":"fmmplan trace"`, `"format":"other"`, "not a trace of a product"},
		{`"dur":17000`, `"dur":17001`, "checksum"},
		{`2.5+1i`, `2.5+2i`, "checksum"},
		{`"dur":17000`, `"dur":-1`, "task 1: the time"},
		{`"dur":17000`, `"dur":1e300`, "task 1: the time"},
		{`"dur":17000`, `"dur":"long"`, "event 5"},
		{`"dur":17000`, `"dur":17 000`, "line 7"},
		{`"tid":2,"ts":2000`, `"tid":9,"ts":2000`, "lane 8"},
		{`"task":2`, `"task":3`, "where task 2 should"},
		{`"translate"`, `"rotate"`, "unknown operation"},
		{`"pair64"`, `"pair128"`, "unknown unit"},
		{`"graph":"`, `"graph":"AAAA`, "graph"},
		{`"source":"measured"`, `"source":"guessed"`, "guessed"},
	} {
		if _, err := Read(strings.NewReader(strings.Replace(file, c.old, c.new, 1))); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: error %v, want %q", c.new, err, c.want)
		}
	}
}

func TestLoad(t *testing.T) {
	path := filepath.Join(t.TempDir(), "run.json")
	for _, text := range []string{"", "\x89binary"} {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Load(path); !errors.Is(err, ErrNotTrace) || !strings.Contains(err.Error(), path) {
			t.Errorf("%q: %v", text, err)
		}
	}
	if _, err := read(strings.NewReader("{"), MaxFileBytes+1); err != errTooLarge {
		t.Errorf("a file over the limit: %v", err)
	}
}

func FuzzRead(f *testing.F) {
	f.Add([]byte(encoded(f, sample(Measured))))
	f.Add([]byte(encoded(f, sample(Predicted))))
	f.Fuzz(func(t *testing.T, file []byte) {
		if trace, err := Read(bytes.NewReader(file)); err == nil {
			if _, err := Read(strings.NewReader(encoded(t, trace))); err != nil {
				t.Error(err)
			}
		}
	})
}

func TestTimelineFitsFloatingTasksIntoGaps(t *testing.T) {
	trace := sample(Predicted)
	want := Timeline{Rows: []string{"worker 0", "worker 1", "pcie"}, Tasks: []int32{0, 0, 0, 1, 0}, Transfers: []int32{2}}
	if got := trace.Timeline(); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v", got)
	}
	trace.Planned[2].End++
	if got := trace.Timeline(); !slices.Equal(got.Tasks, []int32{0, 0, 1, 2, 0}) || got.Rows[2] != "floating" {
		t.Errorf("with a task too long for its gap: %v", got)
	}
}

func TestDrift(t *testing.T) {
	const want = "the product took 20 ms, 2.86 times the predicted 7 ms; the largest difference is in translate (plane wave) tasks"
	trace := sample(Measured)
	if d := trace.Drift(); !d.Far() || d.String() != want {
		t.Errorf("far %v: %v", d.Far(), d)
	}
	trace.Actual[1].End = 5 * ms
	if d := trace.Drift(); !strings.HasPrefix(d.Cause, "waiting") {
		t.Errorf("with tasks as long as planned: %v", d)
	}
	for _, d := range []Drift{sample(Predicted).Drift(), {Planned: time.Second, Actual: 1400 * time.Millisecond}, {Planned: time.Microsecond, Actual: time.Millisecond}} {
		if d.Far() {
			t.Errorf("far: %v", d)
		}
	}
	if d := (Drift{Planned: time.Second, Actual: time.Second / 2}); !d.Far() {
		t.Errorf("not far: %v", d)
	}
}
