package octree

// The two ends of an interaction, which index clouds and the spans of boxes.
const (
	source = 0
	target = 1
)

// node is a box that holds points.
type node struct {
	centre   [3]float64
	points   [2]Span // in each cloud
	children Span    // in Tree.nodes; empty until the node is split
	octant   uint8   // bit i is set if the box is the lower half of its parent along axis i
}

// Tree is an octree over two clouds that may be one and the same. It splits
// boxes, and sorts the clouds within them, as Lists asks for them. A deeper
// split keeps the spans of earlier lists valid.
type Tree struct {
	Root   Root
	Clouds [2]*Cloud

	nodes   []node
	octants []uint8
	spare   Cloud
}

// NewTree returns a tree of one box.
func NewTree(root Root, sources, targets *Cloud) *Tree {
	t := &Tree{Clouds: [2]*Cloud{sources, targets}}
	n := max(len(sources.Points), len(targets.Points))
	t.octants = make([]uint8, n)
	t.spare = Cloud{Points: make([][3]float64, n), User: make([]int32, n)}
	t.Reset(root)
	return t
}

// Reset starts again from another root. Earlier lists become invalid.
func (t *Tree) Reset(root Root) {
	var top node
	for axis, corner := range root.Corner {
		top.centre[axis] = corner + root.Edge/2
	}
	for side, c := range t.Clouds {
		top.points[side] = Span{0, int32(len(c.Points))}
	}
	t.Root, t.nodes = root, append(t.nodes[:0], top)
}

// children splits a node of the given level if need be, and returns its children.
func (t *Tree) children(id int32, level int) Span {
	parent := t.nodes[id]
	if parent.children.Len() > 0 {
		return parent.children
	}
	cuts := t.sort(t.Clouds[source], parent.points[source], &parent.centre)
	targetCuts := cuts
	if t.Clouds[target] != t.Clouds[source] {
		targetCuts = t.sort(t.Clouds[target], parent.points[target], &parent.centre)
	}
	first, step := len(t.nodes), t.Root.BoxEdge(level+2)
	for o := range 8 {
		child := node{parent.centre, [2]Span{{cuts[o], cuts[o+1]}, {targetCuts[o], targetCuts[o+1]}}, Span{}, uint8(o)}
		if child.points[source].Len()+child.points[target].Len() == 0 {
			continue
		}
		for axis := range child.centre {
			child.centre[axis] += step * float64(1-2*(o>>axis&1))
		}
		t.nodes = append(t.nodes, child)
	}
	t.nodes[id].children = Span{int32(first), int32(len(t.nodes))}
	return t.nodes[id].children
}

// sort orders a span of c stably by octant and returns where each octant starts.
func (t *Tree) sort(c *Cloud, s Span, centre *[3]float64) (cuts [9]int32) {
	points, user, octants := c.Points[s.Lo:s.Hi], c.User[s.Lo:s.Hi], t.octants[:s.Len()]
	for i := range points {
		p := &points[i]
		o := bit(p[0] < centre[0]) | bit(p[1] < centre[1])<<1 | bit(p[2] < centre[2])<<2
		octants[i] = o
		cuts[o+1]++
	}
	for o := range 8 {
		cuts[o+1] += cuts[o]
	}
	next := cuts
	for i, o := range octants {
		at := next[o]
		t.spare.Points[at], t.spare.User[at] = points[i], user[i]
		next[o]++
	}
	copy(points, t.spare.Points)
	copy(user, t.spare.User)
	for o := range cuts {
		cuts[o] += s.Lo
	}
	return cuts
}

func bit(b bool) uint8 {
	if b {
		return 1
	}
	return 0
}
