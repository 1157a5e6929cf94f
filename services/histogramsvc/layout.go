package histogramsvc

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/wiring"
)

const defaultLayout = "{name}_{process}_{variation}"

// layout is the pattern for the names of the histograms of each process and variation.
type layout string

// layoutField finds a field, with the separator before it.
var layoutField = regexp.MustCompile(`([_/.-]*)\{([^{}]*)\}`)

// UnmarshalText refuses a pattern with an unknown field.
func (l *layout) UnmarshalText(text []byte) error {
	rest := layoutField.ReplaceAllStringFunc(string(text), func(field string) string {
		if _, known := fieldsOf("", "", "")[layoutField.FindStringSubmatch(field)[2]]; known {
			return ""
		}
		return field
	})
	if strings.ContainsAny(rest, "{}") {
		return fmt.Errorf("want a pattern of {name}, {process}, and {variation} or {nuisance}, got %q", text)
	}
	*l = layout(text)
	return nil
}

// fieldsOf spells a nuisance as Combine does: jes_up is jesUp.
func fieldsOf(name, process, variation string) map[string]string {
	nuisance := variation
	if stem, ok := strings.CutSuffix(variation, "_up"); ok {
		nuisance = stem + "Up"
	} else if stem, ok := strings.CutSuffix(variation, "_down"); ok {
		nuisance = stem + "Down"
	}
	return map[string]string{"name": name, "process": process, "variation": variation, "nuisance": nuisance}
}

var _ wiring.PartNamer = (*service)(nil)

// PartName implements wiring.PartNamer. An empty field goes together with its separator.
func (s *service) PartName(name, process, variation string) string {
	fields := fieldsOf(name, process, cmp.Or(variation, s.Nominal))
	filled := layoutField.ReplaceAllStringFunc(string(s.Layout), func(field string) string {
		parts := layoutField.FindStringSubmatch(field)
		if fields[parts[2]] == "" {
			return ""
		}
		return parts[1] + fields[parts[2]]
	})
	if first := layoutField.FindStringSubmatch(string(s.Layout)); first != nil && fields[first[2]] == "" && strings.HasPrefix(string(s.Layout), first[0]) {
		return strings.TrimLeft(filled, "_/.-")
	}
	return filled
}

// partNames lists what the ROOT file will hold in a job with samples, weights or variations, and otherwise nothing.
func (s *service) partNames() (names []string) {
	if table := wiring.AnalysisOf(s.ApplicationMgr); table != nil {
		for _, split := range table.Splits {
			for _, part := range split.Parts() {
				names = append(names, part.Name)
			}
		}
	}
	return names
}

// partsOf gives what a histogram is written as.
func partsOf(h interfaces.IHistogram) (parts []interfaces.HistogramContents) {
	split, ok := h.(interfaces.ISplitHistogram)
	if !ok {
		return append(parts, h.Contents())
	}
	for _, part := range split.Split().Parts {
		parts = append(parts, part.HistogramContents)
	}
	return parts
}
