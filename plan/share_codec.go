package plan

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/fmmplan/fmm/internal/octree"
)

// Outline is what every rank knows of a whole plan.
type Outline struct {
	// Plan has no passes, and its only points are two opposite corners of the box around all.
	Plan
	Points      []int32 // counts the sources and, if they are separate, the targets
	Batches     []int32 // for each pass, the most right-hand sides that the ranks take at once
	Description []byte  // for people; nothing depends on it
}

// Outline returns the outline of p.
func (p *Plan) Outline(batches []int32, description []byte) *Outline {
	o, bounds := &Outline{*p, []int32{int32(len(p.Sources))}, batches, description}, p.Bounds()
	if p.Targets != nil {
		o.Points = append(o.Points, int32(len(p.Targets)))
	}
	o.Sources, o.Targets, o.Passes = [][3]float64{bounds.Min, bounds.Max}, nil, nil
	return o
}

// Encode returns the body of the outline's section.
func (o *Outline) Encode() ([]byte, error) {
	e := newEncoder(0)
	e.head(&o.Plan)
	e.tables(o.Points, o.Batches, o.Description)
	return e.body.Bytes(), e.err
}

// DecodeOutline decodes and validates an outline.
func DecodeOutline(body []byte) (*Outline, error) {
	d := newDecoder(body)
	o := &Outline{*d.head(), readTable[int32](d), readTable[int32](d), readTable[byte](d)}
	if err := d.end(); err != nil {
		return nil, fmt.Errorf("the plan is malformed: %w", err)
	}
	if err := o.check(); err != nil {
		return nil, fmt.Errorf("the plan is not valid: %w", err)
	}
	return o, nil
}

// WriteShared is Write for a plan whose ranks are to read only their own shares.
// It holds one share at a time.
func (p *Plan) WriteShared(w io.Writer, o *Outline, dealer *Dealer) error {
	write := func(body []byte, err error) error {
		if err != nil {
			return err
		}
		return writeSection(w, sharedVersion, body)
	}
	err := write(p.encode())
	if err == nil {
		err = write(o.Encode())
	}
	for rank := 0; rank < p.Ranks && err == nil; rank++ {
		err = write(dealer.Share(int32(rank)).Encode())
	}
	return err
}

// piece is the record of one part of a message. Its spans of items follow those of the piece before.
type piece struct {
	Task  int32
	Rings Span
	Spans int32
}

// Encode returns the body of the share's section.
func (s *Share) Encode() ([]byte, error) {
	size, separate := 0, len(s.Passes) > 1
	for _, p := range s.Passes {
		size += 40*len(p.Layout.Lists.Sources.Points) + 64*len(p.Tasks)
		for _, level := range p.Layout.Lists.Levels {
			size += 4*len(level.Links) + 50*(len(level.Sources)+len(level.Targets))
		}
	}
	e := newEncoder(size)
	if e.tables(s.Sources); separate {
		e.tables(s.Targets)
	}
	for _, p := range s.Passes {
		lists := p.Layout.Lists
		if e.tables(lists.Sources.Points, lists.Sources.User, lists.Sources.Twin); separate {
			e.tables(lists.Targets.Points, lists.Targets.User, lists.Targets.Twin)
		}
		e.tables([]int32{int32(len(lists.Levels))})
		for _, level := range lists.Levels {
			e.tables(level.Sources, level.Targets, level.First, packLinks(level.Links), level.Offsets)
		}
		var pieces []piece
		var spans []Span
		for i, t := range p.Tasks {
			if t.Op.IsMessage() {
				for _, part := range p.Layout.Messages[t.Route()] {
					pieces, spans = append(pieces, piece{int32(i), part.Rings, int32(len(part.Items))}), append(spans, part.Items...)
				}
			}
		}
		e.tables(lists.Groups, p.Layout.Exact, lists.Runs, p.Tasks, p.Slots, p.Origin, p.SentAt, pieces, spans)
	}
	return e.body.Bytes(), e.err
}

