package descriptor

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
)

// A Header is the envelope that is written before any data.
type Header struct {
	Name, Writer string
	Schema
}

// features reads the flags of those that a reader must know.
func (f *frame) features() {
	const more = 1 << 63
	// Merging can give a column within a collection a further representation.
	known := uint64(1)
	for word := 0; ; word++ {
		flags := f.u64()
		if unknown := flags &^ known &^ more; unknown != 0 {
			f.fail(fmt.Errorf("it needs feature %d, from a later version of the format", 63*word+bits.TrailingZeros64(unknown)))
		}
		if flags&more == 0 {
			return
		}
		known = 0
	}
}

// ParseHeader reads a decompressed envelope.
func ParseHeader(envelope []byte) (Header, error) {
	f := openEnvelope(envelope, headerEnvelope)
	f.features()
	h := Header{Name: f.str()}
	f.str() // the description
	h.Writer = f.str()
	h.Schema = f.schema()
	return h, *f.err
}

// Envelope is the inverse of ParseHeader.
func (h Header) Envelope() []byte {
	return buildEnvelope(headerEnvelope, func(b *builder) {
		b.u64(0) // no features
		b.str(h.Name)
		b.str("")
		b.str(h.Writer)
		h.put(b)
	})
}

// A Footer is the envelope that is written after all data.
type Footer struct {
	// Extension has the fields and columns that were added while entries were being written.
	Extension Schema
	// Groups cover the entries in order.
	Groups []ClusterGroup
}

// A ClusterGroup is the consecutive clusters that one page list describes.
type ClusterGroup struct {
	FirstEntry, Entries int64
	Clusters            int
	PageList            Link
}

// belongsTo reads the checksum of the header for which an envelope was written.
func (f *frame) belongsTo(header uint64) {
	if f.u64() != header {
		f.fail(errors.New("it belongs to another header"))
	}
}

// ParseFooter reads a decompressed envelope, given its header's checksum.
func ParseFooter(envelope []byte, header uint64) (Footer, error) {
	f := openEnvelope(envelope, footerEnvelope)
	f.features()
	f.belongsTo(header)
	var footer Footer
	if extension := f.record(); len(extension.data) > 0 {
		footer.Extension = extension.schema()
	}
	var entries int64
	for r := range f.records() {
		g := ClusterGroup{FirstEntry: r.count(), Entries: r.count(), Clusters: int(r.u32())}
		g.PageList = Link{Length: r.count(), Locator: r.locator()}
		if g.Entries == 0 {
			continue
		}
		if g.FirstEntry != entries || g.Entries > math.MaxInt64-entries {
			f.fail(errors.New("its cluster groups do not follow each other"))
		}
		entries += g.Entries
		footer.Groups = append(footer.Groups, g)
	}
	return footer, *f.err
}

// Envelope is the inverse of ParseFooter.
func (f Footer) Envelope(header uint64) []byte {
	return buildEnvelope(footerEnvelope, func(b *builder) {
		b.u64(0) // no features
		b.u64(header)
		b.record(func() { f.Extension.put(b) })
		putRecords(b, f.Groups, ClusterGroup.put)
	})
}

func (g ClusterGroup) put(b *builder) {
	b.u64(uint64(g.FirstEntry))
	b.u64(uint64(g.Entries))
	b.u32(uint32(g.Clusters))
	b.u64(uint64(g.PageList.Length))
	b.locator(g.PageList.Locator)
}

// A Cluster is the pages of some consecutive entries.
type Cluster struct {
	FirstEntry, Entries int64
	// Columns is by ID. It may end before those that were added later.
	Columns []ColumnRange
}

// A ColumnRange is one column's part of a cluster.
type ColumnRange struct {
	// FirstElement counts over all clusters. It is negative if the cluster uses another representation.
	FirstElement int64
	// Compression is ROOT's code. A reader needs only each page's own header.
	Compression uint32
	Pages       []Page
}

// A Page is the unit of compression.
type Page struct {
	// Locator does not include the checksum.
	Locator
	Elements    int32
	HasChecksum bool
}

// ParsePageList reads the decompressed envelope of a group, given the header's checksum.
func ParsePageList(envelope []byte, header uint64, group ClusterGroup) ([]Cluster, error) {
	const entryBits, shardedFlag = 56, 1
	errGroup := errors.New("its clusters are not those that the footer gives")
	f := openEnvelope(envelope, pageListEnvelope)
	f.belongsTo(header)
	var clusters []Cluster
	next, end := group.FirstEntry, group.FirstEntry+group.Entries
	for r := range f.records() {
		first, word := r.count(), r.u64()
		c := Cluster{FirstEntry: first, Entries: int64(word & (1<<entryBits - 1))}
		if word>>entryBits&shardedFlag != 0 {
			f.fail(errors.New("it has a sharded cluster, from a later version of the format"))
		}
		if c.FirstEntry != next || c.Entries > end-next {
			f.fail(errGroup)
		}
		next += c.Entries
		clusters = append(clusters, c)
	}
	locations, n := f.list()
	if next != end || n != len(clusters) || n != group.Clusters {
		f.fail(errGroup)
	}
	for i := range clusters {
		columns, n := locations.list()
		clusters[i].Columns = make([]ColumnRange, n)
		for k := range n {
			clusters[i].Columns[k] = columns.columnRange()
		}
	}
	return clusters, *f.err
}

func (f *frame) columnRange() ColumnRange {
	items, n := f.list()
	r := ColumnRange{Pages: make([]Page, n)}
	for i := range r.Pages {
		elements := int32(items.u32())
		if elements == math.MinInt32 {
			f.fail(errors.New("a page has too many elements"))
		}
		r.Pages[i] = Page{Elements: max(elements, -elements), HasChecksum: elements < 0, Locator: items.locator()}
	}
	r.FirstElement = int64(items.u64())
	if r.FirstElement >= 0 {
		r.Compression = items.u32()
	}
	return r
}

// PageListEnvelope is the inverse of ParsePageList.
func PageListEnvelope(clusters []Cluster, header uint64) []byte {
	return buildEnvelope(pageListEnvelope, func(b *builder) {
		b.u64(header)
		putRecords(b, clusters, func(c Cluster, b *builder) {
			b.u64(uint64(c.FirstEntry))
			b.u64(uint64(c.Entries))
		})
		b.list(len(clusters), func() {
			for _, c := range clusters {
				b.list(len(c.Columns), func() {
					for _, r := range c.Columns {
						r.put(b)
					}
				})
			}
		})
	})
}

func (r ColumnRange) put(b *builder) {
	b.list(len(r.Pages), func() {
		for _, p := range r.Pages {
			if p.HasChecksum {
				b.u32(uint32(-p.Elements))
			} else {
				b.u32(uint32(p.Elements))
			}
			b.locator(p.Locator)
		}
		b.u64(uint64(r.FirstElement))
		if r.FirstElement >= 0 {
			b.u32(r.Compression)
		}
	})
}
