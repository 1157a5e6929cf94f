package rootwriter

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash"
	"hash/crc32"
	"io"
	"strings"
	"sync"

	"go-hep.org/x/hep/groot/rbase"
	"go-hep.org/x/hep/groot/rvers"
)

// Every record has the form with 64-bit offsets, which ROOT reads at any size, so that files over
// 2 GB take no path of their own.
const (
	fileVersion      = 1_000_000 + rvers.ROOT
	keyVersion       = 1000 + rvers.Key
	directoryVersion = 1000 + rvers.DirectoryFile
	freeVersion      = 1001

	firstRecord    = 100
	directoryBytes = 60
	date           = 1<<22 | 1<<17 // 1 January 1995, the earliest that ROOT has
	fileName       = "athrun.root"

	// MaxName bounds names and titles in keys, whose whole length has 15 bits.
	MaxName = 4096
)

var be = binary.BigEndian

// File is a ROOT file being written. After an error every method does nothing, and Close reports it.
type File struct {
	out         io.WriterAt
	end         int64
	digest      hash.Hash // of the records' checksums; it gives the UUID
	compressor  Compressor
	directories []*directory // the top one first
	byPath      map[string]*directory
	classes     []string // whose streamer information is needed
	err         error
}

type directory struct {
	key       key
	nameBytes int // from the key's start to the directory's record
	keys      []key
}

// key is the header of a record.
type key struct {
	class, name, title string
	extra              []byte // a basket's own header, which counts as part of its key
	seek, parent       int64
	stored, raw        int // bytes of the contents
}

func appendString(b []byte, s string) []byte {
	if len(s) < 255 {
		return append(append(b, byte(len(s))), s...)
	}
	return append(be.AppendUint32(append(b, 255), uint32(len(s))), s...)
}

func (k *key) size() int {
	return 34 + len(appendString(appendString(appendString(nil, k.class), k.name), k.title)) + len(k.extra)
}

func (k *key) appendTo(b []byte) []byte {
	size := k.size()
	b = be.AppendUint32(b, uint32(size+k.stored))
	b = be.AppendUint16(b, keyVersion)
	b = be.AppendUint32(b, uint32(k.raw))
	b = be.AppendUint32(b, date)
	b = be.AppendUint16(b, uint16(size))
	b = be.AppendUint16(b, 1) // the cycle
	b = be.AppendUint64(b, uint64(k.seek))
	b = be.AppendUint64(b, uint64(k.parent))
	return append(appendString(appendString(appendString(b, k.class), k.name), k.title), k.extra...)
}

// Create starts a file in out, which must be empty.
func Create(out io.WriterAt, compression Compression) *File {
	f := &File{out: out, end: firstRecord, digest: sha256.New(), compressor: Compressor{method: compression}}
	top := &directory{key: key{class: "TFile", name: fileName}}
	names := appendString(appendString(nil, fileName), "")
	top.nameBytes = top.key.size() + len(names)
	f.appendPlain(&top.key, append(names, make([]byte, directoryBytes)...))
	f.directories, f.byPath = []*directory{top}, map[string]*directory{"": top}
	return f
}

func (f *File) fail(err error) {
	if f.err == nil {
		f.err = err
	}
}

func (f *File) writeAt(b []byte, at int64) {
	if f.err == nil {
		_, f.err = f.out.WriteAt(b, at)
	}
}

// appendRecord writes a record at the end of the file. k.raw is already set.
func (f *File) appendRecord(k *key, stored []byte) {
	f.writeAt(stored, f.end+int64(k.size()))
	f.endRecord(k, len(stored), crc32.ChecksumIEEE(stored))
}

// endRecord writes the key of the last record, whose contents are in their place.
func (f *File) endRecord(k *key, stored int, checksum uint32) {
	k.seek, k.stored = f.end, stored
	head := k.appendTo(nil)
	f.writeAt(head, f.end)
	f.digest.Write(be.AppendUint32(be.AppendUint32(nil, crc32.ChecksumIEEE(head)), checksum))
	f.end += int64(len(head) + stored)
}

func (f *File) appendPlain(k *key, contents []byte) {
	k.raw = len(contents)
	f.appendRecord(k, contents)
}

// appendObject writes a record whose contents stream writes.
func (f *File) appendObject(k *key, stream func(*buffer)) {
	w := newBuffer(k.size())
	stream(w)
	f.fail(w.Err())
	k.raw = w.size()
	if k.raw >= 1<<30 {
		f.fail(fmt.Errorf("%s is over ROOT's limit of 1 GiB for one object", k.name))
	}
	shortened := f.compressor.method != None && f.appendBlocks(k, w.contents(), true)
	if !shortened {
		f.appendBlocks(k, w.contents(), false)
	}
}

