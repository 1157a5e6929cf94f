package catalog

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/athrun/athrun/core"
)

type faulty struct {
	core.Service
	Queue chan int
}

type sound struct {
	core.Service
	Cut float64
}

func init() {
	core.Declare("Faulty", func() *faulty { return new(faulty) })
	core.Declare("Sound", func() *sound { return new(sound) })
}

func TestSchemaOutlivesAFaultyType(t *testing.T) {
	var warnings []string
	text, err := Schema(nil, func(err error) { warnings = append(warnings, err.Error()) })
	if err != nil {
		t.Fatal(err)
	}
	if len(warnings) != 1 || !strings.Contains(warnings[0], "Faulty") || !strings.Contains(warnings[0], "Queue") {
		t.Errorf("warnings: %q", warnings)
	}
	var schema struct {
		Definitions map[string]struct{ Properties map[string]any }
	}
	if err := json.Unmarshal(text, &schema); err != nil {
		t.Fatal(err)
	}
	if schema.Definitions["Sound"].Properties["Cut"] == nil {
		t.Errorf("Sound.Cut is not in %s", text)
	}
}
