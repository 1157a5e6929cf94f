package inspect

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"go-hep.org/x/hep/groot"
	"go-hep.org/x/hep/groot/rbase"

	"github.com/athrun/athrun/internal/models/onnx/onnxtest"
	"github.com/athrun/athrun/internal/testenv"
)

func TestFile(t *testing.T) {
	const provenance = `{"version":"1"}`
	rootPath, parquetPath, csvPath := filepath.Join(t.TempDir(), "a.root"), filepath.Join(t.TempDir(), "a.parquet"), filepath.Join(t.TempDir(), "a.csv")
	modelPath := filepath.Join(t.TempDir(), "a.onnx")
	f, err := groot.Create(rootPath)
	if err != nil {
		t.Fatal(err)
	}
	for _, err := range []error{
		f.Put("athrun_provenance", rbase.NewObjString(provenance)), f.Close(),
		parquet.WriteFile(parquetPath, []struct{ X []int32 }{{}}, parquet.KeyValueMetadata("athrun_provenance", provenance)),
		os.WriteFile(modelPath, onnxtest.Model("input x N 2", "y = Sin x", "output y"), 0o600),
		os.WriteFile(csvPath, []byte("a;b\n-1;x\n"), 0o600),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	for path, parts := range map[string][]string{
		testenv.Root(t, "testdata", "input", "types.root"): {"Tree analysis/events: 300 entries, 33 columns",
			"float64_vector []float64 vector<double>", "uint8_list []uint8 UChar_t[n]", "bad_text string char*"},
		testenv.Root(t, "testdata", "input", "objects.root"): {"Track.next []struct TRef in Track Track.next.ref []uint32 Track.all",
			"event.anything unsupported TObject* in Event (it points to"},
		testenv.Root(t, "examples", "jet_tagging", "tagger.onnx"):                       {"ONNX model Engine: kernels Inputs tracks [rows, 16, 3] mask [rows, 16] Outputs flavour [rows, 3]"},
		testenv.Root(t, "internal", "models", "testdata", "seeds", "vector_leaves.ubj"): {"XGBoost UBJSON model", "features [rows, 5]", "scores [rows, 3]"},
		modelPath:   {"Engine: onnxruntime Not kernels: the kernels do not have the operator Sin.", "x [rows, 2]"},
		rootPath:    {"Other objects athrun_provenance TObjString", `Provenance { "version": "1" }`},
		parquetPath: {"Table: 1 entries, 1 columns", "X []int32 list of INT32", `Provenance { "version": "1" }`},
		csvPath:     {"CSV, 9 bytes", "a int64 integers within -1 to 0", `b string text: line 2 has "x"`},
	} {
		var out strings.Builder
		if err := File(t.Context(), &out, path); err != nil {
			t.Fatal(err)
		}
		for _, part := range parts {
			if !strings.Contains(strings.Join(strings.Fields(out.String()), " "), part) {
				t.Errorf("%q is not in\n%s", part, &out)
			}
		}
	}
	if err := File(t.Context(), new(strings.Builder), "absent.root"); err == nil || !strings.HasPrefix(err.Error(), "absent.root: no such file") {
		t.Errorf("got %v", err)
	}
}

// The fixtures are the outputs of "athrun dimuon_skim --evt-max 6", on toy events.
func TestOutputsWithProvenanceOfFormat1(t *testing.T) {
	for name, contents := range map[string]string{
		"histograms.root": "mass TH1D",
		"skim.root":       "Tree Events: 5 entries, 7 columns",
		"masses.parquet":  "Table: 5 entries, 1 columns",
	} {
		var out strings.Builder
		if err := File(t.Context(), &out, filepath.Join("testdata", "provenance1", name)); err != nil {
			t.Fatal(err)
		}
		for _, part := range []string{contents, `Provenance { "format": 1,`, `"events": { "first": 0, "read": 6, "failed": [] }`, `"EvtMax": 6`} {
			if !strings.Contains(strings.Join(strings.Fields(out.String()), " "), part) {
				t.Errorf("%s: %q is not in\n%s", name, part, &out)
			}
		}
	}
}
