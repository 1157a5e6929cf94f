package inputsvc

import (
	"reflect"
	"slices"
	"testing"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/testenv"
)

// BenchmarkRead measures reading alone, on one goroutine, for the columns of the dimuon job.
func BenchmarkRead(b *testing.B) {
	type muon struct {
		Pt, Eta, Phi, Mass float64
		Charge             int
	}
	for format, name := range map[string]string{"ROOT": "Run2012B_SingleMu_10000.root", "Parquet": "Run2012B_SingleMu-1000.parquet"} {
		b.Run(format, func(b *testing.B) {
			events := 0
			for b.Loop() {
				s := newSelector()
				s.Input, s.Threads, s.EventDataSvc = slices.Repeat([]string{testenv.Shared(b, "data", name)}, 20), 1, store{slots: 1}
				if s.Validate() != nil || s.Initialize() != nil {
					b.Fatal("cannot start")
				}
				_, err := s.Open(interfaces.InputRequest{Columns: []interfaces.Column{{Name: "Muon", Type: reflect.TypeFor[[]muon]()}}, Max: -1})
				if err != nil {
					b.Fatal(err)
				}
				for block, err := s.Next(b.Context()); err == nil; block, err = s.Next(b.Context()) {
					events += block.Len()
					block.Release()
				}
				if err := s.Finalize(); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(events), "ns/event")
		})
	}
}
