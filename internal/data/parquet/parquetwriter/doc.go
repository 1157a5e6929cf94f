// Package parquetwriter writes an output stream's table as Parquet, with a row group for each
// cluster, so that the bytes depend on the rows alone.
//
// parquet-go encodes the footer, the page headers and the levels, and compresses. Pages are made here,
// because its writer takes whole rows at 24 bytes for each value, and so needs over 30 times the size of
// a large event. Here a page may end within a row.
package parquetwriter
