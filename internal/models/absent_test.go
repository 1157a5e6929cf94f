package models_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/internal/models"
	"github.com/athrun/athrun/internal/models/onnx/onnxtest"
	"github.com/athrun/athrun/internal/models/onnxruntime"
	"github.com/athrun/athrun/physics/inference"
)

// A process keeps the library once it has it, so this comes before the tests that load it.
func TestAbsentONNXRuntimeIsExplained(t *testing.T) {
	path := filepath.Join(t.TempDir(), "sine.onnx")
	if err := os.WriteFile(path, onnxtest.Model("input x N 2", "y = Sin x", "output y"), 0o666); err != nil {
		t.Fatal(err)
	}
	t.Setenv(onnxruntime.Variable, filepath.Join(t.TempDir(), "absent.so"))
	_, err := models.Open(core.File(path), inference.Options{})
	if err == nil {
		t.Skip("an earlier test has loaded the library")
	}
	want := regexp.MustCompile(`sine.onnx: .* the operator Sin; .*(conda-forge onnxruntime-cpp.*ATHRUN_ONNXRUNTIME=.*absent.so|without cgo)`)
	if !want.MatchString(fmt.Sprint(err)) {
		t.Errorf("got %v, want %v", err, want)
	}
}
