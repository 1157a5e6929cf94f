package rntuple

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/athrun/athrun/internal/data/columnar"
	"github.com/athrun/athrun/internal/data/rntuple/descriptor"
	"github.com/athrun/athrun/internal/data/rntuple/rntuplereader"
	"github.com/athrun/athrun/internal/data/root/rootreader"
)

func anchorOf(data []byte) ([]byte, error) {
	file, err := rootreader.Open(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, err
	}
	object, err := file.FindTree("")
	if err != nil {
		return nil, err
	}
	return file.Payload(object)
}

func readFile(data []byte) (map[string]*columnar.Vector, error) {
	anchor, err := anchorOf(data)
	if err != nil {
		return nil, err
	}
	table, err := rntuplereader.Open(bytes.NewReader(data), int64(len(data)), anchor)
	if err != nil {
		return nil, err
	}
	return read(table, 0, table.Entries(), 300)
}

func TestEveryDamagedByteIsNoticedOrHarmless(t *testing.T) {
	data := content(t, "testdata/zlib.root")
	sound, err := readFile(data)
	check(t, err)
	causes := map[string]int{}
	for at := range data {
		damaged := slices.Clone(data)
		damaged[at] ^= 1 << (at % 8)
		got, err := readFile(damaged)
		if err == nil && !reflect.DeepEqual(got, sound) {
			t.Errorf("damage at byte %d gives other values and no error", at)
		}
		for _, part := range []string{"its header", "its footer", "page list of cluster group 0", "page list of cluster group 1", "field list: cannot read from entry 100: the page at byte"} {
			if err != nil && strings.Contains(err.Error(), part) {
				causes[part]++
			}
		}
	}
	if len(causes) != 5 {
		t.Errorf("the errors name only %v", causes)
	}
}

// A draft is an RNTuple of one cluster group with no compression and no page checksums, for a test to change.
type draft struct {
	descriptor.Schema
	clusters []descriptor.Cluster
	pages    []byte
	// patch, unless it is nil, changes envelope 0, 1 or 2 before its checksum is worked out.
	patch func(envelope int, data []byte)
}

func (d *draft) open() (*rntuplereader.Table, error) {
	file := slices.Clone(d.pages)
	put := func(number int, envelope []byte) (descriptor.Link, uint64) {
		if d.patch != nil {
			envelope = envelope[:len(envelope)-descriptor.ChecksumBytes]
			d.patch(number, envelope)
			envelope = descriptor.Seal(envelope)
		}
		at := descriptor.Locator{Offset: int64(len(file)), Size: int64(len(envelope))}
		file = append(file, envelope...)
		return descriptor.Link{Locator: at, Length: at.Size}, descriptor.EnvelopeChecksum(envelope)
	}
	header, checksum := put(0, descriptor.Header{Schema: d.Schema}.Envelope())
	group := descriptor.ClusterGroup{Clusters: len(d.clusters)}
	for _, c := range d.clusters {
		group.Entries += c.Entries
	}
	group.PageList, _ = put(1, descriptor.PageListEnvelope(d.clusters, checksum))
	footer, _ := put(2, descriptor.Footer{Groups: []descriptor.ClusterGroup{group}}.Envelope(checksum))
	return rntuplereader.Open(bytes.NewReader(file), int64(len(file)), descriptor.Anchor{Header: header, Footer: footer}.Bytes())
}

func draftOf(t testing.TB, path string) *draft {
	data := content(t, path)
	unpack := func(at descriptor.Locator, length int64) []byte {
		plain, err := rootreader.Decompress(new([]byte), data[at.Offset:][:at.Size], int(length))
		check(t, err)
		return plain
	}
	record, err := anchorOf(data)
	check(t, err)
	anchor, err := descriptor.ParseAnchor(record)
	check(t, err)
	envelope := unpack(anchor.Header.Locator, anchor.Header.Length)
	header, err := descriptor.ParseHeader(envelope)
	check(t, err)
	checksum := descriptor.EnvelopeChecksum(envelope)
	footer, err := descriptor.ParseFooter(unpack(anchor.Footer.Locator, anchor.Footer.Length), checksum)
	check(t, err)
	check(t, header.Extend(footer.Extension))
	d := &draft{Schema: header.Schema}
	for _, group := range footer.Groups {
		clusters, err := descriptor.ParsePageList(unpack(group.PageList.Locator, group.PageList.Length), checksum, group)
		check(t, err)
		d.clusters = append(d.clusters, clusters...)
	}
	for _, cluster := range d.clusters {
		for id, r := range cluster.Columns {
			for i, p := range r.Pages {
				r.Pages[i] = d.addPage(p.Elements, unpack(p.Locator, (int64(p.Elements)*int64(d.Columns[id].Bits)+7)/8))
			}
		}
	}
	return d
}

