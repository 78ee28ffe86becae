package main

import (
	"fmt"
	"image/color"
	"io"
	"math"
	"path/filepath"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/plotutil"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/spf13/cobra"

	"github.com/fmmplan/fmm/internal/atomicfile"
	"github.com/fmmplan/fmm/internal/cli"
)

// chart is a plot on logarithmic axes.
type chart struct {
	title, x, y string
	fromZero    bool // the x axis is linear below 1, so that it reaches 0
	series      []*series
}

type series struct {
	name   string
	style  seriesStyle
	points plotter.XYs
}

type seriesStyle int

const (
	joined seriesStyle = iota
	scattered
	guide
)

func (c *chart) add(name string, style seriesStyle, x, y float64) {
	if !(y > 0) {
		return
	}
	for _, s := range c.series {
		if s.name == name {
			s.points = append(s.points, plotter.XY{X: x, Y: y})
			return
		}
	}
	c.series = append(c.series, &series{name, style, plotter.XYs{{X: x, Y: y}}})
}

// sweepCommand gives a sweep its flags, and saves its chart if one is asked for.
func sweepCommand(use, short string, sweep func(cmd *cobra.Command, s *selection, names []string) (*chart, error)) *cobra.Command {
	var s selection
	var path string
	cmd := &cobra.Command{Use: use, Short: short, RunE: func(cmd *cobra.Command, names []string) error {
		if format := filepath.Ext(path); path != "" && format != ".svg" && format != ".png" {
			return cli.Usagef("--plot %s: the name must end in .svg or .png", path)
		}
		if err := cli.CheckOutputs(names, path); err != nil {
			return err
		}
		c, err := sweep(cmd, &s, names)
		if err != nil || path == "" {
			return err
		}
		return c.save(path)
	}}
	s.register(cmd.Flags())
	s.registerOperator(cmd.Flags())
	cmd.Flags().StringVar(&path, "plot", "", "draw the results in this .svg or .png `FILE`")
	return cmd
}

func (c *chart) save(path string) error {
	if len(c.series) == 0 {
		return fmt.Errorf("%s: there is nothing to draw", path)
	}
	plot.DefaultFont = font.Font{Typeface: "Liberation", Variant: "Sans"}
	p := plot.New()
	p.Title.Text, p.X.Label.Text, p.Y.Label.Text = c.title, c.x, c.y
	p.X.Scale, p.Y.Scale = plot.LogScale{}, plot.LogScale{}
	if c.fromZero {
		p.X.Scale = asinhScale{}
	}
	p.X.Tick.Marker, p.Y.Tick.Marker = plot.TickerFunc(logTicks), plot.TickerFunc(logTicks)
	p.Legend.Top, p.Legend.Left, p.Legend.XOffs = true, true, vg.Points(8)
	grid := plotter.NewGrid()
	grid.Vertical.Color, grid.Horizontal.Color = gridColor, gridColor
	p.Add(grid)
	for i, s := range c.series {
		line, marks, err := plotter.NewLinePoints(s.points)
		if err != nil {
			return err
		}
		line.Color, marks.Color, marks.Shape = plotutil.DarkColors[i%7], plotutil.DarkColors[i%7], draw.CircleGlyph{}
		switch s.style {
		case joined:
			p.Add(line, marks)
			p.Legend.Add(s.name, line, marks)
		case scattered:
			marks.Shape = plotutil.Shape(i)
			p.Add(marks)
			p.Legend.Add(s.name, marks)
		case guide:
			line.Color, line.Dashes = p.X.Color, plotutil.Dashes(1)
			p.Add(line)
			p.Legend.Add(s.name, line)
		}
	}
	p.X.Min, p.X.Max, p.Y.Min, p.Y.Max = p.X.Min/1.2, p.X.Max*1.2, p.Y.Min/1.5, p.Y.Max*3 // room for the legend
	picture, err := p.WriterTo(18*vg.Centimeter, 11*vg.Centimeter, strings.TrimPrefix(filepath.Ext(path), "."))
	if err != nil {
		return err
	}
	return atomicfile.Write(path, func(w io.Writer) error {
		_, err := picture.WriteTo(w)
		return err
	})
}

var gridColor = color.Gray{Y: 225}

type asinhScale struct{}

func (asinhScale) Normalize(low, high, x float64) float64 {
	return (math.Asinh(x) - math.Asinh(low)) / (math.Asinh(high) - math.Asinh(low))
}

// logTicks labels the decades, and 2 and 5 times them on a short axis.
func logTicks(low, high float64) []plot.Tick {
	var ticks []plot.Tick
	if low <= 0 {
		ticks, low = append(ticks, plot.Tick{Label: "0"}), 1
	}
	steps := []float64{1}
	if high < 1000*low {
		steps = []float64{1, 2, 5}
	}
	for exponent := int(math.Floor(math.Log10(low))); math.Pow10(exponent) <= high; exponent++ {
		for _, step := range steps {
			if v := step * math.Pow10(exponent); v >= low && v <= high {
				ticks = append(ticks, plot.Tick{Value: v, Label: fmt.Sprintf("%.6g", v)})
			}
		}
	}
	return ticks
}
