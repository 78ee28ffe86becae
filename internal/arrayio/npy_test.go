package arrayio

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"codeberg.org/sbinet/npyio"

	"github.com/fmmplan/fmm/internal/clouds"
)

// npy builds a file from a header's parts and the data, in the byte order of descr.
func npy(descr, fortran, shape string, data any) []byte {
	dict := fmt.Sprintf("{'shape': %s, 'fortran_order': %s, 'descr': '%s'}\n", shape, fortran, descr)
	file := append(le.AppendUint32([]byte(magic+"\x03\x00"), uint32(len(dict))), dict...)
	var order binary.ByteOrder = le
	if descr[0] == '>' {
		order = binary.BigEndian
	}
	file, err := binary.Append(file, order, data)
	if err != nil {
		panic(err)
	}
	return file
}

func from(file []byte) source { return newSource(bytes.NewReader(file), int64(len(file))) }

func wantError(t *testing.T, name string, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%s: got %v, want an error with %q", name, err, want)
	}
}

func TestEveryTypeAndOrderGivesTheSamePoints(t *testing.T) {
	want := [][3]float64{{1, -2, 3}, {4, 0, 6}}
	files := map[string][]byte{
		"float64":    npy("<f8", "False", "(2, 3)", want),
		"big-endian": npy(">f8", "False", "(2L, 3L)", want),
		"Fortran":    npy(">f4", "True", "(2,3,)", []float32{1, 4, -2, 0, 3, 6}),
		"float16":    npy("<f2", "False", "(2, 3)", []uint16{0x3c00, 0xc000, 0x4200, 0x4400, 0, 0x4600}),
		"int32":      npy("<i4", "False", "(2, 3)", []int32{1, -2, 3, 4, 0, 6}),
		"int8":       npy("|i1", "False", "(2, 3)", []int8{1, -2, 3, 4, 0, 6}),
	}
	if runtime.GOARCH == "amd64" {
		files["long double"] = npy("<f16", "False", "(2, 3)",
			[]uint64{2 << 62, 0x3fff, 2 << 62, 0xc000, 3 << 62, 0x4000, 2 << 62, 0x4001, 0, 0, 3 << 62, 0x4001})
	}
	for name, file := range files {
		if got, err := from(file).points(); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

func TestFortranOrderOfThreeAxes(t *testing.T) {
	const n, rhs = 70, 2
	var data []complex64
	for r := range rhs {
		for d := range 3 {
			for i := range n {
				data = append(data, complex(float32((i*3+d)*rhs+r), 1))
			}
		}
	}
	f, err := from(npy(">c8", "True", "(70, 3, 2)", data)).field(Expect{Points: n, Vector: true})
	if err != nil || !slices.Equal(f.Shape(), []int{n, 3, rhs}) {
		t.Fatal(f.Shape(), err)
	}
	for i, v := range f.Data {
		if v != complex(float64(i), 1) {
			t.Fatalf("value %d is %v", i, v)
		}
	}
}

func TestBadNPYIsNamed(t *testing.T) {
	six := make([]float64, 6)
	for want, file := range map[string][]byte{
		"is empty":                 nil,
		"inside the .npy header":   npy("<f8", "False", "(2, 3)", six)[:30],
		"but only 48 follow":       npy("<f8", "False", "(1000000000, 3)", six),
		"the limit is 4294967296":  npy("<f8", "False", "(4611686018427387904, 4)", six),
		"the limit is 65535":       []byte(magic + "\x02\x00\xff\xff\xff\xff"),
		"version 9.0":              []byte(magic + "\x09\x00\x00\x00"),
		"not a shape":              npy("<f8", "False", "(-2, 3)", six),
		"no points":                npy("<f8", "False", "(0, 3)", []byte{}),
		"transpose":                npy("<f8", "False", "(3, 4)", six),
		"(6,), but points need":    npy("<f8", "False", "(6,)", six),
		"points are real":          npy("<c16", "False", "(1, 3)", six),
		`type is "|O"`:             npy("|O", "False", "(2, 3)", six),
		"more data follows":        npy("<f8", "False", "(1, 3)", six),
		"element [1, 0] is NaN":    npy("<f8", "False", "(2, 3)", []float64{0, 0, 0, math.NaN(), 0, 0}),
		"element [1, 1] is -Inf":   npy("<f8", "True", "(2, 3)", []float64{0, 0, 0, math.Inf(-1), 0, 0}),
		"zip archive, such as .np": []byte("PK\x03\x04....."),
	} {
		_, err := from(file).points()
		wantError(t, "points", err, want)
	}
	_, err := from(npy("<f8", "False", "(6,)", six)).field(Expect{Points: 7, Noun: "sources"})
	wantError(t, "field", err, "the shape is (6,), but 7 sources need (7,) or (7, R)")
}

func TestAPipeIsNotTrustedWithMemory(t *testing.T) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := newSource(bytes.NewReader(npy("<f8", "False", "(1000000000, 3)", 1.0)), -1).points()
	runtime.ReadMemStats(&after)
	wantError(t, "pipe", err, "but only 8 follow")
	if used := after.TotalAlloc - before.TotalAlloc; used > 4<<20 {
		t.Errorf("allocated %d bytes", used)
	}
}

func TestStreamAnswersEachArrayAsItComes(t *testing.T) {
	const n = 5 * chunkElements
	r, w := io.Pipe()
	stream, want := NewStream(r, "pipe"), Expect{Points: n}
	u := clouds.Normal(n, 1)
	go Scalars(u).WriteNPY(w)
	first, err := stream.Next(want, nil)
	if err != nil || !slices.Equal(first.Data, u) {
		t.Fatal("first array:", err)
	}
	go w.Write(npy("<f4", "False", fmt.Sprintf("(%d, 1)", n), slices.Repeat([]float32{2}, n)))
	second, err := stream.Next(want, first.Data)
	if err != nil || !second.Block || &second.Data[0] != &first.Data[0] || !slices.Equal(second.Data, slices.Repeat([]complex128{2}, n)) {
		t.Fatal("second array:", err)
	}
	w.Close()
	if _, err := stream.Next(want, nil); err != io.EOF {
		t.Errorf("got %v at the end", err)
	}
}

func TestAnotherLibraryAgrees(t *testing.T) {
	u := clouds.Normal(10, 1)
	var ours, theirs bytes.Buffer
	var got []complex128
	if err := Scalars(u).WriteNPY(&ours); err != nil || (ours.Len()-160)%64 != 0 {
		t.Fatalf("%d bytes, %v", ours.Len(), err)
	}
	if err := npyio.Read(&ours, &got); err != nil || !slices.Equal(got, u) {
		t.Errorf("npyio read %v, %v", got, err)
	}
	if err := npyio.Write(&theirs, u); err != nil {
		t.Fatal(err)
	}
	if f, err := from(theirs.Bytes()).field(Expect{Points: 10}); err != nil || !slices.Equal(f.Data, u) {
		t.Errorf("read %v, %v", f.Data, err)
	}
}

func TestEveryFormatReadsBackExactly(t *testing.T) {
	for _, name := range []string{"a.npy", "a.txt", "a.CSV", "a.tsv", "a"} {
		path := filepath.Join(t.TempDir(), name)
		points := clouds.Offset(300)
		if err := WritePoints(path, points); err != nil {
			t.Fatal(err)
		}
		if got, err := ReadPoints(path); err != nil || !slices.Equal(got, points) {
			t.Errorf("%s: points differ, %v", name, err)
		}
		data := append(clouds.Normal(5, 2), complex(math.MaxFloat64, 5e-324))
		for _, f := range []Field{Scalars(data), {data, 3, 2, false, true}, {data, 2, 1, true, false}, {data, 1, 2, true, true}} {
			if err := WriteField(path, f); err != nil {
				t.Fatal(err)
			}
			got, err := ReadField(path, Expect{Points: f.Points, Vector: f.Vector})
			if err != nil || !slices.Equal(got.Data, data) || !slices.Equal(got.Shape(), f.Shape()) {
				t.Errorf("%s %v: got %v, %v", name, f.Shape(), got, err)
			}
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(npy("<f8", "False", "(2, 3)", make([]float64, 6)))
	f.Add(npy(">c8", "True", "(2, 3, 1)", make([]float64, 6)))
	f.Add([]byte("title\nx;y;z\n1,5;2;3\n4;5;6\n"))
	f.Add([]byte("# re im\n1 2\n3 4\n"))
	f.Add([]byte("id,u\n0,\"(1.0,2.0)\"\n1,(1+2j)\n"))
	f.Fuzz(func(t *testing.T, file []byte) {
		points, err := from(file).points()
		values := view[float64](points)
		if err != nil {
			values = nil
		} else if len(points) == 0 {
			t.Error("no points and no error")
		}
		for _, want := range []Expect{{Points: 2}, {Points: 2, Vector: true}, {Points: 2, Columns: Pairs}} {
			if f, err := from(file).field(want); err == nil {
				values = append(values, view[float64](f.Data)...)
				if len(f.Data) != 2*want.components()*f.RHS {
					t.Errorf("%d values in shape %v", len(f.Data), f.Shape())
				}
			}
		}
		if slices.ContainsFunc(values, func(v float64) bool { return v-v != 0 }) {
			t.Error("a value is not finite")
		}
	})
}

func BenchmarkMillionPoints(b *testing.B) {
	points := clouds.Sphere(1_000_000)
	for _, name := range []string{"p.npy", "p.txt"} {
		path := filepath.Join(b.TempDir(), name)
		if err := WritePoints(path, points); err != nil {
			b.Fatal(err)
		}
		info, _ := os.Stat(path)
		b.Run(name, func(b *testing.B) {
			b.SetBytes(info.Size())
			for b.Loop() {
				if _, err := ReadPoints(path); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
