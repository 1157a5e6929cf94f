package records

import "cmp"

// defaultClusterBytes is part of what fixes the bytes of every output file.
const defaultClusterBytes = 8 << 20

// Table is all the rows of a stream.
type Table struct {
	Columns  []Column
	Segments []Segment
	// ClusterBytes is the size at which a cluster ends; 0 means 8 MiB.
	ClusterBytes int
	// Threads is how many goroutines turn rows into clusters. It does not change the clusters.
	Threads int
}

// Cluster is consecutive rows, column by column.
type Cluster struct {
	Rows   int
	Chunks []Chunk
}

// Clusters calls each with the table's rows in order, one call at a time. A cluster is valid during the call.
func (t Table) Clusters(each func(*Cluster) error) error {
	x := newTransposer(t, each)
	err := x.run()
	return cmp.Or(x.writing.Wait(), err)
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
