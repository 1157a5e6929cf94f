package inputsvc_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/core/app"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/testenv"
	"github.com/athrun/athrun/kernel"
	_ "github.com/athrun/athrun/services"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// seen is what the latest job's algorithm read, by entry.
var seen struct {
	sync.Mutex
	values map[int64]string
	ids    map[int64]interfaces.EventID
}

// probe notes what it reads under its key.
type probe[T any] struct {
	core.Algorithm
	Key      core.In[T]
	Optional core.OptionalIn[T]
}

func (a *probe[T]) Execute(evt *core.Event) (err error) {
	var value any = a.Key.Get(evt)
	if array, ok := value.(kernel.Array[float32]); ok {
		value, err = array.Host(evt)
	}
	text := fmt.Sprint(value)
	if optional, ok := a.Optional.Get(evt); ok {
		text += fmt.Sprint(" and ", optional)
	}
	seen.Lock()
	defer seen.Unlock()
	seen.values[evt.Entry()], seen.ids[evt.Entry()] = text, evt.ID()
	return err
}

// reading gives the settings of a job that reads a key as a T.
func reading[T any](key string) []string {
	name := strings.NewReplacer(".", "_", " ", "_", "[", "L", "]", "J", "/", "_").Replace(reflect.TypeFor[T]().String())
	if _, again := declared.LoadOrStore(name, true); !again {
		core.Declare(name, func() *probe[T] { return new(probe[T]) })
	}
	return []string{"ApplicationMgr.TopAlg=[" + name + "/Probe]", fmt.Sprintf("Probe.Key=%q", key)}
}

var declared sync.Map

func run(t *testing.T, inputs []string, settings []string, more ...string) (*interfaces.Summary, error) {
	t.Helper()
	seen.values, seen.ids = map[int64]string{}, map[int64]interfaces.EventID{}
	job := app.NewJob().Set("ApplicationMgr.EvtMax=-1", "AvalancheSchedulerSvc.ThreadPoolSize=3").Set(settings...).Set(more...)
	app.SetValue(job, "EventSelector", "Input", inputs)
	app.SetValue(job, "ApplicationMgr", "OutputDir", t.TempDir())
	job.Log = io.Discard
	return job.Run(t.Context())
}

func fixtures(t *testing.T, names ...string) (paths []string) {
	for _, name := range names {
		paths = append(paths, testenv.Root(t, "testdata", "input", name))
	}
	return paths
}

