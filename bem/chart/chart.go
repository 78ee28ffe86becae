// Package chart draws cross sections against angle.
package chart

import (
	"fmt"
	"image/color"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"

	"github.com/fmmplan/fmm/bem"
)

// floor is how far below the peak, in dB, the axis may reach.
const floor = 80

// Format returns the image format that a file's name asks for.
func Format(path string) (string, error) {
	switch format := strings.ToLower(strings.TrimPrefix(filepath.Ext(path), ".")); format {
	case "png", "svg", "pdf":
		return format, nil
	}
	return "", fmt.Errorf("%s: the name of a plot must end in .png, .svg or .pdf", path)
}

// ticks are round steps; an axis takes the first that gives at most nine labels.
type ticks []float64

func (steps ticks) Ticks(lo, hi float64) (marks []plot.Tick) {
	i := slices.IndexFunc(steps, func(step float64) bool { return hi-lo <= 8*step })
	if i < 0 || hi-lo < 3 {
		return plot.DefaultTicks{}.Ticks(lo, hi)
	}
	for n := range 9 {
		if value := (math.Ceil(lo/steps[i]) + float64(n)) * steps[i]; value <= hi {
			marks = append(marks, plot.Tick{Value: value, Label: fmt.Sprint(value)})
		}
	}
	return marks
}

// Write draws both polarisations of a curve, over those of a reference if that is not nil.
func Write(w io.Writer, format, title string, curve, reference []bem.CrossSection) error {
	p := plot.New()
	p.Title.Text, p.X.Label.Text, p.Y.Label.Text = title, "φ (degrees)", "cross section (dBsm)"
	angle := func(c bem.CrossSection) float64 { return c.Phi }
	if n := len(curve); n > 1 && curve[0].Theta != curve[n-1].Theta {
		p.X.Label.Text, angle = "θ (degrees)", func(c bem.CrossSection) float64 { return c.Theta }
	}
	peak := math.Inf(-1)
	for _, c := range curve {
		peak = max(peak, bem.Decibels(c.VV), bem.Decibels(c.HH))
	}
	p.X.Tick.Marker, p.Y.Tick.Marker = ticks{1, 2, 5, 10, 15, 30, 45}, ticks{1, 2, 5, 10, 20}
	p.Add(plotter.NewGrid())
	for _, line := range []struct {
		name   string
		values []bem.CrossSection
		hh     bool
		colour color.Color
		width  vg.Length
	}{
		{"VV, reference", reference, false, color.RGBA{166, 206, 227, 255}, 4},
		{"HH, reference", reference, true, color.RGBA{253, 200, 140, 255}, 4},
		{"VV", curve, false, color.RGBA{8, 69, 148, 255}, 1},
		{"HH", curve, true, color.RGBA{190, 60, 0, 255}, 1},
	} {
		if len(line.values) == 0 {
			continue
		}
		points := make(plotter.XYs, len(line.values))
		for i, c := range line.values {
			sigma := c.VV
			if line.hh {
				sigma = c.HH
			}
			points[i] = plotter.XY{X: angle(c), Y: max(bem.Decibels(sigma), peak-floor)}
		}
		drawn, dots, err := plotter.NewLinePoints(points)
		if err != nil {
			return err
		}
		drawn.Color, drawn.Width, dots.Color = line.colour, line.width, line.colour
		p.Add(drawn)
		if len(points) < 20 {
			p.Add(dots)
		}
		p.Legend.Add(line.name, drawn)
	}
	p.Legend.Top, p.Title.Padding = true, 6
	p.Y.Max += 0.25 * (p.Y.Max - p.Y.Min) // room for the legend
	image, err := p.WriterTo(9*vg.Inch, 4.5*vg.Inch, format)
	if err != nil {
		return err
	}
	_, err = image.WriteTo(w)
	return err
}
