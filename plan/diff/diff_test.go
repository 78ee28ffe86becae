package diff

import (
	"encoding/json"
	"errors"
	"io"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/fmmplan/fmm/plan"
	"github.com/fmmplan/fmm/plan/trace"
)

func slot(lane int32, start, end int64) plan.Slot { // in seconds
	return plan.Slot{Lane: lane, Start: start * 1e9, End: end * 1e9}
}

// planned is a load, three translations, a floating near task and a store.
func planned() *trace.Trace {
	translate := func(box int32) plan.Task {
		return plan.Task{Op: plan.Translate, Level: 2, Items: plan.Span{Lo: box, Hi: box + 1}}
	}
	return &trace.Trace{
		Source:   trace.Predicted,
		Problem:  []trace.Param{{Name: "k", Value: "10"}},
		Settings: []trace.Param{{Name: "schedule", Value: "static"}},
		Lanes:    trace.Workers(2),
		Levels:   []string{"", "", "wave"},
		Tasks:    []plan.Task{{Op: plan.Load}, translate(0), translate(1), translate(2), {Op: plan.Near}, {Op: plan.Store}},
		Graph:    &plan.Graph{First: []int32{0, 0, 1, 2, 3, 4, 8}, Pred: []int32{0, 0, 0, 0, 1, 2, 3, 4}, Bytes: []int64{1, 2, 4, 8, 16, 32, 64, 2048}},
		Planned:  []plan.Slot{slot(0, 0, 1), slot(0, 1, 3), slot(0, 3, 5), slot(0, 5, 7), slot(plan.Floating, 1, 4), slot(0, 7, 8)},
	}
}

// measured swaps two of the translations and gives the third to the other worker.
func measured() *trace.Trace {
	t := planned()
	t.Source = trace.Measured
	t.Settings = []trace.Param{{Name: "schedule", Value: "steal"}, {Name: "pinned", Value: "yes"}}
	t.Actual = []plan.Slot{slot(0, 0, 1), slot(0, 4, 7), slot(0, 1, 4), slot(1, 4, 7), slot(1, 1, 4), slot(0, 8, 9)}
	t.Transfers = []trace.Transfer{{Link: "bus", Task: 3, Bytes: 64, Start: 7e9, End: 8e9}}
	return t
}

