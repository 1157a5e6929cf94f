// Package parquetreader reads Parquet files, with a column for each leaf of the schema.
//
// parquet-go decodes the footer, the page headers and delta encoding. Pages are decoded here, because
// Parquet's checksums are optional and often absent, and parquet-go trusts what a page says of itself.
// Here each size and count is checked before memory is allocated for it, and pages before the first
// wanted entry are passed unread.
//
// That costs up to about a third more time in decoding, and is kept for what it does on damaged files. The
// figures compare it with parquet-go 0.32.1 read by whole pages into the same vectors.
//
// BenchmarkDamage changes up to 8 bytes among the pages of 2000 copies of files with checksums, and
// 2000 without. Without them, neither reader can notice damage that changes only a value.
//
//	                                     here      parquet-go
//	wrong values, with checksums         0         1
//	wrong values, without                526       596
//	panics                               0         2
//	most allocated, files under 42 kB    0.3 MiB   1483 MiB
//
// BenchmarkRead gives the CPU time to open a file and decode its 32-bit and 64-bit columns. These are
// medians of three runs on a busy virtual AMD EPYC, and vary by about a tenth.
//
//	                                     here      parquet-go
//	1000 CMS events                      1.6 ms    1.6 ms
//	300,000 generated events, snappy     16 ms     15 ms
//	the same, zstd                       19 ms     14 ms
package parquetreader