// DecodeShare decodes the share of a rank. OpenShare validates it.
func (o *Outline) DecodeShare(body []byte) (*Share, error) {
	d, separate := newDecoder(body), len(o.Points) > 1
	s := &Share{Sources: readTable[int32](d)}
	if s.Targets = s.Sources; separate {
		s.Targets = readTable[int32](d)
	}
	cloud := func() *octree.Cloud {
		return &octree.Cloud{Points: readTable[[3]float64](d), User: readTable[int32](d), Twin: readTable[int32](d)}
	}
	for pass := range o.Points {
		problem, lists := o.Problem, &octree.Lists{Sources: cloud()}
		problem.Sources, lists.Targets = lists.Sources.Points, lists.Sources
		if separate {
			lists.Targets = cloud()
			problem.Targets = lists.Targets.Points
		}
		depth := readTable[int32](d)
		if len(depth) != 1 || depth[0] < 1 || int(depth[0]) > len(o.Levels) {
			return nil, fmt.Errorf("the plan is malformed: %w", cmp.Or(d.err, errors.New("a share has an impossible number of levels")))
		}
		for range depth[0] {
			lists.Levels = append(lists.Levels, octree.Level{Sources: readTable[octree.Box](d), Targets: readTable[octree.Box](d),
				First: readTable[int32](d), Links: d.links(), Offsets: readTable[[3]float64](d)})
		}
		l := &Layout{Problem: &problem, Method: &o.Method, Lists: lists, In: Components(o.Dipoles), Out: Components(o.Gradient)}
		if pass == 1 {
			l.In, l.Out = l.Out, l.In
		}
		lists.Groups, l.Exact, lists.Runs = readTable[octree.Group](d), readTable[bool](d), readTable[Span](d)
		p := SharedPass{Pass{readTable[Task](d), readTable[Slot](d)}, l, readTable[int32](d), readTable[int32](d)}
		l.Messages = d.messages(p.Tasks)
		s.Passes = append(s.Passes, p)
	}
	if err := d.end(); err != nil {
		return nil, fmt.Errorf("the plan is malformed: %w", err)
	}
	return s, nil
}

// packLinks encodes each link as two varints: how its source and its offset differ from
// those of the link before. Links are most of a share, and few of them then take over three bytes.
func packLinks(links []octree.Link) []byte {
	data, before := make([]byte, 0, 3*len(links)), octree.Link{}
	for _, link := range links {
		data = binary.AppendVarint(binary.AppendVarint(data, int64(link.Source-before.Source)), int64(link.Offset-before.Offset))
		before = link
	}
	return data
}

func (d *decoder) links() []octree.Link {
	data, values := d.chunks(), 0
	for _, b := range data {
		values += int(^b >> 7) // the last byte of each
	}
	links, link := make([]octree.Link, 0, values/2), octree.Link{}
	for len(data) > 0 {
		source, n := binary.Varint(data)
		offset, m := binary.Varint(data[max(n, 0):])
		if n <= 0 || m <= 0 {
			d.err = errors.New("a table ends within a translation")
			return nil
		}
		link = octree.Link{Source: link.Source + int32(source), Offset: link.Offset + int32(offset)}
		links, data = append(links, link), data[n+m:]
	}
	return links
}

func (d *decoder) messages(tasks []Task) Messages {
	messages, pieces, spans := Messages{}, readTable[piece](d), readTable[Span](d)
	for _, p := range pieces {
		if p.Task < 0 || int(p.Task) >= len(tasks) || !tasks[p.Task].Op.IsMessage() || p.Spans < 1 || int(p.Spans) > len(spans) {
			d.err = cmp.Or(d.err, errors.New("a part of a message has no task or no items"))
			break
		}
		route := tasks[p.Task].Route()
		messages[route] = append(messages[route], Access{Array: route.Array, Items: slices.Clip(spans[:p.Spans]), Rings: p.Rings})
		spans = spans[p.Spans:]
	}
	return messages
}
