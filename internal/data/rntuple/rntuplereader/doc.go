// Package rntuplereader reads an RNTuple in a ROOT file as a columnar.Table. No Go library reads
// version 1 of the format.
//
// Each leaf of the tree of fields is a column of the table, named by the members on the way to it. So
// the field std::vector<Muon> Muon gives Muon.pt and Muon.eta, both lists of numbers. That way down is a
// path of steps (fields.go), and each step that has data reads one of the RNTuple's own columns with a
// cursor (decoder.go, cursor.go).
//
// The decoders of one call of Decoders share a plan for each cluster (plan.go). It reads
// neighbouring pages together, and decompresses a page once however many columns use it, as all the
// members of a collection use its offsets.
package rntuplereader
