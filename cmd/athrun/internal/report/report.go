// Package report writes a job's results and timings as one HTML page that needs no other file.
//
// Everything is drawn here, as HTML and SVG, and goes through html/template, so a name can only ever
// be text. The page's one script sorts, filters and highlights; without it the page is still whole.
//
// On the critical path each algorithm takes its total time, waits included, divided by the number of events. It
// starts once its producers have ended and its sequence has reached it. Reading the input, and waiting at the end of
// an event for kernel tasks, belong to no algorithm and are left out. For a device's times, a stream times the first
// 32 operations of each name, and then one in 32.
package report

import (
	"bufio"
	"crypto/sha256"
	_ "embed" // for the page's parts
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"regexp"
	"strings"
	"time"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/amount"
	"github.com/athrun/athrun/internal/data/storage"
	"github.com/athrun/athrun/internal/draw/plotting"
	"github.com/athrun/athrun/internal/event/timeline"
)

// Job is what a report is made from. Only Summary is required.
type Job struct {
	Title, Version string
	Command        []string
	Began          time.Time
	Summary        *interfaces.Summary
	Graph          *interfaces.Graph
	Histograms     []plotting.Plot
	Components     []Component
	Devices        []timeline.DeviceUse
	History        History
}

// Component is a service, tool or algorithm with all its properties.
type Component struct {
	Name, Type, Kind string
	Options          []Option
}

// Option is a property. Origin is empty if it has its default.
type Option struct{ Name, Value, Origin string }

// Changed counts the properties that the job has set.
func (c Component) Changed() (n int) {
	for _, o := range c.Options {
		n += min(1, len(o.Origin))
	}
	return n
}

// Limits that keep a page quick to open.
const (
	maxPlots      = 200
	maxVariations = 300
	maxFailures   = 100
	maxCommand    = 1000
	maxText       = 100_000 // characters of a value or an error
)

var (
	//go:embed page.html
	pageTemplate string
	//go:embed page.css
	pageStyle string
	//go:embed page.js
	pageScript string
)

// page is what the template gets.
type page struct {
	*Job
	Tiles      []tile
	Failures   []interfaces.EventFailure
	Throughput *chart
	Plots      []plot
	Varied     []variedPlot
	Undrawn    []string
	CutFlow    []cutRow
	Yields     *yields
	Times      []timeRow
	Critical   *criticalPath
	Flow       *flowChart
	Kernels    []kernelRow
	DeviceUse  []deviceUse

	Style      template.CSS
	Script     template.JS
	ScriptHash string
}

// Write writes the page.
func Write(out io.Writer, job *Job) error {
	hash := sha256.Sum256([]byte(pageScript))
	p := &page{Job: job, Style: template.CSS(pageStyle), Script: template.JS(pageScript), ScriptHash: base64.StdEncoding.EncodeToString(hash[:])}
	p.Failures = job.Summary.Events.Failures[:min(len(job.Summary.Events.Failures), maxFailures)]
	p.Throughput = throughputChart(job.History.samples)
	p.addPlots(job.Histograms)
	if job.Graph != nil {
		perEvent := timesPerEvent(job.Graph, job.Summary)
		if job.Summary.Events.Read > 0 {
			p.CutFlow, p.Times = cutFlow(job.Graph, job.Summary), timeRows(job.Graph, job.Summary)
			p.Yields = yieldsOf(p.CutFlow, job.Summary.CutFlows)
			p.Critical = findCriticalPath(job.Graph, perEvent)
		}
		p.Flow = drawFlow(job.Graph, perEvent, p.Critical)
	}
	p.Kernels, p.DeviceUse = kernelRows(job.Summary), deviceUses(job.Devices, job.History.seconds)
	p.Tiles = p.tiles()

	t, err := template.New("page").Funcs(template.FuncMap{
		"count": amount.Count, "seconds": amount.Seconds, "bytes": amount.Bytes, "figure": amount.Figure, "percent": amount.Percent,
		"px": px, "text": safeText, "command": commandLine,
	}).Parse(pageTemplate)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriter(out)
	if err := t.Execute(buffered, p); err != nil {
		return err
	}
	return buffered.Flush()
}

// tile is a headline figure.
type tile struct{ Label, Value, Note string }

func (p *page) tiles() []tile {
	s := p.Summary
	events := tile{"Events", amount.Count(s.Events.Processed), "none failed"}
	if s.Events.Failed > 0 {
		events.Note = "and " + amount.Count(s.Events.Failed) + " failed"
	}
	if s.Events.Resumed > 0 {
		events.Note += "; " + amount.Count(s.Events.Resumed) + " read by earlier runs"
	}
	if s.Events.Read == 0 || s.LoopSeconds <= 0 {
		return nil
	}
	loop := amount.Seconds(s.LoopSeconds)
	if s.LoopSeconds >= 100 {
		loop = amount.Clock(time.Duration(s.LoopSeconds * float64(time.Second)))
	}
	tiles := []tile{events, {"Events a second", amount.Rate(float64(s.Events.Read) / s.LoopSeconds), "in a loop of " + loop}}
	var working float64
	for _, row := range p.Times {
		working += row.Seconds
	}
	if h := p.History; h.threads > 0 {
		// The times of very short algorithms are estimates, and may add up to a little too much.
		room := s.LoopSeconds * float64(h.threads)
		tiles = append(tiles, tile{"Workers in algorithms", amount.Percent(min(working, room), room), fmt.Sprintf("%d worker(s), %d slot(s)", h.threads, h.slots)})
	}
	if c := p.Critical; c != nil {
		tiles = append(tiles, tile{"Critical path", amount.Seconds(c.Length), "of an event's " + amount.Seconds(c.Total)})
	}
	if s.Tasks.All > 0 {
		tiles = append(tiles, tile{"Tasks on a GPU", amount.Percent(float64(s.Tasks.GPU), float64(s.Tasks.All)), amount.Count(s.Tasks.GPU) + " of " + amount.Count(s.Tasks.All)})
	}
	return tiles
}

var urlPattern = regexp.MustCompile(`[A-Za-z]+://[^\s"]+`)

// safeText shortens a value or a message, and drops the secrets of any URL, as reports get passed on.
func safeText(text string) string {
	return shorten(urlPattern.ReplaceAllStringFunc(text, storage.Redact), maxText)
}

func shorten(text string, most int) string {
	if runes := []rune(text); len(runes) > most {
		return string(runes[:max(0, most-1)]) + "…"
	}
	return text
}

var plainWord = regexp.MustCompile(`^[\w./=:,+@%-]+$`)

// commandLine quotes the words for a shell.
func commandLine(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = safeText(word)
		if !plainWord.MatchString(quoted[i]) {
			quoted[i] = "'" + strings.ReplaceAll(quoted[i], "'", `'\''`) + "'"
		}
	}
	return shorten(strings.Join(quoted, " "), maxCommand)
}

// px writes a coordinate.
func px(x float64) string { return strings.TrimSuffix(fmt.Sprintf("%.1f", x), ".0") }
