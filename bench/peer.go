package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/cmplxs"

	"github.com/fmmplan/fmm"
	"github.com/fmmplan/fmm/internal/arrayio"
	"github.com/fmmplan/fmm/internal/clouds"
	"github.com/fmmplan/fmm/internal/peak"
)

// peerTiming is another program's result on the same workload.
type peerTiming struct {
	Command string `json:"command"`
	timing
	Cost      float64 `json:"cost"`
	PeakBytes int64   `json:"peak_bytes"`
}

func peerFiles(dir string) (points, charges, potentials string) {
	return filepath.Join(dir, "points.npy"), filepath.Join(dir, "charges.npy"), filepath.Join(dir, "potentials.npy")
}

func (m *measurement) runPeer(ctx context.Context, command, dir string) error {
	if _, err := m.inChild(ctx, "peer-inputs", dir); err != nil {
		return err
	}
	w := m.Workload
	if w.Repeat == 0 {
		w.Repeat = 3
	}
	points, charges, potentials := peerFiles(dir)
	peer := exec.CommandContext(ctx, "sh", "-c", command+` "$@"`, "peer", points, charges, potentials,
		fmt.Sprint(w.K[0]), fmt.Sprint(w.K[1]), fmt.Sprint(w.Tol), fmt.Sprint(w.Repeat))
	output, err := outputOf(peer)
	if err != nil {
		return fmt.Errorf("the peer failed: %w", err)
	}
	m.Peer = &peerTiming{Command: command, PeakBytes: peak.Of(peer.ProcessState)}
	if m.Peer.Seconds = numbersIn(output); len(m.Peer.Seconds) == 0 {
		return fmt.Errorf("the peer printed no line that holds a time alone: %.80q", output)
	}
	m.Peer.First, m.Peer.Cost = m.Peer.Seconds[0], m.Peer.cost(w, m.PairSeconds)
	_, err = m.inChild(ctx, "peer-error", dir)
	return err
}

// numbersIn returns the positive numbers that stand on lines of their own.
func numbersIn(output []byte) []float64 {
	var numbers []float64
	for line := range strings.Lines(string(output)) {
		if x, err := strconv.ParseFloat(strings.TrimSpace(line), 64); err == nil && x > 0 {
			numbers = append(numbers, x)
		}
	}
	return numbers
}

func (m *measurement) writePeerInputs(_ context.Context, dir string) error {
	pointsFile, chargesFile, _ := peerFiles(dir)
	points, err := m.Workload.points()
	if err != nil {
		return err
	}
	if err := arrayio.WritePoints(pointsFile, points); err != nil {
		return err
	}
	return arrayio.WriteField(chargesFile, arrayio.Scalars(clouds.Normal(len(points), 1)))
}

func (m *measurement) judgePeer(ctx context.Context, dir string) error {
	_, _, potentialsFile := peerFiles(dir)
	points, err := m.Workload.points()
	if err != nil {
		return err
	}
	theirs, err := arrayio.ReadField(potentialsFile, arrayio.Expect{Points: len(points), Noun: "points"})
	if err != nil {
		return err
	}
	var targets [][3]float64
	var got []complex128
	for _, i := range rand.New(rand.NewPCG(1, 2)).Perm(len(points))[:min(checkedPoints, len(points))] {
		targets, got = append(targets, points[i]), append(got, theirs.Data[i*theirs.RHS])
	}
	want := make([]complex128, len(targets))
	charges := fmm.Fields{Scalar: clouds.Normal(len(points), 1)}
	if err := fmm.Direct(ctx, fmm.Fields{Scalar: want}, charges, points, targets, m.Workload.k()); err != nil {
		return err
	}
	if m.Peer.Error = cmplxs.Distance(got, want, 2); m.Peer.Error > 0 {
		m.Peer.Error /= cmplxs.Norm(want, 2)
	}
	return nil
}
