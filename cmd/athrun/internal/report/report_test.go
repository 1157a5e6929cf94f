package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/draw/plotting"
	"github.com/athrun/athrun/internal/event/timeline"
	"github.com/athrun/athrun/internal/testenv/browser"
)

func pageOf(t *testing.T, job *Job) string {
	t.Helper()
	var out bytes.Buffer
	if err := Write(&out, job); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func histogram(name string, content func(cell int) float64, axes ...interfaces.Axis) plotting.Plot {
	h, cells := interfaces.HistogramContents{Name: name, Title: name, Axes: axes}, 1
	for _, axis := range axes {
		cells *= axis.Bins + 2
	}
	for cell := range cells {
		h.SumW, h.SumW2 = append(h.SumW, content(cell)), append(h.SumW2, math.Abs(content(cell)))
	}
	return plotting.Plot{HistogramContents: h}
}

// everything is a job that fills every section, with word in every text that a user can choose.
// Algorithm i takes i ms, reads from algorithm i/2, and passes all events but for the first.
func everything(word string, algorithms int) *Job {
	s := &interfaces.Summary{
		Error: word, LoopSeconds: 2, Tasks: interfaces.TaskSummary{All: 40, GPU: 10},
		Events:       interfaces.EventSummary{Read: 100, Processed: 99, Failed: 1, Failures: []interfaces.EventFailure{{Entry: 7, Error: word}}},
		Algorithms:   map[string]interfaces.AlgorithmSummary{word: {Executed: 100, Passed: 100}},
		Kernels:      map[string]interfaces.KernelSummary{word: {Tasks: map[string]int64{"gpu0": 10, "host0": 12, "cpu": 18}, Launches: 2, MeanBatch: 11}},
		Accumulators: map[string]json.RawMessage{word: []byte(word)},
		Sums:         map[string]interfaces.Number{word: interfaces.Number(math.Inf(1))},
	}
	g := &interfaces.Graph{Nodes: []interfaces.Node{{Name: word, Sequence: new(interfaces.Sequence)}}, Top: []int{0}, Keys: []interfaces.Key{{Name: word}}}
	job := &Job{Title: word, Version: word, Command: []string{word}, Summary: s, Graph: g}
	for i := 1; i <= algorithms; i++ {
		name := fmt.Sprint("A", i, word)
		g.Nodes = append(g.Nodes, interfaces.Node{Name: name, Type: word, Inputs: []interfaces.Input{{Key: i / 2}}})
		g.Keys = append(g.Keys, interfaces.Key{Name: word, Producers: []int{i}})
		g.Nodes[0].Sequence.Members = append(g.Nodes[0].Sequence.Members, i)
		s.Algorithms[name] = interfaces.AlgorithmSummary{Executed: 100, Passed: min(100, 50*int64(i)), Seconds: float64(i) / 10}
		job.Components = append(job.Components, Component{name, word, "algorithm", []Option{{word, word, word}, {"Untouched", "1", ""}}})
	}
	axis := interfaces.Axis{Label: word, Bins: 4, High: 1}
	rising := func(cell int) float64 { return float64(cell) }
	job.Histograms = []plotting.Plot{histogram(word, rising, axis), histogram(word, rising, axis, axis)}
	stack := histogram(word, rising, interfaces.Axis{Bins: 1, High: 1, BinLabels: []string{word}})
	for _, variation := range []string{"", word} {
		stack.Split.Parts = append(stack.Split.Parts, interfaces.HistogramPart{HistogramContents: stack.HistogramContents, Process: word, Variation: variation, Simulated: true})
	}
	stack.Heading = word
	job.Histograms = append(job.Histograms, stack)
	job.Devices = []timeline.DeviceUse{{DeviceInfo: timeline.DeviceInfo{Label: "gpu0", Name: word, GPU: true}, Work: []timeline.WorkTotal{{Work: timeline.Work{Name: word}, Count: 2, Time: 1e9}}}}
	for i := range int64(20) {
		job.History.add(sample{float64(i+1) / 10, 100 * i})
	}
	return job
}

const markup = `</title></script></svg>"'><img src=x onerror=alert(1)>&amp;{{.}}`

func TestNamesAndValuesStayText(t *testing.T) {
	tag := regexp.MustCompile(`</?\w+|"`)
	for _, algorithms := range []int{3, maxBoxes + 1} {
		// Both words are of one length, so that labels are shortened alike.
		plain, marked := pageOf(t, everything(strings.Repeat("x", len(markup)), algorithms)), pageOf(t, everything(markup, algorithms))
		if !reflect.DeepEqual(tag.FindAllString(plain, -1), tag.FindAllString(marked, -1)) || strings.Contains(marked, "ZgotmplZ") {
			t.Errorf("with %d algorithms, a name changes the page's markup", algorithms)
		}
	}
}

func TestFigures(t *testing.T) {
	text := regexp.MustCompile(`\s*(<[^>]*>\s*)+`).ReplaceAllString(pageOf(t, everything("w", 5)), "|")
	for _, want := range []string{
		"|Events|99|and 1 failed|", "|Events a second|50.0|", "|Critical path|8.00 ms|of an event&#39;s 15.0 ms|", "|Tasks on a GPU|25.0%|10 of 40|",
		"|A1w|100|50|50.0%|50.0%|",                   // the cut flow
		"|A5w|w|100|5.00 ms|500 ms|33.3%|A4w|",       // the times
		"|A2w|1.00 ms|2.00 ms|25.0%|A5w|",            // the critical path
		"|w|10|12|18|2|11.0|", "|w|2|1.00 s|500 ms|", // the kernel's tasks, and its time
	} {
		if !strings.Contains(text, want) {
			t.Errorf("the page lacks %s", want)
		}
	}
}

func TestAnyHistogramIsDrawnSmallAndFinite(t *testing.T) {
	extremes := func(cell int) float64 { return []float64{math.Inf(1), math.NaN(), 1e-320, -1e299, 0}[cell%5] }
	uneven, fine := interfaces.Axis{Bins: 2, High: 10, Edges: []float64{0, 1, 10}}, interfaces.Axis{Bins: 100_000, High: 1}
	for _, h := range []plotting.Plot{
		histogram("extreme", extremes, interfaces.Axis{Bins: 8, Low: 1e15, High: 1e15 + 1}), histogram("map", extremes, uneven, uneven),
		histogram("empty", func(int) float64 { return 0 }, uneven), histogram("fine", extremes, fine),
	} {
		for _, d := range plotOf(h).Drawings {
			drawn := ""
			for _, s := range d.Shapes {
				drawn += s.Path
				if s.Text != nil {
					drawn += fmt.Sprint(s.Text.X, s.Text.Y, s.Text.Size)
				}
			}
			if strings.Contains(drawn, "NaN") || strings.Contains(drawn, "Inf") || len(drawn) > 30_000 || drawn == "" {
				t.Errorf("%s, %s: %.300s", h.Name, d.Class, drawn)
			}
		}
	}
}

func TestSecretsInURLsAreLeftOut(t *testing.T) {
	job := everything("https://me:hunter2@data.invalid/f.root?token=hunter2", 0)
	job.Title, job.Version, job.Graph, job.Histograms, job.Devices, job.Summary.Kernels, job.Summary.Accumulators = "", "", nil, nil, nil, nil, nil
	job.Components = []Component{{Options: []Option{{"Input", `["root://data.invalid//a.root?authz=hunter2", "b.root"]`, "--input"}}}}
	if page := pageOf(t, job); strings.Contains(page, "hunter2") || !strings.Contains(page, "data.invalid/f.root") || !strings.Contains(page, "b.root") {
		t.Error("a secret is shown, or more than that is hidden")
	}
}

func TestALongHistoryKeepsFewEvenSamples(t *testing.T) {
	var h History
	for i := range int64(1_000_000) {
		h.add(sample{float64(i + 1), i})
	}
	if n := len(h.samples); n < maxSamples/2 || n >= maxSamples {
		t.Fatalf("%d samples", n)
	}
	for i, s := range h.samples {
		if s.seconds != float64((i+1)*(h.stride+1)) {
			t.Fatalf("sample %d is at %v s, with a stride of %d", i, s.seconds, h.stride)
		}
	}
}

// TestInABrowser fails also if the page asks for any other file.
func TestInABrowser(t *testing.T) {
	got := browser.Run[map[string]string](t, map[string][]byte{"report.html": []byte(pageOf(t, everything(markup, 707)))}, `
		const frame = Object.assign(document.createElement("iframe"), {src: "report.html", width: 1200, height: 800});
		await new Promise((loaded) => { frame.onload = loaded; document.body.append(frame); });
		const page = frame.contentDocument, one = (selector) => page.querySelector(selector);
		const visible = (selector) => [...page.querySelectorAll(selector)].filter((e) => e.checkVisibility());
		const type = (selector, value) => Object.assign(one(selector), {value}).dispatchEvent(new Event("input"));
		const first = (selector) => visible(selector)[0].textContent.split("<")[0];
		const seen = {title: page.title, images: page.images.length, sections: visible("section").length, dots: visible("#flow circle").length,
			overflow: page.documentElement.scrollWidth > frame.clientWidth, longest: first("#time td"), options: visible("#options td").length};
		one("#time th[aria-sort] button").click();
		seen.shortest = first("#time td");
		type("#time input", "a70");
		seen.filtered = visible("#time tbody tr").length;
		for (const box of ["#cut-flow", "#options", "figure"]) one(box + " [type=checkbox]").click();
		Object.assign(seen, {filters: visible("#cut-flow tbody tr").length, defaults: visible("#options td").length, scale: visible("figure svg")[0].classList[1]});
		type("#find-node", "A100" + one("h1").firstChild.data.trim());
		seen.neighbours = visible("#chosen button").map((b) => b.textContent.split("<")[0]);
		one("#chosen button").click();
		seen.chosen = first("#chosen h3");
		return Object.fromEntries(Object.entries(seen).map(([name, value]) => [name, String(value)]));`)
	want := map[string]string{
		"title": markup + " · athrun report", "images": "0", "sections": "10", "dots": "708", "overflow": "false", "longest": "A707", "shortest": "A1",
		"filtered": "9", "filters": "1", "options": "2121", "defaults": "4242", "scale": "log", "neighbours": "A50,A200,A201", "chosen": "A50",
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}
