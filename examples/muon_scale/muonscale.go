package muonscale

import (
	"bytes"
	_ "embed"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strconv"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/examples/dimuon"
	"github.com/athrun/athrun/interfaces"
)

func init() {
	core.Declare("MuonScale", func() *scaleProducer { return new(scaleProducer) })
	core.Declare("ScaleMuons", func() *scaleMuons { return new(scaleMuons) })
}

//go:embed scales.csv
var exampleTable []byte

// scaleProducer produces the factor for the event's run.
type scaleProducer struct {
	core.Algorithm `doc:"produces the muon momentum scale of each run, from a table"`

	File  string                  `doc:"CSV file of first run, last run and factor; by default a table of invented factors"`
	Scale core.Condition[float64] `key:"MuonScale"`

	OutputSvc interfaces.IOutputSvc

	rows []row // in order, and apart
}

type row struct {
	first, last uint32
	factor      float64
}

// Initialize reads the table, so that a bad one refuses the job.
func (a *scaleProducer) Initialize() (err error) {
	text := exampleTable
	if a.File != "" {
		a.OutputSvc.DependOn(a.File)
		if text, err = os.ReadFile(a.File); err != nil {
			return err
		}
	}
	if a.rows, err = parse(text); err != nil {
		return fmt.Errorf("%s: %w", a.File, err)
	}
	return nil
}

func parse(text []byte) (rows []row, err error) {
	table := csv.NewReader(bytes.NewReader(bytes.TrimPrefix(text, []byte("\ufeff"))))
	table.Comment, table.FieldsPerRecord, table.TrimLeadingSpace = '#', 3, true
	for {
		fields, err := table.Read()
		if errors.Is(err, io.EOF) && len(rows) > 0 {
			return rows, nil
		} else if err != nil {
			return nil, fmt.Errorf("want lines of first run, last run and factor, with commas between them: %w", err)
		}
		first, badFirst := strconv.ParseUint(fields[0], 10, 32)
		last, badLast := strconv.ParseUint(fields[1], 10, 32)
		factor, badFactor := strconv.ParseFloat(fields[2], 64)
		switch line, _ := table.FieldPos(0); {
		case errors.Join(badFirst, badLast, badFactor) != nil || !(factor > 0) || math.IsInf(factor, 0):
			return nil, fmt.Errorf("line %d: want two run numbers and a positive factor, got %.40q", line, fields)
		case first > last || len(rows) > 0 && uint32(first) <= rows[len(rows)-1].last:
			return nil, fmt.Errorf("line %d: the runs must ascend, and rows may not overlap", line)
		}
		rows = append(rows, row{uint32(first), uint32(last), factor})
	}
}

// Execute is called only for an event that no factor held so far is valid for.
func (a *scaleProducer) Execute(evt *core.Event) error {
	run := evt.ID().Run
	i := slices.IndexFunc(a.rows, func(r row) bool { return r.first <= run && run <= r.last })
	if i < 0 {
		return fmt.Errorf("the table has no factor for run %d", run)
	}
	r := a.rows[i]
	a.Log(evt).Info().Msgf("Muon scale %v for runs %d to %d", r.factor, r.first, r.last)
	a.Scale.Put(evt, r.factor, core.Runs(r.first, r.last))
	return nil
}

// scaleMuons multiplies the muons' momenta by the factor.
type scaleMuons struct {
	core.Algorithm `doc:"applies the muon momentum scale"`

	Muons  core.In[[]dimuon.Muon]  `key:"Muon"`
	Scale  core.In[float64]        `key:"MuonScale"`
	Scaled core.Out[[]dimuon.Muon] `key:"ScaledMuon"`
}

// Execute makes a scaled copy, as products are read-only.
func (a *scaleMuons) Execute(evt *core.Event) error {
	scaled, factor := slices.Clone(a.Muons.Get(evt)), a.Scale.Get(evt)
	for i := range scaled {
		scaled[i].Pt *= factor
	}
	a.Scaled.Put(evt, scaled)
	return nil
}
