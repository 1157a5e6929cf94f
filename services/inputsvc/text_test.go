package inputsvc

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

// savedForms gives a text as different editors and shells save it.
func savedForms(t *testing.T, text string) map[string]string {
	crlf := strings.ReplaceAll(text, "\n", "\r\n")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	if err != nil {
		t.Fatal(err)
	}
	return map[string]string{"LF": text, "CRLF": crlf, "CR": strings.ReplaceAll(text, "\n", "\r"), "BOM": "\ufeff" + text, "UTF-16": utf16}
}

func saveAs(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestListsInEveryForm(t *testing.T) {
	want := []source{{name: saveAs(t, "é a.root", "")}, {name: saveAs(t, "b.root", "")}}
	for form, text := range savedForms(t, "# two files\n\n\""+want[0].name+"\"\n "+want[1].name+" \n") {
		for _, name := range []string{"files.txt", "files.list"} {
			if got, _, err := expand([]string{saveAs(t, name, text)}); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("%s with %s gives %v, %v", name, form, got, err)
			}
		}
	}
	for text, want := range map[string]string{"root\x00": "files.list: it is not text", "#\r\rabsent.root": "files.list:3)", "": "names no file"} {
		s := newSelector()
		s.Input = []string{saveAs(t, "files.list", text)}
		if err := s.Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", text, err, want)
		}
	}
}

func TestMasksInEveryForm(t *testing.T) {
	for form, text := range savedForms(t, "{\n\"2\": [[1.0, 1e1]]\n}\n") {
		a := lumiMaskFilter{Mask: saveAs(t, "mask.json", text)}
		if err := a.Validate(); err != nil || !slices.Equal(a.good, []lumiRange{{2<<32 | 1, 2<<32 | 10}}) {
			t.Errorf("%s gives %v, %v", form, a.good, err)
		}
	}
	for _, text := range []string{`{"1": [[1.5, 2]]}`, `{"1": [[-1, 2]]}`, `{"1": [[1, 4294967296]]}`} {
		if _, err := parseMask([]byte(text)); err == nil {
			t.Errorf("%s is accepted", text)
		}
	}
}

func FuzzMask(f *testing.F) {
	f.Add(`{"11": [[5, 5]], "10": [[8, 9], [1, 4], [2, 3]], "12": []}`)
	f.Fuzz(func(t *testing.T, text string) {
		good, err := parseMask([]byte(text))
		if err != nil {
			return
		}
		for i, r := range good {
			if r.first > r.last || r.first>>32 != r.last>>32 || i > 0 && good[i-1].last >= r.first {
				t.Fatalf("the ranges %x are not in order and apart", good)
			}
		}
		var plain map[string][][2]float64
		if err := json.Unmarshal([]byte(text), &plain); err != nil {
			t.Fatal(err)
		}
		for name, ranges := range plain {
			run, _ := strconv.ParseUint(name, 10, 32)
			for _, want := range ranges {
				if !slices.ContainsFunc(good, func(r lumiRange) bool { return r.first <= run<<32|uint64(want[0]) && run<<32|uint64(want[1]) <= r.last }) {
					t.Errorf("run %s has lost %v", name, want)
				}
			}
		}
	})
}
