package inferencesvc_test

import (
	"encoding/binary"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/athrun/athrun/cmd/athrun/athruntest"
	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/internal/testenv"
)

var (
	modelFolder = flag.String("models", "", "the folder of the benchmarks' models; by default ../shared/models")
	featureFile = flag.String("features", "", "a file of float32 rows, in place of random ones")
	settings    = flag.String("set", "ApplicationMgr.Device=cpu AvalancheSchedulerSvc.ThreadPoolSize=1", "the benchmarks' settings, separated by spaces")
)

const jetsPerEvent = 8

// jets puts columns from memory, as the baselines have them: a number for each jet, or a list of tracks.
type jets struct {
	core.Algorithm
	Numbers []core.Out[[]float32]
	Lists   []core.Out[[][]float32]
	Tracks  int

	lists [][][][]float32 // by event and key; Numbers has the first list
}

// scoreReader makes the job wait for the scores, and bring them back.
type scoreReader struct {
	core.Algorithm
	Scores []core.In[[]float32]
}

func init() {
	core.Declare("Jets", func() *jets { return new(jets) })
	core.Declare("ScoreReader", func() *scoreReader { return new(scoreReader) })
}

func (a *jets) Initialize() error {
	features := len(a.Numbers) + len(a.Lists)
	values := make([]float32, 1<<19)
	for i := range values {
		values[i] = float32(rand.NormFloat64())
	}
	if *featureFile != "" {
		contents, err := os.ReadFile(*featureFile)
		if err != nil {
			return err
		}
		values = make([]float32, len(contents)/4)
		if _, err := binary.Decode(contents, binary.LittleEndian, values); err != nil {
			return err
		}
	}
	for size := jetsPerEvent * max(a.Tracks, 1) * features; len(values) >= size; values = values[size:] {
		event := make([][][]float32, features)
		for key := range event {
			column := make([]float32, size/features)
			for i := range column {
				column[i] = values[i*features+key]
			}
			event[key] = [][]float32{column}
			for jet := 0; a.Tracks > 0 && jet < jetsPerEvent; jet++ {
				event[key] = append(event[key][:jet], column[jet*a.Tracks:][:a.Tracks])
			}
		}
		a.lists = append(a.lists, event)
	}
	return nil
}

func (a *jets) Execute(evt *core.Event) error {
	event := a.lists[int(evt.Entry())%len(a.lists)]
	for i := range a.Numbers {
		a.Numbers[i].Put(evt, event[i][0])
	}
	for i := range a.Lists {
		a.Lists[i].Put(evt, event[i])
	}
	return nil
}

func (a *scoreReader) Execute(evt *core.Event) error {
	for i := range a.Scores {
		if scores := a.Scores[i].Get(evt); len(scores) != jetsPerEvent || !(scores[0] >= 0) {
			return fmt.Errorf("the scores are %v", scores)
		}
	}
	return nil
}

// BenchmarkJob runs whole jobs, of b.N events. bench/inference.py sets them beside the libraries.
func BenchmarkJob(b *testing.B) {
	for _, m := range []struct {
		file                     string
		features, tracks, scores int
	}{{"agc_jet_assignment.json", 20, 0, 1}, {"xgboost_example.ubj", 16, 0, 1}, {"dense.onnx", 32, 0, 4}, {"deep_sets.onnx", 16, 40, 4}, {"recurrent.onnx", 16, 15, 4}} {
		b.Run(m.file, func(b *testing.B) {
			folder, features := *modelFolder, strings.ReplaceAll(keys(m.features), "s", "f")
			if folder == "" {
				folder = testenv.Shared(b, "models")
			}
			set := []string{
				"ApplicationMgr.TopAlg=[Jets, Inference, ScoreReader]", fmt.Sprint("ApplicationMgr.EvtMax=", b.N), "MessageSvc.OutputLevel=warning",
				"Inference.Model=" + filepath.Join(folder, m.file), "Inference.Inputs=" + features, "Inference.Outputs=" + keys(m.scores),
				"ScoreReader.Scores=" + keys(m.scores), fmt.Sprint("Jets.Tracks=", m.tracks), "Jets.Numbers=" + features,
			}
			if m.tracks > 0 {
				set[len(set)-1] = "Jets.Lists=" + features
			}
			if m.file == "deep_sets.onnx" {
				set = append(set, "Inference.Mask=mask")
			}
			summary := athruntest.Run(b, athruntest.Set(set...), athruntest.Set(strings.Fields(*settings)...))
			b.ReportMetric(1e9*summary.LoopSeconds/float64(b.N), "ns/op")
			b.ReportMetric(jetsPerEvent*float64(b.N)/summary.LoopSeconds, "rows/s")
			if kernel := summary.Kernels["inference."+m.file]; kernel.MeanBatch > 0 {
				b.ReportMetric(1-float64(kernel.Tasks["cpu"])/float64(b.N), "share-on-GPU")
				b.ReportMetric(kernel.MeanBatch, "events/launch")
			}
		})
	}
}
