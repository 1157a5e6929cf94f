package records

import (
	"cmp"
	"runtime/debug"
	"slices"

	"github.com/klauspost/compress/s2"
	"golang.org/x/sync/errgroup"

	"github.com/athrun/athrun/internal/data/columnar"
)

// transposer turns a table's frames into clusters. It turns several frames at once into pieces, and joins
// those column by column. Only a frame in which a cluster ends is taken row by row. Meanwhile the last
// cluster is being written.
type transposer struct {
	Table
	each func(*Cluster) error
	// rowExtra is what a row weighs in a cluster beyond its bytes: a length takes 4 bytes once read.
	rowExtra int

	pieces []*piece
	filled int // of the pieces
	// cluster is being built, and weighs held. other is with each until writing has been waited for.
	cluster, other *Cluster
	held           int
	writing        errgroup.Group

	segment Segment // being read
	rows    int64   // of it so far
}

// piece is one frame.
type piece struct {
	block    []byte
	hasNulls bool
	rows     []byte
	Cluster
}

func newCluster(columns []Column) *Cluster {
	c := &Cluster{Chunks: make([]Chunk, len(columns))}
	for i, column := range columns {
		c.Chunks[i] = newChunk(column.Type)
	}
	return c
}

func (c *Cluster) reset() {
	c.Rows = 0
	for i := range c.Chunks {
		c.Chunks[i].reset()
	}
}

func newTransposer(t Table, each func(*Cluster) error) *transposer {
	const mostPieces = 64
	t.ClusterBytes, t.Threads = cmp.Or(t.ClusterBytes, defaultClusterBytes), max(t.Threads, 1)
	x := &transposer{Table: t, each: each, cluster: newCluster(t.Columns), other: newCluster(t.Columns)}
	x.pieces = make([]*piece, min(4*t.Threads, mostPieces))
	for _, column := range t.Columns {
		if column.Type.Required().Kind == columnar.List {
			x.rowExtra += 3
		}
	}
	return x
}

func (x *transposer) run() error {
	for _, s := range x.Segments {
		x.segment, x.rows = s, 0
		if err := s.frames(x.addFrame); err != nil {
			return err
		}
		if err := x.addPieces(); err != nil {
			return err
		}
		if x.rows != s.Rows {
			return s.damaged("it has the wrong number of rows")
		}
	}
	if x.cluster.Rows == 0 {
		return nil
	}
	return x.emit()
}

func (x *transposer) addFrame(block []byte, hasNulls bool) error {
	if x.pieces[x.filled] == nil {
		x.pieces[x.filled] = &piece{Cluster: *newCluster(x.Columns)}
	}
	p := x.pieces[x.filled]
	p.hasNulls = hasNulls
	size, err := s2.DecodedLen(block)
	if err != nil || size > maxFrameBytes {
		return x.segment.damaged("a frame cannot be decoded")
	}
	// A large frame would take much memory as a piece.
	if x.Threads == 1 || size > 2*frameBytes {
		if err := cmp.Or(x.addPieces(), x.decode(p, block)); err != nil {
			return err
		}
		err := x.addRows(p)
		if size > 2*frameBytes {
			p.rows = nil
		}
		return err
	}
	p.block = append(p.block[:0], block...)
	x.filled++
	if x.filled < len(x.pieces) {
		return nil
	}
	return x.addPieces()
}

func (x *transposer) decode(p *piece, block []byte) (err error) {
	p.rows, err = s2.Decode(p.rows[:cap(p.rows)], block)
	if err != nil {
		return x.segment.damaged("a frame cannot be decoded")
	}
	return nil
}

func (x *transposer) malformed() error {
	return x.segment.damaged("its rows do not have the stream's columns")
}

// addRows adds a decoded frame row by row.
func (x *transposer) addRows(p *piece) error {
	for rows := p.rows; len(rows) > 0; x.rows++ {
		n := x.cluster.addRow(rows, p.hasNulls)
		if n == 0 {
			return x.malformed()
		}
		rows = rows[n:]
		x.held += n + x.rowExtra
		if x.held >= x.ClusterBytes {
			if err := x.emit(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (x *transposer) transpose(p *piece) error {
	if err := x.decode(p, p.block); err != nil {
		return err
	}
	p.reset()
	for rows := p.rows; len(rows) > 0; {
		n := p.addRow(rows, p.hasNulls)
		if n == 0 {
			return x.malformed()
		}
		rows = rows[n:]
	}
	return nil
}

// addPieces adds the frames that have been gathered.
func (x *transposer) addPieces() error {
	pieces := x.pieces[:x.filled]
	x.filled = 0
	var group errgroup.Group
	group.SetLimit(x.Threads)
	for _, p := range pieces {
		group.Go(func() error { return x.transpose(p) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	joined := 0
	for i, p := range pieces {
		if weight := len(p.rows) + p.Rows*x.rowExtra; x.held+weight < x.ClusterBytes {
			x.held += weight
			continue
		}
		x.join(pieces[joined:i])
		joined = i + 1
		if err := x.addRows(p); err != nil {
			return err
		}
	}
	x.join(pieces[joined:])
	return nil
}

// join adds whole pieces to the cluster.
func (x *transposer) join(pieces []*piece) {
	if len(pieces) == 0 {
		return
	}
	var group errgroup.Group
	for first := range min(x.Threads, len(x.Columns)) {
		group.Go(func() error {
			for i := first; i < len(x.Columns); i += x.Threads {
				for _, p := range pieces {
					x.cluster.Chunks[i].extend(&p.Chunks[i])
				}
			}
			return nil
		})
	}
	_ = group.Wait() // none fails
	for _, p := range pieces {
		x.cluster.Rows += p.Rows
		x.rows += int64(p.Rows)
	}
}

// extend adds the entries of another chunk of the same type.
func (c *Chunk) extend(more *Chunk) {
	c.Data, c.Lengths = append(c.Data, more.Data...), append(c.Lengths, more.Lengths...)
	c.Nulls = slices.Grow(c.Nulls, len(more.Nulls))
	for _, null := range more.Nulls {
		c.Nulls = append(c.Nulls, c.Len+null)
	}
	c.Len += more.Len
	for i := range c.Children {
		c.Children[i].extend(&more.Children[i])
	}
}

// emit has the cluster written, and starts the next.
func (x *transposer) emit() error {
	if err := x.writing.Wait(); err != nil {
		return err
	}
	c, held := x.cluster, x.held
	x.held = 0
	// Two clusters with large rows would take too much memory.
	if x.Threads == 1 || held > 2*x.ClusterBytes {
		if held >= columnar.LargeBytes {
			x.cluster = newCluster(x.Columns)
			debug.FreeOSMemory() // of the compressed frame, and of the last such cluster
		}
		defer c.reset()
		return x.each(c)
	}
	x.cluster, x.other = x.other, c
	x.cluster.reset()
	x.writing.Go(func() error { return x.each(c) })
	return nil
}