func (d *draft) addPage(elements int32, data []byte) descriptor.Page {
	d.pages = append(d.pages, data...)
	return descriptor.Page{Elements: elements, Locator: descriptor.Locator{Offset: int64(len(d.pages) - len(data)), Size: int64(len(data))}}
}

// listDraft has a field x that is a std::vector<std::int8_t>, with these offsets and three values.
func listDraft(ends ...int64) *draft {
	d := new(draft)
	d.Fields = []descriptor.Field{{Name: "x", Role: descriptor.Collection}, {Name: "_0", Type: "std::int8_t"}}
	d.Columns = []descriptor.Column{{Encoding: descriptor.Index64, Bits: 64}, {Encoding: descriptor.Int8, Bits: 8, Field: 1}}
	var offsets []descriptor.Page
	for page := range slices.Chunk(ends, 2) {
		data, _ := binary.Append(nil, binary.LittleEndian, page)
		offsets = append(offsets, d.addPage(int32(len(page)), data))
	}
	d.clusters = []descriptor.Cluster{{Entries: int64(len(ends)), Columns: []descriptor.ColumnRange{
		{Pages: offsets}, {Pages: []descriptor.Page{d.addPage(3, []byte{1, 2, 3})}},
	}}}
	return d
}

// outcome gives the first column's values, or the reason why there are none.
func (d *draft) outcome() string {
	table, err := d.open()
	if err != nil {
		return err.Error()
	}
	c := table.Columns()[0]
	vectors, err := read(table, 0, table.Entries(), 1)
	if err != nil || c.Problem != "" {
		return fmt.Sprint(c.Problem, err)
	}
	return fmt.Sprint(list(vectors[c.Name].Len(), vectors[c.Name].Value))
}

func TestUnusualAndFalseDescriptions(t *testing.T) {
	changed := func(change func(*draft)) *draft {
		d := listDraft(1, 3)
		change(d)
		return d
	}
	nest := func(depth int, role descriptor.Role, name string) *draft {
		return changed(func(d *draft) {
			for range depth {
				d.Fields = append(d.Fields, descriptor.Field{Name: name, Role: role, Parent: len(d.Fields) + 1, IsArray: role == descriptor.Plain, Length: 1})
			}
			d.Fields[0].Parent = 2
			d.Fields[len(d.Fields)-1].Parent--
		})
	}
	flag := func(envelope int, flags byte) *draft {
		return changed(func(d *draft) {
			d.patch = func(number int, data []byte) {
				if number == envelope {
					data[8] ^= flags
				}
			}
		})
	}
	for i, c := range []struct {
		*draft
		want string
	}{
		{listDraft(1, 3), "[[1] [2 3]]"},
		{listDraft(2, 1), "field x: cannot read from entry 0: the page at byte 0: its offsets are out of order"},
		{listDraft(1, 3, 2), "from entry 2: its offsets are out of order"},
		{listDraft(-1), "out of order"},
		{listDraft(1, 4), "fewer elements than its offsets say"},
		{listDraft(1 << 40), "over the limit of 256 MiB"},
		{flag(0, 1), "[[1] [2 3]]"},
		{flag(0, 4), "its header: it needs feature 2, from a later version"},
		{flag(2, 2), "its footer: it needs feature 1"},
		{flag(1, 1), "it belongs to another header"},
		{nest(30, descriptor.Plain, "_0"), "[[[[1]]]]"},
		{nest(40, descriptor.Plain, "_0"), "nested more than 32 deep"},
		{nest(100_000, descriptor.Record, "a"), "nested more than 64 deep"},
		{nest(60, descriptor.Record, strings.Repeat("a", 50_000)), "names of its fields are over the limit of 64 MiB"},
		{changed(func(d *draft) { d.clusters[0].Entries = 3 }), "it has 2 elements for the cluster's 3 entries"},
		{changed(func(d *draft) { d.clusters[0].Entries, d.Columns[0].FirstElement = 3, 1 }), "[[] [1] [2 3]]"},
		{changed(func(d *draft) { d.clusters[0].FirstEntry = 1 }), "not those that the footer gives"},
		{changed(func(d *draft) { d.Columns[1].FirstElement = 1 }), "added late to a collection"},
		{changed(func(d *draft) { d.Columns[1].Encoding = 0x77 }), "column type 0x77 is from a later version"},
		{changed(func(d *draft) { d.Columns[1].Bits = 0 }), "cannot have 0 bits"},
		{changed(func(d *draft) { d.Columns[0].Encoding = descriptor.Real64 }), "columns do not fit its type"},
		{changed(func(d *draft) { d.Columns[1].Field = 2 }), "a field that is not there"},
		{changed(func(d *draft) { d.Fields[1].Role = 9 }), "kind of field from a later version"},
		{changed(func(d *draft) { d.Fields[1].Type = "std::int64_t" }), "[[1] [2 3]]"},
		{changed(func(d *draft) { d.Fields[0].Type = "std::optional<std::int8_t>" }), "an optional has several values"},
		{changed(func(d *draft) { d.Fields[1].IsArray, d.Fields[1].Length = true, 1<<62 }), "over the limit of 256 MiB"},
		{changed(func(d *draft) { d.clusters[0].Columns[1].Pages[0].Offset = 1 << 62 }), "outside the file"},
		{changed(func(d *draft) { d.clusters[0].Columns[1].Pages[0].Elements = 1<<31 - 1 }), "over the limit of 1 GiB"},
		{changed(func(d *draft) { // ROOT has no way to write this encoding.
			d.Fields[1].Type, d.Columns[1].Encoding, d.Columns[1].Bits = "float", descriptor.SplitReal16, 16
			d.clusters[0].Columns[1].Pages[0] = d.addPage(3, []byte{0, 1, 0, 0xc1, 0, 0x7c})
		}), "[[-2.5] [5.9604645e-08 +Inf]]"},
	} {
		if got := c.outcome(); !strings.Contains(got, c.want) {
			t.Errorf("case %d gives %.200s, want %s", i, got, c.want)
		}
	}
}

