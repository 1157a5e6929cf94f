package parquetreader

import "github.com/parquet-go/parquet-go/format"

// These are the parts of format.FileMetaData that reading needs. That type also insists on fields which
// sound files lack, such as the value of a key.

type footer struct {
	Schema    []format.SchemaElement `thrift:"2,required"`
	NumRows   int64                  `thrift:"3,required"`
	RowGroups []rowGroup             `thrift:"4,required"`
	Metadata  []struct {
		Key   string `thrift:"1,required"`
		Value string `thrift:"2,optional"`
	} `thrift:"5,optional"`
}

type rowGroup struct {
	Columns []columnChunk `thrift:"1,required"`
	NumRows int64         `thrift:"3,required"`
}

type columnChunk struct {
	FilePath string    `thrift:"1,optional"`
	MetaData chunkMeta `thrift:"3,optional"`
}

type chunkMeta struct {
	Type                  format.Type             `thrift:"1,required"`
	Codec                 format.CompressionCodec `thrift:"4,required"`
	NumValues             int64                   `thrift:"5,required"`
	TotalUncompressedSize int64                   `thrift:"6,required"`
	TotalCompressedSize   int64                   `thrift:"7,required"`
	DataPageOffset        int64                   `thrift:"9,required"`
	DictionaryPageOffset  int64                   `thrift:"11,optional"`
	Sizes                 struct {
		StringBytes int64 `thrift:"1,optional"`
	} `thrift:"16,optional"`
}
