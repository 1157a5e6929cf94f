package parquetreader

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/parquet-go/parquet-go/encoding/thrift"
)

var errCutShort = errors.New("it is cut short")

// unmarshal decodes the Thrift structure that starts data, and gives its length.
// It measures the structure first, since the decoder allocates for whatever
// length a list claims.
func unmarshal(data []byte, into any) (n int, err error) {
	const structure = 12
	m := measurer{rest: data}
	m.value(structure, 0)
	if m.err != nil {
		return 0, m.err
	}
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("%v", r)
		}
	}()
	n = len(data) - len(m.rest)
	return n, thrift.Unmarshal(new(thrift.CompactProtocol), data[:n], into)
}

// A measurer passes over values in Thrift's compact protocol.
type measurer struct {
	rest []byte
	err  error
}

func (m *measurer) fail(err error) {
	if m.err == nil {
		m.err, m.rest = err, nil
	}
}

func (m *measurer) skip(n uint64) (first byte) {
	if n > uint64(len(m.rest)) {
		m.fail(errCutShort)
	} else if n > 0 {
		first, m.rest = m.rest[0], m.rest[n:]
	}
	return first
}

func (m *measurer) varint() uint64 {
	x, n := binary.Uvarint(m.rest)
	if n <= 0 {
		m.fail(errCutShort)
		return 0
	}
	m.rest = m.rest[n:]
	return x
}

func (m *measurer) value(kind byte, depth int) {
	const maxDepth = 16
	if depth > maxDepth {
		m.fail(fmt.Errorf("it is nested more than %d deep", maxDepth))
		return
	}
	switch kind {
	case 1, 2, 3: // a boolean in a list, or a byte
		m.skip(1)
	case 4, 5, 6: // integers
		m.varint()
	case 7: // double
		m.skip(8)
	case 8: // bytes
		m.skip(m.varint())
	case 9, 10: // list, set
		header := m.skip(1)
		n := uint64(header >> 4)
		if n == 15 {
			n = m.varint()
		}
		for ; n > 0 && m.err == nil; n-- {
			m.value(header&15, depth+1)
		}
	case 12: // structure
		for field := m.skip(1); field != 0; field = m.skip(1) {
			if field>>4 == 0 {
				m.varint() // the field's number
			}
			if kind := field & 15; kind != 1 && kind != 2 { // booleans have no more bytes
				m.value(kind, depth+1)
			}
		}
	default:
		m.fail(fmt.Errorf("it has a value of the unknown type %d", kind))
	}
}
