// Package descriptor reads and writes the metadata of an RNTuple, ROOT's successor to the TTree: its
// anchor, and the envelopes that list its fields, columns, clusters and pages.
//
// It follows version 1.0 of the RNTuple Binary Format Specification, and uses its words. A field is a
// node in the tree of C++ types. A column is a sequence of elements of one encoding, and belongs to a
// field. A cluster has all the pages of some consecutive entries.
//
// Every checksum is verified, and no count is believed beyond the bytes that are present. As the
// specification asks, whatever a later version appends to a frame or an envelope is passed over.
package descriptor
