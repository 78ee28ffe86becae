package plan

import (
	"bytes"
	"encoding/binary"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/fmmplan/fmm/internal/clouds"
	"github.com/fmmplan/fmm/internal/octree"
)

// sample is a small plan with both kinds of level. Each of its tasks is cut in
// two by items, and again by rings where it can be.
func sample(t testing.TB) *Plan {
	p := &Plan{
		Problem:  Problem{Sources: clouds.Graded(120), Targets: clouds.Sphere(70), K: 3 + 0.5i, Tol: 1e-3, Dipoles: true, RHS: 2},
		Platform: []byte("name: test"), MeasuredError: 2e-4, Ranks: 1, Workers: 2,
	}
	p.Method = Method{Root: octree.NewRoot(p.Bounds(), 1), Eps: 4e-4, Levels: []Level{{}, {}, {Waves, 4, 4, 0}, {Dense, 12, 4, 0}, {Dense, 8, 0, 0}}}
	layouts, err := Layouts(&p.Problem, &p.Method)
	if err != nil {
		t.Fatal(err)
	}
	halves := func(s Span) []Span {
		if middle := s.Hi / 2; middle > 0 {
			return []Span{{Lo: 0, Hi: middle}, {Lo: middle, Hi: s.Hi}}
		}
		return []Span{s}
	}
	for _, l := range layouts {
		var pass Pass
		for _, whole := range l.Whole() {
			for _, items := range halves(whole.Items) {
				for _, rings := range halves(whole.Rings) {
					pass.Tasks = append(pass.Tasks, Task{Op: whole.Op, Level: whole.Level, Items: items, Rings: rings})
					pass.Slots = append(pass.Slots, Slot{int32(len(pass.Slots) % 2), 5, 9})
				}
			}
		}
		p.Passes = append(p.Passes, pass)
	}
	return p
}

