package costmodel

import "github.com/fmmplan/fmm/plan"

// Version is the version of the platform format that this package reads and writes.
const Version = 1

// Limits on a platform, and on the machines laid over one.
const (
	MaxFileBytes = 16 << 20 // of a platform or hwloc file
	MaxRanks     = 1 << 16  // also the most nodes
	MaxWorkers   = 1 << 12  // on one rank; also the most cores in a node
	MaxGPUs      = 64       // in one node
	MaxLanes     = 1 << 20  // over all ranks
)

// Platform is a cluster of identical nodes; most have just one.
type Platform struct {
	Version int    `yaml:"version"`
	Name    string `yaml:"name,omitempty"`
	Nodes   int    `yaml:"nodes"`
	Node    Node   `yaml:"node"`
	Network []Tier `yaml:"network,omitempty"` // from the nodes upwards
}

// Node is one shared-memory computer.
type Node struct {
	Memory  Size      `yaml:"memory,omitempty"` // 0 if unknown
	Wake    Duration  `yaml:"wake"`             // to get a sleeping worker running
	Link    Wire      `yaml:"link,flow"`        // between two ranks on the node
	Costs   UnitCosts `yaml:"costs"`            // of one core while all are busy
	Sockets []Socket  `yaml:"sockets"`
}

// Socket is one processor package and the GPUs attached to it.
type Socket struct {
	Cores int   `yaml:"cores"`
	CPUs  []int `yaml:"cpus,flow,omitempty"` // the system's number for each core; consecutive if empty
	GPUs  []GPU `yaml:"gpus,omitempty"`
}

// GPU is an accelerator with a memory of its own.
type GPU struct {
	Name   string    `yaml:"name,omitempty"`
	Memory Size      `yaml:"memory"`
	Link   Wire      `yaml:"link,flow"` // to the node's memory
	Costs  UnitCosts `yaml:"costs"`
}

// Wire is a full-duplex connection: each direction has the whole bandwidth.
type Wire struct {
	Latency   Duration  `yaml:"latency"`
	Bandwidth Bandwidth `yaml:"bandwidth"`
}

// Tier is one level of switches in a tree-shaped network.
type Tier struct {
	Name  string `yaml:"name,omitempty"`
	Ports int    `yaml:"ports"`     // nodes, or switches of the tier below, on each switch
	Link  Wire   `yaml:"link,flow"` // from each of them to the switch
}

// CPUCosts gives the costs of one core.
func (p *Platform) CPUCosts() plan.Costs { return plan.Costs(p.Node.Costs) }

// Cores is the number of cores in one node.
func (n *Node) Cores() int {
	cores := 0
	for _, s := range n.Sockets {
		cores += s.Cores
	}
	return cores
}

// GPUs lists the GPUs of one node, socket by socket.
func (n *Node) GPUs() []GPU {
	var gpus []GPU
	for _, s := range n.Sockets {
		gpus = append(gpus, s.GPUs...)
	}
	return gpus
}

// singleNode is a platform of one node, with typical figures for what neither
// calibration nor a topology tells.
func singleNode(name string, memory Size, sockets []Socket, costs plan.Costs) *Platform {
	return &Platform{Version: Version, Name: name, Nodes: 1, Node: Node{
		Memory: memory, Wake: typicalWake, Link: typicalNodeLink, Costs: UnitCosts(costs), Sockets: sockets,
	}}
}

const typicalWake Duration = 20e3

var typicalNodeLink = Wire{Latency: 1e3, Bandwidth: 8}

// Prior gives rough costs for one AVX2 core of about 3 GHz. They are the
// starting point of [Fit], and stand in where nothing was measured.
func Prior() plan.Costs {
	return plan.Costs{
		plan.UnitTask: 300, plan.UnitBox: 40, plan.UnitPoint: 4, plan.UnitByte: 0.05, plan.UnitCopy: 0.08,
		plan.UnitPair32: 0.42, plan.UnitPair64: 1.1,
		plan.UnitShort32: 0.25, plan.UnitShort64: 0.7,
		plan.UnitTerm32: 0.09, plan.UnitTerm64: 0.18,
		plan.UnitWave32: 0.18, plan.UnitWave64: 0.55,
		plan.UnitDiagonal32: 0.11, plan.UnitDiagonal64: 0.24,
		plan.UnitResample32: 0.025, plan.UnitResample64: 0.05,
		plan.UnitDense32: 0.022, plan.UnitDense64: 0.044,
	}
}
