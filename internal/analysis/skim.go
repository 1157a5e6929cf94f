package analysis

import (
	"encoding/json"
	"strings"

	"github.com/athrun/athrun/interfaces"
)

// Skimmed is what the skim of one sample records, under "sample" in its provenance, to be normalised later.
type Skimmed struct {
	Name string `json:"name"`
	interfaces.SampleSummary
	// Luminosity, in inverse picobarns, is the one behind Scale.
	Luminosity float64 `json:"luminosity"`
}

type skimProvenance struct {
	Sample *Skimmed `json:"sample"`
}

// AddTo returns a provenance, which is a JSON object, with the record as its last member.
func (s Skimmed) AddTo(provenance string) (string, error) {
	member, err := json.Marshal(skimProvenance{&s})
	members := strings.TrimSuffix(strings.TrimSpace(provenance), "}")
	if err != nil || strings.Trim(members, "{ ") == "" {
		return string(member), err
	}
	return members + "," + string(member[1:]) + "\n", nil
}

// SkimmedSample finds the record of a simulated sample in a file's provenance.
func SkimmedSample(provenance string) (Skimmed, bool) {
	var read skimProvenance
	if json.Unmarshal([]byte(provenance), &read) != nil || read.Sample == nil || read.Sample.CrossSection == 0 {
		return Skimmed{}, false
	}
	return *read.Sample, true
}
