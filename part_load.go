package fmm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"runtime/debug"

	"github.com/fmmplan/fmm/internal/comm"
	"github.com/fmmplan/fmm/plan"
)

// LoadPart loads this rank's part of a plan that was built for as many ranks as c
// has. Every rank calls it, and all fail if one does.
//
// Each rank reads and validates only its own share of the file. A file of format
// version 1 has no shares, so rank 0 opens all of it and deals them out.
func LoadPart(ctx context.Context, path string, c Comm) (*Part, error) {
	p := &Part{group: comm.Group{Comm: c}, path: path}
	named := func(err error) error {
		if err == nil || errors.As(err, new(*PeerError)) {
			return err
		}
		return fmt.Errorf("%s: %w", path, err)
	}
	var outline *plan.Outline
	var share []byte
	err := p.scan(func(file *plan.File) (err error) {
		outline, share, err = p.readShare(file)
		return err
	})
	var dealer *plan.Dealer
	if err == nil && outline == nil && c.Rank() == 0 {
		outline, dealer, err = p.openWhole()
	}
	if err := p.group.Agree(ctx, err, comm.Fact{Value: p.digest, Mismatch: path + ": the ranks have different plans"}); err != nil {
		return nil, err
	}
	if share == nil {
		if outline, share, err = p.deal(ctx, outline, dealer); err != nil {
			return nil, p.group.Fail(named(err))
		}
	}
	tally, err := p.adopt(outline, share)
	if err := p.group.Agree(ctx, named(err)); err != nil {
		return nil, err
	}
	if err := p.compare(ctx, tally); err != nil {
		return nil, err
	}
	if p.info.Sources+p.info.Targets > 1<<17 {
		debug.FreeOSMemory()
	}
	return p, nil
}

// scan hands the plan's file to a function. It must be the one that was scanned before, if any.
func (p *Part) scan(read func(*plan.File) error) error {
	f, err := os.Open(p.path)
	if err != nil {
		return err
	}
	defer f.Close()
	stat, err := f.Stat()
	if err != nil {
		return err
	}
	file, err := plan.Scan(f, stat.Size())
	if err == nil && p.digest != 0 && file.Digest() != p.digest {
		err = errors.New("the plan has changed since it was loaded")
	}
	if err == nil {
		p.digest, err = file.Digest(), read(file)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", p.path, err)
	}
	return nil
}

// readShare returns nothing if the file has no shares. Between them, the ranks check all of its sections.
func (p *Part) readShare(file *plan.File) (outline *plan.Outline, share []byte, err error) {
	if p.group.Rank() == 0 || !file.HasShares() {
		err = file.VerifyWhole()
	}
	if err != nil || !file.HasShares() {
		return nil, nil, err
	}
	if outline, err = file.Outline(); err == nil {
		err = p.checkSize(outline.Ranks)
	}
	if err == nil {
		share, err = file.Share(p.group.Rank())
	}
	return outline, share, err
}

func (p *Part) checkSize(ranks int) error {
	switch size := p.group.Size(); {
	case ranks == size:
		return nil
	case ranks == 1:
		return fmt.Errorf("the plan is for 1 rank, and the job has %d: start it without mpirun, or build the plan with --ranks %[1]d", size)
	default:
		return fmt.Errorf("the plan is for %d ranks, and the job has %d: start it with mpirun -n %[1]d, or build the plan with --ranks %[2]d",
			ranks, size)
	}
}

// loadWhole loads the whole plan, of which the part has scanned the file.
func (p *Part) loadWhole() (*Plan, error) {
	if err := p.scan(func(*plan.File) error { return nil }); err != nil {
		return nil, err
	}
	return Load(p.path)
}

// openWhole prepares to deal out a plan whose file has no shares.
func (p *Part) openWhole() (*plan.Outline, *plan.Dealer, error) {
	whole, err := p.loadWhole()
	if err != nil {
		return nil, nil, err
	}
	if err := p.checkSize(whole.file.Ranks); err != nil {
		return nil, nil, fmt.Errorf("%s: %w", p.path, err)
	}
	return whole.dealer()
}