func encode(t testing.TB, p *Plan) []byte {
	var file bytes.Buffer
	if err := p.Write(&file); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

// sealed makes a file with a right checksum around any body.
func sealed(version uint32, body []byte) []byte {
	file, _ := binary.Append(nil, binary.BigEndian, seal(version, body))
	return append(file, body...)
}

func TestRoundTrip(t *testing.T) {
	p := sample(t)
	back, err := Read(bytes.NewReader(encode(t, p)))
	if err != nil || !reflect.DeepEqual(back, p) {
		t.Fatalf("the plan changed, or failed to read: %v", err)
	}
	if _, err := back.Open(); err != nil {
		t.Error(err)
	}
}

func TestDamagedFiles(t *testing.T) {
	file := encode(t, sample(t))
	refused := func(data []byte, cause string) {
		t.Helper()
		if _, err := Read(bytes.NewReader(data)); err == nil || !strings.Contains(err.Error(), cause) {
			t.Fatalf("%d bytes: got %v, want an error with %q", len(data), err, cause)
		}
	}
	refused(nil, "empty")
	refused([]byte("0 0 0\n1 1 1\n"), "not a plan")
	refused(sealed(Version+1, file[envelopeSize:]), "later release")
	refused(append(slices.Clone(file), 0), "altered")
	for n := 1; n < len(file); n += 1 + n/50 {
		refused(file[:n], "cut short")
		changed := slices.Clone(file)
		changed[n] ^= 0x10
		if refused(changed, ""); n >= envelopeSize {
			refused(changed, "checksum")
		}
	}
}

func TestHugeClaimsAllocateNothing(t *testing.T) {
	long := encode(t, sample(t))
	long[len(Magic)+8] = 0xff // the body's length
	for _, file := range [][]byte{
		long,
		sealed(wholeVersion, []byte{0x80, 0x91, 0xc6, 0xff, 0xff, 0xff, 0xff}),
		sealed(wholeVersion, []byte{0x80, 0xdd, 0x7f, 0xff, 0xff, 0xff}),
		sealed(wholeVersion, []byte{0x81, 0xdb, 0x7f, 0xff, 0xff, 0xff}),
		sealed(wholeVersion, append([]byte{0x81, 0xa1, 'x'}, bytes.Repeat([]byte{0x91}, 100_000)...)),
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := Read(bytes.NewReader(file))
		if runtime.ReadMemStats(&after); err == nil || after.TotalAlloc-before.TotalAlloc > 4<<20 {
			t.Errorf("error %v after allocating %d bytes", err, after.TotalAlloc-before.TotalAlloc)
		}
	}
}

func TestOpenRefusesWrongPlans(t *testing.T) {
	for name, spoil := range map[string]func(p *Plan, pass *Pass){
		"missing task":  func(_ *Plan, s *Pass) { s.Tasks, s.Slots = s.Tasks[1:], s.Slots[1:] },
		"repeated task": func(_ *Plan, s *Pass) { s.Tasks, s.Slots = append(s.Tasks, s.Tasks[0]), append(s.Slots, s.Slots[0]) },
		"out of order":  func(_ *Plan, s *Pass) { slices.Reverse(s.Tasks) },
		"past the end":  func(_ *Plan, s *Pass) { s.Tasks[len(s.Tasks)-1].Items.Hi++ },
		"unknown op":    func(_ *Plan, s *Pass) { s.Tasks[3].Op = 200 },
		"bad lane":      func(_ *Plan, s *Pass) { s.Slots[0].Lane = -7 },
		"few slots":     func(_ *Plan, s *Pass) { s.Slots = s.Slots[1:] },
		"no adjoint":    func(p *Plan, _ *Pass) { p.Passes = p.Passes[:1] },
		"small root":    func(p *Plan, _ *Pass) { p.Root.Edge /= 2 },
		"odd rank":      func(p *Plan, _ *Pass) { p.Levels[3].Order = 13 },
		"kinds swapped": func(p *Plan, _ *Pass) { p.Levels[4].Kind = Waves },
		"other tree":    func(p *Plan, _ *Pass) { p.Levels[2].SplitAbove = 1000 },
		"no workers":    func(p *Plan, _ *Pass) { p.Workers = 0 },
	} {
		p := sample(t)
		spoil(p, &p.Passes[0])
		if _, err := p.Open(); err == nil {
			t.Errorf("%s: the plan opens", name)
		}
	}
}

// The graph has an edge exactly where one task reads what another writes, and no two write the same.
func TestGraphMatchesTheAccesses(t *testing.T) {
	stages, err := sample(t).Open()
	if err != nil {
		t.Fatal(err)
	}
	meet := func(a, b Access) bool {
		return a.Array == b.Array && a.Rings.Overlaps(b.Rings) &&
			slices.ContainsFunc(a.Items, func(s Span) bool { return slices.ContainsFunc(b.Items, s.Overlaps) })
	}
	for _, s := range stages {
		for i, task := range s.Tasks {
			for j, other := range s.Tasks {
				reads := false
				for _, a := range s.Layout.Accesses(task) {
					for _, b := range s.Layout.Accesses(other) {
						if i != j && b.Write && meet(a, b) {
							if reads = true; a.Write {
								t.Fatalf("%v and %v write the same", task, other)
							}
						}
					}
				}
				if reads != slices.Contains(s.Graph.Preds(i), int32(j)) {
					t.Fatalf("%v reads from %v: %t, but the graph disagrees", task, other, reads)
				}
			}
		}
	}
}

// FuzzRead seals each body afresh, to get past the checksum.
func FuzzRead(f *testing.F) {
	f.Add(encode(f, sample(f))[envelopeSize:])
	f.Add([]byte{0x80, 0x90, 0x90, 0x90, 0x90})
	f.Fuzz(func(t *testing.T, body []byte) {
		p, err := Read(bytes.NewReader(sealed(wholeVersion, body)))
		if err != nil {
			return
		}
		stages, _ := p.Open()
		for _, s := range stages {
			for _, task := range s.Tasks {
				if work := s.Layout.Work(task, p.RHS); !(slices.Min(work[:]) >= 0) {
					t.Errorf("%v has the work %v", task, work)
				}
			}
		}
	})
}

func TestAPlanTakesTheFirstVersionThatHoldsIt(t *testing.T) {
	for _, c := range []struct {
		steep, coarse bool
		version       byte
	}{{false, false, 1}, {true, false, 2}, {false, true, 2}} {
		p := sample(t)
		p.Steep, p.Coarse = c.steep, c.coarse
		file := encode(t, p)
		if back, err := Read(bytes.NewReader(file)); err != nil || !reflect.DeepEqual(back, p) || file[len(Magic)+4] != c.version {
			t.Errorf("%+v: version %d, error %v", c, file[len(Magic)+4], err)
		}
	}
}
