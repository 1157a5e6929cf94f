// Package columnar is the one model of event data that all file formats are
// read into: named columns of numbers, with one number or one list per entry.
//
// The readers that package formats lists share this model, so that
// type checks, widening and read-ahead are written once.
package columnar
