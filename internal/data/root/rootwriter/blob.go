package rootwriter

// This file has what an RNTuple needs of the ROOT file around it.

// Compression is what the file was created with.
func (f *File) Compression() Compression { return f.compressor.method }

// Err is the first error so far, which Close also reports.
func (f *File) Err() error { return f.err }

// Compress gives data as a record would store it.
func (f *File) Compress(data []byte) []byte {
	stored, err := f.compressor.Compress(nil, data)
	f.fail(err)
	return stored
}

func blobKey() *key { return &key{class: "RBlob", parent: firstRecord} }

// NextBlob says where PutBlob would now put its data.
func (f *File) NextBlob() int64 { return f.end + int64(blobKey().size()) }

// PutBlob stores under 1 GiB as it is, in a record that no directory lists, and says where the data starts.
func (f *File) PutBlob(data []byte) int64 {
	at := f.NextBlob()
	f.appendPlain(blobKey(), data)
	return at
}

// PutRaw stores a serialised object in the top directory. Its readers must know the class by heart.
func (f *File) PutRaw(name, class string, contents []byte) {
	top := f.directories[0]
	k := key{class: class, name: name, parent: top.key.seek}
	f.appendPlain(&k, contents)
	top.keys = append(top.keys, k)
}
