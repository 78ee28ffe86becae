package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"github.com/fmmplan/fmm"
	"github.com/fmmplan/fmm/costmodel"
	"github.com/fmmplan/fmm/internal/arrayio"
	"github.com/fmmplan/fmm/internal/cli"
	"github.com/fmmplan/fmm/internal/clouds"
)

// workload is one problem, and how to run it.
type workload struct {
	Name  string     `json:"name"`
	Cloud string     `json:"cloud,omitempty"` // the points are N of this cloud,
	File  string     `json:"file,omitempty"`  // or those of this file
	N     int        `json:"n"`
	K     [2]float64 `json:"k"`
	Tol   float64    `json:"tol"`
	operator
	settings

	TargetCost float64 `json:"target_cost,omitempty"`
	TargetMiB  int64   `json:"target_mib,omitempty"`
}

// operator is what is computed beyond one potential of charges on their own points.
type operator struct {
	RHS      int  `json:"rhs"`
	Targets  bool `json:"targets"`
	Dipoles  bool `json:"dipoles"`
	Gradient bool `json:"gradient"`
	Adjoint  bool `json:"adjoint"`
}

var plainOperator = operator{RHS: 1}

type settings struct {
	Workers  int    `json:"workers,omitempty"`
	Schedule string `json:"schedule"`
	Platform string `json:"platform,omitempty"`
	Repeat   int    `json:"repeat,omitempty"` // 0 fills about a second
}

// standard lists the workloads that the project's targets are set for.
func standard() []workload {
	row := func(name, cloud string, n int, k, tol, cost float64, mib int64) workload {
		return workload{Name: name, Cloud: cloud, N: n, K: [2]float64{k, 0}, Tol: tol, operator: plainOperator, TargetCost: cost, TargetMiB: mib}
	}
	return []workload{
		row("sphere-100k", "sphere", 1e5, 56.05, 1e-3, 18, 250),
		row("sphere-1m", "sphere", 1e6, 177.2, 1e-3, 25, 1024),
		row("sphere-100k", "sphere", 1e5, 56.05, 1e-6, 92, 430),
		row("sphere-low", "sphere", 1e5, 1, 1e-3, 13, 120),
		row("sphere-low", "sphere", 1e5, 1, 1e-6, 98, 300),
		row("cube", "cube", 1e5, 29.2, 1e-3, 26, 210),
		row("cube", "cube", 1e5, 29.2, 1e-6, 210, 540),
	}
}

func (w workload) k() complex128 { return complex(w.K[0], w.K[1]) }

func (w workload) String() string {
	text := fmt.Sprintf("%s, %d points, k = %s, tol %.0e", w.Name, w.N, w.shortK(), w.Tol)
	if w.operator != plainOperator {
		text += ", " + w.operator.describe()
	}
	return text
}

func (w workload) shortK() string {
	if w.K[1] == 0 {
		return fmt.Sprintf("%.4g", w.K[0])
	}
	return fmt.Sprintf("%.4g%+.4gi", w.K[0], w.K[1])
}

func (o operator) describe() string {
	var parts []string
	if o.RHS > 1 {
		parts = append(parts, cli.Count(o.RHS, "right-hand side"))
	}
	for i, on := range []bool{o.Targets, o.Dipoles, o.Gradient, o.Adjoint} {
		if on {
			parts = append(parts, []string{"targets", "dipoles", "gradient", "adjoint"}[i])
		}
	}
	if parts == nil {
		return "plain"
	}
	return strings.Join(parts, ", ")
}

func (w workload) points() ([][3]float64, error) {
	if w.File != "" {
		return arrayio.ReadPoints(w.File)
	}
	cloud, err := clouds.ByName(w.Cloud)
	if err != nil {
		return nil, err
	}
	return cloud.Points(w.N), nil
}

func (w workload) options(sources [][3]float64) (options fmm.Options, err error) {
	options = fmm.Options{Tol: w.Tol, Dipoles: w.Dipoles, Gradient: w.Gradient, RHS: w.RHS, Workers: w.Workers}
	if w.Targets { // the sources, moved by a hundredth of their extent
		_, size := clouds.Bounds(sources)
		shift := [3]float64{0.006 * size, 0.0048 * size, 0.0064 * size}
		options.Targets = clouds.Transform(append([][3]float64{}, sources...), [3]float64{1, 1, 1}, shift)
	}
	if w.Platform != "" {
		options.Platform, err = costmodel.Read(w.Platform)
	}
	return options, err
}

