package costmodel

import (
	"encoding/xml"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// hwlocObject is an <object> of hwloc's XML, in formats 1 to 3.
type hwlocObject struct {
	Type     string        `xml:"type,attr"`
	Index    int           `xml:"os_index,attr"`
	Memory   int64         `xml:"local_memory,attr"`
	Infos    []hwlocInfo   `xml:"info"`
	Children []hwlocObject `xml:"object"`
}

type hwlocInfo struct {
	Name  string `xml:"name,attr"`
	Value string `xml:"value,attr"`
}

// hwlocWalk gathers what a platform needs from a tree of objects.
type hwlocWalk struct {
	name    string
	memory  int64
	sockets []Socket
}

// parseHwloc makes a node with hwloc's packages, cores and memory, and the
// prior's costs. Each core counts once, by its first hardware thread. GPUs are
// left out, since the topology does not say what work costs on them.
func parseHwloc(data []byte) (*Platform, error) {
	var doc struct {
		XMLName xml.Name    `xml:"topology"`
		Root    hwlocObject `xml:"object"`
	}
	if err := xml.Unmarshal(data, &doc); err != nil {
		return nil, fmt.Errorf("reading it as hwloc XML: %w", err)
	}
	var w hwlocWalk
	w.visit(&doc.Root)
	w.sockets = slices.DeleteFunc(w.sockets, func(s Socket) bool { return s.Cores == 0 })
	if len(w.sockets) == 0 {
		return nil, errors.New("the hwloc topology has no processing units (objects of type PU)")
	}
	p := singleNode(w.name, Size(w.memory>>20<<20), w.sockets, Prior())
	if err := p.Validate(); err != nil {
		return nil, fmt.Errorf("in the hwloc topology, %w", err)
	}
	return p, nil
}

// visit walks the tree under o, and reports whether it holds a processing unit.
func (w *hwlocWalk) visit(o *hwlocObject) (found bool) {
	for _, info := range o.Infos {
		if info.Name == "CPUModel" && w.name == "" {
			w.name = strings.TrimSpace(info.Value)
		}
	}
	w.memory += o.Memory
	if o.Type == "Package" || o.Type == "Socket" || o.Type == "PU" && len(w.sockets) == 0 {
		w.sockets = append(w.sockets, Socket{})
	}
	if o.Type == "PU" {
		s := &w.sockets[len(w.sockets)-1]
		s.Cores++
		s.CPUs = append(s.CPUs, o.Index)
		return true
	}
	for i := range o.Children {
		if found = w.visit(&o.Children[i]) || found; found && o.Type == "Core" {
			break
		}
	}
	return found
}
