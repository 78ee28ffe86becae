package costmodel

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/fmmplan/fmm/plan"
)

// Duration is a time in nanoseconds. Files spell it with a unit, as in "1.5 us".
type Duration float64

// Size is a number of bytes, spelled as in "64 GiB".
type Size int64

// Bandwidth is in bytes a nanosecond, which is GB/s. It is spelled as in "6 GB/s" or "40 Gbit/s".
type Bandwidth float64

// UnitCosts is [plan.Costs] spelled as a map from the units' names to times.
type UnitCosts plan.Costs

type suffix struct {
	name  string
	scale float64
}

// A dimension is a kind of quantity, with its units and its plausible range.
type dimension struct {
	name     string
	written  []suffix // from the largest down; the last has scale 1
	accepted []suffix // read but never written
	min, max float64
}

var (
	durations = dimension{
		"time", []suffix{{"ms", 1e6}, {"us", 1e3}, {"ns", 1}},
		[]suffix{{"s", 1e9}, {"µs", 1e3}, {"μs", 1e3}, {"ps", 1e-3}}, 0, 1e10,
	}
	sizes = dimension{
		"size", []suffix{{"TiB", 1 << 40}, {"GiB", 1 << 30}, {"MiB", 1 << 20}, {"KiB", 1 << 10}, {"B", 1}},
		[]suffix{{"TB", 1e12}, {"GB", 1e9}, {"MB", 1e6}, {"kB", 1e3}, {"KB", 1e3}}, 0, 1 << 53,
	}
	bandwidths = dimension{
		"bandwidth", []suffix{{"GB/s", 1}},
		[]suffix{
			{"TB/s", 1e3}, {"MB/s", 1e-3}, {"GiB/s", (1 << 30) / 1e9}, {"MiB/s", (1 << 20) / 1e9},
			{"Gbit/s", 0.125}, {"Gb/s", 0.125}, {"Gbps", 0.125}, {"Mbit/s", 0.125e-3},
		}, 1e-4, 1e6,
	}
	numberAndUnit = regexp.MustCompile(`^([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)[\s\p{Zs}]*(\S+)$`)
)

func (d *dimension) parse(n *yaml.Node) (float64, error) {
	parts := numberAndUnit.FindStringSubmatch(strings.TrimSpace(n.Value))
	var names []string
	for _, list := range [][]suffix{d.written, d.accepted} {
		for _, s := range list {
			names = append(names, s.name)
			if parts == nil || parts[2] != s.name {
				continue
			}
			x, err := strconv.ParseFloat(parts[1], 64)
			if x *= s.scale; err != nil || x < d.min || x > d.max {
				return 0, errorAt(n, "the %s %q is not between %s and %s", d.name, n.Value, d.format(d.min), d.format(d.max))
			}
			return x, nil
		}
	}
	return 0, errorAt(n, "%q is not a %s: write a number, with a point for decimals, and one of %s",
		n.Value, d.name, strings.Join(names, ", "))
}

// format spells x in the largest unit that is short and reads back exactly.
func (d *dimension) format(x float64) string {
	last := len(d.written) - 1
	for _, s := range d.written[:last] {
		if text := strconv.FormatFloat(x/s.scale, 'f', -1, 64); x >= s.scale && len(text) <= 7 && x/s.scale*s.scale == x {
			return text + " " + s.name
		}
	}
	return strconv.FormatFloat(x, 'f', -1, 64) + " " + d.written[last].name
}

func errorAt(n *yaml.Node, format string, args ...any) error {
	return fmt.Errorf("line %d: %s", n.Line, fmt.Sprintf(format, args...))
}

// MarshalYAML implements [yaml.Marshaler].
func (d Duration) MarshalYAML() (any, error) { return durations.format(float64(d)), nil }

// MarshalYAML implements [yaml.Marshaler].
func (s Size) MarshalYAML() (any, error) { return sizes.format(float64(s)), nil }

// MarshalYAML implements [yaml.Marshaler].
func (b Bandwidth) MarshalYAML() (any, error) { return bandwidths.format(float64(b)), nil }

// UnmarshalYAML implements [yaml.Unmarshaler].
func (d *Duration) UnmarshalYAML(n *yaml.Node) error { return parseInto(d, &durations, n) }

// UnmarshalYAML implements [yaml.Unmarshaler].
func (s *Size) UnmarshalYAML(n *yaml.Node) error { return parseInto(s, &sizes, n) }

// UnmarshalYAML implements [yaml.Unmarshaler].
func (b *Bandwidth) UnmarshalYAML(n *yaml.Node) error { return parseInto(b, &bandwidths, n) }

func parseInto[T Duration | Size | Bandwidth](dst *T, d *dimension, n *yaml.Node) error {
	x, err := d.parse(n)
	*dst = T(x)
	return err
}

// MarshalYAML implements [yaml.Marshaler], keeping the units in their order.
func (c UnitCosts) MarshalYAML() (any, error) {
	n := &yaml.Node{Kind: yaml.MappingNode}
	for u, cost := range c {
		n.Content = append(n.Content,
			&yaml.Node{Kind: yaml.ScalarNode, Value: plan.Unit(u).String()},
			&yaml.Node{Kind: yaml.ScalarNode, Value: durations.format(cost)})
	}
	return n, nil
}

// UnmarshalYAML implements [yaml.Unmarshaler]. Every unit must have a cost.
func (c *UnitCosts) UnmarshalYAML(n *yaml.Node) error {
	var names []string
	for u := range plan.NumUnits {
		names = append(names, u.String())
	}
	if err := checkKeys(n, "costs", names, names); err != nil {
		return err
	}
	var costs map[string]Duration
	if err := n.Decode(&costs); err != nil {
		return err
	}
	for u, name := range names {
		c[u] = float64(costs[name])
	}
	return nil
}
