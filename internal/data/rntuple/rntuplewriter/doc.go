// Package rntuplewriter stores a stream's rows as an RNTuple, in bytes that depend on the rows alone.
//
// Types are written as the C++ types that need no dictionary: numbers, std::string, std::vector,
// std::array, std::optional, and records and collections that have no type. A field's name cannot hold
// a dot, so the columns Muon.pt and Muon.eta become the members of a field Muon.
package rntuplewriter
