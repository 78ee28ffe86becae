//go:build cuda

package cuda

import (
	"cmp"
	"slices"
	"unsafe"

	"github.com/fmmplan/fmm/internal/operators"
	"github.com/fmmplan/fmm/kernels"
	"github.com/fmmplan/fmm/plan"
)

// translations is a level's table as the kernel wants it.
type translations struct {
	table     pointer
	places    int64
	operators []int32 // for each offset
}

// tileCells is how many cells a warp translates.
func (b *binder) tileCells() int64 { return 32 / b.value }

// translationsOf keeps one of each set of offsets that mirror each other.
func (b *binder) translationsOf(level uint8) *translations {
	if t := b.translations[level]; t != nil {
		return t
	}
	t := &translations{}
	var kept []int
	places := map[[3]float64]int32{}
	for offset, d := range b.Layout.Lists.Levels[level].Offsets {
		shape, lane := operators.Fold(d)
		if _, seen := places[shape]; !seen {
			places[shape], kept = int32(len(kept)), append(kept, offset)
		}
		t.operators = append(t.operators, warp*places[shape]+int32(lane))
	}
	strips := uploadStrips[float32]
	if b.value == 8 {
		strips = uploadStrips[float64]
	}
	t.table, t.places, b.translations[level] = strips(b, level, kept, t.operators), int64(len(kept)), t
	return t
}

// uploadStrips rearranges some offsets of the host's table, which is by cell and offset.
func uploadStrips[T kernels.Float](b *binder, level uint8, offsets []int, operators []int32) pointer {
	data, cells, tile := b.Levels[level].Translations, int(b.order(level)*b.order(level)), int(b.tileCells())
	host := unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(data))), len(data)/int(b.value))
	table := make([]T, (cells+tile-1)/tile*tile*len(offsets)*cell)
	for c := range cells {
		for place, offset := range offsets {
			from, flip := host[(c*len(operators)+offset)*cell:][:cell], int(operators[offset]%warp)
			for lane := range lanes {
				to := table[((c/tile*len(offsets)+place)*warp+c%4*lanes+lane)*tile/2+c%tile/4*2:]
				to[0], to[1] = from[lane^flip], from[lanes+(lane^flip)]*T(1-c&2)
			}
		}
	}
	return upload(b.session, table...)
}

func (b *binder) translate(t plan.Task) {
	lists, n, table := &b.Layout.Lists.Levels[t.Level], b.order(t.Level), b.translationsOf(t.Level)
	type link struct{ source, target, operator int32 }
	var links []link
	var sources []int32
	var fans []fan
	first := []int32{0}
	for lo := t.Items.Lo; lo < t.Items.Hi; lo += band {
		links = links[:0]
		for target := lo; target < min(lo+band, t.Items.Hi); target++ {
			for _, l := range lists.LinksOf(plan.Span{Lo: target, Hi: target + 1}) {
				links = append(links, link{l.Source, target - lo, table.operators[l.Offset]})
			}
		}
		slices.SortFunc(links, func(p, q link) int { return cmp.Compare(p.source, q.source) })
		for i, l := range links {
			if i == 0 || l.source != links[i-1].source {
				sources, fans = append(sources, l.source), append(fans, fan{-1, -1, -1, -1, -1, -1, -1, -1})
			}
			fans[len(fans)-1][l.target] = l.operator
		}
		first = append(first, int32(len(fans)))
	}
	if len(sources) > 0 { // the kernel fetches ahead
		sources = append(sources, sources[0], sources[0])
	}
	args := translateArgs{
		first: upload(b.session, first...), sources: upload(b.session, sources...), fans: upload(b.session, fans...),
		table: table.table, places: table.places, pitch: int64(b.Levels[t.Level].Pitch),
		targets: length(t.Items), firstCell: int64(t.Rings.Lo) * n, endCell: int64(t.Rings.Hi) * n,
	}
	args.from, args.fromPlane = b.field(plan.Outgoing, t.Level)
	args.to, args.toPlane = b.field(plan.Incoming, t.Level)
	args.to += int64(t.Items.Lo) * args.pitch * b.value
	tiles := ceil(args.endCell, b.tileCells()) - args.firstCell/b.tileCells()
	add(b, "translate", ceil(int64(len(first)-1), threads/warp)*tiles, args)
}
