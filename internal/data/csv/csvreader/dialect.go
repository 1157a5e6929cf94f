package csvreader

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// maxRow bounds a row, and the part of the file in which the header is sought.
	maxRow = 1 << 20
	// headerSearch is the number of lines, blank ones aside, in that part.
	headerSearch = 200
)

// ErrNotText is the error for a file that holds binary data.
var ErrNotText = errors.New("the file is not text")

// openText gives the file as UTF-8 with no byte order mark and with lines that
// end in LF or CRLF.
func openText(r io.ReaderAt, size int64) (*bufio.Reader, error) {
	var text io.Reader = io.NewSectionReader(r, 0, size)
	var magic [2]byte
	if n, _ := r.ReadAt(magic[:], 0); n == 2 && magic == [2]byte{0x1f, 0x8b} {
		var err error
		text, err = gzip.NewReader(bufio.NewReaderSize(text, maxRow))
		if err != nil {
			return nil, err
		}
	}
	text = transform.NewReader(bufio.NewReaderSize(text, maxRow), unicode.BOMOverride(transform.Nop))
	buffered := bufio.NewReaderSize(text, maxRow)
	start, err := buffered.Peek(maxRow)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if bytes.IndexByte(start[:min(len(start), 1024)], 0) >= 0 {
		return nil, ErrNotText
	}
	if bytes.Count(start, []byte("\r")) > 2*bytes.Count(start, []byte("\n")) {
		buffered = bufio.NewReaderSize(oldMacLines{buffered}, maxRow)
	}
	return buffered, nil
}

// oldMacLines turns CR into LF.
type oldMacLines struct{ io.Reader }

func (r oldMacLines) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	for i, c := range p[:n] {
		if c == '\r' {
			p[i] = '\n'
		}
	}
	return n, err
}

// A dialect is how a file lays out its table.
type dialect struct {
	delimiter  rune
	headerLine int // counted from 1
	header     []string
}

func newCSVReader(r io.Reader, delimiter rune) *csv.Reader {
	c := csv.NewReader(r)
	c.Comma, c.FieldsPerRecord, c.TrimLeadingSpace = delimiter, -1, delimiter != '\t'
	return c
}

// findDialect takes the delimiter under which a header of the most names stands
// above rows of its own width.
func findDialect(start string) (dialect, error) {
	var best dialect
	bestScore := 0
	for _, delimiter := range ",;\t| " {
		d, score := tryDelimiter(start, delimiter)
		// Spaces also part the words of names, so they are the last resort.
		if score > bestScore && (delimiter != ' ' || len(best.header) <= 1 && score > fits) {
			best, bestScore = d, score
		}
	}
	if bestScore == 0 {
		if strings.TrimSpace(start) == "" {
			return best, errors.New("the file is empty")
		}
		return best, errors.New("line 1: no line of column names stands above the numbers; add one")
	}
	return best, nil
}

// fits is added to the score of a header as wide as the first row under it.
const fits = maxRow

type sampleRow struct {
	line    int
	cells   []string // with no empty ones at the end
	names   int      // distinct cells that are not empty
	filled  int
	numeric bool
}

func tryDelimiter(start string, delimiter rune) (dialect, int) {
	var rows []sampleRow
	var widths []int
	line := 0
	for text := range strings.Lines(start) {
		line++
		r := newCSVReader(strings.NewReader(text), delimiter)
		r.LazyQuotes = true
		cells, _ := r.Read()
		row := sampleRow{line: line, cells: trimCells(cells)}
		distinct := map[string]bool{}
		for _, cell := range row.cells {
			if cell != "" {
				distinct[cell] = true
				row.filled++
				row.numeric = row.numeric || looksNumeric(cell)
			}
		}
		row.names = len(distinct)
		if row.filled > 0 {
			rows, widths = append(rows, row), append(widths, row.filled)
		}
		if len(rows) == headerSearch {
			break
		}
	}
	if len(rows) == 0 {
		return dialect{}, 0
	}
	slices.Sort(widths)
	usual := widths[len(widths)*3/4]

	if !slices.ContainsFunc(rows, func(row sampleRow) bool { return row.numeric }) {
		// With only words, nothing but its place tells the header.
		first := rows[slices.IndexFunc(rows, func(row sampleRow) bool { return row.filled >= usual })]
		if i := slices.IndexFunc(rows, func(row sampleRow) bool { return row.filled >= usual && !strings.HasPrefix(row.cells[0], "#") }); i >= 0 {
			first = rows[i]
		}
		return dialect{delimiter, first.line, first.cells}, first.names
	}

	// Titles and notes may stand above the header, but they have fewer cells.
	var header sampleRow
	score := 0
	for _, row := range rows {
		comment := strings.HasPrefix(row.cells[0], "#")
		if score > 0 && len(row.cells) == len(header.cells) && slices.ContainsFunc(row.cells, isValue) {
			row.numeric = true
		}
		if row.numeric && !comment && 2*row.filled > usual {
			if score > 0 && len(row.cells) == len(header.cells) && len(row.cells) > 1 {
				score += fits
			} else if score > 0 && 2*len(header.cells) <= len(row.cells) {
				score = 0 // only a title
			}
			break
		}
		if !row.numeric && row.names >= score {
			header, score = row, row.names
		}
	}
	return dialect{delimiter, header.line, header.cells}, score
}

