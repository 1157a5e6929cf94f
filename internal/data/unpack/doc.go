// Package unpack decompresses one buffer into another of known size, for the
// readers of all file formats.
//
// Each function must fill dst exactly, verifies the checksum if its format has
// one, and allocates nothing on the word of the compressed data.
package unpack
