package main

import (
	"context"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/fmmplan/fmm/bem"
	"github.com/fmmplan/fmm/bem/chart"
	"github.com/fmmplan/fmm/internal/atomicfile"
	"github.com/fmmplan/fmm/internal/cli"
)

// rcsJob is the command line of rcs, and what it means.
type rcsJob struct {
	solveFlags
	freq, theta, phi, from, plot string

	k          float64
	directions []bem.Direction
	incidence  bem.Direction // of a bistatic curve, and of the currents
	format     string        // of the plot
}

func rcsCommand() *cobra.Command {
	var job rcsJob
	cmd := &cobra.Command{
		Use:   "rcs MESH --freq HZ --theta T --phi FROM:TO:STEP -o FILE.csv",
		Short: "Radar cross section of a perfect conductor",
		Long: `Radar cross section of a perfect conductor, in both polarisations.

The mesh is in metres after --scale. Angles are in degrees, in the mesh's axes:
theta from +z, and phi from +x towards +y. They point from the body to the radar.
The curve is monostatic unless --from gives the direction of the transmitter.

An interrupted sweep keeps its finished angles, and the same command continues it.`,
		Example: "  fmmsolve rcs wing.stl --scale 0.001 --freq 2.58e9 --theta 90 --phi 0:180:0.5 -o wing.csv --plot wing.png",
		Args:    cli.Args("MESH"),
		RunE:    func(cmd *cobra.Command, args []string) error { return job.run(cmd, args[0]) },
	}
	job.register(cmd, "write the curve to `FILE`, or to - for standard output", "write the currents for --from, or else for the first angle, to `FILE`.vtk")
	flags := cmd.Flags()
	flags.StringVar(&job.freq, "freq", "", "frequency in `HZ`")
	flags.StringVar(&job.theta, "theta", "", "polar angle `T`, or FROM:TO:STEP")
	flags.StringVar(&job.phi, "phi", "", "azimuths `FROM:TO:STEP`, or one angle")
	flags.StringVar(&job.from, "from", "", "direction `THETA,PHI` of the transmitter, for a bistatic curve")
	flags.StringVar(&job.plot, "plot", "", "draw the curve in `FILE`.png, .svg or .pdf")
	return cmd
}

func (j *rcsJob) parse(cmd *cobra.Command) (err error) {
	if err = j.check(cmd, "freq", "theta", "phi"); err != nil {
		return err
	}
	if j.k, err = radarWavenumber(j.freq); err != nil {
		return err
	}
	if j.directions, err = grid(j.theta, j.phi); err != nil {
		return err
	}
	j.incidence = j.directions[0]
	if cmd.Flags().Changed("from") {
		from, err := numbers("from", j.from, "THETA,PHI", ",")
		if err != nil {
			return err
		}
		j.incidence = bem.Direction{Theta: from[0], Phi: from[1]}
	}
	if j.plot == "" {
		return nil
	}
	if first, last := j.directions[0], j.directions[len(j.directions)-1]; first.Theta != last.Theta && first.Phi != last.Phi {
		return cli.Usagef("--plot draws one cut, so only one of --theta and --phi may be a range")
	}
	j.format, err = chart.Format(j.plot)
	return err
}

func (j *rcsJob) run(cmd *cobra.Command, path string) error {
	ctx, start := cmd.Context(), time.Now()
	if err := j.parse(cmd); err != nil {
		return err
	}
	if err := cli.CheckOutputs([]string{path}, j.output, j.plot, j.vtk); err != nil {
		return err
	}
	m, err := j.read(ctx, path)
	if err != nil {
		return err
	}
	var kept *checkpoint
	if j.from == "" {
		if kept, err = openCheckpoint(j.output, m, j.k, j.tol, j.directions); err != nil {
			return err
		}
		if n := len(kept.saved); n > 0 {
			fmt.Fprintf(cmd.ErrOrStderr(), "continuing after the %s in %s\n", cli.Count(n, "angle"), kept.path)
		}
	}
	progress := cli.NewProgress(cmd.ErrOrStderr())
	defer progress.Stop()
	conductor, err := bem.NewConductor(ctx, m, j.k, j.options(progress))
	if err != nil {
		return kept.explain(about(path, err))
	}
	defer conductor.Close()
	curve, currents, err := j.solve(ctx, conductor, kept)
	progress.Stop()
	if err != nil {
		return kept.explain(about(path, err))
	}

	var outputs []atomicfile.Output
	if j.output != "-" {
		outputs = append(outputs, atomicfile.Output{Path: j.output, Fill: func(w io.Writer) error { return writeCurve(w, curve) }})
	} else if err := writeCurve(cmd.OutOrStdout(), curve); err != nil {
		return kept.explain(err)
	}
	if j.plot != "" {
		outputs = append(outputs, atomicfile.Output{Path: j.plot, Fill: func(w io.Writer) error { return chart.Write(w, j.format, j.title(path), curve, nil) }})
	}
	if j.vtk != "" {
		outputs = append(outputs, j.surfaceOutput(m, currents.Attributes()))
	}
	if err := atomicfile.WriteAll(outputs...); err != nil {
		return kept.explain(err)
	}
	if err := kept.remove(); err != nil {
		return err
	}
	return j.summarise(cli.Results(cmd, j.output, j.vtk), conductor.Report(), start)
}

// solve returns the curve, and the currents if it needed them.
func (j *rcsJob) solve(ctx context.Context, conductor *bem.Conductor, kept *checkpoint) (curve []bem.CrossSection, currents *bem.Currents, err error) {
	if j.from != "" || j.vtk != "" {
		if currents, err = conductor.Illuminate(ctx, j.incidence); err != nil {
			return nil, nil, err
		}
	}
	if j.from != "" {
		curve, err = currents.Bistatic(ctx, j.directions)
		return curve, currents, err
	}
	earlier := kept.saved
	curve, err = conductor.Monostatic(ctx, j.directions[len(earlier):], func(done []bem.CrossSection) error {
		if len(earlier)+len(done) == len(j.directions) {
			return nil
		}
		return kept.save(slices.Concat(earlier, done))
	})
	return slices.Concat(earlier, curve), currents, err
}

func (j *rcsJob) title(path string) string {
	kind := "monostatic"
	if j.from != "" {
		kind = fmt.Sprintf("bistatic from (%g°, %g°)", j.incidence.Theta, j.incidence.Phi)
	}
	cut := fmt.Sprintf("θ = %g°", j.directions[0].Theta)
	if last := j.directions[len(j.directions)-1]; last.Theta != j.directions[0].Theta {
		cut = fmt.Sprintf("φ = %g°", last.Phi)
	}
	return fmt.Sprintf("%s at %.4g GHz, %s, %s", strings.ToValidUTF8(filepath.Base(path), "?"), j.k*bem.SpeedOfLight/(2e9*math.Pi), kind, cut)
}
