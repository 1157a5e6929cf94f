package joboptions

import (
	"bytes"
	"fmt"
	"sort"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
)

// normaliseText gives a file as UTF-8 without a byte-order mark, with "\n" ending its lines.
func normaliseText(file string, text []byte) ([]byte, error) {
	if order, ok := utf16Order(text); ok {
		decoded, err := unicode.UTF16(order, unicode.UseBOM).NewDecoder().Bytes(text)
		if err != nil || len(text)%2 != 0 {
			return nil, Origin{File: file}.errorf("the file is damaged UTF-16; save it as UTF-8")
		}
		text = decoded
	}
	text = bytes.TrimPrefix(text, []byte("\uFEFF"))
	if bytes.IndexByte(text, '\r') >= 0 {
		text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	}
	line := 0
	for content := range bytes.Lines(text) {
		line++
		if !utf8.Valid(content) || bytes.IndexByte(content, 0) >= 0 {
			return nil, Origin{file, line}.errorf("this is not text in UTF-8 or UTF-16; save the file as UTF-8")
		}
	}
	return text, nil
}

// utf16Order recognises UTF-16 by its byte-order mark, or by a first character in ASCII.
func utf16Order(text []byte) (unicode.Endianness, bool) {
	switch {
	case len(text) < 2:
	case text[0] == 0xFF && text[1] == 0xFE, text[0] != 0 && text[1] == 0:
		return unicode.LittleEndian, true
	case text[0] == 0xFE && text[1] == 0xFF, text[0] == 0 && text[1] != 0:
		return unicode.BigEndian, true
	}
	return unicode.BigEndian, false
}

// spaceHint names a cause of a syntax error that cannot be seen. Parsers may notice it a line
// early or late.
func spaceHint(text []byte, line int, tabsMatter bool) string {
	n := 0
	for content := range bytes.Lines(text) {
		n++
		switch {
		case n < line-1 || n > line+1:
		case bytes.ContainsRune(content, '\u00a0'):
			return fmt.Sprintf("; line %d has a no-break space, as text from a web page may", n)
		case tabsMatter && bytes.HasPrefix(bytes.TrimLeft(content, " "), []byte("\t")):
			return "; indent with spaces, not tabs"
		}
	}
	return ""
}

// lineIndex turns byte offsets in a file into origins.
type lineIndex struct {
	file     string
	newlines []int32
}

func indexLines(file string, text []byte) lineIndex {
	index := lineIndex{file: file}
	for i, c := range text {
		if c == '\n' {
			index.newlines = append(index.newlines, int32(i))
		}
	}
	return index
}

func (x lineIndex) at(offset int) Origin {
	return Origin{x.file, 1 + sort.Search(len(x.newlines), func(i int) bool { return int(x.newlines[i]) >= offset })}
}
