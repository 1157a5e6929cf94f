package histogramsvc

import (
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/draw/figure"
	"github.com/athrun/athrun/internal/draw/plotting"
	"github.com/athrun/athrun/internal/suggest"
	"github.com/athrun/athrun/internal/wiring"
	"github.com/athrun/athrun/services/internal/glob"
)

// plotWriters goes by a file's ending.
var plotWriters = map[string]func(*figure.Figure, io.Writer) error{"png": (*figure.Figure).WritePNG, "pdf": (*figure.Figure).WritePDF}

func (s *service) checkFormats() error {
	for i, format := range s.Formats {
		if plotWriters[format] == nil || slices.Contains(s.Formats[:i], format) {
			return fmt.Errorf("the Formats have %q; want png, pdf or both, each once", format)
		}
	}
	return nil
}

// addPlots declares the pictures that Plots asks for, unless they are so many that drawing them might outlast the job.
func (s *service) addPlots() {
	wanted := slices.DeleteFunc(slices.Clone(s.histograms), func(h interfaces.IHistogram) bool { return !glob.Any(s.Plots, h.Name()) })
	if len(wanted) > s.MaxPlots {
		s.Log(nil).Warn().Msgf("Drawing no plots, since %d histograms are more than MaxPlots (%d); choose some with %s.Plots, or set %[3]s.MaxPlots=%[1]d",
			len(wanted), s.MaxPlots, s.Name())
		return
	}
	for _, h := range wanted {
		s.addPlot(h)
	}
}

// addPlot declares a histogram's pictures.
func (s *service) addPlot(h interfaces.IHistogram) {
	formats := s.Formats
	if len(formats) == 0 {
		formats = []string{"png"}
		if _, split := h.(interfaces.ISplitHistogram); split {
			formats = append(formats, "pdf")
		}
	}
	for _, format := range formats {
		s.OutputSvc.AddFile(s, h.Name()+"."+format, func(file *os.File) error {
			var drawn *figure.Figure
			s.copies.with(func() (cells int, use func()) {
				p := s.Plot(h)
				return len(p.SumW) * (1 + len(p.Split.Parts)), func() { drawn = p.Standalone() }
			})
			return plotWriters[format](drawn, file)
		})
	}
}

var _ plotting.Chooser = (*service)(nil)

// Plot implements plotting.Chooser. It is for one goroutine at a time.
func (s *service) Plot(h interfaces.IHistogram) plotting.Plot {
	p := plotting.Of(h)
	p.Log, p.Heading, p.Legend = glob.Any(s.LogScale, h.Name()), s.Heading, s.Legend
	return p
}

// checkLegend warns of labels for processes that the job lacks.
func (s *service) checkLegend() {
	var processes []string
	if table := wiring.AnalysisOf(s.ApplicationMgr); table != nil {
		for _, sample := range table.Samples {
			processes = append(processes, sample.Process)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.Legend)) {
		if !slices.Contains(processes, name) {
			s.Log(nil).Warn().Msgf("The Legend has %q, which is no process%s", name, suggest.Nearest(name, processes))
		}
	}
}
