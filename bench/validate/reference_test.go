package main

import (
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/fmmplan/fmm/bem"
)

func TestScoreRaisesBothCurvesToTheFloor(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{"V": "5 90 0 10\n5 90 1 -100\n", "H": "5 90 0 0 \r\n5 90 1 -10\r\n"} {
		if err := os.WriteFile(filepath.Join(dir, "ref_rcs.x."+name+".txt"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	frequency, reference, err := readReference(dir, "x")
	if err != nil || frequency != 5 {
		t.Fatal(frequency, err)
	}
	got := score([]bem.CrossSection{{VV: 1, HH: 1}, {VV: 1e-8, HH: 1e-3}}, reference)
	if math.Abs(got[0]-5) > 1e-9 || math.Abs(got[1]-10) > 1e-9 {
		t.Errorf("scores %v, want 5 and 10", got)
	}
}
