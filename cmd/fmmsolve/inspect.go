package main

import (
	"fmt"
	"io"
	"math"
	"math/cmplx"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/fmmplan/fmm/bem"
	"github.com/fmmplan/fmm/internal/cli"
	"github.com/fmmplan/fmm/internal/spell"
	"github.com/fmmplan/fmm/mesh"
)

// inspection is what inspect reports.
type inspection struct {
	mesh.Summary
	FirstOpenEdge string         `json:"first_open_edge,omitempty"`
	Wavelength    float64        `json:"wavelength,omitempty"`
	PerWavelength float64        `json:"edges_per_wavelength,omitempty"`
	Estimates     []bem.Estimate `json:"estimates,omitempty"`
	Fault         string         `json:"fault,omitempty"` // why the mesh would be refused
}

func inspectCommand() *cobra.Command {
	var (
		source     meshFlags
		wavenumber cli.Wavenumber
		asJSON     bool
	)
	cmd := &cobra.Command{
		Use:   "inspect MESH [--freq HZ | -k K]",
		Short: "Size, faults, resolution and expected memory of a mesh",
		Long: `Size, faults, resolution and expected memory of a mesh, after its repairs.

--freq alone is a radar's frequency. For sound, add --speed or give -k.`,
		Args: cli.Args("MESH"),
		RunE: func(cmd *cobra.Command, args []string) error {
			flags := cmd.Flags()
			if flags.Changed("freq") && !flags.Changed("speed") {
				if err := flags.Set("speed", fmt.Sprint(bem.SpeedOfLight)); err != nil {
					return err
				}
			}
			k, err := wavenumber.Value()
			if err != nil && wavenumber.Given() {
				return err
			}
			m, err := source.read(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			report := inspect(m, cmplx.Abs(k))
			if asJSON {
				return cli.JSON(cmd.OutOrStdout(), report)
			}
			return report.print(cmd.OutOrStdout())
		},
	}
	source.register(cmd.Flags())
	wavenumber.Register(cmd.Flags())
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	return cmd
}

// inspect describes a mesh at the wavenumber k or, if that is zero, at ten edges to a wavelength.
func inspect(m *mesh.Mesh, k float64) inspection {
	r := inspection{Summary: m.Summary()}
	for _, e := range m.Edges {
		if e.Count == 1 {
			r.FirstOpenEdge = fmt.Sprintf("%v to %v", m.Vertices[e.Vertices[0]], m.Vertices[e.Vertices[1]])
			break
		}
	}
	fault := m.Check()
	if k > 0 && r.MeanEdge > 0 {
		r.Wavelength = 2 * math.Pi / k
		r.PerWavelength = r.Wavelength / r.MeanEdge
	}
	if fault == nil {
		if k > 0 {
			fault = bem.Resolution(m, complex(k, 0))
		} else {
			k = 2 * math.Pi / (10 * r.MeanEdge)
		}
	}
	if fault != nil {
		r.Fault = fault.Error()
	} else {
		r.Estimates = bem.Estimates(m, k)
	}
	return r
}

func (r inspection) print(out io.Writer) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "triangles\t%d, with %d edges and %d vertices\n", r.Triangles, r.Edges, r.Vertices)
	fmt.Fprintf(w, "bodies\t%d closed, %d open\n", r.ClosedBodies, r.Bodies-r.ClosedBodies)
	fmt.Fprintf(w, "open edges\t%d", r.OpenEdges)
	if r.OpenEdges > 0 {
		fmt.Fprintf(w, ", the first from %s", r.FirstOpenEdge)
	}
	fmt.Fprintf(w, "\nnon-manifold edges\t%d\n", r.NonManifoldEdges)
	fmt.Fprintf(w, "size\t%.6g x %.6g x %.6g\narea\t%.6g\nvolume\t%.6g\n", r.Size[0], r.Size[1], r.Size[2], r.Area, r.Volume)
	fmt.Fprintf(w, "edge length\t%.3g to %.3g, mean %.3g\n", r.ShortestEdge, r.LongestEdge, r.MeanEdge)
	var repairs []string
	for _, repair := range []struct {
		count int
		what  string
	}{
		{r.Repairs.Welded, "vertices welded"}, {r.Repairs.Dropped, "repeated or collapsed triangles dropped"},
		{r.Repairs.Flipped, "triangles rewound"}, {r.Repairs.Split, "polygons split"},
		{r.Repairs.Reduced, "elements reduced to their corners"}, {r.Repairs.Ignored, "volume elements ignored"},
	} {
		if repair.count > 0 {
			repairs = append(repairs, fmt.Sprintf("%d %s", repair.count, repair.what))
		}
	}
	if len(repairs) > 0 {
		fmt.Fprintf(w, "repairs\t%s\n", strings.Join(repairs, ", "))
	}
	if r.Wavelength > 0 {
		fmt.Fprintf(w, "edges per wavelength\t%.3g mean, %.3g longest (wavelength %.4g)\n", r.PerWavelength, r.Wavelength/r.LongestEdge, r.Wavelength)
	} else {
		fmt.Fprintf(w, "10 edges per wavelength\tat k = %.4g, or %.4g Hz for radar\n", 2*math.Pi/(10*r.MeanEdge), bem.SpeedOfLight/(10*r.MeanEdge))
	}
	for _, e := range r.Estimates {
		fmt.Fprintf(w, "memory, %s\tabout %s (%s, %d unknowns)\n", e.Problem, spell.Bytes(e.Bytes), e.Formulation, e.Unknowns)
	}
	if r.Fault != "" {
		fmt.Fprintf(w, "cannot be solved\t%s\n", r.Fault)
	}
	return w.Flush()
}
