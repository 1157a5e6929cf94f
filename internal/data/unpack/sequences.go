package unpack

import (
	"encoding/binary"
	"math/bits"
)

// A sequence of a Zstandard block is some literals and then a match. Each of its three numbers has a code,
// which a state machine gives, and extra bits.

const maxFSELog = 9

type fseTable struct {
	log    int
	states [1 << maxFSELog]fseState
}

type fseState struct {
	base                uint32 // of the number
	extraBits, nextBits uint8
	next                uint16 // the base of the next state
}

// An alphabet describes the codes for one of a sequence's numbers.
type alphabet struct {
	maxLog     int
	codes      []fseState // with base and extraBits
	predefined fseTable
}

// newAlphabet has plain codes for the numbers from least on, and then a code for each of extraBits.
func newAlphabet(maxLog int, least uint32, plain int, extraBits []uint8, log int, counts []int) *alphabet {
	a := &alphabet{maxLog: maxLog}
	for _, extra := range append(make([]uint8, plain), extraBits...) {
		a.codes = append(a.codes, fseState{base: least, extraBits: extra})
		least += 1 << extra
	}
	a.predefined.build(a, log, counts)
	return a
}

var alphabets = [3]*alphabet{
	newAlphabet(9, 0, 16, []uint8{1, 1, 1, 1, 2, 2, 3, 3, 4, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16},
		6, []int{4, 3, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 1, 1, 1, 2, 2, 2, 2, 2, 2, 2, 2, 2, 3, 2, 1, 1, 1, 1, 1, -1, -1, -1, -1}),
	newAlphabet(8, 1, 1, []uint8{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30},
		5, []int{1, 1, 1, 1, 1, 1, 2, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, -1, -1, -1, -1, -1}),
	newAlphabet(9, 3, 32, []uint8{1, 1, 1, 1, 2, 2, 3, 3, 4, 4, 5, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16},
		6, []int{1, 4, 3, 2, 2, 2, 2, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1,
			-1, -1, -1, -1, -1, -1, -1}),
}

const maxCodes = 64

// build gives each code its count of the 1<<log states, which they must add up to. -1 marks a code that
// is too rare for one state, and has one.
func (t *fseTable) build(a *alphabet, log int, counts []int) {
	size := 1 << log
	var codes [1 << maxFSELog]uint8
	var next [maxCodes]int
	common := size // the states before those of the rare codes
	for code, count := range counts {
		next[code] = max(count, -count)
		if count < 0 {
			common--
			codes[common] = uint8(code)
		}
	}
	at, step := 0, size>>1+size>>3+3
	for code, count := range counts {
		for range count {
			codes[at] = uint8(code)
			at = (at + step) & (size - 1)
			for at >= common {
				at = (at + step) & (size - 1)
			}
		}
	}
	t.log = log
	for i, code := range codes[:size] {
		rank := next[code%maxCodes]
		next[code%maxCodes]++
		nextBits := log + 1 - bits.Len(uint(rank))
		state := &t.states[i] // filled where it is, as a copy would wait for its narrow fields to be stored
		*state = a.codes[code]
		state.nextBits, state.next = uint8(nextBits), uint16(rank<<(nextBits&63)-size)
	}
}

// read takes the description of a table from the start of src.
func (t *fseTable) read(a *alphabet, src []byte) (rest []byte, err error) {
	at := 4 // in bits
	peek := func() int { return littleEndian(src[min(at/8, len(src)):], 4) >> (at % 8) }
	log := littleEndian(src, 1)&15 + 5
	if log > a.maxLog {
		return nil, errZstd
	}
	var counts [maxCodes]int
	code := 0
	for remaining := 1 << log; remaining > 0; code++ {
		if code >= len(a.codes) {
			return nil, errZstd
		}
		// The value is from 0 to remaining+1. The least ones take a bit fewer.
		width := bits.Len(uint(remaining + 1))
		short, half := 1<<width-remaining-2, 1<<(width-1)
		value := peek() & (2*half - 1)
		if value&(half-1) < short {
			value, width = value&(half-1), width-1
		} else if value >= half {
			value -= short
		}
		at += width
		counts[code] = value - 1
		remaining -= max(value-1, 1-value)
		for more := value == 1; more && code < maxCodes; at += 2 { // further codes that are not used
			code += peek() & 3
			more = peek()&3 == 3
		}
	}
	if at > 8*len(src) {
		return nil, errZstd
	}
	t.build(a, log, counts[:code])
	return src[(at+7)/8:], nil
}

// readTables reads the header of a block's sequences, and gives their number.
func (d *zstdDecoder) readTables(src []byte) (count int, rest []byte, err error) {
	const predefined, single, described = 0, 1, 2
	count, headerLen := littleEndian(src, 1), 1
	switch {
	case count == 255:
		count, headerLen = littleEndian(src, 3)>>8+0x7f00, 3
	case count >= 128:
		count, headerLen = (count-128)<<8+littleEndian(src, 2)>>8, 2
	}
	if count == 0 && len(src) == headerLen {
		return 0, nil, nil
	}
	if count == 0 || len(src) <= headerLen || src[headerLen]&3 != 0 {
		return 0, nil, errZstd
	}
	modes, src := src[headerLen], src[headerLen+1:]
	for i, a := range alphabets {
		own := &d.ownTables[i]
		switch modes >> (6 - 2*i) & 3 {
		case predefined:
			d.tables[i] = &a.predefined
		case single:
			if len(src) == 0 || int(src[0]) >= len(a.codes) {
				return 0, nil, errZstd
			}
			own.log, own.states[0] = 0, a.codes[src[0]]
			d.tables[i], src = own, src[1:]
		case described:
			d.tables[i] = own
			src, err = own.read(a, src)
		}
		if err != nil || d.tables[i] == nil {
			return 0, nil, errZstd
		}
	}
	return count, src, nil
}

