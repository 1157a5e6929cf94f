package outputsvc

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/compress/zstd"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/data/parquet/parquetwriter"
	"github.com/athrun/athrun/internal/data/records"
	"github.com/athrun/athrun/internal/data/root/rootwriter"
	"github.com/athrun/athrun/internal/event/slot"
	"github.com/athrun/athrun/internal/twin"
	"github.com/athrun/athrun/internal/wiring"
	"github.com/athrun/athrun/services/internal/glob"
)

func init() {
	core.Declare("OutputStream", func() *stream { return &stream{Tree: "Events", Keep: []glob.Pattern{"*"}, Compression: "zstd"} })
}

var compressions = map[string]struct {
	root    rootwriter.Compression
	parquet compress.Codec
}{
	"zstd": {rootwriter.Zstd, &zstd.Codec{Level: zstd.SpeedFastest}},
	"zlib": {rootwriter.Zlib, &parquet.Gzip},
	"none": {rootwriter.None, &parquet.Uncompressed},
}

// stream is the component OutputStream. It writes each event that reaches it and succeeds.
type stream struct {
	core.Algorithm `doc:"writes the events that reach it to a ROOT or Parquet file, in input order"`

	File        string         `provenance:"-" doc:"NAME.root or NAME.parquet, in the output folder; by default the stream's name with .root"`
	Keep        []glob.Pattern `doc:"globs of the input columns and products to write"`
	Drop        []glob.Pattern `doc:"globs of those to leave out, although Keep matches them"`
	Tree        string         `doc:"the tree's name in a ROOT file"`
	Compression string         `doc:"zstd, zlib or none"`

	ApplicationMgr interfaces.IApplicationMgr
	EventSelector  interfaces.IEventSelector
	IncidentSvc    interfaces.IIncidentSvc
	OutputSvc      interfaces.IOutputSvc

	output  *service
	sources []source
	cell    int // of each slot's *draft
	queue   queue
	// table and segment belong to whoever retires events or, with none in flight, takes a checkpoint.
	table   records.Table
	segment *records.Writer // nil until there is a row for it
}

// source is one product that the stream writes.
type source struct {
	*wiring.Link
	encode encoder
}

// draft is a slot's buffer for its next row, and its memory of the last.
type draft struct {
	queue  *queue
	buffer []byte
	epoch  uint64
	entry  int64
}

// Discard implements slot.Discarder.
func (d *draft) Discard(epoch uint64) {
	if d.epoch == epoch {
		d.queue.withdraw(d.entry)
	}
}

func (s *stream) ending() string  { return strings.ToLower(filepath.Ext(s.File)) }
func (s *stream) isParquet() bool { return s.ending() == ".parquet" }

func (s *stream) Validate() error {
	var errs []error
	if s.File = cmp.Or(s.File, s.Name()+".root"); s.ending() != ".root" && !s.isParquet() {
		errs = append(errs, fmt.Errorf("the File %q must end in .root or .parquet", s.File))
	}
	if _, ok := compressions[s.Compression]; !ok {
		errs = append(errs, fmt.Errorf("the Compression is %q; want zstd, zlib or none", s.Compression))
	}
	if s.Tree == "" || s.Tree == interfaces.ProvenanceName || strings.ContainsAny(s.Tree, "/;") || len(s.Tree) > rootwriter.MaxName {
		errs = append(errs, fmt.Errorf("%.100q cannot name a Tree", s.Tree))
	}
	if s.Cardinality > 1 {
		errs = append(errs, errors.New("a stream is re-entrant and has one file, so its Cardinality cannot be above 1"))
	}
	if s.output, _ = s.OutputSvc.(*service); s.output == nil {
		errs = append(errs, errors.New("a stream needs the standard OutputSvc"))
	}
	return errors.Join(errs...)
}

// Reserve implements wiring.Collector.
func (s *stream) Reserve(layout *slot.Layout) {
	s.cell = layout.Add(func() any { return &draft{queue: &s.queue} })
}

func (s *stream) Initialize() error {
	s.warnIfUnfiltered()
	s.output.streams = append(s.output.streams, s)
	s.output.AddFile(s, s.File, s.writeFile)
	s.IncidentSvc.Listen(interfaces.EventsRetired, func(incident interfaces.Incident) error {
		return s.blame(s.queue.drain(incident.Entry, s.appendRow))
	})
	return nil
}

// warnIfUnfiltered catches a skim whose sequence lacks Sequential, and so would keep every event.
func (s *stream) warnIfUnfiltered() {
	nodes := s.ApplicationMgr.Graph().Nodes
	for _, node := range nodes {
		if q := node.Sequence; q != nil && !q.Sequential && !q.IgnoreFilterPassed && !q.ModeOR {
			at := slices.IndexFunc(q.Members, func(m int) bool { return nodes[m].Name == s.Name() })
			if at > 0 && nodes[q.Members[0]].Type != nodes[q.Members[at]].Type {
				s.Log(nil).Warn().Msgf("%s is not Sequential, so this stream also writes the events that %s rejects", node.Name, nodes[q.Members[0]].Name)
			}
		}
	}
}

func (s *stream) Execute(evt *core.Event) error {
	c := twin.Cursor(evt)
	store := c.Slot()
	d := store.Cells[s.cell].(*draft)
	row := d.buffer
	for _, source := range s.sources {
		if !store.Has(source.Cell - 1) {
			return fmt.Errorf("it writes %q, which %s did not put in this event", source.Key, source.Producers)
		}
		row = source.encode(row, c, store.Cells[source.Cell-1])
	}
	if len(row) > records.MaxRowBytes {
		return fmt.Errorf("the event has %d bytes to write, and the limit is %d MiB", len(row), records.MaxRowBytes>>20)
	}
	d.epoch, d.entry, d.buffer = store.Epoch, store.Entry, s.queue.add(store.Entry, row)
	return nil
}

func (s *stream) blame(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s cannot write the events of %s: %w", s.Name(), s.File, err)
}

func (s *stream) appendRow(row []byte) (err error) {
	if s.segment == nil {
		if s.segment, err = records.Create(s.output.work.newSegmentPath()); err != nil {
			return err
		}
	}
	return s.segment.Append(row)
}

func (s *stream) closeSegment() error {
	if s.segment == nil {
		return nil
	}
	segment, err := s.segment.Close()
	s.segment, s.table.Segments = nil, append(s.table.Segments, segment)
	return s.blame(err)
}

func (s *stream) abandon() {
	if s.segment != nil {
		s.segment.Abandon()
	}
}

func (s *stream) describeColumns() []string {
	described := make([]string, len(s.table.Columns))
	for i, c := range s.table.Columns {
		described[i] = c.Name + " " + c.Type.String()
	}
	return described
}

// writeFile joins the segments, all of which are closed.
func (s *stream) writeFile(file *os.File) error {
	const mostThreads = 8
	threads, compression := min(runtime.GOMAXPROCS(0), mostThreads), compressions[s.Compression]
	var rows int64
	for _, segment := range s.table.Segments {
		rows += segment.Rows
	}
	s.Log(nil).Info().Msgf("Writing %d event(s) of %d column(s) to %s", rows, len(s.table.Columns), s.File)
	if s.isParquet() {
		return parquetwriter.Write(file, s.table, parquetwriter.Options{
			Codec: compression.parquet, Key: interfaces.ProvenanceName, Value: s.output.Provenance(), Threads: threads,
		})
	}
	f := rootwriter.Create(file, compression.root)
	f.PutTree(s.Tree, s.table, threads)
	f.PutText(interfaces.ProvenanceName, s.output.Provenance())
	return f.Close()
}
