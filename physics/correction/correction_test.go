package correction_test

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go-hep.org/x/hep/groot"
	"golang.org/x/text/encoding/unicode"

	"github.com/athrun/athrun/cmd/athrun/athruntest"
	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/testenv"
	"github.com/athrun/athrun/physics/correction"
)

const sampleFile = "testdata/sample.json"

func Example() {
	muon := correction.Func3[string, float64, float64]{}
	muon.File, muon.Name = "testdata/sample.json", "muon"
	if err := muon.Load(); err != nil { // a job does this for a property
		panic(err)
	}
	fmt.Println(muon.Inputs(), muon.Eval("nominal", -1.2, 45))
	// Output: [direction eta pt] 0.97
}

func init() { core.Declare("Weigh", func() *weigh { return new(weigh) }) }

type weigh struct {
	core.Algorithm
	Muon   correction.Func3[string, float64, float64]
	More   map[string]correction.Func2[float64, int]
	Eta    core.In[float64]
	Weight core.Out[float64]
	Count  core.Histogram
}

func (a *weigh) Execute(evt *core.Event) error {
	weight := a.Muon.Eval("nominal", a.Eta.Get(evt), 45)
	for _, more := range a.More {
		weight *= more.Eval(45, 0)
	}
	a.Weight.Put(evt, weight)
	return nil
}

func job(eta float64, settings ...string) []athruntest.Option {
	return []athruntest.Option{athruntest.Algorithm("Weigh"), athruntest.Input("Eta", eta),
		athruntest.Set("Weigh.Count={X: {Bins: 1, High: 1}}", "Weigh.Muon={File: "+sampleFile+", Name: muon}"), athruntest.Set(settings...)}
}

func TestAJobLoadsItsCorrectionsAndRecordsTheFile(t *testing.T) {
	var weights []float64
	folder := t.TempDir()
	options := job(1, "Weigh.More={a: {File: "+sampleFile+", Name: twice}}", "ApplicationMgr.OutputDir="+folder)
	athruntest.Run(t, append(options, athruntest.Output("Weight", &weights))...)
	if want := 0.99 * 4; len(weights) != 1 || weights[0] != want {
		t.Errorf("got %v, want %v", weights, want)
	}
	if want := fmt.Sprintf(`%q:"%x"`, sampleFile, sha256.Sum256(read(t, sampleFile))); !strings.Contains(provenance(t, folder), want) {
		t.Errorf("the provenance lacks %s", want)
	}
}

func TestMistakesInAJob(t *testing.T) {
	for _, c := range []struct{ setting, want string }{
		{"Weigh.Muon={}", "Weigh: Muon: it names no correction"},
		{"Weigh.Muon={File: absent.json}", "Weigh: Muon.File: absent.json: no such file"},
		{"Weigh.Muon={File: testdata}", "testdata is not a regular file"},
		{"Weigh.Muon={File: " + sampleFile + "}", "give the Name of a correction; it has muon, smear, twice"},
		{"Weigh.Muon={File: " + sampleFile + ", Name: muons}", `no correction "muons"; did you mean "muon"?`},
		{"Weigh.More={k: {File: " + sampleFile + ", Name: muon}}", `More[k]: correction "muon" takes (direction string, eta float64, pt float64), not (float64, int)`},
		{"Weigh.More={}", `correction "muon": the input eta is 2.4, outside its bins from -2.4 to 2.4`},
	} {
		_, err := athruntest.Try(t, job(2.4, c.setting)...)
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "panic") {
			t.Errorf("%s: got %v, want %s", c.setting, err, c.want)
		}
	}
}

func read(t testing.TB, path string) []byte {
	contents, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return contents
}

func load(t *testing.T, contents []byte, name string) (*correction.Func, error) {
	path := filepath.Join(t.TempDir(), "c.json")
	if err := os.WriteFile(path, contents, 0o666); err != nil {
		t.Fatal(err)
	}
	f := &correction.Func{File: core.File(path), Name: name}
	return f, f.Load()
}

