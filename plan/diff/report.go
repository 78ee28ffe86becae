package diff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fmmplan/fmm/plan/trace"
)

// Report is a comparison of two schedules, A and B. It marshals as JSON.
type Report struct {
	SameProblem bool        `json:"same_problem"`
	Notes       []string    `json:"notes"` // what limits the comparison
	Parameters  []Parameter `json:"parameters"`
	A           *Side       `json:"a"`
	B           *Side       `json:"b"`
	Changes     *Changes    `json:"changes"` // nil for different problems
}

// Parameter is a setting or a property of the problem. A side that lacks it has "".
type Parameter struct {
	Name    string `json:"name"`
	A       string `json:"a"`
	B       string `json:"b"`
	Problem bool   `json:"problem"` // it defines the problem
}

// Compare compares two valid traces, which the report calls by the given names.
func Compare(nameA string, a *trace.Trace, nameB string, b *trace.Trace) *Report {
	r := &Report{Notes: []string{}, A: newSide(nameA, a), B: newSide(nameB, b)}
	r.Parameters = append(pairUp(a.Problem, b.Problem, true), pairUp(a.Settings, b.Settings, false)...)
	var differing []string
	for _, p := range r.Parameters {
		if p.Problem && p.A != p.B {
			differing = append(differing, p.Name)
		}
	}
	if r.SameProblem = differing == nil; r.SameProblem {
		r.Changes = findChanges(r.A, r.B)
		if r.Changes.OnlyA+r.Changes.OnlyB > 0 {
			r.note("A and B cut the work into different tasks. Only tasks of the same operation, level and range are matched.")
		}
	} else {
		r.note("A and B are different problems (they differ in %s). Totals are compared, but tasks are not matched.", strings.Join(differing, ", "))
	}
	if len(a.Lanes) != len(b.Lanes) {
		r.note("The number of workers differs: %d in A, %d in B.", len(a.Lanes), len(b.Lanes))
	}
	for i, s := range []*Side{r.A, r.B} {
		if s.Source == trace.Simulated {
			r.note("The times of %c are simulated, not measured.", 'A'+i)
		}
		if s.Drifted {
			r.note("%c is far from its plan: %v.", 'A'+i, s.trace.Drift())
		}
	}
	return r
}

func (r *Report) note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

// pairUp joins two lists by name, in the order of a and then of b.
func pairUp(a, b []trace.Param, problem bool) []Parameter {
	pairs := []Parameter{}
	index := map[string]int{}
	for i, p := range slices.Concat(a, b) {
		j, seen := index[p.Name]
		if !seen {
			j, index[p.Name] = len(pairs), len(pairs)
			pairs = append(pairs, Parameter{Name: p.Name, Problem: problem})
		}
		if i < len(a) {
			pairs[j].A = p.Value
		} else {
			pairs[j].B = p.Value
		}
	}
	return pairs
}
