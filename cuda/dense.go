//go:build cuda

package cuda

import (
	"github.com/fmmplan/fmm/exec"
	"github.com/fmmplan/fmm/kernels"
	"github.com/fmmplan/fmm/plan"
)

// products gathers the work of one launch of multiply, whatever its matrices.
type products struct {
	panels []panel
	rows   []row
}

func (p *products) add(b *binder, m exec.Matrix, rows []row) {
	for lo := 0; lo < len(rows); lo += panelRows {
		p.panels = append(p.panels, panel{b.table(m.Data), int32(m.Rows), int32(m.Width), int32(len(p.rows) + lo), int32(min(panelRows, len(rows)-lo))})
	}
	p.rows = append(p.rows, rows...)
}

func (p *products) launch(b *binder, args multiplyArgs) {
	args.panels, args.rows = upload(b.session, p.panels...), upload(b.session, p.rows...)
	add(b, "multiply", int64(len(p.panels)), args)
}

// applyDense moves or translates dense fields in three launches: the first factors
// of all matrices, their second factors, and the sums into each box.
func (b *binder) applyDense(t plan.Task) {
	l := &b.Levels[t.Level]
	other, from, to, factors := t.Level, plan.Outgoing, plan.Incoming, []exec.Matrix(nil)
	switch t.Op {
	case plan.Interpolate:
		other, to, factors = t.Level+1, plan.Outgoing, b.Levels[t.Level+1].Ascent
	case plan.Anterpolate:
		other, from, factors = t.Level-1, plan.Incoming, l.Descent
	}
	var stages [2]products
	var used int64
	into := make([][]product, t.Items.Len())
	l.Batches(t, func(shape int32, sources, targets []kernels.Term) {
		if t.Op == plan.Translate {
			factors = l.Transfers[shape]
		}
		rows := make([]row, len(sources))
		for i, s := range sources {
			rows[i] = row{signs: kernels.Lanes * int64(s.Op), to: kernels.Lanes * int64(s.At)}
		}
		for stage, m := range factors {
			for i := range rows {
				rows[i].from, rows[i].to, used = rows[i].to, used, used+int64(m.Width)
			}
			stages[stage].add(b, m, rows)
		}
		for i, target := range targets {
			box := kernels.Lanes*int(target.At)/l.Pitch - int(t.Items.Lo)
			into[box] = append(into[box], product{rows[i].to, kernels.Lanes * int32(target.Op), int32(factors[len(factors)-1].Width)})
		}
	})
	scratchPlane := b.footprint.Scratch / b.value
	args := multiplyArgs{signs: b.table(b.Levels[other].Signs), to: b.scratch, toPlane: scratchPlane}
	args.from, args.fromPlane = b.field(from, other)
	stages[0].launch(b, args)
	args.from, args.fromPlane, args.signs = b.scratch, scratchPlane, 0
	stages[1].launch(b, args)

	var sums []sum
	var all []product
	for i, list := range into {
		if list != nil || t.Op == plan.Translate {
			sums = append(sums, sum{(int64(t.Items.Lo) + int64(i)) * int64(l.Pitch), int32(len(all)), int32(len(list))})
			all = append(all, list...)
		}
	}
	collect := collectArgs{
		sums: upload(b.session, sums...), products: upload(b.session, all...), from: b.scratch, signs: b.table(l.Signs),
		fromPlane: scratchPlane, count: int64(len(sums)), width: int64(l.Pitch), add: flag(t.Op == plan.Anterpolate),
	}
	collect.to, collect.toPlane = b.field(to, t.Level)
	add(b, "collect", ceil(collect.count*collect.width/4, threads), collect)
}
