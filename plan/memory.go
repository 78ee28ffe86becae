package plan

import (
	"math"

	"github.com/fmmplan/fmm/internal/operators"
)

// Memory predicts the bytes that a pass needs, in three parts.
type Memory struct {
	Lists  int64 // points, boxes and interaction lists
	Tables int64 // operators
	Fields int64 // for each right-hand side in a batch
}

// Total is the memory for a batch of right-hand sides.
func (m Memory) Total(rhs int) int64 { return m.Lists + m.Tables + int64(rhs)*m.Fields }

// Memory predicts the size of what the pass keeps.
func (l *Layout) Memory() (m Memory) {
	sources, targets := int64(len(l.Lists.Sources.Points)), int64(len(l.Lists.Targets.Points))
	points := int64(len(l.Problem.Sources) + len(l.Problem.Targets))
	m.Lists = 76*points + 64*int64(len(l.Lists.Groups)) + 16*int64(len(l.Lists.Runs))
	m.Fields = 16*int64(l.In)*sources + 32*int64(l.Out)*targets
	for i, lists := range l.Lists.Levels {
		level := l.Method.Levels[i]
		boxes, offsets := int64(len(lists.Sources)+len(lists.Targets)), int64(len(lists.Offsets))
		if boxes == 0 {
			continue
		}
		field := int64(level.Size()) * l.Method.complexBytes()
		m.Lists += 48*boxes + 16*int64(len(lists.Links))
		m.Fields += boxes * field
		if level.Kind == Waves {
			m.Tables += (offsets + 24) * field
		} else {
			m.Lists += 8 * int64(len(lists.Links))
			m.Tables += (int64(float64(Shapes(lists.Offsets))*level.transferFill(l.Method.Steep))*int64(level.Order) +
				32*int64(operators.Checks(int(level.Order)))) * 2 * field
		}
	}
	return m
}

// Addressable reports whether every level's field is within the kernels' 32-bit indices.
func (l *Layout) Addressable() bool {
	for i, lists := range l.Lists.Levels {
		groups := int64(l.Method.Levels[i].Size()/4 + 2)
		if groups*int64(max(len(lists.Sources), len(lists.Targets), len(lists.Offsets))) > math.MaxInt32 {
			return false
		}
	}
	return true
}

// Shapes counts the offsets that are not mirror images of each other.
func Shapes(offsets [][3]float64) int {
	shapes := map[[3]float64]bool{}
	for _, d := range offsets {
		shape, _ := operators.Fold(d)
		shapes[shape] = true
	}
	return len(shapes)
}

// TranslatedRings returns, for each level, the smallest span that holds the rings that tasks translate.
func (l *Layout) TranslatedRings(tasks []Task) []Span {
	rings := make([]Span, len(l.Lists.Levels))
	for _, t := range tasks {
		if t.Op != Translate {
			continue
		}
		if s := &rings[t.Level]; s.Len() == 0 {
			*s = t.Rings
		} else {
			s.Lo, s.Hi = min(s.Lo, t.Rings.Lo), max(s.Hi, t.Rings.Hi)
		}
	}
	return rings
}

// RankMemory predicts what each rank keeps of a whole pass: what its tasks write,
// its halos and messages, its rings of the tables, and its part of the lists.
func (s Stage) RankMemory(ranks int) []Memory {
	l, whole := s.Layout, s.Layout.Memory()
	memory, tasks, points := make([]Memory, ranks), make([][]Task, ranks), make([]float64, ranks)
	for i, t := range s.Tasks {
		bytes := s.Graph.Wrote[i] / int64(l.Problem.RHS)
		switch t.Op {
		case Anterpolate: // in place
			bytes = 0
		case Receive: // its buffer too
			bytes *= 2
		case Load, Store:
			points[t.Rank] += float64(t.Items.Len())
		}
		memory[t.Rank].Fields += bytes
		tasks[t.Rank] = append(tasks[t.Rank], t)
	}
	for rank := range memory {
		m := &memory[rank]
		m.Lists = int64(float64(whole.Lists) * points[rank] / float64(max(1, l.points(sourceSide)+l.points(targetSide))))
		m.Tables = whole.Tables
		for level, rings := range l.TranslatedRings(tasks[rank]) {
			if method := l.Method.Levels[level]; method.Kind == Waves {
				unused := int64(len(l.Lists.Levels[level].Offsets)) * (int64(method.Rings()) - int64(rings.Len()))
				m.Tables -= unused * l.ItemBytes(Array{Outgoing, uint8(level)})
			}
		}
	}
	return memory
}
