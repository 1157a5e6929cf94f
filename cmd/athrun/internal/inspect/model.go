package inspect

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/internal/data/storage"
	"github.com/athrun/athrun/internal/models"
	"github.com/athrun/athrun/internal/models/onnxruntime"
	"github.com/athrun/athrun/physics/inference"
)

func isModel(name string) bool {
	return !storage.IsRemote(name) && slices.Contains([]string{".onnx", ".json", ".ubj"}, strings.ToLower(filepath.Ext(name)))
}

// describeModel needs no ONNX Runtime, but then shows the outputs only as the file declares them.
func describeModel(w *strings.Builder, name string) error {
	m, err := models.Open(core.File(name), inference.Options{})
	if m == nil {
		return err
	}
	fmt.Fprintf(w, "%s: %s model\n\nEngine: %s\n", name, m.Format, m.Engine)
	if m.RuledOut != nil {
		fmt.Fprintf(w, "  Not kernels: %v.\n", m.RuledOut)
	}
	if absent, ok := errors.AsType[onnxruntime.AbsentError](err); ok {
		fmt.Fprintf(w, "  %v.\n", absent)
		err = nil
	}
	writeTensors(w, "Inputs", m.Inputs)
	writeTensors(w, "Outputs", m.Outputs)
	return err
}

func writeTensors(w *strings.Builder, heading string, tensors []inference.Tensor) {
	var rows []string
	for _, t := range tensors {
		row := printable(t.Name) + "\t" + models.Shape(t)
		if t.Integer {
			row += " of integers"
		}
		if t.Features != nil {
			row += "\t" + printable(strings.Join(t.Features, ", "))
		}
		rows = append(rows, row)
	}
	fmt.Fprintf(w, "\n%s\n", heading)
	writeAligned(w, rows)
}

// printable keeps a file's names from steering the terminal.
func printable(text string) string {
	quoted := strconv.Quote(text)
	return quoted[1 : len(quoted)-1]
}
