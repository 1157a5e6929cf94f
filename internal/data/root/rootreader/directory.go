package rootreader

import (
	"bytes"
	"errors"
	"fmt"
	"math"
)

// maxDirectories bounds the search for trees.
const maxDirectories = 10000

// Recovered reports whether the writer never closed the file, so that its
// objects are the last that were saved.
func (f *File) Recovered() bool { return f.scanned != nil }

// A directory is a record of the file, with its description after the key.
type directory struct {
	prefix              string
	record, description int64
}

func (k key) isDirectory() bool {
	return string(k.class) == "TDirectory" || string(k.class) == "TDirectoryFile"
}

// A description says where a directory's record and its list of keys are.
type description struct {
	self, list int64
	listLen    int
}

const descriptionLen = 42

func (b *buffer) description() (d description) {
	wide := b.i16() > 1000
	b.skip(8) // dates
	d.listLen = b.i32()
	b.skip(4)
	d.self = b.seek(wide)
	b.seek(wide) // its parent
	d.list = b.seek(wide)
	return d
}

// readDirectories lists the objects. The top directory is the record at begin.
func (f *File) readDirectories(begin, nameLen int64) error {
	queue := []directory{{"", begin, begin + nameLen}}
	seen := map[int64]bool{}
	for i := 0; i < len(queue); i++ {
		dir := queue[i]
		if seen[dir.record] {
			return errors.New("a directory contains itself")
		}
		if i == maxDirectories {
			return fmt.Errorf("there are more than %d directories", maxDirectories)
		}
		seen[dir.record] = true
		keys, err := f.keysOf(dir)
		if err != nil {
			return err
		}
		for _, k := range latestCycles(keys) {
			o := Object{Path: dir.prefix + string(k.name), Class: string(k.class), key: k}
			if k.isDirectory() {
				queue = append(queue, directory{o.Path + "/", k.seek, k.seek + int64(k.keyLen)})
			} else {
				f.objects = append(f.objects, o)
			}
		}
	}
	return nil
}

// keysOf lists a directory. ROOT writes the list when it saves the directory,
// which it may never do for an empty one, and does for the top one on closing.
func (f *File) keysOf(dir directory) ([]key, error) {
	if f.Recovered() {
		return f.scanned[dir.record], nil
	}
	data, err := f.read(nil, dir.description, descriptionLen)
	if err != nil {
		return nil, err
	}
	b := buffer{data: data}
	switch d := b.description(); {
	case d.list != 0:
		return f.readKeys(d.list, d.listLen)
	case d.self != dir.record || d.listLen != 0:
		return nil, errors.New("it has lost its list of keys")
	case dir.prefix != "":
		return nil, nil
	}
	f.scanned, err = f.scan(dir.record)
	return f.scanned[dir.record], err
}

func (f *File) readKeys(at int64, size int) (keys []key, err error) {
	data, err := f.read(nil, at, size)
	if err != nil {
		return nil, err
	}
	b := buffer{data: data}
	if b.key().keyLen <= 0 {
		return nil, errors.New("its list of keys has no header")
	}
	for n := b.i32(); n > 0 && b.err == nil; n-- {
		k := b.key()
		if k.keyLen <= 0 || k.size < k.keyLen {
			b.fail("a key has an impossible length")
		}
		keys = append(keys, k)
	}
	return keys, b.err
}

// scan finds the keys of a file without lists, by stepping from each record to
// the next. It ends at the first that was not written whole.
func (f *File) scan(begin int64) (keys map[int64][]key, err error) {
	const longestKey = math.MaxInt16 + descriptionLen
	keys = map[int64][]key{}
	var window []byte
	var start int64 // of the window
	for at := begin; at < f.size; {
		if start+int64(len(window)) < min(at+longestKey, f.size) {
			start = at
			window, err = f.read(window, at, int(min(2*longestKey, f.size-at)))
			if err != nil {
				return nil, err
			}
		}
		b := buffer{data: window[at-start:]}
		k := b.key()
		if k.size < 0 { // a gap, where a record was deleted
			at -= int64(k.size)
			continue
		}
		if b.err != nil || k.seek != at || k.keyLen <= 0 || k.size < k.keyLen || int64(k.size) > f.size-at {
			break
		}
		at += int64(k.size)
		// A directory's list of keys has the class of a directory too.
		isList := k.isDirectory() && b.description().self != k.seek
		isStreamers := string(k.class) == "TList" && string(k.name) == "StreamerInfo"
		isData := string(k.class) == "TBasket" || string(k.class) == "RBlob"
		if !isData && string(k.class) != "TFile" && !isList && !isStreamers {
			k.class, k.name = bytes.Clone(k.class), bytes.Clone(k.name)
			keys[k.directory] = append(keys[k.directory], k)
		}
	}
	return keys, nil
}

// latestCycles keeps one key of each name.
func latestCycles(keys []key) (latest []key) {
	place := map[string]int{}
	for _, k := range keys {
		if i, ok := place[string(k.name)]; !ok {
			place[string(k.name)] = len(latest)
			latest = append(latest, k)
		} else if k.cycle > latest[i].cycle {
			latest[i] = k
		}
	}
	return latest
}
