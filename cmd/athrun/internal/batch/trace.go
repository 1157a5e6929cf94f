package batch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/athrun/athrun/internal/event/timeline"
	"github.com/athrun/athrun/internal/job/appmgr"
	"github.com/athrun/athrun/internal/job/joboptions"
)

// Only one shard is traced, as the others do the same and there may be thousands.
const (
	tracedShard = 0
	traceName   = "trace.json"
)

// Tracing asks for a timeline of the first shard.
type Tracing struct {
	Spans int64         `json:"spans"`
	After time.Duration `json:"after,omitempty"`
}

// run runs a shard's job, and leaves its timeline in its folder if that is wanted.
func (w *worker) run(ctx context.Context, shard int, options *joboptions.Options) error {
	job, err := appmgr.Configure(options, os.Stdout)
	if err != nil {
		return err
	}
	tracing := w.submission.Tracing
	if tracing == nil || shard != tracedShard {
		_, err = job.Run(ctx)
		return err
	}
	recorder := timeline.New(timeline.Options{Spans: tracing.Spans, TraceAfter: tracing.After})
	job.Observe(recorder)
	_, err = job.Run(ctx)
	file, failed := os.Create(w.path(shardFolder(shard), traceName))
	if failed == nil {
		_, failed = recorder.WriteTrace(file)
		failed = errors.Join(failed, file.Close())
	}
	if failed != nil { // the shard's results are sound
		printer{os.Stdout}.linef("athrun: cannot write the trace: %v", failed)
	}
	return err
}

// CopyTrace writes the timeline of the first shard's latest attempt.
func (f *Folder) CopyTrace(to io.Writer) error {
	file, err := os.Open(f.path(shardFolder(tracedShard), traceName))
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("shard %d has left no trace; it must be submitted with --trace", tracedShard)
	}
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(to, file)
	return err
}