func written(t testing.TB, write func(io.Writer) error) string {
	var text strings.Builder
	if err := write(&text); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func TestText(t *testing.T) {
	const want = `A: a.plan (predicted)
B: b.json (measured)

Schedule A predicted B measured B/A
makespan 8 s 9 s 1.125
predicted makespan 8 s 8 s 1.000
lower bound 5.5 s 7 s 1.273
critical path 5 s 5 s 1.000
work per worker 5.5 s 7 s 1.273
makespan / lower bound 1.455 1.286
tasks 6 6 1.000
bytes across workers 2.01 KiB 2.07 KiB 1.033
bytes over links 0 B 64 B -

Parameters A B
k 10 10
* schedule static steal
* pinned - yes

Tasks count
in both 6
moved to another worker 1
reordered on their worker 1
claimed at run time 1
only in A 0
only in B 0

Time by kind of task A tasks A predicted B tasks B predicted B measured ratio
load 1 1 s 1 1 s 1 s 1.000
translate (wave) 3 6 s 3 6 s 9 s 1.500
near 1 3 s 1 3 s 3 s 1.000
store 1 1 s 1 1 s 1 s 1.000

Idle time A tasks A idle share B tasks B idle share
worker 0 5 0 s 0.0% 4 1 s 11.1%
worker 1 1 5 s 62.5% 2 3 s 33.3%
`
	got := written(t, Compare("a.plan", planned(), "b.json", measured()).WriteText)
	if !slices.Equal(strings.Fields(got), strings.Fields(want)) {
		t.Errorf("got\n%s", got)
	}
}

func TestJSON(t *testing.T) {
	var got map[string]any
	text, err := json.Marshal(Compare("a", planned(), "b", measured()))
	if err := errors.Join(err, json.Unmarshal(text, &got)); err != nil {
		t.Fatal(err)
	}
	b, changes := got["b"].(map[string]any), got["changes"].(map[string]any)
	if got["same_problem"] != true || b["makespan_seconds"] != 9.0 || b["bytes_across_workers"] != 4.0+8+64+2048 || changes["moved"] != 1.0 {
		t.Errorf("got %v", got)
	}
}

func TestLimitsOfAComparisonAreNoted(t *testing.T) {
	for want, alter := range map[string]func(*trace.Trace){
		"different problems (they differ in k)": func(b *trace.Trace) { b.Problem[0].Value = "11" },
		"different tasks":                       func(b *trace.Trace) { b.Levels[2] = "other" },
		"2 in A, 3 in B":                        func(b *trace.Trace) { b.Lanes = trace.Workers(3) },
		"B are simulated":                       func(b *trace.Trace) { b.Source = trace.Simulated },
		"B is far from its plan":                func(b *trace.Trace) { b.Actual[5].End = 20e9 },
	} {
		b := measured()
		alter(b)
		r := Compare("a", planned(), "b", b)
		if len(r.Notes) != 1 || !strings.Contains(written(t, r.WriteText), want) || (r.Changes != nil) != r.SameProblem {
			t.Errorf("want %q, got notes %q and changes %v", want, r.Notes, r.Changes)
		}
	}
}

func TestControlCharactersAreQuoted(t *testing.T) {
	const name = "\x1b[2J\r\t\u202e\xff"
	b := measured()
	b.Lanes[0], b.Levels[2], b.Problem[0] = name, name, trace.Param{Name: name, Value: name}
	text := written(t, Compare(name, planned(), name, b).WriteText)
	if strings.ContainsAny(text, name[:1]+name[4:]) || !strings.Contains(text, `\x1b[2J`) {
		t.Errorf("got %q", text)
	}
}

// large is a measured run of tasks in phases, each on the lane that is free first.
func large(seed uint64, tasks, lanes int) *trace.Trace {
	rng := rand.New(rand.NewPCG(seed, 2))
	t := &trace.Trace{Source: trace.Measured, Lanes: trace.Workers(lanes), Graph: &plan.Graph{First: make([]int32, tasks+1)}}
	free := make([]int64, lanes)
	for i := range tasks {
		op := plan.Op(i * int(plan.NumOps) / tasks)
		if i%3 == 0 {
			op = plan.Near
		}
		lane := slices.Index(free, slices.Min(free))
		start := free[lane] + rng.Int64N(5000)
		free[lane] = start + 20000 + rng.Int64N(80000)
		t.Tasks = append(t.Tasks, plan.Task{Op: op, Items: plan.Span{Lo: int32(i), Hi: int32(i + 1)}})
		t.Actual = append(t.Actual, plan.Slot{Lane: int32(lane), Start: start, End: free[lane]})
	}
	t.Planned = t.Actual
	return t
}

func TestComparisonIsSymmetric(t *testing.T) {
	a, b := large(1, 2000, 3), large(2, 2000, 3)
	b.Actual[10], b.Actual[1500] = b.Actual[1500], b.Actual[10]
	ab, ba := Compare("a", a, "b", b), Compare("b", b, "a", a)
	if *ab.Changes != *ba.Changes || ab.Changes.Moved == 0 || !reflect.DeepEqual(ab.A.Workers, ba.B.Workers) {
		t.Errorf("%+v one way, %+v the other", ab.Changes, ba.Changes)
	}
	if same := Compare("a", a, "a", a); *same.Changes != (Changes{Common: 2000}) {
		t.Errorf("against itself: %+v", same.Changes)
	}
}

func TestLongestRising(t *testing.T) {
	got := longestRising([]int32{9, 1, 2, 8, 3, 4, 0}, func(i, j int32) int { return int(i - j) })
	if !slices.Equal(got, []bool{false, true, true, false, true, true, false}) {
		t.Errorf("got %v", got)
	}
}

func BenchmarkCompareToPage(b *testing.B) {
	x, y := large(1, 100_000, 64), large(2, 100_000, 64)
	for b.Loop() {
		if err := Compare("a", x, "b", y).WriteHTML(io.Discard); err != nil {
			b.Fatal(err)
		}
	}
}
