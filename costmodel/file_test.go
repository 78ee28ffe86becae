package costmodel

import (
	"bytes"
	"os"
	"reflect"
	"strings"
	"testing"
)

const small = `version: 1
nodes: 3
network:
  - {ports: 2, link: {latency: 1.5 us, bandwidth: 32 Gbit/s}}
  - {ports: 2, link: {latency: 500ns, bandwidth: 8 GB/s}}
node:
  memory: 1.5 GiB
  sockets:
    - cores: 2
      cpus: [4, 6]
    - cores: 2
`

// cluster is the small platform with a GPU on each socket.
func cluster(t testing.TB) *Platform {
	p, err := Parse([]byte(small))
	if err != nil {
		t.Fatal(err)
	}
	for i := range p.Node.Sockets {
		gpu := GPU{Name: "a: 'b' #c", Memory: 1e9 + 1, Link: Wire{1e4 / 3.0, 6.1}, Costs: UnitCosts(Prior())}
		gpu.Costs[i] = 1e-7 / 3
		p.Node.Sockets[i].GPUs = []GPU{gpu}
	}
	return p
}

func TestUnitsAreRead(t *testing.T) {
	p := cluster(t)
	if p.Node.Memory != 3<<29 || p.Network[0].Link != (Wire{1500, 4}) || p.Network[1].Link != (Wire{500, 8}) || p.CPUCosts() != Prior() {
		t.Errorf("got %+v", p)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	want, _ := Parse([]byte(small))
	for name, text := range map[string]string{
		"CRLF and a byte-order mark": "\ufeff" + strings.ReplaceAll(small, "\n", "\r\n"),
		"comments and markers":       "# mine\n---\n" + small + "\n\n---\n",
		"other spellings":            strings.NewReplacer("1.5 us", "1.5\u00a0µs", "1.5 GiB", `"1536 MiB"`, "500ns", "5e2 ns").Replace(small),
	} {
		if got, err := Parse([]byte(text)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestNonsenseNamesItsLine(t *testing.T) {
	for _, c := range [][3]string{
		{"memory:", "memroy:", `line 7: unknown key "memroy"`},
		{"1.5 GiB", "1,5 GiB", `line 7: "1,5 GiB" is not a size`},
		{"1.5 GiB", "", `line 7: "memory" has no value`},
		{"1.5 us", "1.5", `line 4: "1.5" is not a time`},
		{"1.5 us", "-1 us", "line 4: the time"},
		{"8 GB/s", "0 GB/s", "line 5: the bandwidth"},
		{"latency: 500ns, ", "", `line 5: "latency" is missing`},
		{"cores: 2", "cores: 2.5", "line 9: cores takes whole numbers"},
		{"  memory", "\tmemory", "line 7: found character that cannot start any token (such as a tab"},
		{"cores: 2", "cores: 0", "line 9: cores is 0"},
		{"[4, 6]", "[4]", "line 9: the socket has 2 cores but lists 1"},
		{"[4, 6]", "[4, 3]", "CPU 3 is listed twice"},
		{"[4, 6]", "4-6", "line 10: cpus must be a list"},
		{"[4, 6]", "[4, 6", "did not find expected"},
		{"nodes: 3", "nodes: 5", "5 nodes but the network joins only 4"},
		{"nodes: 3", "nodes: 3\nnodes: 2", `line 3: "nodes" is given twice`},
		{"version: 1", "version: 2\nracks: 1", "format 2 is newer"},
		{"version: 1\n", "", `"version" is missing`},
		{"  sockets:", "  costs: {task: 1 us}\n  sockets:", `line 8: "box" is missing from costs`},
		{small, "# nothing\n", "empty"},
		{small, "1 2 3\n", "line 1: expected a platform"},
		{small, small + "---\n" + small, "second document"},
		{small, "<html></html>", "hwloc"},
		{small, "<topology/>", "no processing units"},
	} {
		if _, err := Parse([]byte(strings.Replace(small, c[0], c[1], 1))); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%q: got %v, want %q", c[1], err, c[2])
		}
	}
}

func TestHwloc(t *testing.T) {
	want := []Socket{{Cores: 2, CPUs: []int{0, 1}}, {Cores: 2, CPUs: []int{2, 3}}}
	for _, path := range []string{"testdata/hwloc1.xml", "testdata/hwloc2.xml"} {
		if p, err := Read(path); err != nil || !reflect.DeepEqual(p.Node.Sockets, want) || p.Node.Memory != 16<<30 {
			t.Errorf("%s: got %+v, %v", path, p, err)
		}
	}
}

func TestMarshalLosesNothing(t *testing.T) {
	for _, p := range []*Platform{cluster(t), Host(Prior())} {
		text, err := p.Marshal()
		if err != nil {
			t.Fatal(err)
		}
		if q, err := Parse(text); err != nil || !reflect.DeepEqual(p, q) {
			t.Errorf("%s\nreads as %+v, %v", text, q, err)
		}
	}
}

// FuzzParse checks that whatever is accepted can be written and read again unchanged.
func FuzzParse(f *testing.F) {
	full, _ := cluster(f).Marshal()
	xml, _ := os.ReadFile("testdata/hwloc2.xml")
	for _, seed := range [][]byte{[]byte(small), full, xml} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		p, err := Parse(data)
		if err != nil {
			return
		}
		first, err := p.Marshal()
		if err != nil {
			t.Fatal(err)
		}
		if p, err = Parse(first); err != nil {
			t.Fatal(err)
		}
		if second, _ := p.Marshal(); !bytes.Equal(first, second) {
			t.Errorf("%s\nbecame\n%s", first, second)
		}
	})
}
