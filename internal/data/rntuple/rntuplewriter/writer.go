package rntuplewriter

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/athrun/athrun/internal/data/records"
	"github.com/athrun/athrun/internal/data/rntuple/descriptor"
	"github.com/athrun/athrun/internal/data/root/rootwriter"
)

// These are part of what fixes a file's bytes.
const (
	// blobBytes is the size past which a cluster's pages go on in another record of the ROOT file.
	blobBytes = 64 << 20
	// groupPages is the number of pages and columns in a page list at which its cluster group ends.
	groupPages = 1 << 18
	// maxKeyBytes is ROOT's limit for a record, which none here comes near.
	maxKeyBytes = 1 << 30
)

type writer struct {
	file    *rootwriter.File
	layout  *layout
	packers []*packer
	packed  []packedColumn // by the schema's columns
	blob    []byte

	headerChecksum uint64
	footer         descriptor.Footer
	entries        int64
	elements       []int64              // so far, by the schema's columns
	clusters       []descriptor.Cluster // of the open group
	listed         int                  // pages and columns in those
}

// Put stores a table in the top directory of a file, which reports any error in writing when it is
// closed. threads goroutines compress; their number does not change the bytes.
func Put(file *rootwriter.File, name string, table records.Table, threads int) error {
	l := newLayout(table.Columns, file.Compression() != rootwriter.None)
	w := &writer{file: file, layout: l, packed: make([]packedColumn, len(l.Columns)), elements: make([]int64, len(l.Columns))}
	for range max(1, min(threads, len(table.Columns))) {
		w.packers = append(w.packers, &packer{layout: l, packed: w.packed, compressor: rootwriter.NewCompressor(file.Compression())})
	}
	header := descriptor.Header{Name: name, Writer: "athrun", Schema: l.Schema}.Envelope()
	w.headerChecksum = descriptor.EnvelopeChecksum(header)
	anchor := descriptor.Anchor{Header: w.putEnvelope(header), MaxKeySize: maxKeyBytes}
	err := table.Clusters(func(c *records.Cluster) error {
		if err := w.checkLengths(c, table.Columns); err != nil {
			return err
		}
		return w.putCluster(c)
	})
	if err != nil {
		return err
	}
	w.endGroup()
	anchor.Footer = w.putEnvelope(w.footer.Envelope(w.headerChecksum))
	file.PutRaw(name, descriptor.AnchorClass, anchor.Bytes())
	return file.Err()
}

func (w *writer) putEnvelope(envelope []byte) descriptor.Link {
	stored := w.file.Compress(envelope)
	at := descriptor.Locator{Offset: w.file.PutBlob(stored), Size: int64(len(stored))}
	return descriptor.Link{Locator: at, Length: int64(len(envelope))}
}

// checkLengths makes sure that the members of each collection agree.
func (w *writer) checkLengths(c *records.Cluster, columns []records.Column) error {
	for i, from := range w.layout.sources {
		if from.leader == i {
			continue
		}
		for row, want := range c.Chunks[from.leader].Lengths {
			if got := c.Chunks[i].Lengths[row]; got != want {
				return fmt.Errorf("in row %d, %s has %d values and %s has %d; only some of the inputs have them in one collection: write Parquet, or leave one out with Drop",
					w.entries+int64(row), columns[i].Name, got, columns[from.leader].Name, want)
			}
		}
	}
	return nil
}

func (w *writer) putCluster(c *records.Cluster) error {
	var next atomic.Int64
	var workers sync.WaitGroup
	for _, p := range w.packers {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < len(c.Chunks); i = int(next.Add(1)) - 1 {
				p.pack(i, &c.Chunks[i])
			}
		})
	}
	workers.Wait()
	var err error
	for _, p := range w.packers {
		err = cmp.Or(err, p.err)
	}
	if err != nil {
		return err
	}
	w.clusters = append(w.clusters, descriptor.Cluster{FirstEntry: w.entries, Entries: int64(c.Rows), Columns: w.putPages()})
	w.entries += int64(c.Rows)
	if w.listed >= groupPages {
		w.endGroup()
	}
	return w.file.Err()
}

// putPages writes those of a cluster. Equal ones, such as the offsets of Muon_pt and Muon_eta, are stored once.
func (w *writer) putPages() []descriptor.ColumnRange {
	type storedPage struct {
		sealed []byte
		offset int64
	}
	byChecksum := map[uint64]storedPage{}
	ranges := make([]descriptor.ColumnRange, len(w.packed))
	size := 0
	for _, column := range w.packed {
		size += len(column.data)
	}
	w.blob = slices.Grow(w.blob, min(size, blobBytes+2*pageBytes))
	for id, column := range w.packed {
		ranges[id] = descriptor.ColumnRange{FirstElement: w.elements[id], Compression: uint32(w.file.Compression())}
		for _, page := range column.pages {
			sealed := column.data[page.Offset:][:page.Size+descriptor.ChecksumBytes]
			checksum := binary.LittleEndian.Uint64(sealed[page.Size:])
			if !bytes.Equal(byChecksum[checksum].sealed, sealed) {
				byChecksum[checksum] = storedPage{sealed, w.file.NextBlob() + int64(len(w.blob))}
				w.blob = append(w.blob, sealed...)
			}
			page.Offset = byChecksum[checksum].offset
			ranges[id].Pages = append(ranges[id].Pages, page)
			w.elements[id] += int64(page.Elements)
			if len(w.blob) >= blobBytes {
				w.endBlob()
			}
		}
		w.listed += 1 + len(column.pages)
	}
	w.endBlob()
	return ranges
}

func (w *writer) endBlob() {
	if len(w.blob) > 0 {
		w.file.PutBlob(w.blob)
		w.blob = w.blob[:0]
	}
}

func (w *writer) endGroup() {
	if len(w.clusters) == 0 {
		return
	}
	first := w.clusters[0].FirstEntry
	w.footer.Groups = append(w.footer.Groups, descriptor.ClusterGroup{
		FirstEntry: first, Entries: w.entries - first, Clusters: len(w.clusters),
		PageList: w.putEnvelope(descriptor.PageListEnvelope(w.clusters, w.headerChecksum)),
	})
	w.clusters, w.listed = nil, 0
}