// selection holds the flags that choose and change workloads.
type selection struct {
	n          int
	wavenumber cli.Wavenumber
	tols       []float64
	operator   operator
	settings   settings
}

func (s *selection) register(flags *pflag.FlagSet) {
	s.operator = plainOperator
	flags.SortFlags = false
	cli.Positive(flags, &s.n, "points", 0, "sample clouds at `N` points")
	s.wavenumber.Register(flags)
	flags.Float64SliceVar(&s.tols, "tol", nil, "`TOLERANCES`, with commas between")
	cli.Positive(flags, &s.settings.Workers, "workers", 0, "plan for `N` workers")
	flags.StringVar(&s.settings.Schedule, "schedule", "static", "`NAME`: static, dynamic or steal")
	flags.StringVar(&s.settings.Platform, "platform", "", "plan with this platform `FILE`")
	cli.Positive(flags, &s.settings.Repeat, "repeat", 0, "time `N` products (default: about a second's worth, at least 5)")
}

func (s *selection) registerOperator(flags *pflag.FlagSet) {
	cli.Positive(flags, &s.operator.RHS, "rhs", 1, "apply `R` right-hand sides at once; the cost is for each")
	flags.BoolVar(&s.operator.Targets, "targets", false, "evaluate on a shifted copy of the sources")
	flags.BoolVar(&s.operator.Dipoles, "dipoles", false, "add dipoles")
	flags.BoolVar(&s.operator.Gradient, "gradient", false, "compute gradients too")
	flags.BoolVar(&s.operator.Adjoint, "adjoint", false, "apply the adjoint")
}

// workloads resolves names, or the defaults if there are none, under the flags.
func (s *selection) workloads(names []string, defaults ...string) ([]workload, error) {
	if len(names) == 0 {
		names = defaults
	}
	var all []workload
	for _, name := range names {
		rows, err := s.named(name)
		if err != nil {
			return nil, err
		}
		all = append(all, rows...)
	}
	return all, nil
}

// named resolves a standard workload, a cloud or a file, at each tolerance.
func (s *selection) named(name string) ([]workload, error) {
	var rows []workload
	for _, w := range standard() {
		if w.Name == name {
			rows = append(rows, w)
		}
	}
	base, err := s.base(name, rows)
	if err != nil {
		return nil, err
	}
	tols := s.tols
	if tols == nil {
		for _, w := range rows {
			tols = append(tols, w.Tol)
		}
	}
	if tols == nil {
		tols = []float64{1e-3}
	}
	var all []workload
	for _, tol := range tols {
		w := base
		w.Tol, w.operator, w.settings, w.TargetCost, w.TargetMiB = tol, s.operator, s.settings, 0, 0
		for _, row := range rows {
			if row.N == w.N && row.K == w.K && row.Tol == tol && row.operator == w.operator {
				w.TargetCost, w.TargetMiB = row.TargetCost, row.TargetMiB
			}
		}
		all = append(all, w)
	}
	return all, nil
}

// base settles the points and the wavenumber. A resampled workload keeps its
// points per wavelength.
func (s *selection) base(name string, rows []workload) (workload, error) {
	w := workload{Name: name, Cloud: name, N: 1e5}
	if len(rows) > 0 {
		w = rows[0]
	}
	if cloud, err := clouds.ByName(w.Cloud); err == nil {
		if len(rows) == 0 {
			w.K[0] = cloud.K(w.N)
		}
		if s.n != 0 && s.n != w.N {
			w.K[0], w.N = w.K[0]*cloud.K(s.n)/cloud.K(w.N), s.n
		}
	} else if _, statErr := os.Stat(name); statErr != nil {
		return w, cli.Usagef("%s is neither a workload nor a file, and %v", name, err)
	} else if !s.wavenumber.Given() || s.n != 0 {
		return w, cli.Usagef("%s: a file of points needs -k, and takes no --points", name)
	} else {
		w.Cloud, w.File, w.N = "", name, 0
	}
	if s.wavenumber.Given() {
		k, err := s.wavenumber.Value()
		w.K = [2]float64{real(k), imag(k)}
		return w, err
	}
	return w, nil
}
