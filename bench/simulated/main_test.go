package main

import (
	"strings"
	"testing"
)

func TestFiguresAreLabelled(t *testing.T) {
	var out strings.Builder
	s := study{platforms: []string{"node-64", "averell-1gpu"}, points: 2000, runs: 2, noise: 0.1}
	if err := s.run(t.Context(), &out); err != nil {
		t.Fatal(err)
	}
	if text := out.String(); !strings.HasPrefix(text, "SIMULATED") || strings.Count(text, "\nnode-64") != 2 ||
		strings.Count(text, "\naverell-1gpu") != 2 {
		t.Errorf("printed\n%s", text)
	}
}
