package outputsvc_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/core/app"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/data/columnar"
	"github.com/athrun/athrun/internal/data/formats"
	"github.com/athrun/athrun/internal/data/storage"
	"github.com/athrun/athrun/kernel"
	_ "github.com/athrun/athrun/services"
)

func init() {
	core.Declare("Maker", func() *maker {
		axis := core.Axis{Bins: 10, High: 1}
		return &maker{
			Line: core.Histogram{Name: "line", X: axis},
			Map:  core.Histogram2D{Name: "maps/xy", X: axis, Y: core.Axis{Edges: []float64{0.1, 0.2, 0.9}}},
		}
	})
	core.Declare("Spoiler", func() *spoiler { return new(spoiler) })
}

type hit struct {
	Energy float32
	Layer  int `column:"L"`
	Cached int `column:"-"`
}

// maker puts a product of each shape, fills each kind of accumulator, and rejects every third event.
type maker struct {
	core.Algorithm
	Entry    core.Out[int64]
	Hit      core.Out[[]hit]
	Best     core.Out[hit]
	Cells    core.Out[kernel.Array[uint16]]
	Clusters core.Out[kernel.Array[hit]]
	Label    core.Out[complex64]
	Blob     core.Out[[]uint8]
	Line     core.Histogram
	Map      core.Histogram2D
	Seen     core.Counter
	Weight   core.Accumulator[float64, *core.Sum]
	BlobSize int
}

func (a *maker) Execute(evt *core.Event) error {
	entry, random := evt.Entry(), evt.Random()
	hits, cells := make([]hit, entry%4), make([]uint16, entry%3)
	for i := range hits {
		hits[i] = hit{Energy: random.Float32(), Layer: int(entry) + i}
	}
	for i := range cells {
		cells[i] = uint16(entry)
	}
	a.Entry.Put(evt, entry)
	a.Hit.Put(evt, hits)
	a.Best.Put(evt, hit{Layer: -int(entry)})
	a.Cells.Put(evt, kernel.Wrap(evt, cells))
	a.Clusters.Put(evt, kernel.Wrap(evt, hits))
	a.Label.Put(evt, 1i)
	a.Blob.Put(evt, make([]uint8, a.BlobSize))
	x, y, w := random.Float64(), random.Float64(), random.NormFloat64()*1e6
	a.Line.FillWeighted(evt, x, w)
	a.Map.FillWeighted(evt, x, y, w)
	a.Seen.Add(evt, 1)
	a.Weight.Add(evt, w)
	if entry%3 == 0 {
		return evt.Reject()
	}
	return nil
}

// spoiler fails events, and calls the running test's hook.
type spoiler struct {
	core.Algorithm
	Entry core.In[int64]
	Fail  []int64
}

var hook atomic.Pointer[func(*core.Event)]

func setHook(t *testing.T, f func(*core.Event)) {
	hook.Store(&f)
	t.Cleanup(func() { hook.Store(nil) })
}

func (a *spoiler) Execute(evt *core.Event) error {
	if f := hook.Load(); f != nil {
		(*f)(evt)
	}
	if slices.Contains(a.Fail, evt.Entry()) {
		return errors.New("spoiled")
	}
	return nil
}

// noPlots makes a job quicker. twoFailures are within what the job tolerates.
const noPlots = "HistogramSvc.Plots=[]"

var twoFailures = []string{"Spoiler.Fail=[5, 2000]", "EventLoopMgr.MaxFailedEvents=2"}

func newJob(dir string, settings ...string) *app.Job {
	job := app.NewJob("testdata/job.yaml").Set(settings...)
	app.SetValue(job, "ApplicationMgr", "OutputDir", dir)
	job.Log = new(bytes.Buffer)
	return job
}

func run(t *testing.T, dir string, settings ...string) *interfaces.Summary {
	t.Helper()
	summary, err := newJob(dir, settings...).Run(t.Context())
	check(t, err)
	return summary
}

// interrupt runs the job until it reaches an entry.
func interrupt(t *testing.T, dir string, at int64, settings ...string) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	setHook(t, func(evt *core.Event) {
		if evt.Entry() == at {
			cancel()
		}
	})
	defer hook.Store(nil)
	if _, err := newJob(dir, append(settings, "EventLoopMgr.MaxLead=20")...).Run(ctx); !errors.Is(err, context.Canceled) {
		t.Fatalf("the job ended with %v", err)
	}
}

func refused(t *testing.T, want, dir string, settings ...string) {
	t.Helper()
	if _, err := newJob(dir, settings...).Run(t.Context()); !errors.Is(err, app.ErrRefused) || !strings.Contains(err.Error(), want) {
		t.Errorf("%v:\n got %v\nwant a refusal with %q", settings, err, want)
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// contents maps every file below dir, hidden ones included, to its hash.
func contents(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	check(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, name))
		files[name] = fmt.Sprintf("%.8x", sha256.Sum256(data))
		return err
	}))
	return files
}

func sameFiles(t *testing.T, dir string, want map[string]string) {
	t.Helper()
	if got := contents(t, dir); !maps.Equal(got, want) || len(want) == 0 {
		t.Errorf("\n got %v\nwant %v", got, want)
	}
}

func open(t *testing.T, path string) (*formats.File, columnar.Table) {
	t.Helper()
	file, err := formats.Open(t.Context(), path, storage.DefaultOptions)
	check(t, err)
	t.Cleanup(func() { file.Close() })
	table, err := file.Table("")
	check(t, err)
	return file, table
}

func vector(t *testing.T, table columnar.Table, name string) *columnar.Vector {
	t.Helper()
	i := table.Find(name)
	if i < 0 {
		t.Fatalf("there is no column %s", name)
	}
	decoders, err := table.Decoders([]int{i}, 0)
	check(t, err)
	defer decoders[0].Close()
	v := columnar.NewVector(table.Columns()[i].Type)
	check(t, decoders[0].Decode(int(table.Entries()), []*columnar.Vector{v}))
	return v
}

func valuesOf(v *columnar.Vector) (values []any) {
	for i := range v.Len() {
		values = append(values, v.Value(i))
	}
	return values
}

func columnNames(table columnar.Table) string {
	var names []string
	for _, c := range table.Columns() {
		names = append(names, c.Name)
	}
	return strings.Join(names, " ")
}
