package arrayio

import (
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func TestPointsAsPeopleSaveThem(t *testing.T) {
	want := [][3]float64{{0.5, -1.25, 3}, {4, 5e-3, 6}}
	for name, text := range map[string]string{
		"spaces":               "  0.5   -1.25 3 \n\n4\t5e-3 6",
		"commas":               "0.5, -1.25, 3,\r\n4, 5e-3, 6,\r\n,,,\r\n",
		"lone CR":              "0.5,-1.25,3\r4,5e-3,6\r",
		"semicolons":           "sep=;\nx;y;z\n0,5;-1,25;3\n4;0,005;6\n",
		"tabs, decimal commas": "x (m)\ty (m)\tz (m)\n0,5\t-1,25\t3\n4\t5,0E-03\t6\n",
		"spaces, commas":       "0,5 -1,25 3\n4 0,005 6\n",
		"quotes":               "\"x\",\"y\",\"z\"\n\"0,5\",\"-1,25\",\"3\"\n\"4\",\"0,005\",\"6\"\n",
		"byte-order mark":      "\ufeff0.5,−1.25,3\n4,5e-3,6\n",
		"UTF-16":               "\xff\xfe" + strings.Join(strings.Split(".5 -1.25 3\n4 5e-3 6\n", ""), "\x00") + "\x00",
		"title":                "Aircraft mesh 2\n2 points of a 3D body\n\nX Y Z\nm m m\n0.5 -1.25 3\n4 5e-3 6\n",
		"comments":             "# 1 2 3\n% note\n0.5 -1.25 3 # first\n// 7 8 9\n4 5.0D-03 6\n",
		"count":                "2\nan XYZ file\n0.5 -1.25 3\n4 5e-3 6\n",
		"named columns":        "label,z,y,x,note\nnose tip,3,-1.25,0.5,sharp\ntail,6,5e-3,4,\n",
		"commented header":     "# id x y z\n1 0.5 -1.25 3\n2 4 5e-3 6\n",
		"pandas":               ",0,1,2\n0,0.5,-1.25,3\n1,4,5e-3,6\n",
		"index":                ",a,b,c\n0,0.5,-1.25,3\n1,4,5e-3,6\n",
	} {
		if got, err := from([]byte(text)).points(); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

func TestLinesAreCountedAcrossReads(t *testing.T) {
	text := iotest.OneByteReader(strings.NewReader("1 2 3\r\n\r\n4 5 6\r7 8 9\n1 2 x"))
	_, err := textPoints(text)
	wantError(t, "one byte at a time", err, "line 5, column 3")
}

func TestBadTextIsNamed(t *testing.T) {
	const rest = "4.5,5,6\n7,8,9\n"
	for text, want := range map[string]string{
		"x,y,z\n":                      "no rows",
		"n/a,2,3\n" + rest:             `line 1, column 1: "n/a" is not a number`,
		"#DIV/0!,2,3\n" + rest:         `line 1, column 1: "#DIV/0!"`,
		",2,3\n" + rest:                "line 1, column 1: the value is missing",
		"1,2\n" + rest:                 "line 1, column 3: the value is missing",
		"0,1,2\n0.5,1.0,1e-05\n":       "could be a header or a point",
		"1;2;3\n" + rest:               "line 1, column 1",
		rest + "1,NaN,3\n":             "line 3, column 2: \"NaN\" is NaN or Inf",
		rest + "1,1e999,3\n":           "must be finite",
		rest + "1,(2),3\n":             `"(2)" is not a number`,
		rest + "1,2i,3\n":              "is complex",
		rest + "1,2,3,4\n":             "line 3 has 4 columns where others have 3",
		rest + "\"1,234\",2,3\n":       "line 1 has a decimal point and line 3 a comma",
		"1,234\t2\t3\n4\t5\t6\n":       "decimals or thousands",
		"5\n" + rest:                   "not the count of the 2 rows",
		"about 1 2 3\n4 5 6\n7 8 9\n":  "line 1 has 4 columns",
		"1 2 3 4\n5 6 7 8\n":           "4 columns of values",
		"id,x,y,z\n1,2,3,\n2,3,4,\n":   "line 2, column 4: the value is missing",
		"\x1f\x8b\x08\x00\x00\x00\x00": "binary",
	} {
		_, err := from([]byte(text)).points()
		wantError(t, text, err, want)
	}
	_, err := from([]byte(strings.Repeat("1", maxLineBytes+1))).points()
	wantError(t, "long line", err, "longer than the limit")
}

func TestTextFields(t *testing.T) {
	pair := []complex128{1 + 2i, 3 - 4.5i}
	for _, c := range []struct {
		text    string
		columns Columns
		want    []complex128
		err     string
	}{
		{text: "charge\n1\n2.5\n", want: []complex128{1, 2.5}},
		{text: "1,05\n2\n", want: []complex128{1.05, 2}},
		{text: "1 2 3\n4 5 6\n", want: []complex128{1, 2, 3, 4, 5, 6}},
		{text: "1+2i\n3-4.5i\n", want: pair},
		{text: " (1.0e+00+2.0e+00j)\n (3.0e+00-4.5e+00j)\n", want: pair},
		{text: " ( 1.0D0, 2.0D0)\n (3.0,-4.5)\n", want: pair},
		{text: "   1.0000 + 2.0000i\n   3.0000 - 4.5000i\n", want: pair},
		{text: "1.0 + 2.0im\t0.0 + 0.0im\n3.0 - 4.5im\t0.0 + 1.0im\n", want: []complex128{1 + 2i, 0, 3 - 4.5i, 1i}},
		{text: "1e+00 +2e+00i\n3 -4.5i\n", want: pair},
		{text: "1+2i -1i\n3-4.5i -2i\n", want: []complex128{1 + 2i, -1i, 3 - 4.5i, -2i}},
		{text: ",0\n0,(1+2j)\n1,(3-4.5j)\n", want: pair},
		{text: "\"\",\"x\"\n\"1\",1+2i\n\"2\",3-4.5i\n", want: pair},
		{text: "id,x (m),y (m),z (m),q\n1,0,0,0,1.5\n2,1,1,1,2\n", want: []complex128{1.5, 2}},
		{text: "j_x j_y j_z rho\n1 2 3 4\n5 6 7 8\n", want: []complex128{1, 2, 3, 4, 5, 6, 7, 8}},
		{text: ",0.5,6\n1,2,3\n", err: "the value is missing"},
		{text: "1+2j,0\n0,3-4.5j\n", want: []complex128{1 + 2i, 0, 0, 3 - 4.5i}},
		{text: "node;Im(u);Re(u)\n1;2;1\n2;-4,5;3\n", want: pair},
		{text: "1 2\n3 -4.5\n", columns: Pairs, want: pair},
		{text: "1 2\n3 -4.5\n", columns: Real, want: []complex128{1, 2, 3, -4.5}},
		{text: "1 2\n3 -4.5\n", err: "--columns"},
		{text: "1,5\n2,25\n", err: "decimal commas"},
		{text: "1 2 3\n4 5 6\n", columns: Pairs, err: "each right-hand side needs 2"},
		{text: "1\n", err: "1 rows of values, but there are 2 sources"},
		{text: "1\n2\n3\n", err: "line 3: there are more rows than the 2 sources"},
	} {
		f, err := from([]byte(c.text)).field(Expect{Points: 2, Noun: "sources", Columns: c.columns})
		if c.err != "" {
			wantError(t, c.text, err, c.err)
		} else if err != nil || !slices.Equal(f.Data, c.want) {
			t.Errorf("%q: got %v, %v", c.text, f.Data, err)
		}
	}
}
