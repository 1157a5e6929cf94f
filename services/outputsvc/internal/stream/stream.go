package stream

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"reflect"
	"runtime"
	"slices"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/analysis"
	"github.com/athrun/athrun/internal/cacheline"
	"github.com/athrun/athrun/internal/data/formats"
	"github.com/athrun/athrun/internal/data/inputcatalog"
	"github.com/athrun/athrun/internal/data/records"
	"github.com/athrun/athrun/internal/event/slot"
	"github.com/athrun/athrun/internal/twin"
	"github.com/athrun/athrun/internal/wiring"
	"github.com/athrun/athrun/services/internal/glob"
)

// New gives a stream with its default properties.
func New() *Stream {
	return &Stream{Tree: "Events", Keep: []glob.Pattern{"*"}, Carry: []string{"Runs", "LuminosityBlocks"}, Compression: "zstd"}
}

var (
	_ interfaces.IOutputStream = (*Stream)(nil)
	_ wiring.Collector         = (*Stream)(nil)
)

// Stream is the component OutputStream. It writes each event that reaches it and succeeds.
type Stream struct {
	core.Algorithm `doc:"writes the events that reach it to a ROOT or Parquet file, in input order"`

	File        string         `provenance:"-" doc:"NAME.root or NAME.parquet, in the output folder; by default the stream's name with .root. Each sample's name goes before the ending, or in the place of {sample}"`
	Format      string         `doc:"TTree or RNTuple, for a ROOT file; by default TTree"`
	Keep        []glob.Pattern `doc:"globs of the input columns and products to write"`
	Drop        []glob.Pattern `doc:"globs of those to leave out, although Keep matches them; one that starts with ! is an exception to the others"`
	Carry       []string       `provenance:"-" doc:"trees beside the events to copy whole, from the input files that have them"`
	Tree        string         `doc:"the name of the TTree or RNTuple in a ROOT file"`
	Compression string         `doc:"zstd, zlib or none"`

	ApplicationMgr interfaces.IApplicationMgr
	EventSelector  interfaces.IEventSelector
	IncidentSvc    interfaces.IIncidentSvc
	OutputSvc      interfaces.IOutputSvc

	writer  *formats.Writer
	columns []records.Column
	sources []source
	cell    int // of each slot's *draft
	queue   queue
	spool   spool
	// copied has the names of the columns that are the input's.
	copied    map[string]bool
	narrowing narrowing

	input []candidate
	// parts is by sample, and nil in a job without. sample is set in a part that writes, and reads then tells
	// by key what it needs.
	parts  []*Stream
	sample *analysis.Sample
	reads  []bool
	// gathers means that rows are made at the end of each event, with these groups of columns.
	gathers bool
	groups  []group
}

// source is one product that the stream writes.
type source struct {
	*wiring.Link
	candidate
	encode encoder
	zero   any // a cell with the zero value, if the stream gathers
}

func (s *source) missing() error {
	return fmt.Errorf("it writes %q, which %s did not put in this event", s.Key, s.Producers)
}

// Validate checks the properties, and gives File its default.
func (s *Stream) Validate() error {
	var errs []error
	s.File = cmp.Or(s.File, s.Name()+".root")
	writer, err := formats.WriterFor(s.File, s.Format, s.Tree)
	s.writer, errs = writer, append(errs, err)
	if !slices.Contains(formats.Compressions, s.Compression) {
		errs = append(errs, fmt.Errorf("the Compression is %q; want zstd, zlib or none", s.Compression))
	}
	if !formats.CanNameTree(s.Tree) {
		errs = append(errs, fmt.Errorf("%.100q cannot name a Tree", s.Tree))
	}
	for _, name := range s.Carry {
		if _, err := formats.WriterFor(s.File, s.Format, name); !formats.CanNameTree(name) || err != nil && errs[0] == nil {
			errs = append(errs, fmt.Errorf("%.100q in Carry cannot name a tree of the file", name))
		}
	}
	if s.Cardinality > 1 {
		errs = append(errs, errors.New("a stream is re-entrant and has one file, so its Cardinality cannot be above 1"))
	}
	_, resumes := s.OutputSvc.(interfaces.ICheckpointer)
	if _, keepsStreams := s.OutputSvc.(interfaces.IStreamCheckpointer); resumes && !keepsStreams {
		errs = append(errs, fmt.Errorf("%s takes checkpoints that would lack the stream's events; it must also implement interfaces.IStreamCheckpointer", s.OutputSvc.Name()))
	}
	return errors.Join(errs...)
}

// Reserve implements wiring.Collector.
func (s *Stream) Reserve(layout *slot.Layout) {
	s.cell = layout.Add(func() any {
		d := cacheline.New[draft]()
		d.queue = &s.queue
		return d
	})
}

