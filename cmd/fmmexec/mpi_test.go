//go:build mpi

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/fmmplan/fmm"
	"github.com/fmmplan/fmm/internal/arrayio"
	"github.com/fmmplan/fmm/internal/clitest"
	"github.com/fmmplan/fmm/internal/clouds"
	"github.com/fmmplan/fmm/internal/comm"
)

// mpirun prepares a job from a line in which fmmexec stands for the command.
func mpirun(t *testing.T, line string) (cmd *exec.Cmd, stderr *bytes.Buffer) {
	words := append(comm.OneMachine(), strings.Fields(line)...)
	for i := range words {
		if words[i] == "fmmexec" {
			words[i] = clitest.Command(t, "").Path
		}
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	cmd, stderr = exec.CommandContext(ctx, words[0], words[1:]...), new(bytes.Buffer)
	cmd.Stderr, cmd.Cancel = stderr, func() error { t.Errorf("%s: the job hangs", line); return cmd.Process.Signal(os.Interrupt) }
	return cmd, stderr
}

func succeedsUnderMPI(t *testing.T, line string, stdin []byte) []byte {
	t.Helper()
	cmd, stderr := mpirun(t, line)
	cmd.Stdin = bytes.NewReader(stdin)
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", line, err, stderr)
	}
	return stdout
}

func TestMPIWholeOperator(t *testing.T) {
	in := scratchForRanks(t)
	var r report
	clitest.Must(t, json.Unmarshal(succeedsUnderMPI(t,
		"-n 3 fmmexec apply full.plan u.npy --dipoles d.npy -o v.npy --gradient g.npy --repeat 3 --check 50 --json --trace run.json", nil), &r))
	want := direct(t, in, sources, targets, k, 2)
	wantFile(t, "v.npy", false, want.Scalar, m, 2)
	wantFile(t, "g.npy", true, want.Vector, m, 3, 2)
	if len(r.Seconds) != 3 {
		t.Errorf("%+v", r)
	}
	succeedsUnderMPI(t, "-n 3 fmmexec apply full.plan v.npy --adjoint -o w.npy --check 50 --schedule steal", nil)

	u, err := os.ReadFile("u.npy")
	clitest.Must(t, err)
	one := succeedsUnderMPI(t, "-n 3 fmmexec apply plain.plan u.npy -o -", nil)
	if two := succeedsUnderMPI(t, "-n 3 fmmexec apply plain.plan - -o -", slices.Concat(u, u)); !bytes.Equal(two, slices.Concat(one, one)) {
		t.Error("a stream of two arrays does not give two answers")
	}
}

// A tree with both kinds of message, and shares so uneven that the near field is lent.
func TestMPIGivesTheBitsOfOneProcess(t *testing.T) {
	const n = 30000
	p, err := fmm.Build(t.Context(), clouds.Sphere(n), 30, fmm.Options{Platform: clitest.Scratch(t), Ranks: 4, Workers: 2, Shares: []float64{5, 1, 1, 1}})
	clitest.Must(t, err)
	defer p.Close()
	want := make([]complex128, n)
	clitest.Must(t, p.Save("sphere.plan"))
	clitest.Must(t, p.Apply(t.Context(), want, save(t, "u.npy", random(n, 1, false))))
	succeedsUnderMPI(t, "-n 4 fmmexec apply sphere.plan u.npy -o v.npy --repeat 5 --check 100", nil)
	if got, err := arrayio.ReadField("v.npy", arrayio.Expect{Points: n}); err != nil || !slices.Equal(got.Data, want) {
		t.Errorf("the bits differ, or %v", err)
	}
}

// wantFailure checks that a job has failed and left the output as it was.
func wantFailure(t *testing.T, err error, files []string) {
	t.Helper()
	after, _ := filepath.Glob("*")
	if earlier, _ := os.ReadFile("v.npy"); err == nil || string(earlier) != "earlier" || !slices.Equal(files, after) {
		t.Errorf("status %v, output %.20q, files %v", err, earlier, after)
	}
}

func TestMPIFaultsEndTheJob(t *testing.T) {
	scratchForRanks(t)
	plan, err := os.ReadFile("plain.plan")
	clitest.Must(t, err)
	clitest.Must(t, os.WriteFile("cut.plan", plan[:len(plan)-9], 0o600))
	clitest.Must(t, os.WriteFile("v.npy", []byte("earlier"), 0o600))
	files, _ := filepath.Glob("*")
	const good = "-n 2 fmmexec apply plain.plan u.npy -o v.npy"
	for line, cause := range map[string]string{
		good: "for 3 ranks, and the job has 2",
		good + " : -n 1 fmmexec apply full.plan u.npy -o v.npy":  "different plans",
		good + " : -n 1 fmmexec apply cut.plan u.npy -o v.npy":   "rank 2: cut.plan: the plan is cut short",
		good + " : -n 1 fmmexec apply plain.plan d.npy -o v.npy": "different files or flags",
		"-n 3 fmmexec apply plain.plan d.npy -o v.npy":           "d.npy",
	} {
		cmd, stderr := mpirun(t, line)
		wantFailure(t, cmd.Run(), files)
		if said := stderr.String(); !strings.Contains(said, cause) || strings.Count(said, "fmmexec: ") != 1 {
			t.Errorf("%s: want one message with %q, got\n%s", line, cause, said)
		}
	}
}

func TestMPIKilledRankEndsTheJob(t *testing.T) {
	scratchForRanks(t)
	pidFile := filepath.Join(t.TempDir(), "pid")
	clitest.Must(t, os.WriteFile("v.npy", []byte("earlier"), 0o600))
	clitest.Must(t, os.WriteFile("note.sh", []byte(`echo $$ >"`+pidFile+`"; exec "$@"`), 0o600))
	files, _ := filepath.Glob("*")
	const endless = "fmmexec apply plain.plan u.npy -o v.npy --repeat 1000000"
	cmd, stderr := mpirun(t, "-n 2 "+endless+" : -n 1 sh note.sh "+endless)
	clitest.Must(t, cmd.Start())
	pid := 0
	for start := time.Now(); pid == 0 && time.Since(start) < time.Minute; time.Sleep(time.Second) {
		text, _ := os.ReadFile(pidFile)
		pid, _ = strconv.Atoi(strings.TrimSpace(string(text)))
	}
	if pid == 0 {
		t.Fatalf("the job did not start: %v\n%s", cmd.Wait(), stderr)
	}
	time.Sleep(time.Second)
	rank, err := os.FindProcess(pid)
	clitest.Must(t, err)
	clitest.Must(t, rank.Kill())
	if wantFailure(t, cmd.Wait(), files); !strings.Contains(stderr.String(), "rank 2") {
		t.Errorf("the lost rank is not named:\n%s", stderr)
	}
}
