package main

import (
	"bytes"
	"encoding/json"
	"os"
	"testing"

	"github.com/fmmplan/fmm/internal/cli"
)

func TestMain(m *testing.M) {
	if os.Args[len(os.Args)-1] == "spin" { // started by disturb
		main()
	}
	os.Exit(m.Run())
}

func TestEveryFigureIsMeasured(t *testing.T) {
	t.Setenv("FMMPLAN_CACHE", t.TempDir())
	var out bytes.Buffer
	cmd := rootCommand()
	cmd.SetOut(&out)
	if status := cli.Run(t.Context(), cmd, []string{"--points=500", "--rounds=1", "--time=0", "--batch=1ms", "--json"}); status != 0 {
		t.Fatalf("status %d", status)
	}
	var results []*result
	if err := json.Unmarshal(out.Bytes(), &results); err != nil {
		t.Fatal(err)
	}
	r := results[0]
	for _, c := range []*comparison{r.Quiet, r.Disturbed, r.Overhead} {
		if c == nil || min(c.Static, c.Dynamic, c.Steal, c.Ratio, r.Efficiency, r.OneWorker, r.Predicted) <= 0 {
			t.Errorf("a figure is missing from %s", &out)
		}
	}
}
