package fmm

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/gob"
	"fmt"
	"io"
	"os"
	"runtime/debug"

	"github.com/fmmplan/fmm/internal/comm"
	"github.com/fmmplan/fmm/plan"
)

// hand is what rank 0 deals to a rank.
type hand struct {
	Info    Info
	Share   *plan.Share
	Memory  []plan.Memory   // of each pass
	Devices []map[int32]int // of each pass: the GPU of each lane that has one
	Batches []int           // of each pass: the same on all ranks, and as in one process
}

// LoadPart loads this rank's part of a plan that was built for as many ranks as c
// has. Every rank calls it, and all fail if one does.
//
// Each rank checks its own copy of the file without holding it. Only rank 0 opens
// the plan, deals the parts out and drops the rest, before any field exists.
func LoadPart(ctx context.Context, path string, c Comm) (*Part, error) {
	p := &Part{group: comm.Group{Comm: c}, path: path}
	var whole *Plan
	var err error
	if c.Rank() > 0 {
		p.digest, err = digestOf(path)
	} else if whole, err = p.loadWhole(); err == nil && whole.file.Ranks != c.Size() {
		err = fmt.Errorf("%s: the plan is for %d ranks, and the job has %d: start it with mpirun -n %[2]d, or build the plan with --ranks %[3]d",
			path, whole.file.Ranks, c.Size())
	}
	err = p.group.Agree(ctx, err, comm.Fact{Value: p.digest, Mismatch: path + ": the ranks have different plans"})
	if err != nil {
		return nil, err
	}
	var h hand
	if c.Rank() == 0 {
		h, err = p.deal(ctx, whole)
	} else {
		h, err = p.takeHand(ctx)
	}
	if err == nil {
		err = p.adopt(h)
	}
	if err != nil {
		return nil, p.group.Fail(fmt.Errorf("%s: %w", path, err))
	}
	if p.info.Sources+p.info.Targets > 1<<17 {
		debug.FreeOSMemory()
	}
	return p, nil
}

// digestOf verifies a plan file, and returns a number other than 0 that tells it from others.
func digestOf(path string) (uint64, error) {
	f, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer f.Close()
	sum, err := plan.Verify(f, io.Discard)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", path, err)
	}
	return binary.BigEndian.Uint64(sum) | 1, nil
}

// loadWhole loads the whole plan, which must be the one that was loaded before, if any.
func (p *Part) loadWhole() (*Plan, error) {
	digest, err := digestOf(p.path)
	if err != nil {
		return nil, err
	} else if p.digest != 0 && digest != p.digest {
		return nil, fmt.Errorf("%s: the plan has changed since it was loaded", p.path)
	}
	p.digest = digest
	return Load(p.path)
}

// deal sends each rank its hand, and returns that of rank 0.
func (p *Part) deal(ctx context.Context, whole *Plan) (hand, error) {
	platform, err := whole.Platform()
	if err != nil {
		return hand{}, err
	}
	machine, err := platform.Machine(whole.file.Ranks, whole.file.Workers)
	if err != nil {
		return hand{}, err
	}
	lanes := make([]plan.Span, machine.Ranks)
	for i, lane := range machine.Lanes {
		if s := &lanes[lane.Rank]; s.Hi == 0 {
			s.Lo = int32(i)
		}
		lanes[lane.Rank].Hi = int32(i + 1)
	}
	h := hand{Info: whole.Info()}
	var stages []plan.Stage
	var memory [][]plan.Memory
	for _, e := range whole.engines {
		stages, memory, h.Batches = append(stages, e.Stage), append(memory, e.RankMemory(machine.Ranks)), append(h.Batches, e.batch())
	}
	dealer := plan.NewDealer(stages)
	p.rows = make([][2][]int32, machine.Ranks)
	for rank := machine.Ranks - 1; rank >= 0; rank-- {
		shedGarbage(&whole.file.Problem)
		if h.Share, err = dealer.Share(int32(rank), lanes[rank]); err != nil {
			return h, fmt.Errorf("the plan is not valid: %w", err)
		}
		p.rows[rank], h.Memory = [2][]int32{h.Share.Sources, h.Share.Targets}, nil
		for _, m := range memory {
			h.Memory = append(h.Memory, m[rank])
		}
		h.Devices = nil
		for _, e := range whole.engines {
			h.Devices = append(h.Devices, e.devicesOf(lanes[rank]))
		}
		if rank == 0 {
			break
		}
		var encoded bytes.Buffer
		if err := gob.NewEncoder(&encoded).Encode(&h); err != nil {
			return h, err
		}
		if err := p.group.PutSized(ctx, rank, encoded.Bytes()); err != nil {
			return h, err
		}
		h.Share = nil
	}
	return h, nil
}

func (p *Part) takeHand(ctx context.Context) (h hand, err error) {
	encoded, err := p.group.GetSized(ctx, 0)
	if err == nil {
		err = gob.NewDecoder(bytes.NewReader(encoded)).Decode(&h)
	}
	return h, err
}

func (p *Part) adopt(h hand) error {
	p.info, p.share, p.batches = h.Info, h.Share, h.Batches
	if !p.info.SeparateTargets {
		p.share.Targets = p.share.Sources
	}
	var stages []plan.Stage
	for i := range h.Share.Passes {
		stage, err := h.Share.Passes[i].Stage()
		if err != nil {
			return err
		}
		stages = append(stages, stage)
	}
	p.local = newPlan(&plan.Plan{Problem: *stages[0].Layout.Problem, Ranks: 1, Workers: p.info.Workers}, stages)
	for i, e := range p.local.engines {
		e.memory, e.link, e.devices = h.Memory[i], p.group.Comm, h.Devices[i]
	}
	return nil
}
