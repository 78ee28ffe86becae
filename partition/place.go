package partition

import "github.com/fmmplan/fmm/plan"

// maxPlaced is the most ranks for which Place searches. Beyond, Morton order stands.
const maxPlaced = 512

// A flow is the bytes between a piece and another, both ways together.
type flow struct {
	piece int
	bytes int64
}

// Place chooses the rank of each piece so that pieces which exchange most are
// nearest. It starts from Morton order, in which neighbours in space mostly have
// neighbouring ranks, and swaps pieces of equal shares while that lowers the sum
// of bytes times distance.
func (d *Division) Place(l *plan.Layout, distance func(a, b int) int) {
	n := len(d.Ranks)
	if n > maxPlaced {
		return
	}
	flows, apart := d.flows(l), make([]int64, n*n)
	for i := range apart {
		apart[i] = int64(distance(i/n, i%n))
	}
	cost := func(piece int) (total int64) {
		for _, f := range flows[piece] {
			total += f.bytes * apart[int(d.Ranks[piece])*n+int(d.Ranks[f.piece])]
		}
		return total
	}
	for improved := true; improved; {
		improved = false
		for a := range n {
			for b := range a {
				if d.shares[a] != d.shares[b] {
					continue
				}
				before := cost(a) + cost(b)
				d.Ranks[a], d.Ranks[b] = d.Ranks[b], d.Ranks[a]
				if cost(a)+cost(b) < before {
					improved = true
				} else {
					d.Ranks[a], d.Ranks[b] = d.Ranks[b], d.Ranks[a]
				}
			}
		}
	}
}

// flows sums the messages between pieces, while each still has the rank of its number.
func (d *Division) flows(l *plan.Layout) [][]flow {
	n := len(d.Ranks)
	bytes, flows := make([]int64, n*n), make([][]flow, n)
	for _, t := range d.Assign(l, l.Whole()) {
		if t.Op.IsMessage() {
			bytes[int(t.Rank)*n+int(t.Peer)] += l.MessageBytes(t)
		}
	}
	for i, b := range bytes {
		if b > 0 {
			flows[i/n] = append(flows[i/n], flow{i % n, b})
		}
	}
	return flows
}
