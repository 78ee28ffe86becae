package costmodel

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/fmmplan/fmm/plan"
)

// Validate reports the first thing in p that makes no sense. Platforms that
// come from [Parse] or [Host] are valid.
func (p *Platform) Validate() error {
	if p.Version != Version {
		return fmt.Errorf("version is %d and must be %d", p.Version, Version)
	}
	if err := cmp.Or(inRange("nodes", p.Nodes, MaxRanks), p.Node.check()); err != nil {
		return err
	}
	if len(p.Network) > maxTiers {
		return fmt.Errorf("the network has %d tiers; the limit is %d", len(p.Network), maxTiers)
	}
	reach := int64(1)
	for _, t := range p.Network {
		if err := t.check(); err != nil {
			return err
		}
		reach = min(reach*int64(t.Ports), MaxRanks)
	}
	if reach < int64(p.Nodes) {
		return fmt.Errorf("there are %d nodes but the network joins only %d: add a tier or ports", p.Nodes, reach)
	}
	return nil
}

const maxTiers = 8

func (n *Node) check() error {
	if len(n.Sockets) == 0 {
		return errors.New("the node has no sockets")
	}
	for _, s := range n.Sockets {
		if err := s.check(); err != nil {
			return err
		}
	}
	if err := inRange("the number of cores in a node", n.Cores(), MaxWorkers); err != nil {
		return err
	}
	if gpus := len(n.GPUs()); gpus > MaxGPUs {
		return fmt.Errorf("the node has %d GPUs; the limit is %d", gpus, MaxGPUs)
	}
	seen := map[int]bool{}
	for _, c := range n.cores() {
		if seen[c.cpu] {
			return fmt.Errorf("CPU %d is listed twice in the node", c.cpu)
		}
		seen[c.cpu] = true
	}
	return cmp.Or(sizes.check("memory", float64(n.Memory)), durations.check("wake", float64(n.Wake)),
		n.Link.check(), n.Costs.check())
}

func (s *Socket) check() error {
	if err := inRange("cores", s.Cores, MaxWorkers); err != nil {
		return err
	}
	if len(s.CPUs) != 0 && len(s.CPUs) != s.Cores {
		return fmt.Errorf("the socket has %d cores but lists %d cpus: list one for each core, or none", s.Cores, len(s.CPUs))
	}
	for _, cpu := range s.CPUs {
		if cpu < 0 {
			return fmt.Errorf("CPU number %d is negative", cpu)
		}
	}
	if len(s.GPUs) > MaxGPUs {
		return fmt.Errorf("the socket has %d GPUs; the limit is %d", len(s.GPUs), MaxGPUs)
	}
	for _, g := range s.GPUs {
		if err := g.check(); err != nil {
			return err
		}
	}
	return nil
}

func (g *GPU) check() error {
	if g.Memory <= 0 {
		return errors.New("the GPU has no memory")
	}
	return cmp.Or(g.Link.check(), g.Costs.check())
}

func (t *Tier) check() error { return cmp.Or(inRange("ports", t.Ports, MaxRanks), t.Link.check()) }

func (w *Wire) check() error {
	return cmp.Or(durations.check("latency", float64(w.Latency)), bandwidths.check("bandwidth", float64(w.Bandwidth)))
}

func (c *UnitCosts) check() error {
	for u, cost := range c {
		if err := durations.check("the cost of "+plan.Unit(u).String(), cost); err != nil {
			return err
		}
	}
	if *c == (UnitCosts{}) {
		return errors.New("every cost is zero")
	}
	return nil
}

func (d *dimension) check(what string, x float64) error {
	if x >= d.min && x <= d.max {
		return nil
	}
	return fmt.Errorf("%s is %s and must be between %s and %s", what, d.format(x), d.format(d.min), d.format(d.max))
}

func inRange(what string, n, limit int) error {
	if n < 1 || n > limit {
		return fmt.Errorf("%s is %d and must be between 1 and %d", what, n, limit)
	}
	return nil
}
