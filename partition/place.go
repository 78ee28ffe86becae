package partition

import (
	"cmp"
	"maps"
	"slices"

	"github.com/fmmplan/fmm/plan"
)

// maxPlaced is the most ranks for which Place searches. Beyond, Morton order stands.
const maxPlaced = 1024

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
				before := cost(a) + cost(b)
				d.Ranks[a], d.Ranks[b] = d.Ranks[b], d.Ranks[a]
				if d.shares[a] == d.shares[b] && cost(a)+cost(b) < before {
					improved = true
				} else {
					d.Ranks[a], d.Ranks[b] = d.Ranks[b], d.Ranks[a]
				}
			}
		}
	}
}

// flows lists the halos of each piece. Levels that are shared by directions send
// alike between all ranks, wherever they are.
func (d *Division) flows(l *plan.Layout) [][]flow {
	bytes := map[[2]int]int64{}
	for level, method := range l.Method.Levels[:len(l.Lists.Levels)] {
		if !d.byRings[&l.Lists.Levels[level]] {
			d.halo(l, level, func(from, to int) {
				bytes[[2]int{from, to}] += int64(method.Size())
				bytes[[2]int{to, from}] += int64(method.Size())
			})
		}
	}
	flows := make([][]flow, len(d.Ranks))
	for _, pair := range slices.SortedFunc(maps.Keys(bytes), func(a, b [2]int) int { return cmp.Compare(a[1], b[1]) }) {
		flows[pair[0]] = append(flows[pair[0]], flow{pair[1], bytes[pair]})
	}
	return flows
}
