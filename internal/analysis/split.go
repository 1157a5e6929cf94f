package analysis

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/event/slot"
	"github.com/athrun/athrun/internal/histogram"
)

// Split is one histogram's totals, for each sample and variation.
type Split struct {
	table    *Table
	name     string
	owner    int
	affected []bool // by variation
	empty    *histogram.Total
	journal  *slot.Journal[histogram.Fill]
	// totals are made on first use: by sample, and then by variation.
	totals []atomic.Pointer[[]atomic.Pointer[histogram.Total]]
}

// NewSplit returns the totals of a histogram that has the axes of empty.
func (t *Table) NewSplit(name string, owner int, empty *histogram.Total, journal *slot.Journal[histogram.Fill]) *Split {
	h := &Split{table: t, name: name, owner: owner, empty: empty, journal: journal}
	h.totals = make([]atomic.Pointer[[]atomic.Pointer[histogram.Total]], len(t.Samples))
	h.affected = slices.Repeat([]bool{true}, len(t.Variations))
	if owner >= 0 {
		h.affected = t.Nodes[owner].Affected
	}
	t.Splits = append(t.Splits, h)
	return h
}

// Name is the histogram's own.
func (h *Split) Name() string { return h.name }

// Owner is the node of the histogram's algorithm, or -1 if it belongs to a service or a shared tool.
func (h *Split) Owner() int { return h.owner }

// Affected reports whether a variation can change the histogram.
func (h *Split) Affected(variation int) bool { return h.affected[variation] }

func (h *Split) add(s *slot.Slot, sample *Sample, variation int, fill histogram.Fill) {
	fill.To = h.filled(sample, variation)
	if fill.To == nil {
		fill.To = h.open(sample, variation)
	}
	h.journal.Add(s, fill)
}

// filled returns a total, or nil if nothing has been added to it.
func (h *Split) filled(sample *Sample, variation int) *histogram.Total {
	if totals := h.totals[sample.Index].Load(); totals != nil {
		return (*totals)[variation].Load()
	}
	return nil
}

// open returns a total, which it makes unless that has been done.
func (h *Split) open(sample *Sample, variation int) *histogram.Total {
	ofSample := &h.totals[sample.Index]
	if ofSample.Load() == nil {
		ofSample.CompareAndSwap(nil, new(make([]atomic.Pointer[histogram.Total], len(h.affected))))
	}
	total := &(*ofSample.Load())[variation]
	if total.Load() == nil {
		total.CompareAndSwap(nil, h.empty.Like())
	}
	return total.Load()
}

// savedPart is one total in a checkpoint.
type savedPart struct {
	Sample, Variation string
	Total             json.RawMessage
}

// Save returns the totals as JSON. Equal totals give equal bytes.
func (h *Split) Save() ([]byte, error) {
	h.journal.Flush()
	parts := []savedPart{}
	for _, sample := range h.table.Samples {
		for variation, v := range h.table.Variations {
			total := h.filled(sample, variation)
			if total == nil || total.Contents().Entries == 0 { // as after a failed event
				continue
			}
			saved, err := total.Save()
			if err != nil {
				return nil, err
			}
			parts = append(parts, savedPart{sample.Name, v.Name, saved})
		}
	}
	return json.Marshal(parts)
}

// Merge adds saved totals.
func (h *Split) Merge(saved []byte) error {
	var parts []savedPart
	if err := json.Unmarshal(saved, &parts); err != nil {
		return fmt.Errorf("reading the saved totals of samples and variations: %w", err)
	}
	numbers := make(map[string]int, len(h.table.Variations))
	for variation, v := range h.table.Variations {
		numbers[v.Name] = variation
	}
	for _, part := range parts {
		sample := h.table.sampleNamed(part.Sample)
		variation, known := numbers[part.Variation]
		if sample == nil || !known {
			return fmt.Errorf("it has a total for the sample %q in the variation %q, which the job does not", part.Sample, part.Variation)
		}
		if err := h.open(sample, variation).Merge(part.Total); err != nil {
			return err
		}
	}
	return nil
}

func (t *Table) sampleNamed(name string) *Sample {
	at, found := slices.BinarySearchFunc(t.Samples, name, func(s *Sample, name string) int { return cmp.Compare(s.Name, name) })
	if !found {
		return nil
	}
	return t.Samples[at]
}

