// Package parquetreader reads the flat and list columns of Parquet files.
//
// parquet-go decodes the footer, the page headers and delta encoding. The walk
// over pages is done here, because Parquet's checksums are optional and often
// absent: each size in a page is checked against the footer before memory is
// allocated for it, and pages before the first wanted entry are passed unread.
package parquetreader
