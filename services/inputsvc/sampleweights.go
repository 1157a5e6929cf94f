package inputsvc

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"github.com/athrun/athrun/internal/analysis"
	"github.com/athrun/athrun/internal/data/columnar"
	"github.com/athrun/athrun/internal/exact"
	"github.com/athrun/athrun/internal/job/joboptions"
)

// crossSection is in picobarns, and luminosity in their inverse. Each refuses the other's units.
type (
	crossSection float64
	luminosity   float64
)

var (
	crossSectionUnit = regexp.MustCompile(`[\d.]\s*(\*?\s*([afpnuµm]b|barn))?$`)
	luminosityUnit   = regexp.MustCompile(`[\d.]\s*(/\s*([afpnuµm]b|barn))?$`)
)

// UnmarshalText reads a positive number, which may have a unit.
func (c *crossSection) UnmarshalText(text []byte) error {
	x, ok := quantity(string(text), crossSectionUnit)
	if !ok || x == 0 {
		return fmt.Errorf("want a positive cross-section such as 729.84*pb or 15*nb, got %.100q", text)
	}
	*c = crossSection(x)
	return nil
}

// UnmarshalText reads a number, which may have a unit.
func (l *luminosity) UnmarshalText(text []byte) error {
	x, ok := quantity(string(text), luminosityUnit)
	if !ok {
		return fmt.Errorf("want a luminosity such as 3378/pb or 138/fb, got %.100q", text)
	}
	*l = luminosity(x)
	return nil
}

func quantity(text string, ending *regexp.Regexp) (x float64, ok bool) {
	value, err := joboptions.ValueOf(text, joboptions.Origin{})
	if err == nil {
		err = value.Decode(reflect.ValueOf(&x).Elem())
	}
	return x, err == nil && x >= 0 && ending.MatchString(strings.TrimSpace(text))
}

// sumOfWeights says where a simulated sample's is: in a column of a tree of its files, or in number. If in
// neither, it is summed over the events read. A skim records the sum of its input, which only a number overrides.
type sumOfWeights struct {
	tree, column string
	number       float64
}

// overEvents is the SumOfWeights that stands for the sum of the Weight of the events read.
const overEvents = "events"

func (m *sample) chooseWeights(s *sampleService, options sampleOptions) error {
	weight, sum := options.Weight, cmp.Or(options.SumOfWeights, s.SumOfWeights)
	if m.Simulated {
		m.CrossSection, weight = float64(*options.CrossSection), cmp.Or(weight, s.Weight)
	}
	if x, err := strconv.ParseFloat(weight, 64); err == nil && x != 1 {
		return fmt.Errorf("its Weight is %s; want the name of a column, or 1 for none", weight)
	} else if err != nil && weight != "" {
		m.weight = s.handle(weight)
	}
	number, notNumber := strconv.ParseFloat(sum, 64)
	tree, column, inTree := strings.Cut(sum, ".")
	switch {
	case !m.Simulated && options.SumOfWeights != "":
		return errors.New("it has a SumOfWeights but no CrossSection")
	case !m.Simulated || sum == overEvents:
	case notNumber == nil && number > 0 && !math.IsInf(number, 0):
		m.sumOfWeights.number = number
	case notNumber == nil || tree == "" || inTree && column == "":
		return fmt.Errorf("its SumOfWeights is %q; want TREE.COLUMN, a positive number, a COLUMN, or %s", sum, overEvents)
	case inTree:
		m.sumOfWeights = sumOfWeights{tree: tree, column: column}
	default:
		m.counted = s.handle(sum)
	}
	return nil
}

