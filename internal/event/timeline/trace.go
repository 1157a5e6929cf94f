package timeline

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
)

// traceVersion is that of the layout of tracks and arguments, which scripts may rely on.
const traceVersion = 1

// maxName bounds a span's name in bytes, and with Options.Spans the file.
const maxName = 120

// The trace's processes, which Perfetto shows as groups of tracks. The devices follow.
const (
	jobProcess = 1 + iota
	workerProcess
	waitProcess
	firstDeviceProcess
)

// Extent says how much of a job its trace holds.
type Extent struct {
	Spans int
	// Cut is how far into the event loop the trace became full; 0 if it did not.
	Cut time.Duration
}

// WriteTrace writes the spans so far in the Trace Event Format.
func (r *Recorder) WriteTrace(out io.Writer) (Extent, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	w := &traceWriter{out: bufio.NewWriterSize(out, 1<<16), quoted: map[string][]byte{}}
	fmt.Fprint(w.out, `{"traceEvents":[`)
	r.writePhases(w)
	extent := Extent{Spans: r.writeThreads(w)}
	for i, d := range r.devices {
		extent.Spans += d.write(w, firstDeviceProcess+i)
	}
	cut := time.Duration(r.cut.Load())
	if cut > 0 {
		extent.Cut = max(1, cut-r.began)
		w.event("i", "job", "the trace is full", jobProcess, track(jobProcess, 0), cut, `,"s":"g"`)
	}
	fmt.Fprintf(w.out, "\n"+`],"metadata":{"format":"athrun-trace","version":%d,"complete":%t}}`+"\n", traceVersion, cut == 0 && r.options.TraceAfter == 0)
	return extent, w.out.Flush()
}

func (r *Recorder) writePhases(w *traceWriter) {
	w.process(jobProcess, "Job")
	phases, end := w.track(jobProcess, 0, "phase"), r.now()
	w.span("job", "initialize", jobProcess, phases, 0, cmp.Or(r.began, end), "")
	if r.ended > 0 {
		w.span("job", "event loop", jobProcess, phases, r.began, r.ended, "")
		w.span("job", "finalize", jobProcess, phases, r.ended, end, "")
	}
}

func (r *Recorder) writeThreads(w *traceWriter) int {
	var spans []threadSpan
	for _, t := range r.threads {
		spans = t.appendSpans(spans)
	}
	slices.SortStableFunc(spans, func(a, b threadSpan) int { return cmp.Compare(a.begin, b.begin) })
	w.process(workerProcess, "Workers")
	for i := range r.workers {
		w.track(workerProcess, i, fmt.Sprint("worker ", i))
	}
	if slices.ContainsFunc(spans, func(s threadSpan) bool { return s.worker == noWorker }) {
		w.process(waitProcess, "Waiting without a worker")
	}
	for i, s := range spans {
		name, category, args := r.names[s.activity-EndEvent], "algorithm", fmt.Sprintf(`"slot":%d`, s.slot)
		if s.activity < 0 {
			category = "framework"
		}
		if s.activity != LoadEvent { // which begins before the entry is known
			args += fmt.Sprintf(`,"event":%d`, s.entry)
		}
		if s.view > 0 {
			args += fmt.Sprintf(`,"view":%d`, s.view-1)
		}
		if s.worker != noWorker {
			w.span(category, name, workerProcess, track(workerProcess, int(s.worker)), s.begin, s.end, args)
			continue
		}
		// Waits overlap freely, so they are asynchronous events, which a viewer stacks by name.
		w.event("b", "wait", name, waitProcess, waitProcess, s.begin, fmt.Sprintf(`,"id2":{"local":"0x%x"},"args":{%s}`, i+1, args))
		w.event("e", "wait", name, waitProcess, waitProcess, s.end, fmt.Sprintf(`,"id2":{"local":"0x%x"}`, i+1))
	}
	return len(spans)
}

func (d *Device) write(w *traceWriter, process int) (count int) {
	if d.info.GPU {
		w.process(process, d.info.Label+": "+d.info.Name)
	} else {
		w.process(process, d.info.Label+": not a GPU, imitated on the CPU")
	}
	for i, stream := range d.streams {
		stream.mu.Lock()
		spans := slices.Clone(stream.spans)
		stream.mu.Unlock()
		count += len(spans)
		if len(spans) == 0 {
			continue
		}
		// A batch comes before the work inside it.
		slices.SortStableFunc(spans, func(a, b streamSpan) int {
			return cmp.Or(cmp.Compare(a.begin, b.begin), cmp.Compare(b.end, a.end), b.tasks-a.tasks)
		})
		thread := w.track(process, i, fmt.Sprint("stream ", i))
		for _, s := range spans {
			switch {
			case s.tasks > 0:
				w.span("batch", "batch "+s.Name, process, thread, s.begin, s.end, fmt.Sprintf(`"tasks":%d`, s.tasks))
			case s.Copy:
				w.span("copy", s.Name, process, thread, s.begin, s.end, fmt.Sprintf(`"bytes":%d`, s.Bytes))
			default:
				w.span("kernel", s.Name, process, thread, s.begin, s.end, "")
			}
		}
	}
	return count
}

// traceWriter writes one event a line. A bufio.Writer keeps its first error for Flush.
type traceWriter struct {
	out       *bufio.Writer
	quoted    map[string][]byte
	separator string
}

// track numbers a process's tracks. Viewers take them for threads, whose numbers no two processes share.
func track(process, index int) int { return process*10_000 + index }

func (w *traceWriter) quote(name string) []byte {
	text, ok := w.quoted[name]
	if !ok {
		short := name
		if len(name) > maxName {
			short = strings.ToValidUTF8(name[:maxName], "") + "…"
		}
		text, _ = json.Marshal(short) // a string cannot fail
		w.quoted[name] = text
	}
	return text
}

// micros writes the format's unit without losing a nanosecond.
func micros(d time.Duration) string { return fmt.Sprintf("%d.%03d", d/1000, d%1000) }

func (w *traceWriter) event(phase, category, name string, process, thread int, at time.Duration, rest string) {
	fmt.Fprintf(w.out, "%s\n"+`{"ph":"%s","cat":"%s","name":%s,"pid":%d,"tid":%d,"ts":%s%s}`, w.separator, phase, category, w.quote(name), process, thread, micros(at), rest)
	w.separator = ","
}

func (w *traceWriter) span(category, name string, process, thread int, begin, end time.Duration, args string) {
	w.event("X", category, name, process, thread, begin, `,"dur":`+micros(end-begin)+`,"args":{`+args+`}`)
}

func (w *traceWriter) describe(what string, process, thread int, name string, place int) {
	w.event("M", "__metadata", what+"_name", process, thread, 0, fmt.Sprintf(`,"args":{"name":%s}`, w.quote(name)))
	w.event("M", "__metadata", what+"_sort_index", process, thread, 0, fmt.Sprintf(`,"args":{"sort_index":%d}`, place))
}

func (w *traceWriter) process(process int, name string) {
	w.describe("process", process, process, name, process)
}

func (w *traceWriter) track(process, index int, name string) int {
	w.describe("thread", process, track(process, index), name, index)
	return track(process, index)
}
