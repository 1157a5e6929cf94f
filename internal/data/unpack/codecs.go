package unpack

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"math/bits"
	"slices"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/pierrec/lz4/v4"
	"github.com/ulikunitz/xz"
)

// The errors that all the formats share.
var (
	ErrSize     = errors.New("the data is not of the size that its header gives")
	ErrChecksum = errors.New("the checksum does not match")
)

// LZ4 decompresses a bare LZ4 block.
func LZ4(dst, src []byte) error {
	n, err := lz4.UncompressBlock(src, dst)
	if err == nil && n != len(dst) {
		return ErrSize
	}
	return err
}

// HadoopLZ4 decompresses Parquet's older LZ4, which has no description. Hadoop puts the plain and the
// packed size before each block, and early versions of Arrow wrote one bare block.
func HadoopLZ4(dst, src []byte) error {
	const headerLen = 8
	out, in := dst, src
	for len(in) >= headerLen {
		plain, packed := int(binary.BigEndian.Uint32(in)), int(binary.BigEndian.Uint32(in[4:]))
		if plain > len(out) || packed > len(in)-headerLen || LZ4(out[:plain], in[headerLen:][:packed]) != nil {
			break
		}
		out, in = out[plain:], in[headerLen+packed:]
	}
	if len(out) == 0 && len(in) == 0 {
		return nil
	}
	return LZ4(dst, src)
}

// Snappy decompresses a bare Snappy block.
func Snappy(dst, src []byte) error {
	if n, err := snappy.DecodedLen(src); err != nil || n != len(dst) {
		return ErrSize
	}
	_, err := snappy.Decode(dst, src)
	return err
}

// Gzip decompresses a gzip stream.
func Gzip(dst, src []byte) error {
	r, err := gzip.NewReader(bytes.NewReader(src))
	if err != nil {
		return err
	}
	return drain(dst, r)
}

// Brotli decompresses a Brotli stream.
func Brotli(dst, src []byte) error { return drain(dst, brotli.NewReader(bytes.NewReader(src))) }

// XZ decompresses an xz stream of one block.
func XZ(dst, src []byte) error {
	dictionary := 1 << max(bits.Len(uint(len(dst))), 12)
	head, err := shrinkDictionary(src, dictionary)
	if err != nil {
		return err
	}
	stream := io.MultiReader(bytes.NewReader(head), bytes.NewReader(src[len(head):]))
	r, err := xz.ReaderConfig{DictCap: dictionary, SingleStream: true}.NewReader(stream)
	if err != nil {
		return err
	}
	return drain(dst, r)
}

// drain fills dst from a stream and reads on to its end, which is where the
// checksum is verified.
func drain(dst []byte, r io.Reader) error {
	if _, err := io.ReadFull(r, dst); err != nil {
		return err
	}
	var extra [1]byte
	if n, err := io.ReadFull(r, extra[:]); n != 0 {
		return ErrSize
	} else if !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

// shrinkDictionary returns the headers of an xz stream, changed to ask for a
// dictionary of at most size bytes, a power of two. The decoder allocates what
// they ask for, which can be 64 MiB for each small basket of a sound file.
func shrinkDictionary(src []byte, size int) ([]byte, error) {
	const streamHeaderLen = 12
	if len(src) <= streamHeaderLen || src[streamHeaderLen] == 0 {
		return nil, ErrSize
	}
	end := streamHeaderLen + 4*(int(src[streamHeaderLen])+1)
	if end > len(src) {
		return nil, ErrSize
	}
	head := slices.Clone(src[:end])
	block, sum := head[streamHeaderLen:end-4], head[end-4:]
	if crc32.ChecksumIEEE(block) != binary.LittleEndian.Uint32(sum) {
		return nil, ErrChecksum
	}
	// The LZMA2 filter comes last, before the padding: its ID, the length of
	// its properties, and a code c for a dictionary of at least 2^(c/2+12).
	at := bytes.LastIndex(block, []byte{0x21, 1}) + 2
	if at < 2 || at >= len(block) {
		return nil, errors.New("the stream has no LZMA2 filter")
	}
	code := byte(0)
	for 1<<(code/2+12) < size {
		code += 2
	}
	block[at] = min(block[at], code)
	binary.LittleEndian.PutUint32(sum, crc32.ChecksumIEEE(block))
	return head, nil
}