func compress(text []byte) []byte {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = writer.Write(text) // to memory
	writer.Close()
	return packed.Bytes()
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	text := read(t, sampleFile)
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(text)
	for _, saved := range [][]byte{compress(text), wide, append([]byte("\ufeff"), bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))...)} {
		f, err := load(t, saved, "muon")
		if err != nil {
			t.Fatal(err)
		}
		if got := f.Eval(correction.Value("up"), correction.Value(float32(1)), correction.Value(100.0)); got != 1.25 {
			t.Errorf("got %v", got)
		}
		_, err = f.Try(correction.Value("Up"), correction.Value(1.0), correction.Value(1.0))
		if want := `correction "muon": the input direction is "Up", and its categories are "nominal", "up"`; err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestBadFiles(t *testing.T) {
	text := string(read(t, sampleFile))
	deep := strings.Repeat(`{"nodetype": "transform", "input": "pt", "rule": 1, "content": `, 200) + "1" + strings.Repeat("}", 200)
	for _, c := range []struct{ old, changed, name, want string }{
		{text, "", "muon", "it is not JSON: line 1"},
		{text, "[1]", "muon", "it is not a correctionlib file"},
		{text, string(compress([]byte(text))[:200]), "muon", "it is damaged or cut short"},
		{`"schema_version": 2`, `"schema_version": 1`, "muon", "its schema_version is 1"},
		{`"name": "smear"`, `"name": "muon"`, "muon", `it has the correction "muon" twice`},
		{`0.96, `, ``, "muon", `correction "muon": data.content[0].value.content: it has 3 values for 4 bins`},
		{`0.96`, `null`, "muon", "data.content[0].value.content[0]: it is missing; want a number"},
		{`0.96`, deep, "muon", "nest more than 100 deep"},
		{`-2.4, 0.0`, `0.0, -2.4`, "muon", "the edges of eta must ascend, but -2.4 follows 0"},
		{`["eta", "pt"]`, `["eta", "pT"]`, "muon", `inputs[1]: there is no input "pT"`},
		{`["eta", "pt"]`, `["eta", "direction"]`, "muon", "the input direction is a string"},
		{`"error"`, `"eror"`, "muon", `want one of clamp, error, wrap, got "eror"`},
		{`"key": "up"`, `"key": "nominal"`, "muon", `the key "nominal" is listed twice`},
		{`"key": "up"`, `"key": 1`, "muon", "key: want a string"},
		{`"multibinning"`, `"multi"`, "muon", "nodetype: want binning"},
		{`1+[0]*x`, `1+[1]*x`, "muon", "there are 1, but the formula uses [1]"},
		{`1+[0]*x`, `1+y`, "muon", `the formula lists 1 variables, too few at "y"`},
		{`1+[0]*x`, `TMath::Log(x)`, "muon", `known function at "TMath", character 1`},
		{`1+[0]*x`, `(1+x`, "muon", `want ")" at the end of "(1+x"`},
		{`1+[0]*x`, `2x`, "muon", `want an operator at "x"`},
		{`1+[0]*x`, strings.Repeat("(", 1<<16), "muon", "at the end of"},
		{`1+[0]*x`, strings.Repeat("(", 1<<17), "muon", "the limit is 65536"},
		{`["smear", "smear"]`, `["smear", "twice"]`, "twice", `stack[1]: the file has no correction "twice"`},
		{`["smear", "smear"]`, `["muon"]`, "twice", `correction "twice": correction "muon": inputs: the compound correction has no input direction`},
	} {
		_, err := load(t, []byte(strings.Replace(text, c.old, c.changed, 1)), c.name)
		if err == nil || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), "c.json: ") {
			t.Errorf("%.40s: got %.300v, want %s", c.changed, err, c.want)
		}
	}
}

func BenchmarkEval(b *testing.B) {
	b.Run("table", func(b *testing.B) {
		muon := correction.Func3[string, float64, float64]{Func: correction.Func{File: sampleFile, Name: "muon"}}
		if err := muon.Load(); err != nil {
			b.Fatal(err)
		}
		for b.Loop() {
			muon.Eval("nominal", 1, 45)
		}
	})
	b.Run("jets", func(b *testing.B) {
		var jec correction.Func4[float64, float64, float64, float64]
		jec.File, jec.Name = core.File(testenv.Shared(b, "data", "jet_jerc_Summer22_V3.json.gz")), "Summer22_22Sep2023_V3_MC_L1L2L3Res_AK4PFPuppi"
		if err := jec.Load(); err != nil {
			b.Fatal(err)
		}
		for b.Loop() {
			jec.Eval(0.5, 1.1, 45, 20)
		}
	})
}

func provenance(t *testing.T, folder string) string {
	file, err := groot.Open(filepath.Join(folder, "histograms.root"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	text, err := file.Get(interfaces.ProvenanceName)
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprint(text)
}
