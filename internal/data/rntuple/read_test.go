package rntuple

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/athrun/athrun/internal/data/columnar"
	"github.com/athrun/athrun/internal/testenv"
)

const (
	typesFile    = "testdata/types.root"
	typesColumns = 62 // that can be read
)

func TestFilesFromROOT(t *testing.T) {
	checkRules(t, open(t, typesFile, ""), typesColumns)
	for _, name := range []string{"zlib", "lzma", "lz4", "plain", "pieces"} {
		t.Run(name, func(t *testing.T) { checkRules(t, open(t, "testdata/"+name+".root", ""), 3) })
	}
	if empty := open(t, "testdata/empty.root", ""); empty.Entries() != 0 || len(empty.Columns()) != 3 {
		t.Errorf("the empty file has %d entries of %d columns", empty.Entries(), len(empty.Columns()))
	}
}

func TestColumnsAreDescribed(t *testing.T) {
	table := open(t, typesFile, "Events")
	for name, want := range map[string]string{
		"hits.id": "[]int32 nHit", "hits_id": "[]int32 nHit", "Hit_x": "[]float32 nHit", "map._1": "[]int32 map",
		"list": "[]float32 ", "matrix": "[2][3]int16 ", "either.2": "*[]float32 ", "float64_half": "float64 ",
		"unsplit": "unsupported it is an unsplit object, which only ROOT can read",
	} {
		c := table.Columns()[table.Find(name)]
		if got := c.Type.String() + " " + c.Counter + c.Problem; got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
	if got, want := table.Columns()[table.Find("list")].Bytes, int64(300*8+1149*4); got < want || got > 3*want {
		t.Errorf("a column of %d bytes is estimated at %d", want, got)
	}
}

func TestATLASNamesAreThoseOfItsTrees(t *testing.T) {
	table := open(t, testenv.Shared(t, "formats", "rntuple", "uproot-physlite-rntuple_v1-0-0-0.root"), "")
	for _, name := range []string{"AnalysisMuonsAuxDyn.pt", "EventInfoAuxDyn.eventNumber", "xTrigDecisionAux.smk", "AnalysisMuons"} {
		if table.Find(name) < 0 {
			t.Errorf("there is no %s", name)
		}
	}
}

// Its pages are nearly all the same bytes.
func TestHundredMillionEntries(t *testing.T) {
	table := open(t, testenv.Shared(t, "formats", "rntuple", "test_int_multicluster_rntuple_v1-0-0-0.root"), "")
	vectors, err := read(table, 50_000_000-1, 50_000_000+1, 2)
	check(t, err)
	if got := columnar.Values[int16](vectors["one_integers"]); table.Entries() != 100_000_000 || got[0] != 2 || got[1] != 1 {
		t.Errorf("got %v in the middle of %d entries", got, table.Entries())
	}
}

// same compares a value with one that JSON gave. Floats must be equal to the bit, but for a NaN's.
func same(ours, theirs any) bool {
	switch v := reflect.ValueOf(ours); {
	case v.Kind() == reflect.Slice:
		list, ok := theirs.([]any)
		ok = ok && len(list) == v.Len()
		for i := 0; ok && i < len(list); i++ {
			ok = same(v.Index(i).Interface(), list[i])
		}
		return ok
	case v.CanFloat():
		x, err := strconv.ParseFloat(fmt.Sprint(theirs), 64)
		return err == nil && (math.Float64bits(x) == math.Float64bits(v.Float()) || math.IsNaN(x) && math.IsNaN(v.Float()))
	case v.CanInt(), v.CanUint():
		return theirs == json.Number(fmt.Sprint(ours))
	}
	return ours == theirs
}

// compareWithUproot wants every leaf that uproot reads of the files, and no other. It returns their number.
func compareWithUproot(t *testing.T, paths ...string) (leaves int) {
	command := testenv.Python(t, append([]string{"-W", "ignore", "testdata/leaves.py"}, paths...)...)
	var stderr strings.Builder
	command.Stderr = &stderr
	out, err := command.Output()
	if err != nil {
		t.Fatalf("%v\n%s", err, &stderr)
	}
	var files map[string]map[string]map[string][]any
	decoder := json.NewDecoder(bytes.NewReader(out))
	decoder.UseNumber()
	check(t, decoder.Decode(&files))
	for path, ntuples := range files {
		for ntuple, columns := range ntuples {
			table := open(t, path, ntuple)
			vectors, err := read(table, 0, min(table.Entries(), 100_000), 777)
			check(t, err)
			if len(vectors) != len(columns) {
				t.Errorf("%s: %d columns of %s can be read, and uproot reads %d", path, len(vectors), ntuple, len(columns))
			}
			for name, want := range columns {
				leaves++
				v := vectors[name]
				if v == nil || v.Len() != len(want) {
					t.Errorf("%s: %s lacks %d entries of %s", path, ntuple, len(want), name)
					continue
				}
				for i := range want {
					if !same(v.Value(i), want[i]) {
						t.Errorf("%s: entry %d of %s is %v, and uproot reads %v", path, i, name, v.Value(i), want[i])
						break
					}
				}
			}
		}
	}
	return leaves
}

func TestPublicFilesEqualUproot(t *testing.T) {
	paths, err := filepath.Glob(filepath.Join(testenv.Shared(t, "formats", "rntuple"), "*.root"))
	check(t, err)
	leaves := compareWithUproot(t, append(paths,
		testenv.Shared(t, "data", "Run2012BC_DoubleMuParked_Muons_1000evts_rntuple_v1-0-0-0.root"),
		testenv.Shared(t, "faults", "uproot_default.root"))...)
	t.Logf("%d columns were compared", leaves)
	if leaves < 2000 {
		t.Error("that is too few")
	}
}

func TestFilesFromUproot(t *testing.T) {
	folder := t.TempDir()
	if out, err := testenv.Python(t, "testdata/write_with_uproot.py", folder).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	paths, err := filepath.Glob(filepath.Join(folder, "*.root"))
	check(t, err)
	if leaves := compareWithUproot(t, paths...); leaves < 50 {
		t.Errorf("only %d columns were compared", leaves)
	}
}