// A window has at least 57 of the bits that come next in a stream that is read from its end, the first of
// them highest.
type window uint64

// windowAt is for a stream of which so many bits are unread.
func windowAt(stream []byte, unread int) window {
	end := (unread + 7) >> 3
	return window(binary.LittleEndian.Uint64(stream[end-8:end])) << (-unread & 7)
}

func (w window) take(n uint8) (int, window) { return int(w >> 1 >> (^n & 63)), w << (n & 63) }

// wholePeriods gives the most of 16 bytes that a period divides.
var wholePeriods = [16]uint8{0, 16, 16, 15, 16, 15, 12, 14, 16, 9, 10, 11, 12, 13, 14, 15}

const (
	// streamPadding lets a sequence read past the start of its stream before that is noticed.
	streamPadding = 24
	// wideCopy is the size of a copy that is faster than a shorter one. Later sequences overwrite its excess.
	wideCopy = 16
)

// An execution is the progress through a block's sequences. The assembly knows its fields.
type execution struct {
	dst, literals, stream []byte
	at, used, unread      int // bytes of dst and of literals, and bits of stream
	count                 int // of the sequences that are not decoded
	tables                [3]*fseTable
	states                [3]int
	recent                [3]int
	// These are the sequence that has been decoded, but not written.
	literal, match, offset int
}

// execute writes count sequences to dst from at on. It returns where they end, and the literals that are left.
func (d *zstdDecoder) execute(dst []byte, at int, literals []byte, count int, src []byte) (int, []byte, error) {
	if len(src) == 0 || src[len(src)-1] == 0 {
		return 0, nil, errZstd
	}
	var padding [streamPadding]byte
	d.bits = append(append(append(d.bits[:0], padding[:]...), src...), padding[:]...)
	e := execution{dst: dst, literals: literals, stream: d.bits, at: at, count: count, tables: d.tables, recent: d.recent}
	e.unread = 8*(streamPadding+len(src)) - bits.LeadingZeros8(src[len(src)-1]) - 1
	for i, t := range e.tables {
		e.states[i], _ = windowAt(e.stream, e.unread).take(uint8(t.log))
		e.unread -= t.log
	}
	for e.count > 0 && e.unread >= 8*streamPadding {
		if hasAssembly && e.count > 1 {
			e.runInAssembly()
		} else {
			e.decode()
		}
		if err := e.write(); err != nil {
			return 0, nil, err
		}
	}
	if e.unread != 8*streamPadding {
		return 0, nil, errZstd
	}
	d.recent = e.recent
	return e.at, literals[e.used:], nil
}

// decode reads the next sequence.
func (e *execution) decode() {
	const mask = 1<<maxFSELog - 1
	l, o, m := &e.tables[0].states[e.states[0]&mask], &e.tables[1].states[e.states[1]&mask], &e.tables[2].states[e.states[2]&mask]
	offset, w := windowAt(e.stream, e.unread).take(o.extraBits)
	match, _ := w.take(m.extraBits)
	unread := e.unread - int(o.extraBits+m.extraBits)
	literal, w := windowAt(e.stream, unread).take(l.extraBits)
	unread -= int(l.extraBits)
	e.count--
	if e.count > 0 {
		literalAt, w := w.take(l.nextBits)
		matchAt, w := w.take(m.nextBits)
		offsetAt, _ := w.take(o.nextBits)
		e.states[0], e.states[1], e.states[2] = literalAt+int(l.next), offsetAt+int(o.next), matchAt+int(m.next)
		unread -= int(l.nextBits + m.nextBits + o.nextBits)
	}
	e.unread, e.literal, e.match = unread, literal+int(l.base), match+int(m.base)
	e.offset = e.resolve(offset+int(o.base), e.literal)
}

// write checks the sequence that has been decoded, and adds it to dst.
func (e *execution) write() error {
	dst, at, literals := e.dst, e.at, e.literals[e.used:]
	literal, match, offset := e.literal, e.match, e.offset
	if literal > len(literals) || offset <= 0 || offset > at+literal {
		return errZstd
	}
	room := len(dst) - at - literal - match
	if room < 0 {
		return ErrSize
	}
	e.at, e.used = at+literal+match, e.used+literal
	if literal <= wideCopy && room >= wideCopy && len(literals) >= wideCopy {
		*(*[wideCopy]byte)(dst[at:]) = [wideCopy]byte(literals)
	} else {
		copy(dst[at:], literals[:literal])
	}
	switch span := dst[at+literal-offset:]; {
	case room < wideCopy || match > 4*wideCopy:
		repeat(span[:offset+match], offset)
	case offset >= min(match, wideCopy):
		for i := 0; i < match; i += wideCopy {
			*(*[wideCopy]byte)(span[offset+i:]) = [wideCopy]byte(span[i:])
		}
	default:
		stride := int(wholePeriods[offset%wideCopy])
		for done := offset; done < offset+match; done += min(done, stride) {
			*(*[wideCopy]byte)(span[done:]) = [wideCopy]byte(span)
		}
	}
	return nil
}

// resolve gives the offset that a value stands for. Those up to 3 name a recent one.
func (e *execution) resolve(value, literal int) int {
	r := &e.recent
	if value > 3 {
		r[0], r[1], r[2] = value-3, r[0], r[1]
		return value - 3
	}
	if literal == 0 {
		value++
	}
	switch value {
	case 2:
		r[0], r[1] = r[1], r[0]
	case 3:
		r[0], r[1], r[2] = r[2], r[0], r[1]
	case 4:
		r[0], r[1], r[2] = r[0]-1, r[0], r[1]
	}
	return r[0]
}
