package tiledgemm

import (
	"errors"
	"regexp"
	"strings"
	"testing"

	"github.com/athrun/athrun/core/app"
	"github.com/athrun/athrun/internal/testenv"
	_ "github.com/athrun/athrun/services"
)

func run(t *testing.T, settings ...string) (string, error) {
	var log strings.Builder
	job := app.NewJob(testenv.Root(t, "joboptions", "tiled_gemm.yaml"))
	job.Log = &log
	_, err := job.Set("Product.Size=100", "ApplicationMgr.OutputDir="+t.TempDir()).Set(settings...).Run(t.Context())
	return log.String(), err
}

func TestJob(t *testing.T) {
	timings := regexp.MustCompile(`Product alone [\d.]+ s; reducing afterwards [\d.]+ s .*; overlapped [\d.]+ s`)
	for _, where := range []string{"ApplicationMgr.Device=cpu", "StreamPoolSvc.Backend=host"} {
		log, err := run(t, where, "Product.TileSize=48", "Product.Streams=3", "EventDataSvc.EventSlots=3")
		if err != nil || len(timings.FindAllString(log, -1)) != 3 || !strings.Contains(log, "tiles of 48×48×100, 3 stream(s)") {
			t.Errorf("%s: %v\n%s", where, err, log)
		}
	}
}

func TestRefusals(t *testing.T) {
	for setting, text := range map[string]string{
		"Product.Size=-1":       "Size is -1",
		"Product.Size=1000000":  "a Size of 1000000 is too large",
		"Product.Streams=33":    "Streams is 33",
		"Product.ReduceTime=-1": "ReduceTime is -1",
		"Product.Cardinality=0": "Cardinality is 0",
		"Product.Memory=1000":   "that one tile needs",
	} {
		if _, err := run(t, setting); !errors.Is(err, app.ErrRefused) || !strings.Contains(err.Error(), text) {
			t.Errorf("%s: %v", setting, err)
		}
	}
}

func TestVerifyNoticesAMissedReduction(t *testing.T) {
	one := func(x float64) matrix { return matrix{Rows: 1, Cols: 1, Stride: 1, Data: []float64{x}} }
	for c, right := range map[float64]bool{6.5: true, 6: false, 7: false} {
		if err := verify(one(2), one(3), one(0.5), one(c), []float64{0.3}); (err == nil) != right {
			t.Errorf("2·3 + 0.5 = %v: %v", c, err)
		}
	}
}
