package fmm_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/fmmplan/fmm"
	"github.com/fmmplan/fmm/internal/clouds"
	"github.com/fmmplan/fmm/plan"
)

// An envelope ends with the length of its body, two bytes of msgpack and the checksum.
const envelopeBytes = 56

// sections cuts a plan file into the whole plan, the outline and the shares, each with its envelope.
func sections(data []byte) (all [][]byte) {
	for data = slices.Clone(data); len(data) > 0; {
		n := envelopeBytes + binary.BigEndian.Uint64(data[envelopeBytes-42:])
		all, data = append(all, data[:n]), data[n:]
	}
	return all
}

// resealed gives a section another body, with its right length and checksum.
func resealed(section, body []byte) []byte {
	sum := sha256.Sum256(body)
	return slices.Concat(binary.BigEndian.AppendUint64(slices.Clone(section[:envelopeBytes-42]), uint64(len(body))),
		section[envelopeBytes-34:envelopeBytes-32], sum[:], body)
}

func written(t *testing.T, sections ...[]byte) string {
	path := filepath.Join(t.TempDir(), "changed.plan")
	if err := os.WriteFile(path, slices.Concat(sections...), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// loadAndApply gives each rank its file, and runs a product.
func loadAndApply(ctx context.Context, paths ...string) []error {
	return onRanks(fmm.LocalComms(len(paths)), func(c fmm.Comm) error {
		part, err := fmm.LoadPart(ctx, paths[c.Rank()], c)
		if err != nil {
			return err
		}
		defer part.Close()
		return part.Apply(ctx, make([]complex128, part.Rows(fmm.AtTargets)), clouds.Normal(part.Rows(fmm.AtSources), 1))
	})
}

func TestRanksReadOnlyTheirOwnSections(t *testing.T) {
	good, data := save(t, build(t, clouds.Sphere(300), 1, fmm.Options{Ranks: 3}))
	damaged := func(which ...int) string {
		all := sections(data)
		for _, i := range which {
			all[i][len(all[i])-1]++
		}
		return written(t, all...)
	}
	if err := errors.Join(loadAndApply(ctx, damaged(3, 4), damaged(0, 2, 4), damaged(0, 2, 3))...); err != nil {
		t.Error(err)
	}
	for section, finder := range []int{0, 0, 0, 1, 2} {
		path := damaged(section)
		allFail(t, loadAndApply(ctx, path, path, path), finder, "checksum")
		_, err := fmm.Load(path)
		wantError(t, err, "checksum")
	}
	for n := 1; n < 5; n++ {
		path := written(t, sections(data)[:n]...)
		allFail(t, loadAndApply(ctx, good, path, good), 1, "cut short")
		_, err := fmm.Load(path)
		wantError(t, err, "cut short")
	}
	allFail(t, loadAndApply(ctx, good, good, written(t, data, []byte{0})), 2, "altered")
}

// forged returns a file in which the share of rank 1 is changed, and sealed again.
func forged(t *testing.T, data []byte, change func(*plan.Share)) string {
	all := sections(data)
	outline, err := plan.DecodeOutline(all[1][envelopeBytes:])
	if err != nil {
		t.Fatal(err)
	}
	share, err := outline.DecodeShare(all[3][envelopeBytes:])
	if err != nil {
		t.Fatal(err)
	}
	change(share)
	body, err := share.Encode()
	if err != nil {
		t.Fatal(err)
	}
	all[3] = resealed(all[3], body)
	return written(t, all...)
}

func TestSharesThatWouldHangOrStrayAreRefused(t *testing.T) {
	p, _ := mixed(t, fmm.Options{Ranks: 2, Workers: 1})
	_, data := save(t, p)
	find := func(s *plan.SharedPass, op plan.Op) int {
		return slices.IndexFunc(s.Tasks, func(t plan.Task) bool { return t.Op == op })
	}
	drop := func(s *plan.SharedPass, i int) {
		s.Tasks, s.Slots, s.Origin = slices.Delete(s.Tasks, i, i+1), slices.Delete(s.Slots, i, i+1), slices.Delete(s.Origin, i, i+1)
	}
	firstMessage := func(s *plan.SharedPass) int { return min(find(s, plan.Send), find(s, plan.Receive)) }
	for _, c := range []struct {
		cause  string
		finder int
		change func(*plan.Share, *plan.SharedPass)
	}{
		{"do not fit together", 0, func(_ *plan.Share, s *plan.SharedPass) { drop(s, firstMessage(s)); s.SentAt = s.SentAt[1:] }},
		{"do not fit together", 0, func(share *plan.Share, _ *plan.SharedPass) {
			i := 1
			for share.Sources[i] == share.Sources[i-1]+1 {
				i++
			}
			share.Sources[i]--
		}},
		{"its rank can run", 1, func(_ *plan.Share, s *plan.SharedPass) { s.SentAt[0] = s.Origin[firstMessage(s)] + 1 }},
		{"its rank can run", 1, func(_ *plan.Share, s *plan.SharedPass) { s.Tasks[find(s, plan.Receive)].Items.Hi++ }},
		{"its rank can run", 1, func(_ *plan.Share, s *plan.SharedPass) { s.Tasks[find(s, plan.Translate)].Rings.Hi = 999 }},
		{"out of order", 1, func(_ *plan.Share, s *plan.SharedPass) { slices.Reverse(s.Origin) }},
		{"cover its rows", 1, func(_ *plan.Share, s *plan.SharedPass) { drop(s, find(s, plan.Store)) }},
		{"lane of another", 1, func(_ *plan.Share, s *plan.SharedPass) { s.Slots[0].Lane = 0 }},
		{"near lists", 1, func(_ *plan.Share, s *plan.SharedPass) { s.Layout.Lists.Runs[0].Hi = 1 << 20 }},
		{"translations of level", 1, func(_ *plan.Share, s *plan.SharedPass) {
			s.Layout.Lists.Levels[s.Tasks[find(s, plan.Translate)].Level].Links[0].Source = -1
		}},
		{"points of a share", 1, func(share *plan.Share, s *plan.SharedPass) {
			s.Layout.Lists.Sources.Twin = slices.Repeat([]int32{1}, len(share.Sources))
		}},
	} {
		path := forged(t, data, func(share *plan.Share) { c.change(share, &share.Passes[0]) })
		allFail(t, loadAndApply(ctx, path, path), c.finder, c.cause)
	}
}

// A share with a right checksum and any bytes is refused, or runs to its end.
func TestAlteredSharesNeitherHangNorCrash(t *testing.T) {
	p := build(t, clouds.Graded(900), 5, fmm.Options{Ranks: 2, Workers: 1, Tol: 0.1, Targets: clouds.Graded(700)})
	_, data := save(t, p)
	rng, refused, rounds := rand.New(rand.NewPCG(1, 2)), 0, 150
	for range rounds {
		all, at := sections(data), 2+rng.IntN(2)
		body := all[at][envelopeBytes:]
		body[rng.IntN(len(body))] += []byte{1, 255, 2, 128}[rng.IntN(4)]
		all[at] = resealed(all[at], body)
		path := written(t, all...)
		patient, cancel := context.WithTimeout(ctx, time.Minute)
		err := errors.Join(loadAndApply(patient, path, path)...)
		if cancel(); errors.Is(err, context.DeadlineExceeded) {
			t.Fatal("the ranks hang")
		} else if err != nil {
			refused++
		}
	}
	if refused == 0 || refused == rounds {
		t.Errorf("%d of %d files were refused", refused, rounds)
	}
}

func TestStoredPlansRunOnRanksAndAreSavedWithShares(t *testing.T) {
	const stored = "plans/two-ranks-v1.plan"
	p, err := fmm.Load(stored)
	if err != nil {
		t.Fatal(err)
	}
	defer p.Close()
	migrated, data := save(t, p)
	old, err := os.ReadFile(stored)
	if all := sections(data); err != nil || len(all) != 4 || !bytes.Equal(all[0][envelopeBytes:], old[envelopeBytes:]) {
		t.Errorf("the saved plan is not the old one with two shares, or %v", err)
	}
	for _, path := range []string{stored, migrated, "plans/two-ranks-v3.plan"} { // the last is never written again
		in, want := randomFields(p.Info().Sources, 1), randomFields(p.Info().Targets, 3)
		if err := errors.Join(onRanks(fmm.LocalComms(2), func(c fmm.Comm) error {
			part, err := fmm.LoadPart(ctx, path, c)
			if err != nil {
				return err
			}
			defer part.Close()
			return sameBits(p, c.Rank(), part, want, in, false)
		})...); err != nil {
			t.Error(err)
		}
	}
	allFail(t, loadAndApply(ctx, stored, stored, stored), 0, "for 2 ranks, and the job has 3")
	allFail(t, loadAndApply(ctx, stored, migrated), 0, "different plans")
}
