// Package adl holds the eight benchmark queries that IRIS-HEP set for analysis description
// languages, one algorithm each, from the simplest to a search over combinations in a kernel.
//
// Stored values are widened to float64 first. Where candidates tie, the first in index order wins.
package adl

//go:generate go run github.com/athrun/athrun/kernel/gen
