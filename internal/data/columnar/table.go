package columnar

import (
	"cmp"
	"fmt"
	"io"
	"slices"
)

// Column describes one column of a table.
type Column struct {
	Name string
	Type Type
	// Counter names the column that holds a list's lengths, or the list of
	// structs of which it is a field. It is empty for a list on its own.
	Counter string
	// Stored is the type in the format's own words, such as "vector<float>".
	Stored string
	// Problem says why the column cannot be read, if its kind is Invalid.
	Problem string
	// Doubt is what to warn those who read the column of.
	Doubt string
	// Bytes estimates the column's decoded size over all entries.
	Bytes int64
	// Range is set by formats such as CSV, whose integers have no width of
	// their own.
	Range *Range
	// Also is set by formats whose names are not those that a job written for a TTree has.
	Also OtherNames
	// These are set by a Union. Partial means that some of its tables lack the column, and Conflict says why it has no Type.
	Partial  bool
	Conflict string
}

// OtherNames are those that a stream's Keep and Drop know a column by, beside its own.
type OtherNames struct {
	// Spellings have other separators, as Muon_pt has for Muon.pt.
	Spellings []string `json:"spellings,omitempty"`
	// Projections are the columns that show the same values. Dropping one drops this too.
	Projections []string `json:"projections,omitempty"`
}

// A Table is the event data of one file. Its errors name the column but not
// the file, which the caller adds.
type Table interface {
	// Entries is the number of entries in each column.
	Entries() int64
	// Columns lists the columns in the file's order.
	Columns() []Column
	// Find gives the index of the column that a name refers to, or -1.
	Find(name string) int
	// Fingerprint is a digest of what was read to open the table. It is stored, so it must not change
	// between releases.
	Fingerprint() uint64
	// Decoders prepares to read distinct, readable columns from entry first
	// onwards. Between them the decoders fill a vector for each column; if there
	// are as many of them, decoder i fills vector i. Several calls, and their decoders,
	// may run at the same time.
	Decoders(columns []int, first int64) ([]Decoder, error)
}

// A Cutter is a Table that can be read in several stretches at once.
type Cutter interface {
	// Cut gives the end of a stretch of some columns that starts at the entry first: the
	// first entry from least on at which new decoders would repeat little of its work.
	Cut(columns []int, first, least int64) int64
}

// A Doubter is a Table that had to guess or to leave something out, in a way that changes its entries.
type Doubter interface {
	// Doubt says what the user should be warned of, or gives "".
	Doubt() string
}

// A Decoder reads some columns in entry order. Different decoders of a table
// may run at the same time.
type Decoder interface {
	// Decode appends the next n entries, which must exist, to the decoder's
	// own vectors. Vector i is of the type of the i-th column asked for.
	Decode(n int, vectors []*Vector) error
	// Close gives the decoder's buffers back.
	Close()
}

// Index is the part of a Table that lists and finds columns by exact name.
type Index struct {
	columns []Column
	byName  map[string]int
}

// NewIndex returns an empty index with room for so many columns. The zero Index works too.
func NewIndex(room int) Index {
	return Index{columns: make([]Column, 0, room), byName: make(map[string]int, room)}
}

// Add appends a column. Of two with the same name, the first is found. A type that is past the
// limits becomes the column's Problem.
func (x *Index) Add(c Column) {
	if err := c.Type.Check(); err != nil {
		c.Type, c.Problem = Type{}, cmp.Or(c.Problem, err.Error())
	}
	if x.byName == nil {
		x.byName = map[string]int{}
	}
	if _, taken := x.byName[c.Name]; !taken {
		x.byName[c.Name] = len(x.columns)
	}
	x.columns = append(x.columns, c)
}

// Columns lists the columns in the order they were added.
func (x *Index) Columns() []Column { return x.columns }

// Find gives the index of the named column, or -1.
func (x *Index) Find(name string) int {
	if i, ok := x.byName[name]; ok {
		return i
	}
	return -1
}

// ReadAt reads n bytes from a file of the given size, into buf if they fit. It
// allocates nothing for a range that lies outside the file.
func ReadAt(buf []byte, r io.ReaderAt, size, at, n int64) ([]byte, error) {
	if at < 0 || n < 0 || at > size-n {
		return buf, fmt.Errorf("%d bytes at %d lie outside the file of %d bytes", n, at, size)
	}
	buf = slices.Grow(buf[:0], int(n))[:n]
	if got, err := r.ReadAt(buf, at); got < len(buf) {
		return buf, fmt.Errorf("reading %d bytes at %d: %w", n, at, err)
	}
	return buf, nil
}
