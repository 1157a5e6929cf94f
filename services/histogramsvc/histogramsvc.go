// Package histogramsvc declares HistogramSvc, which writes the job's histograms to a ROOT file and
// draws each of them as PNG or PDF.
package histogramsvc

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/data/root/rootwriter"
	"github.com/athrun/athrun/services/internal/glob"
)

func init() {
	core.Declare("HistogramSvc", func() *service {
		return &service{File: "histograms.root", Layout: defaultLayout, Plots: []glob.Pattern{"*"}, MaxPlots: 500}
	})
}

type service struct {
	core.Service `doc:"writes the job's histograms to a ROOT file, and draws them"`

	File     string            `provenance:"-" doc:"the ROOT file for all histograms; empty: none"`
	Plots    []glob.Pattern    `doc:"globs of the histograms to draw, each as NAME.png or NAME.pdf"`
	MaxPlots int               `provenance:"-" doc:"if Plots matches more histograms than this, none is drawn"`
	LogScale []glob.Pattern    `doc:"globs of the histograms to draw on a logarithmic scale"`
	Formats  []string          `provenance:"-" doc:"png, pdf or both; empty: png, and in a job with samples or variations both"`
	Heading  string            `provenance:"-" doc:"text above each stacked plot, such as the experiment's name"`
	Legend   map[string]string `provenance:"-" doc:"a label for each process in the plots; by default its name"`
	Layout   layout            `provenance:"if set" doc:"names for each process and variation, from {name}, {process} and {variation}; {nuisance} spells jes_up as jesUp"`
	Nominal  string            `provenance:"if set" doc:"what stands for the nominal in Layout; empty: that part is left out"`

	ApplicationMgr interfaces.IApplicationMgr
	OutputSvc      interfaces.IOutputSvc

	histograms []interfaces.IHistogram
	copies     copier
}

func (s *service) Validate() error {
	if s.MaxPlots < 0 {
		return fmt.Errorf("the property MaxPlots is %d; it cannot be negative", s.MaxPlots)
	}
	return s.checkFormats()
}

func (s *service) Initialize() error {
	var names []string
	for _, a := range s.ApplicationMgr.Accumulators() {
		if h, ok := a.(interfaces.IHistogram); ok {
			s.histograms, names = append(s.histograms, h), append(names, h.Name())
		}
	}
	if len(names) == 0 {
		return nil
	}
	for _, p := range slices.Concat(s.Plots, s.LogScale) {
		if !slices.ContainsFunc(names, p.Matches) {
			s.Log(nil).Warn().Msgf("%q matches no histogram%s", p, p.Suggest(names))
		}
	}
	s.checkLegend()
	if err := errors.Join(checkNames(names), checkNames(s.partNames())); err != nil {
		return err
	}
	if s.File != "" {
		s.OutputSvc.AddFile(s, s.File, s.writeROOT)
	}
	s.addPlots()
	return nil
}

// checkNames makes sure that each name can be a path, both in a ROOT file and in the output folder.
func checkNames(names []string) error {
	taken := map[string]bool{}
	for _, name := range names {
		taken[name] = true
	}
	var errs []error
	for _, name := range names {
		odd := strings.ContainsFunc(name, func(r rune) bool { return r == ';' || r == '\\' || unicode.IsControl(r) })
		if odd || !filepath.IsLocal(name) || path.Clean(name) != name || name == "." || name == interfaces.ProvenanceName || len(name) > rootwriter.MaxName {
			errs = append(errs, fmt.Errorf("%.100q cannot name a histogram; want a name or a relative path such as muons/pt, without a semicolon", name))
			continue
		}
		for folder := path.Dir(name); folder != "."; folder = path.Dir(folder) {
			if taken[folder] {
				errs = append(errs, fmt.Errorf("%q is both a histogram and the folder of %q", folder, name))
			}
		}
	}
	return errors.Join(errs...)
}

func (s *service) writeROOT(file *os.File) error {
	f := rootwriter.Create(file, rootwriter.Zlib)
	for _, h := range s.histograms {
		s.copies.with(func() (cells int, use func()) {
			parts := partsOf(h)
			for _, part := range parts {
				cells += len(part.SumW)
			}
			return cells, func() {
				for _, part := range parts {
					f.PutHistogram(part)
				}
			}
		})
	}
	f.PutText(interfaces.ProvenanceName, s.OutputSvc.Provenance())
	return f.Close()
}
