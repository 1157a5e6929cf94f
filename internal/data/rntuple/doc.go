// Package rntuple holds the tests of the RNTuple reader and writer in the folders below it, which check
// each other and are checked by ROOT and uproot.
package rntuple