func TestAnchor(t *testing.T) {
	anchor, err := anchorOf(content(t, typesFile))
	check(t, err)
	const members = 6
	anchor[members+1] = 0 // the epoch of ROOT's experimental releases
	if _, err := descriptor.ParseAnchor(anchor); err == nil || !strings.Contains(err.Error(), "checksum") {
		t.Errorf("got %v", err)
	}
	end := len(anchor) - descriptor.ChecksumBytes
	binary.BigEndian.PutUint64(anchor[end:], descriptor.Checksum(anchor[members:end]))
	if _, err := descriptor.ParseAnchor(anchor); err == nil || !strings.Contains(err.Error(), "version 0.0 of the format") {
		t.Errorf("got %v", err)
	}
}

// readPatched changes what checksums would otherwise protect: one of the three envelopes, or the pages.
// It panics if the columns that it then reads are malformed.
func (d draft) readPatched(part uint8, at uint32, patch []byte) error {
	d.pages = slices.Clone(d.pages)
	d.patch = func(number int, data []byte) {
		if number == int(part%4) {
			copy(data[int(at)%len(data):], patch)
		}
	}
	d.patch(3, d.pages)
	table, err := d.open()
	// A job would not take so many entries at once if they were large.
	if err == nil && !slices.ContainsFunc(table.Columns(), func(c columnar.Column) bool { return c.Bytes > 1<<24 }) {
		_, err = read(table, int64(at)%min(table.Entries()+1, 2), min(table.Entries(), 300), 100)
	}
	return err
}

func TestFalseBytesUnderSoundChecksums(t *testing.T) {
	const tries = 400
	sound, rng, refused := draftOf(t, typesFile), rand.New(rand.NewPCG(1, 2)), 0
	for i := range tries {
		if sound.readPatched(uint8(i), rng.Uint32(), []byte{byte(rng.Uint32() >> rng.IntN(32))}) != nil {
			refused++
		}
	}
	if refused < tries/10 || refused == tries {
		t.Errorf("%d of %d were refused", refused, tries)
	}
}

func FuzzRead(f *testing.F) {
	sound := draftOf(f, typesFile)
	for part := range uint8(4) {
		f.Add(part, uint32(100), []byte{1})
	}
	f.Fuzz(func(_ *testing.T, part uint8, at uint32, patch []byte) { _ = sound.readPatched(part, at, patch) })
}
