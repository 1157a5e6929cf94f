// Package unpack decompresses one buffer into another of known size, for the
// readers of all file formats.
//
// Each function must fill dst exactly, verifies the checksum if its format has
// one, and allocates nothing on the word of the compressed data.
//
// All codecs but zlib and zstd come from libraries. Inflating is much of the work of
// reading a ROOT file, and the libraries' inflaters are streams: they read a
// byte at a time and copy through a window. Here both buffers are whole, so
// neither is needed. BenchmarkZlib inflates a basket of 100 kB; these are MB of
// output for a second of CPU time, on a virtual AMD EPYC:
//
//	unpack, in assembly  410
//	unpack, in Go        310
//	klauspost/compress   165
//	compress/zlib        105
//
// FuzzZlib holds it to the streams that compress/zlib accepts, and their contents.
//
// An RNTuple's pages are full of long runs of one byte, since they keep the high bytes of their numbers
// together. klauspost/compress copies a run a byte at a time, so BenchmarkZstd's page of offsets takes it
// over twice as long. That library still parses each frame's header
// and decodes its Huffman codes, and FuzzZstd compares the two.
package unpack
