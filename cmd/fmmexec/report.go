package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/fmmplan/fmm/internal/cli"
	"github.com/fmmplan/fmm/internal/spell"
	"github.com/fmmplan/fmm/plan/trace"
)

// report is what --json prints.
type report struct {
	Seconds          []float64 `json:"seconds"`
	PredictedSeconds float64   `json:"predicted_seconds"` // for the operator and batch of the plan
	LoadSeconds      float64   `json:"load_seconds"`
	PlanSeconds      float64   `json:"plan_seconds,omitempty"`
	Sources          int       `json:"sources"`
	Targets          int       `json:"targets"`
	RHS              int       `json:"rhs"`
	Adjoint          bool      `json:"adjoint"`
	Schedule         string    `json:"schedule"`
	Tol              float64   `json:"tol"`
	Checked          int       `json:"checked"`
	Error            *float64  `json:"error,omitempty"`
	GradientError    *float64  `json:"gradient_error,omitempty"`

	asPlanned bool // the prediction is for this very product
}

func (r *runner) newReport(in fields, gradient bool) report {
	dipoles := in.vector.Data != nil
	if r.adjoint {
		dipoles, gradient = gradient, dipoles
	}
	return report{
		PredictedSeconds: r.info.PredictedSeconds, LoadSeconds: r.loadSeconds,
		Sources: r.info.Sources, Targets: r.info.Targets, RHS: in.rhs(), Adjoint: r.adjoint, Tol: r.info.Tol,
		asPlanned: in.rhs() == r.info.RHS && dipoles == r.info.Dipoles && gradient == r.info.Gradient,
	}
}

func (r report) print(w io.Writer, asJSON bool) error {
	if asJSON {
		return cli.JSON(w, r)
	}
	text := fmt.Sprintf("%s, %s: %s", cli.Count(r.Sources, "source"), cli.Count(r.RHS, "right-hand side"), r.time())
	if r.Checked > 0 {
		text += fmt.Sprintf("; %s (tolerance %.3g)", r.errors(), r.Tol)
	}
	_, err := fmt.Fprintln(w, text)
	return err
}

func (r report) time() string {
	text := spell.Seconds(cli.Median(r.Seconds))
	if len(r.Seconds) > 1 {
		text += fmt.Sprintf(" (median of %d)", len(r.Seconds))
	}
	return text
}

func (r report) errors() string {
	var parts []string
	if r.Error != nil {
		parts = append(parts, fmt.Sprintf("error %.1e", *r.Error))
	}
	if r.GradientError != nil {
		parts = append(parts, fmt.Sprintf("gradient error %.1e", *r.GradientError))
	}
	return strings.Join(parts, " and ") + " at " + cli.Count(r.Checked, "point")
}

// coldFactor is how much slower a first product may be, for its page faults and cold caches.
const coldFactor = 3

// noteDrift says if even the best product was far from the plan's prediction.
// A trace, if there is one, tells where.
func (r report) noteDrift(w io.Writer, p operator) {
	drift := trace.Drift{
		Planned: time.Duration(r.PredictedSeconds * float64(time.Second)),
		Actual:  time.Duration(slices.Min(r.Seconds) * float64(time.Second)),
	}
	merelyCold := len(r.Seconds) == 1 && drift.Planned < drift.Actual && drift.Actual < coldFactor*drift.Planned
	if !r.asPlanned || !drift.Far() || merelyCold {
		return
	}
	if recorded, err := p.RecordedTrace(); err == nil {
		drift.Cause = recorded.Drift().Cause
	}
	fmt.Fprintf(w, "fmmexec: note: %v. If the machine is idle, calibrate again and rebuild the plan with --platform.\n", drift)
}
