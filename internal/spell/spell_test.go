package spell

import (
	"strings"
	"testing"
)

func TestQuantities(t *testing.T) {
	got := strings.Join([]string{Seconds(0.9996), Seconds(0.01234), Seconds(5e-6), Bytes(1023), Bytes(250 << 20)}, ", ")
	if want := "1 s, 12.3 ms, 5 µs, 0.999 KiB, 250 MiB"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
