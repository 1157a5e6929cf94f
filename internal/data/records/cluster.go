package records

import (
	"cmp"

	"github.com/klauspost/compress/s2"

	"github.com/athrun/athrun/internal/data/columnar"
)

// defaultClusterBytes is part of what fixes the bytes of every output file.
const defaultClusterBytes = 8 << 20

// Table is all the rows of a stream.
type Table struct {
	Columns  []Column
	Segments []Segment
	// ClusterBytes is the size at which a cluster ends; 0 means 8 MiB.
	ClusterBytes int
}

// Cluster is consecutive rows, column by column.
type Cluster struct {
	Rows   int
	Chunks []Chunk
}

// Clusters calls each with the table's rows in order. A cluster is valid during the call.
func (t Table) Clusters(each func(*Cluster) error) error {
	c := &Cluster{Chunks: make([]Chunk, len(t.Columns))}
	lists := 0
	for i, column := range t.Columns {
		c.Chunks[i] = newChunk(column.Type)
		if column.Type.Required().Kind == columnar.List {
			lists++
		}
	}
	held, clusterBytes := 0, cmp.Or(t.ClusterBytes, defaultClusterBytes)
	emit := func() error {
		err := each(c)
		for i := range c.Chunks {
			c.Chunks[i].reset()
		}
		c.Rows, held = 0, 0
		return err
	}
	var frame []byte
	for _, s := range t.Segments {
		var count int64
		err := s.frames(func(block []byte, hasNulls bool) error {
			size, err := s2.DecodedLen(block)
			if err == nil && size <= maxFrameBytes {
				frame, err = s2.Decode(frame[:cap(frame)], block)
			}
			if err != nil || size > maxFrameBytes {
				return s.damaged("a frame cannot be decoded")
			}
			for rows := frame; len(rows) > 0; count++ {
				n := c.addRow(rows, hasNulls)
				if n == 0 {
					return s.damaged("its rows do not have the stream's columns")
				}
				rows = rows[n:]
				held += n + 3*lists // a length takes 4 bytes once read
				if held >= clusterBytes {
					if err := emit(); err != nil {
						return err
					}
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
		if count != s.Rows {
			return s.damaged("it has the wrong number of rows")
		}
	}
	if c.Rows == 0 {
		return nil
	}
	return emit()
}

// addRow takes the first of rows and returns its size, or 0 if it is malformed.
func (c *Cluster) addRow(rows []byte, hasNulls bool) int {
	rest := rows
	for i := range c.Chunks {
		var ok bool
		rest, ok = c.Chunks[i].take(rest, 1, hasNulls)
		if !ok {
			return 0
		}
	}
	c.Rows++
	return len(rows) - len(rest)
}
