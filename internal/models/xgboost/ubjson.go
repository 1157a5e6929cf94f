package xgboost

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
)

const maxNesting = 64

// jsonOf rewrites Universal Binary JSON as text, so that one decoder serves both. The text is at most
// a few times as long.
func jsonOf(contents []byte) ([]byte, error) {
	t := transcoder{in: contents}
	t.value(t.take(1)[0], 0)
	if t.at < len(t.in) {
		t.fail("more follows the model")
	}
	return t.out, t.err
}

// transcoder keeps its first error. From then on it reads zeros.
type transcoder struct {
	in, out []byte
	at      int
	err     error
}

func (t *transcoder) fail(why string) {
	if t.err == nil {
		t.err = fmt.Errorf("%s, at byte %d", why, t.at)
	}
}

// take returns the next bytes. n is at most 8, or has come from count.
func (t *transcoder) take(n int) []byte {
	if n > len(t.in)-t.at {
		t.fail("it ends too soon")
	}
	if t.err != nil {
		return make([]byte, 8)
	}
	t.at += n
	return t.in[t.at-n : t.at]
}

// skip takes the next byte if it is the given one.
func (t *transcoder) skip(marker byte) bool {
	found := t.at < len(t.in) && t.in[t.at] == marker
	if found {
		t.at++
	}
	return found
}

func (t *transcoder) integer(marker byte) int64 {
	switch marker {
	case 'i':
		return int64(int8(t.take(1)[0]))
	case 'U':
		return int64(t.take(1)[0])
	case 'I':
		return int64(int16(binary.BigEndian.Uint16(t.take(2))))
	case 'l':
		return int64(int32(binary.BigEndian.Uint32(t.take(4))))
	case 'L':
		return int64(binary.BigEndian.Uint64(t.take(8)))
	}
	t.fail(fmt.Sprintf("the marker %q is out of place", marker))
	return 0
}

// count reads the length of something that takes at least a byte for each of its parts.
func (t *transcoder) count() int {
	n := t.integer(t.take(1)[0])
	if n < 0 || n > int64(len(t.in)-t.at) {
		t.fail("it ends too soon")
		return 0
	}
	return int(n)
}

func (t *transcoder) text(length int) {
	quoted, _ := json.Marshal(string(t.take(length))) // any string can be
	t.out = append(t.out, quoted...)
}

func (t *transcoder) float(x float64, bits int) {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		t.out = fmt.Appendf(t.out, `"%v"`, x)
		return
	}
	t.out = strconv.AppendFloat(t.out, x, 'g', -1, bits)
}

var words = map[byte]string{'Z': "null", 'T': "true", 'F': "false"}

func (t *transcoder) value(marker byte, depth int) {
	switch marker {
	case 'Z', 'T', 'F':
		t.out = append(t.out, words[marker]...)
	case 'd':
		t.float(float64(math.Float32frombits(binary.BigEndian.Uint32(t.take(4)))), 32)
	case 'D':
		t.float(math.Float64frombits(binary.BigEndian.Uint64(t.take(8))), 64)
	case 'C':
		t.text(1)
	case 'S':
		t.text(t.count())
	case '[':
		t.container('[', ']', depth)
	case '{':
		t.container('{', '}', depth)
	default:
		t.out = strconv.AppendInt(t.out, t.integer(marker), 10)
	}
}

// container copies a list or an object. Either may state its items' type and their count, and then has no end mark.
func (t *transcoder) container(open, end byte, depth int) {
	if depth == maxNesting {
		t.fail(fmt.Sprintf("it is nested over %d deep", maxNesting))
	}
	marker, count := byte(0), -1
	typed := t.skip('$')
	if typed {
		marker = t.take(1)[0]
	}
	if t.skip('#') {
		count = t.count()
	}
	if words[marker] != "" {
		t.fail("a list has items of no size")
	}
	t.out = append(t.out, open)
	for i := 0; t.err == nil && i != count; i++ {
		if count < 0 && t.skip(end) {
			break
		}
		if i > 0 {
			t.out = append(t.out, ',')
		}
		if open == '{' {
			t.text(t.count())
			t.out = append(t.out, ':')
		}
		if !typed {
			marker = t.take(1)[0]
		}
		t.value(marker, depth+1)
	}
	t.out = append(t.out, end)
}
