package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/fmmplan/fmm"
	"github.com/fmmplan/fmm/costmodel"
	"github.com/fmmplan/fmm/internal/spell"
	"github.com/fmmplan/fmm/plan"
)

// kindTime is the time of one kind of task, summed over the workers.
type kindTime struct {
	Name             string             `json:"name"`
	Tasks            int                `json:"tasks"`
	Seconds          float64            `json:"seconds"`
	PredictedSeconds float64            `json:"predicted_seconds"`
	Work             map[string]float64 `json:"work"`
	Unit             string             `json:"unit"` // the work that its rate is counted in
}

func kindTimes(profile []fmm.TaskTime) []kindTime {
	var kinds []kindTime
	costs := costmodel.Prior()
	for _, t := range profile {
		k := kindTime{Name: strings.TrimSpace(t.Op.String() + " " + t.Kind), Tasks: t.Tasks,
			Seconds: t.Seconds, PredictedSeconds: t.PredictedSeconds, Work: map[string]float64{}}
		var heaviest plan.Unit
		for u := range plan.NumUnits {
			if t.Work[u] > 0 {
				k.Work[u.String()] = t.Work[u]
			}
			if t.Work[u]*costs[u] > t.Work[heaviest]*costs[heaviest] {
				heaviest = u
			}
		}
		k.Unit = heaviest.String()
		kinds = append(kinds, k)
	}
	return kinds
}

func printKinds(w io.Writer, kinds []kindTime) {
	var total float64
	for _, k := range kinds {
		total += k.Seconds
	}
	t := newTable(w, "  task", "count", "core time", "share", "predicted", "main work", "rate")
	for _, k := range kinds {
		t.row("  "+k.Name, k.Tasks, spell.Seconds(k.Seconds), fmt.Sprintf("%.0f%%", 100*k.Seconds/total), spell.Seconds(k.PredictedSeconds),
			fmt.Sprintf("%.4gM %s", k.Work[k.Unit]/1e6, k.Unit), fmt.Sprintf("%.3g ns each", 1e9*k.Seconds/k.Work[k.Unit]))
	}
	t.Flush()
}
