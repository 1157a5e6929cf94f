package inputsvc_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/services/internal/jobtest"
)

// viewer notes what a handle gives in each event: as JSON, which follows pointers, unless that has no spelling for it.
type viewer[T any] struct {
	core.Algorithm
	Key      core.In[T]
	Optional core.OptionalIn[T]
}

func spelt(value any) string {
	if text, err := json.Marshal(value); err == nil {
		return strings.ReplaceAll(string(text), `"`, "")
	}
	return fmt.Sprint(value)
}

func (a *viewer[T]) Execute(evt *core.Event) error {
	text := spelt(a.Key.Get(evt))
	if value, ok := a.Optional.Get(evt); ok {
		text += "+" + spelt(value)
	}
	seen.Lock()
	defer seen.Unlock()
	seen.values[evt.Entry()] = text
	return nil
}

func viewing[T any](key string, settings ...string) []string {
	name := fmt.Sprintf("Viewer%x", fmt.Sprintf("%T", new(T)))
	if _, again := declared.LoadOrStore(name, true); !again {
		core.Declare(name, func() *viewer[T] { return new(viewer[T]) })
	}
	return append([]string{"ApplicationMgr.TopAlg=[" + name + "/Viewer]", "ApplicationMgr.EvtMax=-1", fmt.Sprintf("Viewer.Key=%q", key)}, settings...)
}

func seenInOrder() string {
	return strings.Join([]string{seen.values[0], seen.values[1], seen.values[2]}, " | ")
}

type (
	momentum struct {
		E    float64
		Name string
	}
	nestedJet struct {
		Pt     float64
		P4     *momentum
		Tracks []struct{ ID *int }
		Note   map[int]int `column:"-" json:"-"`
	}
	recursive struct{ Next []recursive }
)

// The values are in testdata/input/make_trees.py.
func TestTreesAndNulls(t *testing.T) {
	const oneFailure = "EventLoopMgr.MaxFailedEvents=1"
	for _, c := range []struct {
		settings     []string
		want, logged string
	}{
		{viewing[string]("word"), "electron |  | electronμ", "entry 1 has no value in column word; such values are read as empty"},
		{viewing[*string]("delta_word"), "electron | null | electronμ", ""},
		{viewing[*string]("length_word"), "electron | null | electronμ", ""},
		{viewing[float32]("half"), "-1.5 | 5.9604645e-8 | +Inf", ""},
		{viewing[*int32]("day"), "2 | null | -1", ""},
		{viewing[float64]("count"), "1 | NaN | 3", "such values are read as NaN"},
		{viewing[float64]("count", "Viewer.Optional=count"), "1+1 | NaN | 3+3", "such values are read as NaN"},
		{viewing[int]("count", oneFailure), "1 |  | 3", "entry 1 has no value in column count, which is read as int; read it with an OptionalIn"},
		{viewing[*[2]float64]("corner"), "[1,2] | null | [3,4]", ""},
		{viewing[[][]float64]("layers"), "[[1],[],[2,3]] | [] | [[] [NaN]]", "entry 2 has no value in column layers"},
		{viewing[[]*[]*float64]("layers"), "[[1],[],[2,3]] | [] | [null,[null]]", ""},
		{viewing[[][]*int]("Jet_tracks_id"), "[[7,8],[]] | [] | [[null]]", ""},
		{viewing[[]nestedJet]("Jet"), "[{Pt:1,P4:{E:2,Name:b},Tracks:[{ID:7},{ID:8}]},{Pt:3,P4:null,Tracks:[]}] | [] | [{Pt:4,P4:{E:5,Name:c},Tracks:[{ID:null}]}]", ""},
		{viewing[struct{ Pt []float64 }]("Jet"), "{Pt:[1,3]} | {Pt:[]} | {Pt:[4]}", ""},
	} {
		log := runOn(t, fixtures(t, "trees.parquet"), c.settings...).Succeeded(t).Log
		if got := seenInOrder(); got != c.want {
			t.Errorf("%v:\n got %s\nwant %s", c.settings[2:], got, c.want)
		}
		if !strings.Contains(log, c.logged) || c.logged == "" && strings.Contains(log, "no value") || strings.Count(log, "such values") > 1 {
			t.Errorf("%v: want %q once in\n%s", c.settings[2:], c.logged, log)
		}
	}
}

func TestTreesThatDoNotFit(t *testing.T) {
	trees := fixtures(t, "trees.parquet")
	runOn(t, trees, viewing[[]float64]("layers")...).Refused(t, "column layers is [][]float64", "reads it as []float64")
	runOn(t, trees, viewing[string]("price")...).Refused(t, "a decimal can only be copied to a Parquet file")
	runOn(t, trees, viewing[recursive]("Jet")...).Refused(t, "it holds itself, or is nested more than 32 deep")
	runOn(t, trees, viewing[[]struct{ Pt map[int]int }]("Jet")...).Refused(t, "the field Pt has a map[int]int")
	runOn(t, trees, "Skim.Keep=price").Refused(t, "only a Parquet file can hold")
	jobtest.Contains(t, runOn(t, trees, "Skim.Keep=['p*', word]").Succeeded(t).Log, "Leaving out 1 input column(s) of decimal numbers (price)")
	jobtest.Contains(t, fmt.Sprint(runOn(t, trees, viewing[[3]float64]("corner")...).Err), "entry 0 has 2 values of corner, but Viewer reads them as [3]float64")
}

func TestTextAndGapsInCSV(t *testing.T) {
	input := []string{write(t, filepath.Join(t.TempDir(), "x.csv"), "name,E\nmu,1.5\n,\ne,\n,2.5\n")}
	log := runOn(t, input, viewing[momentum]("*")...).Succeeded(t).Log
	if got, want := seenInOrder(), "{E:1.5,Name:mu} | {NaN e} | {E:2.5,Name:}"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	jobtest.Contains(t, log, "rows with only empty cells, as on line 3, are skipped")
	runOn(t, input, viewing[float64]("name")...).Refused(t, `line 2 has "mu", which is not a number`)
}
