package clue

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/kernel"
)

func init() {
	core.Declare("CalorimeterHits", func() *hitsAlg { return &hitsAlg{Layers: layers} })
}

// hitsAlg stands for a detector's read-out: the same hits arrive in the host's memory in every event.
type hitsAlg struct {
	core.Algorithm `doc:"copies the hits of a file, or toy hits, onto each layer of a calorimeter"`

	File   string `doc:"CSV file of x, y, layer (ignored) and weight, with no header; if it is empty or an unset variable, 1,000 toy hits"`
	Layers int    `doc:"how many layers get the hits"`

	X      core.Out[kernel.Array[float32]] `key:"Hit_x"`
	Y      core.Out[kernel.Array[float32]] `key:"Hit_y"`
	Weight core.Out[kernel.Array[float32]] `key:"Hit_weight"`
	Layer  core.Out[kernel.Array[int32]]   `key:"Hit_layer"`

	OutputSvc interfaces.IOutputSvc

	x, y, weight []float32
	layer        []int32
}

func (a *hitsAlg) Validate() error {
	if a.Layers < 1 || a.Layers > layers {
		return fmt.Errorf("the number of Layers is %d; it must be from 1 to %d", a.Layers, layers)
	}
	return nil
}

func (a *hitsAlg) Initialize() error {
	hits, err := a.oneLayer()
	for layer := range int32(a.Layers) {
		for _, h := range hits {
			a.x, a.y = append(a.x, h.x), append(a.y, h.y)
			a.weight, a.layer = append(a.weight, h.weight), append(a.layer, layer)
		}
	}
	return err
}

func (a *hitsAlg) oneLayer() ([]hit, error) {
	if a.File == "" || strings.HasPrefix(a.File, "$") {
		a.Log(nil).Info().Msg("No file of hits is named, so these are toy hits")
		return toyHits(), nil
	}
	a.OutputSvc.DependOn(a.File)
	text, err := os.ReadFile(a.File)
	if err != nil {
		return nil, err
	}
	hits, err := parseHits(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", a.File, err)
	}
	return hits, nil
}

func (a *hitsAlg) Execute(evt *core.Event) error {
	return errors.Join(put(evt, &a.X, a.x), put(evt, &a.Y, a.y), put(evt, &a.Weight, a.weight), put(evt, &a.Layer, a.layer))
}

func put[T any](evt *core.Event, out *core.Out[kernel.Array[T]], values []T) error {
	array := kernel.MakeUnzeroed[T](evt, len(values))
	elements, err := array.Host(evt)
	copy(elements, values)
	out.Put(evt, array)
	return err
}

func parseHits(text []byte) (hits []hit, err error) {
	table := csv.NewReader(bytes.NewReader(bytes.TrimPrefix(text, []byte("\ufeff"))))
	table.FieldsPerRecord = 4
	for {
		fields, err := table.Read()
		if errors.Is(err, io.EOF) && len(hits) > 0 {
			return hits, nil
		} else if err != nil {
			return nil, fmt.Errorf("want lines of x, y, layer and weight, with commas between them: %w", err)
		}
		var row [4]float32
		for i, field := range fields {
			value, err := strconv.ParseFloat(strings.TrimSpace(field), 32)
			if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
				line, _ := table.FieldPos(i)
				return nil, fmt.Errorf("line %d: want a finite number, got %.40q", line, field)
			}
			row[i] = float32(value)
		}
		hits = append(hits, hit{row[0], row[1], row[3]})
	}
}

// toyHits scatters showers of 1 to 20 hits over a layer.
func toyHits() (hits []hit) {
	const count = 1000
	rng := rand.New(rand.NewPCG(1, 2))
	// Whole hundredths are the same on every processor.
	near := func(centre int) float32 { return float32(centre+rng.IntN(500)-rng.IntN(500)) / 100 }
	for len(hits) < count {
		x, y := rng.IntN(48_000)-24_000, rng.IntN(48_000)-24_000
		for range 1 + rng.IntN(20) {
			hits = append(hits, hit{x: near(x), y: near(y), weight: 1})
		}
	}
	return hits[:count]
}
