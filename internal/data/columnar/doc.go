// Package columnar is the one model of event data that all file formats are read into and written from.
//
// A table has named columns, and a column's type is a tree: a number, a string, or a list, fixed array,
// record or optional of other types. A Vector holds entries of a column in the same tree, with the numbers
// of each leaf side by side.
//
// Where a format stores the fields of a record apart, its reader gives a column for each, with a dotted
// name and the lists around it: Muon.pt is a list of numbers. A job then decodes only what it reads. A column
// is a record where the fields can only be decoded together. Algorithms read both alike.
//
// The readers that package formats lists share this model, so that
// type checks, widening and read-ahead are written once.
package columnar
