package rntuple

import (
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/athrun/athrun/internal/data/columnar"
	"github.com/athrun/athrun/internal/data/rntuple/rntuplereader"
)

type countingWriter struct {
	http.ResponseWriter
	bytes *atomic.Int64
}

func (w countingWriter) Write(p []byte) (int, error) {
	w.bytes.Add(int64(len(p)))
	return w.ResponseWriter.Write(p)
}

// serve opens a file through a server, and counts what that is asked for afterwards.
func serve(t *testing.T, path string) (table columnar.Table, requests, bytes *atomic.Int64) {
	requests, bytes = new(atomic.Int64), new(atomic.Int64)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		http.ServeFile(countingWriter{w, bytes}, r, path)
	}))
	t.Cleanup(server.Close)
	table = open(t, server.URL+"/"+filepath.Base(path), "")
	requests.Store(0)
	bytes.Store(0)
	return table, requests, bytes
}

func TestNeighbouringPagesAreOneRequest(t *testing.T) {
	table, requests, _ := serve(t, typesFile)
	_, err := read(table, 0, 300, 10)
	check(t, err)
	if got := requests.Load(); got != 3 {
		t.Errorf("got %d requests, want one for each of two cluster groups and one for the second's page list", got)
	}
}

func TestOnlyWantedColumnsAndClustersAreRequested(t *testing.T) {
	const entries, perCluster = 120_000, 40_000
	s := new(sample)
	for _, name := range []string{"a", "b", "c", "d"} {
		values := make([]int64, entries)
		for i := range values {
			values[i] = int64(i*4 + len(s.columns))
		}
		s.add(name, "", numbers(columnar.Int64, values...))
	}
	table, requests, bytes := serve(t, s.write(t, writing{"none", 1, entries, 32 * perCluster}))
	cut := table.(*rntuplereader.Table).Cut([]int{2}, 0, 1)
	if cut != perCluster {
		t.Fatalf("the first cut is at %d", cut)
	}
	decoders, err := table.Decoders([]int{2}, cut)
	check(t, err)
	defer decoders[0].Close()
	v := numbers[int64](columnar.Int64)
	check(t, decoders[0].Decode(perCluster, []*columnar.Vector{v}))
	if v.Value(0) != int64(4*perCluster+2) || requests.Load() != 1 || bytes.Load() != 8*perCluster+8 {
		t.Errorf("got %v in %d requests of %d bytes", v.Value(0), requests.Load(), bytes.Load())
	}
}
