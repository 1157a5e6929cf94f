package records

import (
	"encoding/binary"
	"math"

	"github.com/athrun/athrun/internal/data/columnar"
)

// MaxRowBytes is the most that one event may write to one stream.
const MaxRowBytes = columnar.MaxEntryBytes

// Column is one column of a stream.
type Column struct {
	Name string
	Type columnar.Type
	// Counter names the branch that holds a list's lengths in a ROOT file. It is a column of 32-bit
	// integers, or else is added. Segments do not depend on it.
	Counter string
}

// AppendLength starts a list of n numbers.
func AppendLength(row []byte, n int) []byte { return binary.AppendUvarint(row, uint64(n)) }

// AppendEntries adds a vector's entries from first up to end. One entry makes a column of a row.
func AppendEntries(row []byte, v *columnar.Vector, first, end int) []byte {
	for ; ; v = v.Elem() {
		switch v.Type.Kind {
		case columnar.String, columnar.List, columnar.Array:
			start := v.Start(first)
			from := start
			for i := first; i < end; i++ {
				to := v.Start(i + 1)
				row, from = AppendLength(row, to-from), to
			}
			first, end = start, from
		case columnar.Optional:
			nulls := v.NullsIn(first, end)
			row = AppendLength(row, len(nulls))
			for _, null := range nulls {
				row = AppendLength(row, null-first)
			}
		case columnar.Record:
			for _, field := range v.Children {
				row = AppendEntries(row, field, first, end)
			}
			return row
		}
		if v.Children == nil {
			return v.BigEndian(row, first, end)
		}
	}
}

// Appender returns the function that adds one T to a row.
func Appender[T columnar.Element]() func(row []byte, x T) []byte {
	var f any
	switch be := binary.BigEndian; any(*new(T)).(type) {
	case bool:
		f = func(row []byte, x bool) []byte {
			if x {
				return append(row, 1)
			}
			return append(row, 0)
		}
	case int8:
		f = func(row []byte, x int8) []byte { return append(row, byte(x)) }
	case uint8:
		f = func(row []byte, x uint8) []byte { return append(row, x) }
	case int16:
		f = func(row []byte, x int16) []byte { return be.AppendUint16(row, uint16(x)) }
	case uint16:
		f = be.AppendUint16
	case int32:
		f = func(row []byte, x int32) []byte { return be.AppendUint32(row, uint32(x)) }
	case uint32:
		f = be.AppendUint32
	case int64:
		f = func(row []byte, x int64) []byte { return be.AppendUint64(row, uint64(x)) }
	case uint64:
		f = be.AppendUint64
	case float32:
		f = func(row []byte, x float32) []byte { return be.AppendUint32(row, math.Float32bits(x)) }
	case float64:
		f = func(row []byte, x float64) []byte { return be.AppendUint64(row, math.Float64bits(x)) }
	}
	return f.(func([]byte, T) []byte)
}