// Initialize declares the file, and has rows written as their events retire.
func (s *Stream) Initialize() error {
	s.warnIfUnfiltered()
	if carrier, ok := s.EventSelector.(inputcatalog.Carrier); ok {
		carrier.WillCarry(s.Carry)
	}
	for _, writer := range s.writers() {
		writer.declare()
	}
	return nil
}

func (s *Stream) declare() {
	s.spool.folder = s.ApplicationMgr.Settings().OutputDir
	if keeper, ok := s.OutputSvc.(interfaces.IStreamCheckpointer); ok {
		s.spool.keeper = keeper
		keeper.AddStream(s)
	}
	s.OutputSvc.AddFile(s, s.File, s.writeFile)
	s.IncidentSvc.Listen(interfaces.EventsRetired, func(incident interfaces.Incident) error {
		return s.blame(s.queue.drain(incident.Entry, s.spool.append))
	})
}

// warnIfUnfiltered catches a skim whose sequence lacks Sequential, and so would keep every event.
func (s *Stream) warnIfUnfiltered() {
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

// Execute queues the event's row, unless that is gathered later.
func (s *Stream) Execute(evt *core.Event) error {
	if s.gathers {
		return nil
	}
	c := twin.Cursor(evt)
	store := c.Slot()
	d := store.Cells[s.cell].(*draft)
	row := d.buffer
	if d.cells == nil {
		for _, source := range s.sources {
			d.cells = append(d.cells, reflect.New(reflect.TypeOf(store.Cells[source.Cell-1]).Elem()).Interface())
		}
	}
	for i, source := range s.sources {
		cell := d.cells[i]
		if store.IsPut(source.Cell - 1) {
			cell = store.Cells[source.Cell-1]
		} else if !store.Fetch(source.Cell-1, cell) {
			return source.missing()
		}
		row = source.encode(row, c, cell)
	}
	return d.addChecked(store, row)
}

func (d *draft) addChecked(store *slot.Slot, row []byte) error {
	if len(row) > records.MaxRowBytes {
		return fmt.Errorf("the event has %d bytes to write, and the limit is %d MiB", len(row), records.MaxRowBytes>>20)
	}
	d.add(store, row)
	return nil
}

func (s *Stream) blame(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s cannot write the events of %s: %w", s.Name(), s.File, err)
}

// Columns implements interfaces.IOutputStream.
func (s *Stream) Columns() []string {
	described := make([]string, len(s.columns))
	for i, c := range s.columns {
		described[i] = describe(c)
	}
	return described
}

// Buffered implements interfaces.IOutputStream.
func (s *Stream) Buffered() int64 { return s.queue.bytes.Load() }

// CloseSegments implements interfaces.IOutputStream.
func (s *Stream) CloseSegments() ([]interfaces.Segment, error) {
	s.spool.closeSegment()
	segments := make([]interfaces.Segment, len(s.spool.closed))
	for i, c := range s.spool.closed {
		segments[i] = interfaces.Segment{Path: c.Path, Rows: c.Rows, Bytes: c.Bytes, Checksum: c.Checksum}
	}
	return segments, s.blame(s.spool.err)
}

// AdoptSegment implements interfaces.IOutputStream.
func (s *Stream) AdoptSegment(saved interfaces.Segment) error {
	segment := records.Segment{Path: saved.Path, Rows: saved.Rows, Bytes: saved.Bytes, Checksum: saved.Checksum}
	if err := segment.Verify(); err != nil {
		return err
	}
	s.spool.closed = append(s.spool.closed, segment)
	if n := &s.narrowing; n.adopted != nil {
		n.ofSegment[segment.Path] = n.adopted
	}
	return nil
}

// Finalize leaves no segment open for writing. The output service may ask for the file afterwards,
// and learns of any error then.
func (s *Stream) Finalize() error {
	for _, writer := range s.writers() {
		if s.ApplicationMgr.Err() != nil {
			writer.spool.release()
		} else {
			writer.spool.closeSegment()
		}
	}
	return nil
}

// writeFile joins the segments.
func (s *Stream) writeFile(file *os.File) error {
	defer s.spool.release()
	segments, err := s.CloseSegments()
	if err == nil {
		err = s.narrowSegments()
	}
	if err != nil {
		return err
	}
	provenance, err := s.provenance()
	if err != nil {
		return err
	}
	others, err := s.carry()
	for _, other := range others {
		defer other.Rows.Segments[0].Release()
	}
	if err != nil {
		return err
	}
	var rows int64
	for _, segment := range segments {
		rows += segment.Rows
	}
	s.Log(nil).Info().Msgf("Writing %d event(s) of %d column(s) to %s", rows, len(s.columns), s.File)
	const mostThreads = 32
	threads := min(runtime.GOMAXPROCS(0), mostThreads)
	return s.writer.Write(file, records.Table{Columns: s.columns, Segments: s.spool.closed, Threads: threads}, formats.WriteOptions{
		Tree: s.Tree, Compression: s.Compression, Provenance: provenance,
		Threads: threads, Others: others,
	})
}