// looksNumeric reports whether a cell cannot be a column's name: it has digits,
// and no letter but an exponent's.
func looksNumeric(cell string) bool {
	return strings.ContainsAny(cell, "0123456789") && cell[0] != 'e' && cell[0] != 'E' &&
		strings.Trim(cell, "0123456789.,;|+-−eE \t") == ""
}

// isValue reports whether a cell is a number or boolean, also one in words such as nan.
func isValue(cell string) bool { return parseCell(cell).kind >= boolCell }

// trimCells trims the space around cells, and drops empty cells at the end.
func trimCells(cells []string) []string {
	isPlain := func(c byte) bool { return ' ' < c && c < utf8.RuneSelf }
	for i, cell := range cells {
		if cell != "" && (!isPlain(cell[0]) || !isPlain(cell[len(cell)-1])) {
			cells[i] = strings.TrimSpace(cell)
		}
	}
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return cells
}

// A rowReader gives the rows below the header.
type rowReader struct {
	dialect
	text   io.Reader
	csv    *csv.Reader
	unread int // bytes that may still be read for the current row
	// allEmpty is the first line that was passed over with an empty cell for each name, or 0.
	allEmpty int
}

func newRowReader(text *bufio.Reader, d dialect) (*rowReader, error) {
	for range d.headerLine {
		if _, err := text.ReadSlice('\n'); err != nil && !errors.Is(err, io.EOF) {
			return nil, fmt.Errorf("line %d: %w", d.headerLine, err)
		}
	}
	r := &rowReader{dialect: d, text: text}
	r.csv = newCSVReader(r, d.delimiter)
	r.csv.ReuseRecord = true
	return r, nil
}

// Read feeds the CSV parser, and stops it from gathering a row without end.
func (r *rowReader) Read(p []byte) (int, error) {
	if r.unread <= 0 {
		return 0, errors.New("a row is longer than 1 MiB; is a quote left open?")
	}
	n, err := r.text.Read(p)
	r.unread -= n
	return n, err
}

// next gives a cell for each name in the header, or io.EOF. It passes over
// blank rows, comments, and repeats of the header as in joined files.
func (r *rowReader) next() (cells []string, line int, err error) {
	for {
		r.unread = maxRow
		record, err := r.csv.Read()
		if parse := (*csv.ParseError)(nil); errors.As(err, &parse) {
			return nil, 0, fmt.Errorf("line %d: %w", r.headerLine+parse.StartLine, parse.Err)
		} else if err != nil {
			return nil, 0, err
		}
		// In a table of one column, pandas quotes a missing value to tell it from a blank line.
		line, column := r.csv.FieldPos(0)
		line += r.headerLine
		if len(r.header) == 1 && len(record) == 1 && record[0] == "" && column == 1 {
			return record, line, nil
		}
		cells = trimCells(record)
		if len(cells) == 0 && len(record) == len(r.header) && len(record) > 1 {
			r.allEmpty = cmp.Or(r.allEmpty, line)
		}
		const dosEnd = "\x1a"
		if len(cells) == 0 || cells[0] == dosEnd || r.isHeader(cells) {
			continue
		}
		if strings.HasPrefix(cells[0], "#") && len(cells) != len(r.header) {
			continue
		}
		if len(record) < len(r.header) || len(cells) > len(r.header) {
			return nil, 0, fmt.Errorf("line %d has %d fields, but the header on line %d has %d", line, len(record), r.headerLine, len(r.header))
		}
		return record[:len(r.header)], line, nil
	}
}

func (r *rowReader) isHeader(cells []string) bool {
	return len(cells) == len(r.header) && strings.TrimPrefix(cells[0], "\ufeff") == r.header[0] && slices.Equal(cells[1:], r.header[1:])
}
