package inputsvc

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strconv"

	"github.com/athrun/athrun/core"
)

func init() { core.Declare("LumiMaskFilter", func() *lumiMaskFilter { return new(lumiMaskFilter) }) }

// lumiMaskFilter passes the events of the luminosity blocks that a JSON file lists as good, in the
// form that CMS certifies its data in: {"190645": [[10, 110], [115, 120]], ...}. Ranges include
// both ends.
//
// It reads the numbers as columns, so that a file without them is refused.
type lumiMaskFilter struct {
	core.Algorithm
	Mask string         `doc:"path of the JSON file"`
	Run  core.In[int64] `key:"run"`
	Lumi core.In[int64] `key:"luminosityBlock"`

	good []lumiRange // in order, and apart
}

// A lumiRange runs from first to last, each being run<<32 | luminosity block.
type lumiRange struct{ first, last uint64 }

// Validate reads the mask.
func (a *lumiMaskFilter) Validate() error {
	const largest = 64 << 20
	if a.Mask == "" {
		return errors.New("set Mask to the path of a JSON file of good luminosity blocks")
	}
	f, err := os.Open(a.Mask)
	if err != nil {
		return err
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(f, largest+1))
	if err != nil {
		return err
	}
	if len(text) > largest {
		return fmt.Errorf("%s is over the limit of 64 MiB", a.Mask)
	}
	if a.good, err = parseMask(bytes.TrimPrefix(text, []byte("\ufeff"))); err != nil {
		return fmt.Errorf("%s: %w", a.Mask, err)
	}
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
		var ranges [][]*uint32
		if err := d.Decode(&ranges); err != nil {
			return nil, fmt.Errorf("run %d is not followed by ranges of block numbers; %s", run, form)
		}
		for i, r := range ranges {
			if len(r) != 2 || r[0] == nil || r[1] == nil || *r[0] > *r[1] {
				return nil, fmt.Errorf("range %d of run %d is not [first, last]", i+1, run)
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

// Execute rejects an event outside the mask.
func (a *lumiMaskFilter) Execute(evt *core.Event) error {
	run, lumi := uint64(a.Run.Get(evt)), uint64(a.Lumi.Get(evt))
	at := run<<32 | lumi
	i, _ := slices.BinarySearchFunc(a.good, at, func(r lumiRange, at uint64) int { return cmp.Compare(r.last, at) })
	if run|lumi > math.MaxUint32 || i == len(a.good) || at < a.good[i].first {
		return evt.Reject()
	}
	return nil
}
