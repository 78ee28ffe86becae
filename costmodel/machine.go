package costmodel

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fmmplan/fmm/plan"
)

// Machine is a platform with ranks and workers laid over it.
type Machine struct {
	Lanes  []Lane  // rank by rank: its CPU workers, then its GPUs
	Spaces []Space // rank by rank: its host memory, then its GPUs' memories
	Links  []Link
	Ranks  int
	Wake   float64 // nanoseconds until a rank's workers other than the first are running
}

// Lane is something that runs one task at a time.
type Lane struct {
	Rank   int
	GPU    bool
	Index  int // among the rank's CPU workers, or among the node's GPUs
	CPU    int // the system's number of the core that runs the worker or drives the GPU
	Socket int
	Space  int // the memory that its tasks read and write
	Costs  plan.Costs
}

// Space is a memory. Data passes between spaces only by being copied.
type Space struct {
	Rank, Node int
	GPU        bool
	Host       int   // the space of the rank's CPU workers
	Bytes      int64 // 0 if unknown

	local  int32   // the outward link to the host, or for a host to other ranks of its node
	uplink []int32 // the outward link at each tier of the network
}

// Link is one direction of a wire. It carries one transfer at a time.
type Link struct {
	Name      string
	Tier      int     // 0 within a node, 1 from a node to its switch, and so on upwards
	Latency   float64 // nanoseconds
	Bandwidth float64 // bytes a nanosecond
}

// A core is a place for a worker.
type core struct{ cpu, socket int }

func (n *Node) cores() []core {
	var cores []core
	for s, socket := range n.Sockets {
		for i := range socket.Cores {
			c := core{len(cores), s}
			if len(socket.CPUs) > 0 {
				c.cpu = socket.CPUs[i]
			}
			cores = append(cores, c)
		}
	}
	return cores
}

// Machine lays ranks over p, each with the given number of CPU workers.
//
// Zero ranks means one for each node. Fewer ranks than nodes take the first
// nodes; more share them, dividing each node's cores, GPUs and memory. Zero
// workers means the rank's cores less one to drive each of its GPUs. Workers
// beyond the cores are predicted as if they had cores of their own.
func (p *Platform) Machine(ranks, workers int) (*Machine, error) {
	if err := p.Validate(); err != nil {
		return nil, fmt.Errorf("platform: %w", err)
	}
	ranks = cmp.Or(ranks, p.Nodes)
	if err := cmp.Or(inRange("the number of ranks", ranks, MaxRanks),
		inRange("the number of workers", cmp.Or(workers, 1), MaxWorkers)); err != nil {
		return nil, err
	}
	m := &Machine{Ranks: ranks, Wake: float64(p.Node.Wake)}
	nodes := min(ranks, p.Nodes)
	uplink := make([]int32, len(p.Network))
	rank := 0
	for node := range nodes {
		below := 1 // nodes behind one port of the tier
		for i, tier := range p.Network {
			if node%below == 0 {
				uplink[i] = m.addWire(fmt.Sprintf("%s port %d", cmp.Or(tier.Name, fmt.Sprint("tier ", i+1)), node/below), i+1, tier.Link)
			}
			below = min(below*tier.Ports, MaxRanks)
		}
		sharers := (ranks + nodes - 1 - node) / nodes
		for part := range sharers {
			host := Space{Rank: rank, Node: node, Host: len(m.Spaces), Bytes: int64(p.Node.Memory) / int64(sharers)}
			host.uplink = append(host.uplink, uplink...)
			m.addRank(&p.Node, host, part, sharers, workers)
			if len(m.Lanes) > MaxLanes {
				return nil, fmt.Errorf("%d ranks come to more than %d workers in all", ranks, MaxLanes)
			}
			rank++
		}
	}
	return m, nil
}

// addRank gives a rank its part of a node.
func (m *Machine) addRank(n *Node, host Space, part, parts, workers int) {
	if parts > 1 { // a message crosses the sender's link and the receiver's
		host.local = m.addWire(fmt.Sprint("rank ", host.Rank), 0, Wire{n.Link.Latency / 2, n.Link.Bandwidth})
	}
	m.Spaces = append(m.Spaces, host)

	cores, gpus := n.cores(), n.GPUs()
	first := part * len(cores) / parts
	cores = cores[first:max(first+1, (part+1)*len(cores)/parts)]
	firstGPU, endGPU := part*len(gpus)/parts, (part+1)*len(gpus)/parts
	workers = cmp.Or(workers, max(1, len(cores)-(endGPU-firstGPU)))
	for i := range workers {
		c := cores[i%len(cores)]
		m.Lanes = append(m.Lanes, Lane{
			Rank: host.Rank, Index: i, CPU: c.cpu, Socket: c.socket, Space: host.Host, Costs: plan.Costs(n.Costs),
		})
	}
	for i := firstGPU; i < endGPU; i++ {
		c := cores[(workers+i-firstGPU)%len(cores)]
		m.Lanes = append(m.Lanes, Lane{
			Rank: host.Rank, GPU: true, Index: i, CPU: c.cpu, Socket: c.socket, Space: len(m.Spaces), Costs: plan.Costs(gpus[i].Costs),
		})
		m.Spaces = append(m.Spaces, Space{
			Rank: host.Rank, Node: host.Node, GPU: true, Host: host.Host, Bytes: int64(gpus[i].Memory),
			local: m.addWire(fmt.Sprintf("node %d GPU %d", host.Node, i), 0, gpus[i].Link),
		})
	}
}

// addWire adds the outward link of a wire, which it returns, and the inward one after it.
func (m *Machine) addWire(name string, tier int, w Wire) int32 {
	for _, way := range []string{" out", " in"} {
		m.Links = append(m.Links, Link{name + way, tier, float64(w.Latency), float64(w.Bandwidth)})
	}
	return int32(len(m.Links) - 2)
}

// Route appends to dst the links that data crosses from one space to another.
func (m *Machine) Route(dst []int32, from, to int) []int32 {
	if from == to {
		return dst
	}
	if m.Spaces[from].GPU {
		dst = append(dst, m.Spaces[from].local)
	}
	a, b := &m.Spaces[m.Spaces[from].Host], &m.Spaces[m.Spaces[to].Host]
	if a != b && a.Node == b.Node {
		dst = append(dst, a.local, b.local+1)
	}
	tiers := 0
	for ; tiers < len(a.uplink) && a.uplink[tiers] != b.uplink[tiers]; tiers++ {
		dst = append(dst, a.uplink[tiers])
	}
	for i := tiers - 1; i >= 0; i-- {
		dst = append(dst, b.uplink[i]+1)
	}
	if m.Spaces[to].GPU {
		dst = append(dst, m.Spaces[to].local+1)
	}
	return dst
}

// Distance is the number of tiers of switches that a message between two
// ranks climbs: 0 within a node, 1 under one switch, and so on.
func (m *Machine) Distance(a, b int) int {
	top := 0
	for _, l := range m.Route(nil, m.HostSpace(a), m.HostSpace(b)) {
		top = max(top, m.Links[l].Tier)
	}
	return top
}

// HostSpace is the memory of a rank's CPU workers.
func (m *Machine) HostSpace(rank int) int {
	i, _ := slices.BinarySearchFunc(m.Spaces, rank, func(s Space, rank int) int { return s.Rank - rank })
	return i
}
