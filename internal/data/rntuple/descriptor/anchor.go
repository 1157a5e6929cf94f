package descriptor

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/athrun/athrun/internal/data/unpack"
)

// An Anchor is the object in a ROOT file's directory from which an RNTuple is found.
type Anchor struct {
	Header, Footer Link
	// MaxKeySize is the size above which a page or an envelope lies in several pieces, or 0.
	MaxKeySize int64
}

// AnchorClass is the class that the directory gives for an anchor.
const AnchorClass = "ROOT::RNTuple"

// storedAnchor is big-endian, as ROOT's objects are. A byte count and a class version precede it. Its
// checksum follows, after any members that later versions add.
type storedAnchor struct {
	Epoch, Major, Minor, Patch uint16
	Header, Footer             Link
	MaxKeySize                 int64
}

const (
	epoch         = 1
	anchorPrefix  = 4 + 2
	anchorVersion = 2
	byteCountFlag = 0x40000000
)

// ParseAnchor reads the contents of an anchor's record.
func ParseAnchor(data []byte) (Anchor, error) {
	be := binary.BigEndian
	if len(data) < anchorPrefix+ChecksumBytes {
		return Anchor{}, errors.New("it is too short")
	}
	members, checksum := data[anchorPrefix:len(data)-ChecksumBytes], data[len(data)-ChecksumBytes:]
	if be.Uint64(checksum) != Checksum(members) {
		return Anchor{}, unpack.ErrChecksum
	}
	var stored storedAnchor
	if _, err := binary.Decode(members, be, &stored); err != nil {
		return Anchor{}, errors.New("it is too short")
	}
	if stored.Epoch != epoch {
		return Anchor{}, fmt.Errorf("it is of version %d.%d of the format, and only version %d is known", stored.Epoch, stored.Major, epoch)
	}
	return Anchor{stored.Header, stored.Footer, stored.MaxKeySize}, nil
}

// Bytes gives the contents of the anchor's record. It claims version 1.0.0.1, which every ROOT since 6.34 reads.
func (a Anchor) Bytes() []byte {
	be := binary.BigEndian
	members, _ := binary.Append(nil, be, storedAnchor{epoch, 0, 0, 1, a.Header, a.Footer, a.MaxKeySize}) // its size is fixed
	data := be.AppendUint32(nil, byteCountFlag|uint32(2+len(members)))
	data = be.AppendUint16(data, anchorVersion)
	return be.AppendUint64(append(data, members...), Checksum(members))
}
