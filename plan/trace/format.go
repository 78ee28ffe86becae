package trace

import (
	"encoding/binary"
	"errors"
	"math"

	"github.com/fmmplan/fmm/plan"
)

// Version is the version of the file format.
const Version = 1

const formatName = "fmmplan trace"

// A file is one JSON object: the events, which every viewer reads, then this
// under "metadata". Nothing is stored twice.
type metadata struct {
	Format   string   `json:"format"`
	Version  int      `json:"version"`
	Source   Source   `json:"source"`
	Problem  []Param  `json:"problem"`
	Settings []Param  `json:"settings"`
	Lanes    []string `json:"lanes"`
	Levels   []string `json:"levels"`
	Graph    []byte   `json:"graph"`
	// Checksum is the CRC-32 of the file as Write lays it out, up to the
	// metadata, and then of the metadata without this field. It is checked on
	// the decoded trace, so reformatting the JSON does no harm.
	Checksum uint32 `json:"checksum,omitempty"`
}

// The categories of events.
const (
	taskCategory     = "task"
	transferCategory = "transfer"
)

type event struct {
	Phase    string  `json:"ph"`
	Category string  `json:"cat,omitempty"`
	Name     string  `json:"name"`
	Process  int     `json:"pid"`
	Thread   int32   `json:"tid"` // the row plus one, as viewers set thread 0 apart
	Start    float64 `json:"ts"`  // microseconds
	Duration float64 `json:"dur"`
	Args     args    `json:"args"`
}

type args struct {
	Name    string             `json:"name,omitempty"` // of a row or a link
	Task    *int32             `json:"task,omitempty"`
	Level   uint8              `json:"level,omitempty"`
	Items   [2]int32           `json:"items,omitzero"`
	Rings   [2]int32           `json:"rings,omitzero"`
	Rank    int32              `json:"rank,omitempty"`
	Peer    int32              `json:"peer,omitempty"`
	Field   plan.Field         `json:"field,omitempty"`
	Planned *plannedSlot       `json:"planned,omitempty"`
	Work    map[string]float64 `json:"work,omitempty"`
	Bytes   int64              `json:"bytes,omitempty"`
}

type plannedSlot struct {
	Lane     int32   `json:"lane"`
	Start    float64 `json:"ts"`
	Duration float64 `json:"dur"`
}

func microseconds(start, end int64) (ts, dur float64) {
	return float64(start) / 1e3, float64(end-start) / 1e3
}

// nanoseconds undoes microseconds. Times out of range stay so.
func nanoseconds(ts, dur float64) (start, end int64) {
	round := func(us float64) int64 { return int64(max(-2*maxTime, min(2*maxTime, math.Round(us*1e3)))) }
	return round(ts), round(ts) + round(dur)
}

// packGraph writes varints: for each task the number of its edges, and for each
// edge the step from the previous predecessor (at first, from the task) and the bytes.
func packGraph(g *plan.Graph) []byte {
	var packed []byte
	for t := range g.Len() {
		packed = binary.AppendVarint(packed, int64(len(g.Preds(t))))
		previous := int32(t)
		for e := g.First[t]; e < g.First[t+1]; e++ {
			packed = binary.AppendVarint(packed, int64(g.Pred[e]-previous))
			packed = binary.AppendVarint(packed, g.Bytes[e])
			previous = g.Pred[e]
		}
	}
	return packed
}

func unpackGraph(packed []byte, tasks int) (*plan.Graph, error) {
	short := false
	next := func() int64 {
		v, n := binary.Varint(packed)
		short = short || n <= 0
		packed = packed[max(n, 0):]
		return v
	}
	g := &plan.Graph{First: make([]int32, 1, tasks+1)}
	for t := range tasks {
		previous := int32(t)
		for edges := next(); edges > 0 && !short; edges-- {
			previous += int32(next())
			g.Pred, g.Bytes = append(g.Pred, previous), append(g.Bytes, next())
		}
		g.First = append(g.First, int32(len(g.Pred)))
	}
	if short || len(packed) > 0 {
		return nil, errors.New("the graph and the events are of different tasks")
	}
	return g, nil
}
