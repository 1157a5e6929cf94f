package rootwriter

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
)

// Compression is ROOT's code for an algorithm and a level.
type Compression int32

// The compressions that can be written.
const (
	None Compression = 0
	Zlib Compression = 101
	Zstd Compression = 501
)

// Compressor keeps an algorithm's state from one record to the next. One goroutine owns it.
type Compressor struct {
	method Compression
	zlib   *zlib.Writer
	zstd   *zstd.Encoder
}

// NewCompressor returns one for a method.
func NewCompressor(method Compression) *Compressor { return &Compressor{method: method} }

// The sizes in a block's header have 24 bits.
const maxBlock, blockHeaderBytes = 1<<24 - 1, 9

// Compress appends data to out as ROOT's blocks, or as it is if they would be no shorter.
func (c *Compressor) Compress(out, data []byte) (_ []byte, err error) {
	start := len(out)
	if c.method == None || len(data) == 0 {
		return append(out, data...), nil
	}
	if len(data) > maxBlock { // growing by steps would leave several times as much behind
		out = slices.Grow(out, len(data)+len(data)/64)
	}
	for block := range slices.Chunk(data, maxBlock) {
		at := len(out)
		out, err = c.appendBlock(out, block)
		if err != nil {
			return nil, err
		}
		if len(out)-at > blockHeaderBytes+maxBlock || len(out)-start >= len(data) {
			return append(out[:start], data...), nil
		}
	}
	return out, nil
}

// appendBlock appends one block, which is of no use if it holds more than maxBlock.
func (c *Compressor) appendBlock(out, data []byte) ([]byte, error) {
	at := len(out)
	out, err := c.block(out, data)
	if err != nil {
		return nil, fmt.Errorf("compressing: %w", err)
	}
	size := len(out) - at - blockHeaderBytes
	for i := range 3 {
		out[at+3+i], out[at+6+i] = byte(size>>(8*i)), byte(len(data)>>(8*i))
	}
	return out, nil
}

// block appends a header, with room for the two sizes, and the compressed data.
func (c *Compressor) block(out, data []byte) (_ []byte, err error) {
	if c.method == Zstd {
		if c.zstd == nil {
			c.zstd, err = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1),
				zstd.WithAllLitEntropyCompression(true))
			if err != nil {
				return nil, err
			}
		}
		return c.zstd.EncodeAll(data, append(out, "ZS\x01......"...)), nil
	}
	buffer := bytes.NewBuffer(append(out, "ZL\x08......"...))
	if c.zlib != nil {
		c.zlib.Reset(buffer)
	} else {
		c.zlib, err = zlib.NewWriterLevel(buffer, zlib.BestSpeed)
		if err != nil {
			return nil, err
		}
	}
	if _, err = c.zlib.Write(data); err == nil {
		err = c.zlib.Close()
	}
	return buffer.Bytes(), err
}
