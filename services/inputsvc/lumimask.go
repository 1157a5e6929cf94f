package inputsvc

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/interfaces"
)

func init() { core.Declare("LumiMaskFilter", func() *lumiMaskFilter { return new(lumiMaskFilter) }) }

// lumiMaskFilter passes the events of the luminosity blocks that a JSON file lists as good, in the
// form that CMS certifies its data in: {"190645": [[10, 110], [115, 120]], ...}. Ranges include
// both ends.
//
// It reads the numbers as columns, so that a file without them is refused.
type lumiMaskFilter struct {
	core.Algorithm `doc:"passes the events of the luminosity blocks that a JSON file lists as good"`

	Mask string         `doc:"path of the JSON file"`
	Run  core.In[int64] `key:"run"`
	Lumi core.In[int64] `key:"luminosityBlock"`

	OutputSvc interfaces.IOutputSvc

	good lumiMask

	sawListedRun atomic.Bool
	otherRun     atomic.Pointer[int64] // some run that was seen, and that the mask does not list
}

// A lumiMask has the good luminosity blocks, in ranges that are in order and apart.
type lumiMask []lumiRange

// A lumiRange runs from first to last, each being run<<32 | luminosity block.
type lumiRange struct{ first, last uint64 }

// Validate reads the mask.
func (a *lumiMaskFilter) Validate() (err error) {
	if a.Mask == "" {
		return errors.New("set Mask to the path of a JSON file of good luminosity blocks")
	}
	a.good, err = readMask(a.Mask)
	return err
}

func readMask(path string) (mask lumiMask, err error) {
	text, err := readText(path)
	if err == nil {
		mask, err = parseMask(text)
	}
	if err != nil {
		return nil, fmt.Errorf("the Mask %s: %w", path, err)
	}
	return mask, nil
}

// Initialize ties the job's results to the mask's contents.
func (a *lumiMaskFilter) Initialize() error {
	a.OutputSvc.DependOn(a.Mask)
	return nil
}

func parseMask(text []byte) ([]lumiRange, error) {
	const form = `a mask has the form {"run": [[first, last], ...], ...}`
	var syntax *json.SyntaxError
	if errors.As(json.Unmarshal(text, new(json.RawMessage)), &syntax) {
		return nil, fmt.Errorf("line %d: %w", 1+bytes.Count(text[:syntax.Offset], []byte("\n")), syntax)
	}
	// Tokens, unlike a map, keep both entries of a run that is listed twice.
	d := json.NewDecoder(bytes.NewReader(text))
	if open, _ := d.Token(); open != json.Delim('{') {
		return nil, errors.New(form)
	}
	var all []lumiRange
	for d.More() {
		name, _ := d.Token()
		run, err := strconv.ParseUint(fmt.Sprint(name), 10, 32)
		if err != nil {
			return nil, fmt.Errorf("%q is not a run number; %s", name, form)
		}
		var ranges [][]*float64 // programs that hold all numbers as floats write 10.0
		if err := d.Decode(&ranges); err != nil {
			return nil, fmt.Errorf("run %d is not followed by ranges of block numbers; %s", run, form)
		}
		for i, r := range ranges {
			if len(r) != 2 || !isBlock(r[0]) || !isBlock(r[1]) || *r[0] > *r[1] {
				return nil, fmt.Errorf("range %d of run %d is not [first, last] in whole numbers", i+1, run)
			}
			all = append(all, lumiRange{run<<32 | uint64(*r[0]), run<<32 | uint64(*r[1])})
		}
	}
	if len(all) == 0 {
		return nil, errors.New("it lists no luminosity block, so no event would pass")
	}
	slices.SortFunc(all, func(a, b lumiRange) int { return cmp.Compare(a.first, b.first) })
	apart := all[:1]
	for _, r := range all[1:] {
		if last := &apart[len(apart)-1]; r.first <= last.last {
			last.last = max(last.last, r.last)
		} else {
			apart = append(apart, r)
		}
	}
	return apart, nil
}

func isBlock(x *float64) bool {
	return x != nil && *x >= 0 && *x <= math.MaxUint32 && *x == math.Trunc(*x)
}

// Execute rejects an event outside the mask.
func (a *lumiMaskFilter) Execute(evt *core.Event) error {
	run, lumi := uint64(a.Run.Get(evt)), uint64(a.Lumi.Get(evt))
	if !a.sawListedRun.Load() {
		a.noteRun(run)
	}
	if !a.good.has(run, lumi) {
		return evt.Reject()
	}
	return nil
}

func (m lumiMask) has(run, lumi uint64) bool {
	return run|lumi <= math.MaxUint32 && m.overlaps(lumiRange{run<<32 | lumi, run<<32 | lumi})
}

// overlaps reports whether any block of a range is good.
func (m lumiMask) overlaps(blocks lumiRange) bool {
	i, _ := slices.BinarySearchFunc(m, blocks.first, func(r lumiRange, at uint64) int { return cmp.Compare(r.last, at) })
	return i < len(m) && m[i].first <= blocks.last
}

func (a *lumiMaskFilter) noteRun(run uint64) {
	if run <= math.MaxUint32 && a.good.overlaps(lumiRange{run << 32, run<<32 | math.MaxUint32}) {
		a.sawListedRun.Store(true)
	} else if a.otherRun.Load() == nil {
		a.otherRun.Store(new(int64(run)))
	}
}

// Finalize warns of a mask that is for other data.
func (a *lumiMaskFilter) Finalize() error {
	if run := a.otherRun.Load(); run != nil && !a.sawListedRun.Load() {
		a.Log(nil).Warn().Msgf("Every event was rejected, because no run of the input is in the mask: %s has runs from %d to %d, and the events read are of others, such as run %d. Simulated events need no mask",
			a.Mask, a.good[0].first>>32, a.good[len(a.good)-1].last>>32, *run)
	}
	return nil
}
