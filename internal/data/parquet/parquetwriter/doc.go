// Package parquetwriter writes an output stream's table as Parquet, with a row group for each
// cluster, so that the bytes depend on the rows alone.
package parquetwriter
