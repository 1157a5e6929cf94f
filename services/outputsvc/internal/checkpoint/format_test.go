package checkpoint

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/athrun/athrun/internal/data/columnar"
	"github.com/athrun/athrun/internal/data/records"
)

// The fixture is the shard [2, 6] of testdata/job.yaml, in which event 4 failed.
func TestCheckpointAndSegmentsOfFormat1(t *testing.T) {
	c, err := readCheckpoint("../../testdata/format1/shard")
	if err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprint(c.First, c.Next, c.End, c.Failed, c.Complete, c.Counts.Events.Processed, c.Job.Columns["All"], " ", string(c.Accumulators["Maker.Seen"]))
	if want := "2 6 6 1 true 3 [Entry int64 Hit_energy []float32 Hit_L []int64] 3"; got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
	table := records.Table{Columns: []records.Column{
		{Type: columnar.Type{Kind: columnar.Int64}},
		{Type: columnar.FlatOf(columnar.Float32, true)},
		{Type: columnar.FlatOf(columnar.Int64, true)},
	}}
	saved := c.Segments["All"][0]
	table.Segments = []records.Segment{{Path: filepath.Join(c.folder, saved.Path), Rows: saved.Rows, Bytes: saved.Bytes, Checksum: saved.Checksum}}
	err = table.Clusters(func(cluster *records.Cluster) error {
		got = fmt.Sprintf("%x %v", cluster.Chunks[0].Data, cluster.Chunks[2].Lengths)
		return nil
	})
	if want := "000000000000000200000000000000030000000000000005 [2 3 1]"; err != nil || got != want {
		t.Errorf("the rows are %s, %v", got, err)
	}
}