// appendBlocks writes a record a block at a time. It gives up, and reports false, where Compress would.
func (f *File) appendBlocks(k *key, contents io.Reader, compress bool) bool {
	room := make([]byte, min(k.raw, maxBlock))
	var packed []byte
	var checksum uint32
	stored := 0
	for left := k.raw; left > 0 && f.err == nil; left -= len(room) {
		block := room[:min(left, len(room))]
		_, err := io.ReadFull(contents, block)
		if err == nil && compress {
			packed, err = f.compressor.appendBlock(packed[:0], block)
			if len(packed) > blockHeaderBytes+maxBlock || stored+len(packed) >= k.raw {
				return false
			}
			block = packed
		}
		f.fail(err)
		f.writeAt(block, f.end+int64(k.size()+stored))
		stored, checksum = stored+len(block), crc32.Update(checksum, crc32.IEEETable, block)
	}
	f.endRecord(k, stored, checksum)
	return true
}

func splitPath(path string) (dir, name string) {
	slash := strings.LastIndexByte(path, '/')
	return path[:max(slash, 0)], path[slash+1:]
}

// directory finds or makes the directory at path.
func (f *File) directory(path string) *directory {
	if d := f.byPath[path]; d != nil {
		return d
	}
	above, name := splitPath(path)
	parent := f.directory(above)
	d := &directory{key: key{class: "TDirectory", name: name, title: name, parent: parent.key.seek}}
	d.nameBytes = d.key.size()
	f.appendPlain(&d.key, make([]byte, directoryBytes))
	parent.keys = append(parent.keys, d.key)
	f.directories, f.byPath[path] = append(f.directories, d), d
	return d
}

// put stores an object under a path, in which slashes separate directories.
func (f *File) put(path, class, title string, stream func(*buffer)) {
	above, name := splitPath(path)
	d := f.directory(above)
	k := key{class: class, name: name, title: title[:min(len(title), MaxName)], parent: d.key.seek}
	f.appendObject(&k, stream)
	d.keys = append(d.keys, k)
	f.classes = append(f.classes, class)
}

// PutText stores text as a TObjString.
func (f *File) PutText(path, text string) {
	f.put(path, "TObjString", "", func(w *buffer) { w.WriteObject(rbase.NewObjString(text)) })
}

// streamersMu guards groot's shared streamer information, which changes itself while it is written.
var streamersMu sync.Mutex

// Close completes the file. It does not close the writer.
func (f *File) Close() error {
	info := key{class: "TList", name: "StreamerInfo", title: "Doubly linked list", parent: firstRecord}
	streamers, err := streamerList(f.classes)
	f.fail(err)
	if f.err != nil {
		return f.err
	}
	f.appendObject(&info, func(w *buffer) {
		streamersMu.Lock()
		defer streamersMu.Unlock()
		w.WriteObject(streamers)
	})
	for _, d := range f.directories {
		f.closeDirectory(d)
	}

	free := key{class: "TFile", name: fileName, parent: firstRecord}
	const freeBytes, stride = 18, 2_000_000_000
	end := f.end + int64(free.size()) + freeBytes
	f.appendPlain(&free, be.AppendUint64(be.AppendUint64(be.AppendUint16(nil, freeVersion), uint64(end)), uint64(end/stride+2)*stride))

	b := be.AppendUint32(be.AppendUint32([]byte("root"), fileVersion), firstRecord)
	b = be.AppendUint64(be.AppendUint64(b, uint64(f.end)), uint64(free.seek))
	b = be.AppendUint32(be.AppendUint32(b, uint32(free.size()+free.stored)), 1)
	b = append(be.AppendUint32(b, uint32(f.directories[0].nameBytes)), 8)
	b = be.AppendUint32(b, uint32(f.compressor.method))
	b = be.AppendUint32(be.AppendUint64(b, uint64(info.seek)), uint32(info.size()+info.stored))
	f.writeAt(f.appendUUID(b), 0)
	return f.err
}

func (f *File) appendUUID(b []byte) []byte {
	return append(be.AppendUint16(b, rvers.UUID), f.digest.Sum(nil)[:16]...)
}

// closeDirectory writes the list of keys, and the record that points to it.
func (f *File) closeDirectory(d *directory) {
	keys := be.AppendUint32(nil, uint32(len(d.keys)))
	for _, k := range d.keys {
		keys = k.appendTo(keys)
	}
	list := key{class: d.key.class, name: d.key.name, title: d.key.title, parent: d.key.seek}
	f.appendPlain(&list, keys)

	b := be.AppendUint32(be.AppendUint32(be.AppendUint16(nil, directoryVersion), date), date)
	b = be.AppendUint32(be.AppendUint32(b, uint32(list.size()+list.stored)), uint32(d.nameBytes))
	for _, seek := range []int64{d.key.seek, d.key.parent, list.seek} {
		b = be.AppendUint64(b, uint64(seek))
	}
	f.writeAt(f.appendUUID(b), d.key.seek+int64(d.nameBytes))
}