// Part is one histogram that a job writes: the sum over some samples, each in the variation if it has that.
type Part struct {
	Name, Process, Variation string
	samples                  []*Sample
	variation                int
}

// Parts lists what the histogram is written as. It is known before the first event.
func (h *Split) Parts() (parts []Part) {
	for _, group := range h.table.groups() {
		samples := slices.DeleteFunc(slices.Clone(group), func(s *Sample) bool { return h.owner >= 0 && !s.Has[h.owner] })
		for variation, v := range h.table.Variations {
			if h.affected[variation] && slices.ContainsFunc(samples, func(s *Sample) bool { return s.Runs[variation] }) {
				process, name := group[0].Process, cmp.Or(group[0].Variation, v.Name)
				parts = append(parts, Part{h.table.PartName(h.name, process, name), process, name, samples, variation})
			}
		}
	}
	return parts
}

// groups lists the samples that are added together: process by process, and each one's nominal first.
func (t *Table) groups() (groups [][]*Sample) {
	order := func(a, b *Sample) int {
		return cmp.Or(cmp.Compare(a.Process, b.Process), cmp.Compare(a.Variation, b.Variation))
	}
	for _, sample := range slices.SortedStableFunc(slices.Values(t.Samples), order) {
		if last := len(groups) - 1; last >= 0 && order(groups[last][0], sample) == 0 {
			groups[last] = append(groups[last], sample)
		} else {
			groups = append(groups, []*Sample{sample})
		}
	}
	return groups
}

// Split scales and adds the totals. Call it while no event is in flight.
func (h *Split) Split(title string) interfaces.HistogramSplit {
	h.journal.Flush()
	samples := h.table.CutFlow.Samples()
	split := interfaces.HistogramSplit{Luminosity: h.table.Luminosity}
	for _, sample := range h.table.Samples {
		split.Partial = split.Partial || IsPartial(samples[sample.Name])
	}
	for _, part := range h.Parts() {
		contents := h.sum(part, samples)
		contents.Name, contents.Title = part.Name, title
		split.Parts = append(split.Parts, interfaces.HistogramPart{
			HistogramContents: contents, Process: part.Process, Variation: part.Variation, Simulated: part.samples[0].Simulated,
		})
	}
	return split
}

// Contents is the nominal sum of the simulated samples, or of all if none is simulated.
func (h *Split) Contents() interfaces.HistogramContents {
	h.journal.Flush()
	simulated := slices.ContainsFunc(h.table.Samples, func(s *Sample) bool { return s.Simulated })
	var all Part
	for _, sample := range h.table.Samples {
		if sample.Variation == "" && sample.Simulated == simulated {
			all.samples = append(all.samples, sample)
		}
	}
	return h.sum(all, h.table.CutFlow.Samples())
}

func (h *Split) sum(part Part, samples map[string]interfaces.SampleSummary) interfaces.HistogramContents {
	sum := h.empty.Contents()
	for _, sample := range part.samples {
		variation := Nominal
		if sample.Runs[part.variation] {
			variation = part.variation
		}
		if total := h.filled(sample, variation); total != nil {
			addScaled(&sum, total.Contents(), float64(samples[sample.Name].Scale))
		}
	}
	return sum
}

// addScaled rounds each product, so that no processor fuses it with the addition.
func addScaled(sum *interfaces.HistogramContents, c interfaces.HistogramContents, scale float64) {
	sum.Entries += c.Entries
	for cell := range c.SumW {
		sum.SumW[cell] += float64(scale * c.SumW[cell])
		sum.SumW2[cell] += float64(scale * scale * c.SumW2[cell])
	}
	sum.SumWX += float64(scale * c.SumWX)
	sum.SumWX2 += float64(scale * c.SumWX2)
	sum.SumWY += float64(scale * c.SumWY)
	sum.SumWY2 += float64(scale * c.SumWY2)
	sum.SumWXY += float64(scale * c.SumWXY)
	sum.SumWZ += float64(scale * c.SumWZ)
	sum.SumWZ2 += float64(scale * c.SumWZ2)
	sum.SumWXZ += float64(scale * c.SumWXZ)
	sum.SumWYZ += float64(scale * c.SumWYZ)
	for cell := range c.SumWV {
		sum.SumWV[cell] += float64(scale * c.SumWV[cell])
		sum.SumWV2[cell] += float64(scale * c.SumWV2[cell])
	}
}
