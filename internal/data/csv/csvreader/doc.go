// Package csvreader reads tables of numbers and words from text, as people and their
// spreadsheets save them.
//
// The delimiter, the header line and the decimal mark are worked out from the
// file. Open reads it once through to count its rows and find each column's
// type, so that a bad cell is reported, with its line, before the first event.
package csvreader
