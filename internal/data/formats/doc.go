// Package formats has the one table of file formats, each with its reader and its writer. The input
// service, output streams and `athrun inspect` know the formats only through it.
//
// To add a format, give it a folder in internal/data, with a reader that makes a columnar.Table and a
// writer that takes a records.Table. Then add its row to table.go.
package formats