// survey reads a file's sum of weights, if the sample takes it from there. The sample may be nil. Several files
// are surveyed at once.
func (m *sample) survey(name string, f *openFile) error {
	if m == nil || !m.Simulated || m.sumOfWeights.number != 0 {
		return nil
	}
	sum, err := m.sumOfWeights.read(f)
	if err != nil {
		return fmt.Errorf("%s: cannot read the sum of weights %s.%s: %w; set SumOfWeights to another TREE.COLUMN, to a number, or to %s if no event was removed from the files",
			name, m.sumOfWeights.tree, m.sumOfWeights.column, err, overEvents)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.sums[f.fingerprint] = sum
	return nil
}

// read prefers what a skim of a sample records, as that allows for the share of its input that was read, and for the
// events that it dropped. It gives 0 for any other file whose events are to be summed.
func (w sumOfWeights) read(f *openFile) (float64, error) {
	provenance, _ := f.file.Provenance() // one that cannot be read says nothing
	if skimmed, ok := analysis.SkimmedSample(provenance); ok {
		return float64(skimmed.SumOfWeights), nil
	}
	if w.tree == "" {
		return 0, nil
	}
	table, err := f.file.Table(w.tree)
	if err != nil {
		return 0, err
	}
	index := table.Find(w.column)
	if index < 0 {
		return 0, fmt.Errorf("there is no such column%s", hint(table, w.column))
	}
	column := table.Columns()[index]
	if !column.Type.Kind.IsNumber() {
		return 0, fmt.Errorf("it is not one number for each entry (%s)", cmp.Or(column.Problem, column.Stored))
	}
	decoders, err := table.Decoders([]int{index}, 0)
	if err != nil {
		return 0, err
	}
	defer decoders[0].Close()
	const atOnce = 1 << 16
	var sum exact.Sum
	var stored, widened *columnar.Vector
	for left := table.Entries(); left > 0; left -= atOnce {
		stored, widened = reuse(stored, column.Type), reuse(widened, columnar.Type{Kind: columnar.Float64})
		if err := decoders[0].Decode(int(min(left, atOnce)), []*columnar.Vector{stored}); err != nil {
			return 0, err
		}
		widened.Convert(stored)
		for _, x := range columnar.Values[float64](widened) {
			sum.Add(x)
		}
	}
	if !(math.Abs(sum.Value()) <= math.MaxFloat64) {
		return 0, fmt.Errorf("it adds up to %v", sum.Value())
	}
	return sum.Value(), nil
}

// sumFiles tells the analysis the sample's sum of weights, once its files have been surveyed.
func (m *sample) sumFiles() error {
	w := m.sumOfWeights
	m.state.SumOfWeights = w.number
	if w.number != 0 && len(m.files.skipped) > 0 {
		return fmt.Errorf("%s cannot be opened, and a SumOfWeights that is a number cannot allow for that; take it from the files", m.files.skipped[0].Name)
	}
	if !m.Simulated || w.number != 0 {
		return nil
	}
	if w.tree == "" {
		skims, err := m.isOfSkims()
		m.state.Counted = !skims
		if err != nil || !skims {
			return err
		}
	}
	var sum exact.Sum
	for _, f := range m.files.files {
		sum.Add(m.sums[f.Fingerprint])
	}
	m.state.SumOfWeights = sum.Value()
	if m.state.SumOfWeights <= 0 {
		source := "the sum of weights"
		if w.tree != "" {
			source = w.tree + "." + w.column
		}
		return fmt.Errorf("%s adds up to %v in its files, so it cannot be scaled", source, m.state.SumOfWeights)
	}
	return nil
}

// isOfSkims reports whether a sample whose weights would be summed over its events has only skims, which know better.
func (m *sample) isOfSkims() (bool, error) {
	var skim, other string
	for _, f := range m.files.files {
		if m.sums[f.Fingerprint] != 0 {
			skim = f.Name
		} else if f.Entries > 0 {
			other = f.Name
		}
	}
	if skim != "" && other != "" {
		return false, fmt.Errorf("%s is a skim and %s is not, so their weights cannot be summed over the events; give SumOfWeights as a number", skim, other)
	}
	return skim != "", nil
}
