package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/fmmplan/fmm/bem"
	"github.com/fmmplan/fmm/internal/arrayio"
	"github.com/fmmplan/fmm/internal/atomicfile"
	"github.com/fmmplan/fmm/internal/cli"
	"github.com/fmmplan/fmm/mesh"
)

var boundaries = map[string]bem.Boundary{"soft": bem.Soft, "rigid": bem.Rigid}

type acousticJob struct {
	solveFlags
	wavenumber                 cli.Wavenumber
	boundary, direction, field string
}

func acousticCommand() *cobra.Command {
	var job acousticJob
	cmd := &cobra.Command{
		Use:   "acoustic MESH -k K --boundary soft|rigid --direction X,Y,Z --field POINTS -o OUT",
		Short: "Sound field around a soft or rigid body",
		Long: `Total pressure around a soft or rigid body in the plane wave exp(ik d.x).

Time goes as exp(-iwt). The field points are in the units of the mesh after
--scale, and may lie anywhere outside the body or on it.`,
		Example: "  fmmsolve acoustic head.ply --freq 2000 --speed 343 --boundary rigid --direction 0,0,1 --field ears.txt -o pressure.txt",
		Args:    cli.Args("MESH"),
		RunE:    func(cmd *cobra.Command, args []string) error { return job.run(cmd, args[0]) },
	}
	job.register(cmd, "write the pressures to `OUT`, as .npy or as .txt or .csv", "write the solution on the surface to `FILE`.vtk")
	flags := cmd.Flags()
	job.wavenumber.Register(flags)
	flags.StringVar(&job.boundary, "boundary", "", "`KIND` of surface: soft (no pressure) or rigid (no normal velocity)")
	flags.StringVar(&job.direction, "direction", "", "direction `X,Y,Z` in which the wave travels")
	flags.StringVar(&job.field, "field", "", "file of `POINTS`: .npy of shape (N,3), or text with three columns")
	return cmd
}

func (j *acousticJob) run(cmd *cobra.Command, path string) error {
	ctx, start := cmd.Context(), time.Now()
	if err := j.check(cmd, "boundary", "direction", "field"); err != nil {
		return err
	}
	k, err := j.wavenumber.Value()
	if err != nil {
		return err
	}
	boundary, known := boundaries[j.boundary]
	if !known {
		return cli.Usagef("--boundary must be soft or rigid, not %q", j.boundary)
	}
	d, err := numbers("direction", j.direction, "X,Y,Z", ",")
	if err != nil {
		return err
	}
	direction := mesh.Vec{X: d[0], Y: d[1], Z: d[2]}
	if direction.Norm() == 0 {
		return cli.Usagef("--direction must not be zero")
	}
	if err := cli.CheckOutputs([]string{path, j.field}, j.output, j.vtk); err != nil {
		return err
	}
	points, err := cli.Await(ctx, func() ([][3]float64, error) { return arrayio.ReadPoints(j.field) })
	if err != nil {
		return err
	}
	m, err := j.read(ctx, path)
	if err != nil {
		return err
	}

	progress := cli.NewProgress(cmd.ErrOrStderr())
	defer progress.Stop()
	body, err := bem.NewAcoustic(ctx, m, k, boundary, j.options(progress))
	if err != nil {
		return about(path, err)
	}
	defer body.Close()
	sound, err := body.Scatter(ctx, direction)
	if err != nil {
		return about(path, err)
	}
	pressure, err := sound.Pressure(ctx, points)
	if err != nil {
		return about(j.field, err)
	}
	progress.Stop()

	var outputs []atomicfile.Output
	if j.output != arrayio.Standard {
		outputs = append(outputs, arrayio.Scalars(pressure).Output(j.output))
	} else if err := arrayio.Scalars(pressure).WriteNPY(cmd.OutOrStdout()); err != nil {
		return err
	}
	if j.vtk != "" {
		outputs = append(outputs, j.surfaceOutput(m, sound.Attributes()))
	}
	if err := atomicfile.WriteAll(outputs...); err != nil {
		return err
	}
	return j.summarise(cli.Results(cmd, j.output, j.vtk), body.Report(), start)
}
