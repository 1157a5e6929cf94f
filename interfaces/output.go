package interfaces

import (
	"os"
	"time"
)

// ProvenanceName is the name under which an output file holds IOutputSvc.Provenance.
const ProvenanceName = "athrun_provenance"

// IOutputSvc owns the job's output files. They are checked before the first event, and take their
// names together once the job has succeeded and all of them are complete.
type IOutputSvc interface {
	IService
	// AddFile declares a file; call it in Initialize. A relative name is taken from the output
	// folder. write is called at most once, after every component's Stop, with an empty file that it
	// must not close. Several files may be written at once.
	AddFile(owner IComponent, name string, write func(*os.File) error)
	// DependOn declares a file that a component reads and the results depend on, such as a
	// calibration; call it in Initialize. Its checksum enters the provenance, a run is not resumed or
	// merged once that has changed, and no output may replace the file.
	DependOn(path string)
	// Provenance describes the job in JSON, for write to store. It leaves out whatever may differ
	// between runs that give the same results.
	Provenance() string
}

// ICheckpointer is an output service that can carry a job over from one run to the next. The event
// loop calls it.
type ICheckpointer interface {
	// Remaining gives the events that this run has to process, as in an InputRequest, and how many
	// failed in earlier runs. It is called after Start.
	Remaining() (skip, most, failed int64)
	// InputOpened is called last before the first event. Its error refuses the job.
	InputOpened() error
	// Interval is the time between checkpoints, or 0 for none.
	Interval() time.Duration
	// Checkpoint is called periodically, and when the job has been interrupted. Every event read so
	// far has been retired, and none is in flight.
	Checkpoint() error
	// Congested reports that so much output waits for earlier events that no more should begin.
	Congested() bool
}

// IStreamCheckpointer is an ICheckpointer whose checkpoints hold the events of output streams. A
// stream works with any IOutputSvc that takes no checkpoints; one that takes them must be this.
type IStreamCheckpointer interface {
	ICheckpointer
	// AddStream is called in the stream's Initialize.
	AddStream(stream IOutputStream)
	// NewSegmentPath names a new file, in a folder that exists, for a stream's next events. The
	// service removes it when no checkpoint or output needs it. Calls do not overlap.
	NewSegmentPath() string
}

// IOutputStream is what a checkpoint needs of an algorithm that writes events.
type IOutputStream interface {
	IComponent
	// Columns gives each column's name and type. Runs may be joined only if these agree.
	Columns() []string
	// Buffered is how many bytes wait in memory for earlier events. Any goroutine may call it.
	Buffered() int64
	// CloseSegments puts every retired event on disk, and lists all the stream's segments in order.
	// Call it with no event in flight.
	CloseSegments() ([]Segment, error)
	// AdoptSegment verifies a segment of an earlier run, and adds it after those that the stream
	// has. Call it before the first event.
	AdoptSegment(segment Segment) error
}

// Segment is a closed file with some of a stream's events. The file may be moved; the other fields
// tie it to this record.
type Segment struct {
	Path     string `json:"file"`
	Rows     int64  `json:"rows"`
	Bytes    int64  `json:"bytes"`
	Checksum uint32 `json:"checksum"`
}