// dealer returns what every rank knows of p, and the source of their shares.
func (p *Plan) dealer() (*plan.Outline, *plan.Dealer, error) {
	var stages []plan.Stage
	var batches []int32
	for _, e := range p.engines { // the batches are those of one process, on any machine
		stages, batches = append(stages, e.Stage), append(batches, int32(e.batchWithin(autoBatchBytes)))
	}
	description, err := json.Marshal(p.Info())
	return p.file.Outline(batches, description), plan.NewDealer(stages), err
}

// deal sends the outline and a share from rank 0 to each other rank, and returns this rank's.
func (p *Part) deal(ctx context.Context, outline *plan.Outline, dealer *plan.Dealer) (_ *plan.Outline, share []byte, err error) {
	var common []byte
	if p.group.Rank() > 0 {
		if common, err = p.group.GetSized(ctx, 0); err == nil {
			share, err = p.group.GetSized(ctx, 0)
		}
	} else {
		common, err = outline.Encode()
		for rank := p.group.Size() - 1; rank >= 0 && err == nil; rank-- {
			if share, err = dealer.Share(int32(rank)).Encode(); err == nil && rank > 0 {
				err = cmp.Or(p.group.PutSized(ctx, rank, common), p.group.PutSized(ctx, rank, share))
			}
		}
	}
	if err == nil {
		outline, err = plan.DecodeOutline(common)
	}
	return outline, share, err
}

// adopt makes an encoded share the part's own.
func (p *Part) adopt(o *plan.Outline, encoded []byte) (tally plan.Tally, err error) {
	if err := json.Unmarshal(o.Description, &p.info); err != nil {
		return tally, fmt.Errorf("the plan is malformed: %w", err)
	}
	p.info.Sources, p.info.Targets, p.batches = int(o.Points[0]), int(o.Points[len(o.Points)-1]), o.Batches
	if p.share, err = o.DecodeShare(encoded); err != nil {
		return tally, err
	}
	stages, tally, err := o.OpenShare(p.share, p.group.Rank())
	if err == nil {
		file := o.Plan
		file.Problem = *stages[0].Layout.Problem
		p.local = newPlan(&file, stages)
		err = cmp.Or(p.local.place(), p.takeLanes())
	}
	if err != nil {
		return tally, fmt.Errorf("the plan is not valid: %w", err)
	}
	return tally, nil
}

// takeLanes turns the engines into those of one rank, whose lanes count from 0.
func (p *Part) takeLanes() error {
	file, rank := p.local.file, p.group.Rank()
	platform, err := p.local.Platform()
	if err != nil {
		return err
	}
	machine, err := platform.Machine(file.Ranks, file.Workers)
	if err != nil {
		return err
	}
	var lanes plan.Span
	for _, lane := range machine.Lanes {
		if lane.Rank < rank {
			lanes.Lo++
		}
		if lane.Rank <= rank {
			lanes.Hi++
		}
	}
	for pass, e := range p.local.engines {
		e.memory, e.ranks, e.link, e.devices = e.RankMemory(rank + 1)[rank], 1, p.group.Comm, e.devicesOf(lanes)
		for i := range e.Slots {
			if lane := &e.Slots[i].Lane; *lane >= lanes.Lo && *lane < lanes.Hi {
				*lane -= lanes.Lo
			} else if *lane != plan.Floating {
				return fmt.Errorf("task %d of rank %d is on a lane of another", p.share.Passes[pass].Origin[i], rank)
			}
		}
	}
	return nil
}

// compare checks that the ranks' shares fit together, and tells rank 0 their sizes.
func (p *Part) compare(ctx context.Context, tally plan.Tally) error {
	sums := append(tally[:], make([]uint64, 2*p.group.Size())...)
	rows := sums[len(tally):]
	rows[2*p.group.Rank()], rows[2*p.group.Rank()+1] = uint64(len(p.share.Sources)), uint64(len(p.share.Targets))
	err := comm.Reduce(ctx, &p.group, sums, make([]uint64, len(sums)), func(into, other []uint64) {
		for i := range into {
			into[i] += other[i]
		}
	})
	if err != nil {
		return err
	}
	if plan.Tally(sums) != (plan.Tally{}) {
		err = fmt.Errorf("%s: the plan is not valid: the messages or the rows of its shares do not fit together", p.path)
	}
	for ; len(rows) > 0; rows = rows[2:] {
		p.rows = append(p.rows, [2]int{int(rows[0]), int(rows[1])})
	}
	return p.group.Agree(ctx, err)
}
