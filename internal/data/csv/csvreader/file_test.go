package csvreader

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/athrun/athrun/internal/data/columnar"
)

const clean = "Run,Type,pt1,Q1\n165617,G,54.7055,1\n165617,T,-0.5,-1\n165618,G,1e3,1\n"

func open(text string) (*File, error) { return Open(strings.NewReader(text), int64(len(text))) }

func TestFormsReadLikeTheCleanFile(t *testing.T) {
	replace := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(replace(",", "\t", "\n", "\r\n"))
	if err != nil {
		t.Fatal(err)
	}
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	if _, err := w.Write([]byte(clean)); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"clean":                 clean,
		"semicolons":            replace(",", ";"),
		"decimal commas":        replace(",", ";", ".", ","),
		"quoted decimal commas": replace("54.7055", `"54,7055"`, "-0.5", `"-0,5"`),
		"tabs":                  replace(",", "\t"),
		"aligned with spaces":   replace(",", "   "),
		"spaces after commas":   replace(",", ", "),
		"byte order mark":       "\ufeff" + clean,
		"CRLF":                  replace("\n", "\r\n"),
		"CR":                    replace("\n", "\r"),
		"UTF-16":                utf16,
		"gzip":                  zipped.String(),
		"no last newline":       strings.TrimSpace(clean),
		"title":                 "Muon pairs of \"2011, as exported\nDate,2024\n\n" + clean,
		"padded title":          "Muon pairs,,,\n,,,\n" + clean,
		"separator hint":        "sep=;\n" + replace(",", ";"),
		"comments":              "# made on 1 May\n" + replace("165618", "# next run\n165618"),
		"blank lines":           "\n" + replace("\n", "\n\n,,,\n  \n"),
		"header spelling":       replace("Run", " RUN", "pt1", "Pt 1 ", "Q1", "q_1"),
		"trailing delimiters":   replace("\n", ",\n"),
		"index column":          "," + replace("\n1", "\n0,1"),
		"repeated header":       replace("165618", "Run,Type,pt1,Q1\n165618"),
		"integers as floats":    replace("1\n1", "1\n1", ",1\n", ",1.0\n"),
		"typographic minus":     replace("-", "−"),
		"text over two lines":   replace(",T,", ",\"a,\nb\","),
	} {
		f, err := open(text)
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		for column, want := range map[string][]float64{"Run": {165617, 165617, 165618}, "pt1": {54.7055, -0.5, 1000}, "Q1": {1, -1, 1}} {
			i := f.Find(column)
			if i < 0 || f.Columns()[i].Problem != "" || f.Entries() != 3 {
				t.Errorf("%s: %d entries, columns %+v", name, f.Entries(), f.Columns())
				break
			}
			c := f.Columns()[i]
			if got := c.ReadableAs(columnar.Type{Kind: columnar.Int32}); got != (column != "pt1") {
				t.Errorf("%s: %s is readable as int32: %v", name, column, got)
			}
			for first := range want {
				decoders, err := f.Decoders([]int{i}, int64(first))
				stored, wide := columnar.NewVector(c.Type), columnar.NewVector(columnar.Type{Kind: columnar.Float64})
				if err == nil {
					err = decoders[0].Decode(len(want)-first, []*columnar.Vector{stored})
				}
				if wide.Convert(stored); err != nil || !slices.Equal(columnar.Values[float64](wide), want[first:]) {
					t.Errorf("%s: %s from row %d is %v, %v", name, column, first, columnar.Values[float64](wide), err)
				}
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		" \n":                    "the file is empty",
		"1,2\n3,4\n":             "no line of column names",
		"title\na,x\n1,2\n\n3\n": "line 5 has 1 fields, but the header on line 2 has 2",
		"a,x\n1,2\n3,4,5\n":      "line 3 has 3 fields",
		"a,x\n1,2\n\"3,4\n5,6\n": "line 3: extraneous or missing \"",
		"a,x\n1,2\n3,n/a\n":      `line 3 has "n/a", which is not a number`,
		"a,x\n1,2\n3,0x10\n":     `line 3 has "0x10", which is not a number`,
		"a,x\n1,2\n3,true\n":     `line 3 has "true", which is not a number`,
		"a,x\n1,2\n3,\n":         "line 3 has no value",
		"a,x\n1,Z\xfcrich\n":     "is not UTF-8",
		"x,x,y\n1,2,3\n":         "line 1 has this name twice",
		"a,x\n0.25,\"1,234\"\n":  `line 2 has "1,234" but line 2 has "0.25"`,
		"a;x\n0,25;165.617\n":    `line 2 has "165.617" but line 2 has "0,25"`,
		"a;x\n1;1,234\n":         "may mark decimals or thousands",
		"a;x\n1;2\n1;1.234,5\n":  `line 3 has "1.234,5"`,
		"a,x\n1,2\n\"" + strings.Repeat("1,2\n", 1<<19): "a row is longer than 1 MiB",
	} {
		got := ""
		if f, err := open(text); err != nil {
			got = err.Error()
		} else if i := f.Find("x"); i >= 0 {
			got = f.Columns()[i].Problem + f.Columns()[i].Stored
		}
		if !strings.Contains(got, want) {
			t.Errorf("%.30q: got %q, want %q", text, got, want)
		}
	}
}

func TestTextAndMissingValues(t *testing.T) {
	for text, want := range map[string]string{
		",x\n0,10.5\n1,\n2,30.5\n":          "*float64 [10.5 <nil> 30.5]",
		"x\n10.5\n\"\"\n\n  \n30.5\n":       "*float64 [10.5 <nil> 30.5]",
		"x\r\n\"\"\r\n7\r\n":                "*int64 [<nil> 7]",
		"a,x\n1,\n2,\n":                     "*float64 [<nil> <nil>]",
		"a,x\n1,True\n2,\n":                 "*bool [true <nil>]",
		"a,x\n1,μ\n2,\n3,007\n4,\"a, b\"\n": "string [μ  007 a, b]",
		"x,y\nmu,tight\ne,loose\n":          "string [mu e]",
		"Labels\nx;y\nmu;tight\ne;loose\n":  "string [mu e]",
		"# labels\nx\nmu\ne\n":              "string [mu e]",
		"x,y\nmu,nan\ne,1.5\n":              "string [mu e]",
	} {
		f, err := open(text)
		if err != nil || f.Find("x") < 0 {
			t.Errorf("%q: got %+v, %v", text, f, err)
			continue
		}
		i := f.Find("x")
		v := columnar.NewVector(f.Columns()[i].Type)
		decoders, err := f.Decoders([]int{i}, 0)
		if err == nil {
			err = decoders[0].Decode(int(f.Entries()), []*columnar.Vector{v})
		}
		var values []any
		for entry := range v.Len() {
			values = append(values, v.Value(entry))
		}
		if got := fmt.Sprint(v.Type, values); err != nil || got != want {
			t.Errorf("%q: got %s, %v; want %s", text, got, err, want)
		}
	}
}

func TestAmbiguousNameIsNotGuessed(t *testing.T) {
	f, err := open("pt,PT,eta\n1,2,3\n")
	if err != nil || f.Find("PT") != 1 || f.Find("Pt") != -1 || f.Find("Eta") != 2 {
		t.Errorf("got %+v, %v", f, err)
	}
}

func FuzzPlainCells(f *testing.F) {
	for _, s := range []string{"0", "-0", "-0.0", "1.", "12,345", "-0.432396", "999999999999999", "0.0000000000001", "-", "1.2.3"} {
		f.Add(s)
	}
	f.Fuzz(func(t *testing.T, s string) {
		got, ok := parsePlain(s)
		if want := parseAny(s); ok && (got != want || math.Signbit(got.float) != math.Signbit(want.float)) {
			t.Errorf("%q: got %+v, want %+v", s, got, want)
		}
	})
}