func write(t *testing.T, path, content string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func contentOf(t *testing.T, fixture string) string {
	t.Helper()
	data, err := os.ReadFile(fixtures(t, fixture)[0])
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

type (
	gev     float32
	partial struct {
		Float32 float64
		Int64   int
		Spare   int8 `column:"-"`
	}
	mixed struct {
		Bool bool
		partial
		Narrow int16 `column:"int8"`
		Uint32 uint32
	}
	object struct {
		Int16   int32
		Float64 float64
	}
)

// The values follow the rule in testdata/input/make.py.
func TestProducts(t *testing.T) {
	for _, c := range []struct {
		file     string
		settings []string
		want     string // in entry 2
	}{
		{"types.root", reading[float32]("float32"), "-8.5"},
		{"types.root", reading[float64]("float32"), "-8.5"},
		{"types.root", reading[gev]("int16"), "-36"},
		{"types.root", reading[int]("uint32"), "4294967281"},
		{"types.root", reading[[]float64]("float32_list"), "[-8.5 -7.75]"},
		{"types.root", reading[[]bool]("bool_vector"), "[false true]"},
		{"types.root", reading[kernel.Array[float32]]("float32_rvec"), "[-8.5 -7.75]"},
		{"types.root", reading[mixed]("*"), "{false {-8.5 -36 0} -36 4294967281}"},
		{"types.root", reading[[]mixed]("*_list"), "[{false {-8.5 -36 0} -36 4294967281} {true {-7.75 -33 0} -33 4294967278}]"},
		{"types.parquet", reading[[]object]("object"), "[{-36 -8.5} {-33 -7.75}]"},
		{"types.parquet", reading[[]int64]("object_int16"), "[-36 -33]"},
		{"types.root", append(reading[int]("int8"), "Probe.Optional=n"), "-36 and 2"},
		{"types.parquet", append(reading[int]("int8"), "Probe.Optional=n"), "-36"},
	} {
		if _, err := run(t, fixtures(t, c.file), c.settings); err != nil || seen.values[2] != c.want || len(seen.values) != 300 {
			t.Errorf("%s %v: got %q in %d events, %v; want %q", c.file, c.settings, seen.values[2], len(seen.values), err, c.want)
		}
	}
}

func TestRefusals(t *testing.T) {
	type hidden struct{ float32 float32 } //nolint:unused // the selector looks at it
	dir := t.TempDir()
	short := write(t, filepath.Join(dir, "short.root"), contentOf(t, "zlib.root")[:9000])
	types := fixtures(t, "types.root")
	for _, c := range []struct {
		inputs   []string
		settings []string
		want     string
	}{
		{types, reading[float32]("float64"), "types.root: column float64 is float64 (Double_t), but Probe reads it as float32"},
		{types, reading[uint64]("int8"), "column int8 is int8 (Char_t), but Probe reads it as uint64"},
		{types, reading[float32]("float32_list"), "is []float32 (Float_t[n]), but Probe reads it as float32"},
		{types, reading[float32]("flaot32"), `no column flaot32; did you mean "float32"?`},
		{types, reading[[]object]("Muon"), "no column Muon_int16, Muon_float64"},
		{types, reading[[]float32]("bad_matrix"), "is [2][2]float32 (Float_t[2][2]), but"},
		{fixtures(t, "objects.root"), reading[int]("event.anything"), "cannot read column event.anything (TObject* in Event)"},
		{types, reading[complex64]("float32"), "cannot give as complex64"},
		{types, reading[hidden]("*"), "the field float32 is not exported"},
		{types, append(reading[int]("n"), "EventSelector.Tree=Events"), `no tree "Events"; the file has analysis/events`},
		{fixtures(t, "types.root", "zlib.root"), reading[int]("int8"), "zlib.root: Probe reads"},
		{fixtures(t, "types.root", "absent.root"), reading[int]("n"), "absent.root: no such file"},
		{fixtures(t, "*.absent"), reading[int]("n"), "no file matches"},
		{[]string{short}, reading[int]("int64"), "short.root: the ROOT file is truncated: it has 9000 of"},
		{[]string{short}, reading[int]("int64"), "(wanted for int64"},
		{[]string{write(t, filepath.Join(dir, "a.list"), "# none\n")}, reading[int]("n"), "names no file"},
		{[]string{write(t, filepath.Join(dir, "b.list"), "\nabsent.root\n")}, reading[int]("n"), "b.list:2)"},
		{[]string{write(t, filepath.Join(dir, "c.csv"), "a,n\n1,2\n1,2.5\n")}, reading[int]("n"), `column n is float64 (decimals: line 3 has "2.5")`},
	} {
		_, err := run(t, c.inputs, c.settings)
		if !errors.Is(err, app.ErrRefused) || !strings.Contains(err.Error(), c.want) || len(seen.values) > 0 {
			t.Errorf("%v: got %v, want a refusal with %q", c.settings, err, c.want)
		}
	}
}

func TestLongerNamesAreOffered(t *testing.T) {
	input := write(t, filepath.Join(t.TempDir(), "x.csv"), "Jet_eta,Jet_btagA,Jet_btagB\n1,2,3\n")
	if _, err := run(t, []string{input}, reading[int]("Jet_btag")); err == nil || !strings.HasSuffix(err.Error(), "it has Jet_btagA, Jet_btagB") {
		t.Errorf("got %v", err)
	}
}

type maker struct {
	core.Algorithm
	GoodJets core.Out[int]
}

func (*maker) Execute(*core.Event) error { return nil }

func init() { core.Declare("Maker", func() *maker { return new(maker) }) }

func TestAProductIsOffered(t *testing.T) {
	input := write(t, filepath.Join(t.TempDir(), "x.csv"), "Jet_eta\n1\n")
	if _, err := run(t, []string{input}, reading[int]("GoodJet"), "ApplicationMgr.TopAlg+=[Maker]"); err == nil || !strings.HasSuffix(err.Error(), `did you mean "GoodJets"?`) {
		t.Errorf("got %v", err)
	}
}

func TestKeysOfAStructAreOffered(t *testing.T) {
	type direction struct{ Eta, Phi float64 }
	input := write(t, filepath.Join(t.TempDir(), "x.csv"), "Jet_eta,Jet_phi,Gap_eta,Tau_eta,Tau_phi\n1,2,3,4,5\n")
	for _, key := range []string{"Jets", "Jet_eta"} {
		if _, err := run(t, []string{input}, reading[direction](key)); err == nil || !strings.HasSuffix(err.Error(), "under the key(s) Jet, Tau") {
			t.Errorf("%s: got %v", key, err)
		}
	}
}

func TestCollectionOfUnequalLists(t *testing.T) {
	type uneven struct{ List, Three float32 }
	_, err := run(t, fixtures(t, "types.root"), reading[[]uneven]("float32"))
	if want := "types.root: entry 0 has 0 values of float32_list but 3 of float32_three"; err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func int64At(entry int64) string { return fmt.Sprint(7*(entry%300)%101 - 50) }

func TestSkipAndMaxCountOverAllFiles(t *testing.T) {
	inputs := fixtures(t, "zlib.root", "gzip.parquet", "lzma.root")
	for _, c := range []struct{ skip, most, want int64 }{
		{0, -1, 900}, {0, 900, 900}, {0, 901, 900}, {0, 0, 0}, {299, 2, 2}, {300, 300, 300}, {450, 1 << 62, 450}, {900, -1, 0}, {1000, 5, 0},
	} {
		summary, err := run(t, inputs, reading[int64]("int64"), fmt.Sprint("ApplicationMgr.SkipEvents=", c.skip), fmt.Sprint("ApplicationMgr.EvtMax=", c.most))
		if err != nil || summary.Events.Processed != c.want || int64(len(seen.values)) != c.want {
			t.Fatalf("%+v: got %+v, %v", c, summary.Events, err)
		}
		for entry := c.skip; entry < c.skip+c.want; entry++ {
			if seen.values[entry] != int64At(entry) {
				t.Fatalf("%+v: entry %d is %q, want %s", c, entry, seen.values[entry], int64At(entry))
			}
		}
	}
}

// Damage shows which baskets are decoded.
func TestOnlyWhatIsNeededIsDecoded(t *testing.T) {
	data := []byte(contentOf(t, "zlib.root"))
	firstBasket := strings.Index(string(data), "TBasket\x05int64")
	clear(data[firstBasket+80:][:20])
	damaged := []string{write(t, filepath.Join(t.TempDir(), "damaged.root"), string(data))}
	_, err := run(t, damaged, reading[int64]("int64"))
	if want := "damaged.root: branch int64: cannot read basket 0"; err == nil || errors.Is(err, app.ErrRefused) || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want a failure with %q", err, want)
	}
	if _, err := run(t, damaged, reading[float32]("float32")); err != nil {
		t.Errorf("another branch: %v", err)
	}
	if _, err := run(t, damaged, reading[int64]("int64"), "ApplicationMgr.SkipEvents=100"); err != nil || seen.values[100] != int64At(100) {
		t.Errorf("after the damage: %v", err)
	}
}

func TestGlobsListsAndURLs(t *testing.T) {
	dir := t.TempDir()
	for i := range 3 {
		write(t, filepath.Join(dir, fmt.Sprintf("part%d.csv", i)), fmt.Sprintf("x\n%d\n", i))
	}
	server := httptest.NewServer(http.FileServer(http.Dir(dir)))
	defer server.Close()
	_, err := run(t, []string{
		filepath.Join(dir, "part*.csv"),
		write(t, filepath.Join(dir, "files.txt"), "# a comment\r\npart2.csv\r\n\r\n"+server.URL+"/part1.csv\r\n"),
		"@" + write(t, filepath.Join(dir, "files"), "part[01].csv"),
		write(t, filepath.Join(dir, "table.txt"), "x\ty\n7\t8\n"),
		write(t, filepath.Join(dir, "odd[1].csv"), "x\n9\n"),
		write(t, filepath.Join(dir, "none.csv"), "x\n"),
	}, reading[int]("x"))
	var got []string
	for entry := range int64(len(seen.values)) {
		got = append(got, seen.values[entry])
	}
	if want := strings.Fields("0 1 2 2 1 0 1 7 9"); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

func TestRemoteROOTAndParquet(t *testing.T) {
	server := httptest.NewServer(http.FileServer(http.Dir(fixtures(t, "")[0])))
	defer server.Close()
	_, err := run(t, []string{server.URL + "/lz4.root", server.URL + "/lz4.parquet?token=x"}, reading[int64]("int64"))
	if err != nil || len(seen.values) != 600 || seen.values[599] != int64At(599) {
		t.Errorf("got %d events, %v", len(seen.values), err)
	}
}

func TestEventNumbers(t *testing.T) {
	dir := t.TempDir()
	inputs := []string{
		write(t, filepath.Join(dir, "all.csv"), "run,luminosityBlock,event,x\n5,6,18446744073709551615,0\n"),
		write(t, filepath.Join(dir, "some.csv"), "RUN,x\n7,0\n"),
		write(t, filepath.Join(dir, "none.csv"), "x\n0\n"),
	}
	_, err := run(t, inputs, reading[int]("x"))
	want := map[int64]interfaces.EventID{0: {Run: 5, Lumi: 6, Event: 1<<64 - 1}, 1: {Run: 7, Lumi: 1, Event: 1}, 2: {Run: 1, Lumi: 1, Event: 2}}
	if err != nil || !reflect.DeepEqual(seen.ids, want) {
		t.Errorf("got %v, %v", seen.ids, err)
	}
	_, err = run(t, fixtures(t, "types.root"), reading[int]("n"), "EventSelector.RunColumns=[int8]")
	if want := "entry 0 has -50 in column int8"; err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func TestEventNumbersOfPublicFiles(t *testing.T) {
	for name, want := range map[string]interfaces.EventID{
		// The sums in expected.json.
		"Run2012B_SingleMu_10000.root":   {Run: 1950778020, Lumi: 2514653, Event: 2213683667720},
		"Run2012B_SingleMu-1000.parquet": {Run: 195080935, Lumi: 226855, Event: 201937043119},
	} {
		_, err := run(t, []string{testenv.Shared(t, "data", name)}, reading[float32]("MET_pt"))
		var got interfaces.EventID
		for _, id := range seen.ids {
			got = interfaces.EventID{Run: got.Run + id.Run, Lumi: got.Lumi + id.Lumi, Event: got.Event + id.Event}
		}
		if err != nil || got != want {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestPHYSLITE(t *testing.T) {
	type muon struct{ Pt, Charge float32 }
	inputs := []string{testenv.Shared(t, "data", "PHYSLITE_example.root")}
	if _, err := run(t, inputs, reading[[]muon]("Muon")); err == nil || !strings.Contains(err.Error(), "ATLAS xAOD file such as PHYSLITE") {
		t.Errorf("got %v", err)
	}
	_, err := run(t, inputs, reading[[]muon]("AnalysisMuonsAuxDyn"))
	muons, numbers := 0, uint64(0)
	for entry, text := range seen.values {
		muons, numbers = muons+strings.Count(text, "{"), numbers+seen.ids[entry].Event
	}
	if err != nil || muons != 5 || numbers != 760861348 {
		t.Errorf("got %d muons, and event numbers that sum to %d, %v", muons, numbers, err)
	}
}

func TestLumiMask(t *testing.T) {
	dir := t.TempDir()
	events := "run,luminosityBlock\n"
	for run := 9; run <= 11; run++ {
		for lumi := range 12 {
			events += fmt.Sprintf("%d,%d\n", run, lumi)
		}
	}
	inputs := []string{write(t, filepath.Join(dir, "events.csv"), events)}
	filter := func(mask string) (*interfaces.Summary, error) {
		return run(t, inputs, reading[int]("luminosityBlock"), "ApplicationMgr.TopAlg=[Sequencer/Good]", "Good.Sequential=true",
			"Good.Members=[LumiMaskFilter, int/Probe]", "LumiMaskFilter.Mask="+write(t, filepath.Join(dir, "mask.json"), mask))
	}
	if _, err := filter(`{"11": [[5, 5]], "10": [[8, 9], [1, 4], [2, 3]], "11": [[11, 99]], "12": []}`); err != nil {
		t.Fatal(err)
	}
	var got []string
	for entry := range int64(36) {
		if id, ok := seen.ids[entry]; ok {
			got = append(got, fmt.Sprint(id.Run, ":", id.Lumi))
		}
	}
	if want := strings.Fields("10:1 10:2 10:3 10:4 10:8 10:9 11:5 11:11"); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	for mask, want := range map[string]string{
		"{\n\"1\": [[1, 2]],\n}": "mask.json: line 3", `[1]`: "a mask has the form", `{}`: "no luminosity block", `{"x": []}`: `"x" is not a run`,
		`{"1": [1, 2]}`: "run 1 is not followed by ranges", `{"1": [[2, 1]]}`: "range 1 of run 1", `{"1": [[null, 1]]}`: "range 1 of run 1",
	} {
		if _, err := filter(mask); !errors.Is(err, app.ErrRefused) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", mask, err, want)
		}
	}
}
