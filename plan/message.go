package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/fmmplan/fmm/internal/octree"
)

// Route names a message. Each carries all that one rank reads of what another
// wrote in one array, and nothing else.
type Route struct {
	Array
	From, To int32
}

// Messages holds the parts of its array that each message carries, in their order within it.
type Messages map[Route][]Access

// Route names the message of a Send or a Receive.
func (t Task) Route() Route {
	if t.Op == Send {
		return Route{Array{t.Field, t.Level}, t.Rank, t.Peer}
	}
	return Route{Array{t.Field, t.Level}, t.Peer, t.Rank}
}

// ends returns the tasks that send and receive a message.
func (m Messages) ends(r Route) (send, receive Task) {
	send = Task{Op: Send, Level: r.Level, Field: r.Field, Rank: r.From, Peer: r.To, Rings: Span{Hi: 1}}
	for _, part := range m[r] {
		for _, items := range part.Items {
			send.Items.Hi += int32(items.Len() * part.Rings.Len())
		}
	}
	receive = send
	receive.Op, receive.Rank, receive.Peer = Receive, r.To, r.From
	return send, receive
}

// MessageBytes is the size of the message of a Send or a Receive, for one right-hand side.
func (l *Layout) MessageBytes(t Task) int64 {
	return int64(t.Items.Len()) * l.ItemBytes(t.Route().Array)
}

// carried is what a Send reads or a Receive writes.
func (m Messages) carried(t Task) []Access {
	parts := slices.Clone(m[t.Route()])
	for i := range parts {
		parts[i].Write = t.Op == Receive
	}
	return parts
}

// A region gathers parts of one array, which may overlap, by their rings.
type region map[Span][]Span

// parts cuts a region into accesses that do not overlap, by rising rings.
func (g region) parts(a Array) (parts []Access) {
	var edges []int32
	for rings, items := range g {
		edges, g[rings] = append(edges, rings.Lo, rings.Hi), octree.Merge(items)
	}
	slices.Sort(edges)
	edges = slices.Compact(edges)
	for i := 1; i < len(edges); i++ {
		band := Access{Array: a, Rings: Span{Lo: edges[i-1], Hi: edges[i]}}
		for rings, items := range g {
			if rings.Overlaps(band.Rings) {
				band.Items = append(band.Items, items...)
			}
		}
		band.Items = slices.Clone(octree.Merge(band.Items))
		if n := len(parts) - 1; n >= 0 && parts[n].Rings.Hi == band.Rings.Lo && slices.Equal(parts[n].Items, band.Items) {
			parts[n].Rings.Hi = band.Rings.Hi
		} else if len(band.Items) > 0 {
			parts = append(parts, band)
		}
	}
	return parts
}

// regions holds a region for each route.
type regions map[Route]region

func (all regions) add(r Route, rings Span, items ...Span) {
	if all[r] == nil {
		all[r] = region{}
	}
	all[r][rings] = append(all[r][rings], items...)
}

// findMessages derives the messages from who owns each task.
func findMessages(tasks []Task, accesses [][]Access, writers Writers) Messages {
	read, foreign := regions{}, regions{}
	for i, list := range accesses {
		for _, a := range list {
			if !a.Write && !tasks[i].Op.IsMessage() {
				read.add(Route{Array: a.Array, To: tasks[i].Rank}, a.Rings, a.Items...)
			}
		}
	}
	for r, g := range read {
		for _, part := range g.parts(r.Array) {
			writers.Each(part, func(p Piece) {
				if r.From = tasks[p.Task].Rank; r.From != r.To {
					foreign.add(r, p.Rings, p.Items)
				}
			})
		}
	}
	messages := Messages{}
	for r, g := range foreign {
		messages[r] = g.parts(r.Array)
	}
	return messages
}

// messagesOf derives the messages of a whole pass.
func (l *Layout) messagesOf(tasks []Task) Messages {
	accesses := l.accessesOf(tasks)
	return findMessages(tasks, accesses, NewWriters(accesses))
}

// Connect adds to tasks the Send and the Receive of each message that their ranks
// call for. The tasks must follow the order of Whole.
func (l *Layout) Connect(tasks []Task) []Task {
	messages := l.messagesOf(tasks)
	routes := map[Array][]Route{}
	for r := range maps.Keys(messages) {
		routes[r.Array] = append(routes[r.Array], r)
	}
	connected := make([]Task, 0, len(tasks)+2*len(messages))
	for i, t := range tasks {
		if i == 0 || t.Op != tasks[i-1].Op || t.Level != tasks[i-1].Level {
			for _, a := range l.Accesses(t) {
				if !a.Write { // the array is complete before the first stage that reads it
					connected = messages.appendEnds(connected, routes[a.Array])
					delete(routes, a.Array)
				}
			}
		}
		connected = append(connected, t)
	}
	return connected
}

// appendEnds lists the Sends of some routes and then their Receives. Each rank
// begins with its next neighbour, so that they do not all write to the first.
func (m Messages) appendEnds(tasks []Task, routes []Route) []Task {
	slices.SortFunc(routes, func(a, b Route) int {
		return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(uint32(a.To-a.From), uint32(b.To-b.From)))
	})
	var receives []Task
	for _, r := range routes {
		send, receive := m.ends(r)
		tasks, receives = append(tasks, send), append(receives, receive)
	}
	slices.SortStableFunc(receives, func(a, b Task) int {
		return cmp.Or(cmp.Compare(a.Rank, b.Rank), cmp.Compare(uint32(a.Rank-a.Peer), uint32(b.Rank-b.Peer)))
	})
	return append(tasks, receives...)
}

// relay holds the positions of the two ends of each message of a whole pass.
type relay struct{ sends, receives map[Route]int32 }

// newRelay checks that tasks have exactly the Sends and Receives that their ranks
// call for, and gives each Send its accesses. A share, or the pass of one rank,
// needs no relay and gets nil.
func (l *Layout) newRelay(tasks []Task, accesses [][]Access, writers Writers) (*relay, error) {
	if l.Messages != nil || !slices.ContainsFunc(tasks, func(t Task) bool { return t.Op.IsMessage() || t.Rank != tasks[0].Rank }) {
		return nil, nil
	}
	messages, r := findMessages(tasks, accesses, writers), &relay{map[Route]int32{}, map[Route]int32{}}
	for i, t := range tasks {
		if !t.Op.IsMessage() {
			continue
		}
		route, seen := t.Route(), r.receives
		if t.Op == Send {
			seen, accesses[i] = r.sends, messages[route]
		}
		_, repeated := seen[route]
		if send, receive := messages.ends(route); repeated || messages[route] == nil || t != send && t != receive {
			return nil, fmt.Errorf("task %d is a %v that the work of its ranks does not call for", i, t.Op)
		}
		seen[route] = int32(i)
	}
	if len(r.sends) != len(messages) || len(r.receives) != len(messages) {
		return nil, fmt.Errorf("%d messages have %d sends and %d receives", len(messages), len(r.sends), len(r.receives))
	}
	return r, nil
}
