package csvreader

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/cespare/xxhash/v2"

	"github.com/athrun/athrun/internal/data/columnar"
)

// File is a text table as a columnar.Table.
type File struct {
	columnar.Index
	r           io.ReaderAt
	size        int64
	dialect     dialect
	entries     int64
	fingerprint uint64
	doubt       string
}

var _ columnar.Doubter = (*File)(nil)

// Open reads and checks a whole file. It keeps none of the values.
func Open(r io.ReaderAt, size int64) (*File, error) {
	text, err := openText(r, size)
	if err != nil {
		return nil, err
	}
	f := &File{r: r, size: size}
	start, _ := text.Peek(maxRow) // openText has seen any error
	f.dialect, err = findDialect(string(start))
	if err != nil {
		return nil, err
	}
	rows, err := newRowReader(text, f.dialect)
	if err != nil {
		return nil, err
	}
	hash := xxhash.New()
	rows.text = io.TeeReader(rows.text, hash)
	surveys := make([]survey, len(f.dialect.header))
	for ; ; f.entries++ {
		cells, line, err := rows.next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		for i, text := range cells {
			surveys[i].add(text, line)
		}
	}
	f.fingerprint = hash.Sum64() ^ xxhash.Sum64String(strings.Join(f.dialect.header, "\n"))
	f.addColumns(surveys)
	// A spreadsheet's blank row is also how pandas saves one of NaN, if it has no column of integers.
	if rows.allEmpty > 0 && !slices.ContainsFunc(surveys, func(s survey) bool { return s.first[intCell].line > 0 }) {
		f.doubt = fmt.Sprintf("rows with only empty cells, as on line %d, are skipped; if they are events, save the file with nan in them", rows.allEmpty)
	}
	return f, nil
}

// Entries implements columnar.Table.
func (f *File) Entries() int64 { return f.entries }

// Fingerprint implements columnar.Table.
func (f *File) Fingerprint() uint64 { return f.fingerprint }

// Doubt implements columnar.Doubter.
func (f *File) Doubt() string { return f.doubt }

// Find implements columnar.Table. If no name is the same to the letter, it
// takes the only one that differs just in case, spaces or punctuation.
func (f *File) Find(name string) int {
	found := f.Index.Find(name)
	if found >= 0 {
		return found
	}
	for i, c := range f.Columns() {
		if fold(c.Name) == fold(name) {
			if found >= 0 {
				return -1
			}
			found = i
		}
	}
	return found
}

func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || strings.ContainsRune("_-#", r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

// A place is the first cell of some sort in a column. Its line is 0 if there is
// none.
type place struct {
	line int
	text string
}

func (p *place) note(text string, line int) {
	if p.line == 0 {
		const longest = 40
		*p = place{line, strings.Clone(text[:min(len(text), longest)])}
	}
}

func (p place) String() string { return fmt.Sprintf("line %d has %q", p.line, p.text) }

// A survey gathers what the cells of one column are like.
type survey struct {
	first [floatCell + 1]place
	// point and comma are numbers with that mark; in the sure ones it cannot be
	// setting off thousands.
	point, comma, surePoint, sureComma place
	bounds                             columnar.Range
	fraction, notUTF8                  place
	textBytes                          int64
}

func (s *survey) add(text string, line int) {
	c := parseCell(text)
	s.first[c.kind].note(text, line)
	s.textBytes += int64(len(text))
	if c.kind == textCell && !utf8.ValidString(text) {
		s.notUTF8.note(text, line)
	}
	if c.mark != 0 {
		marked, sure := &s.point, &s.surePoint
		if c.mark == ',' {
			marked, sure = &s.comma, &s.sureComma
		}
		marked.note(text, line)
		if !c.doubtful {
			sure.note(text, line)
		}
	}
	if c.kind == floatCell {
		// Programs that hold all numbers as floats write integers as 1.0.
		if c.float != math.Trunc(c.float) || math.Abs(c.float) >= 1<<53 {
			s.fraction.note(text, line)
			return
		}
		c.bits = uint64(int64(c.float))
	}
	if c.kind != uintCell && int64(c.bits) < 0 {
		s.bounds.Min = min(s.bounds.Min, int64(c.bits))
	} else {
		s.bounds.Max = max(s.bounds.Max, c.bits)
	}
}

func (f *File) addColumns(surveys []survey) {
	var point, comma place
	for _, s := range surveys {
		if s.surePoint.line > 0 {
			point.note(s.surePoint.text, s.surePoint.line)
		}
		if s.sureComma.line > 0 {
			comma.note(s.sureComma.text, s.sureComma.line)
		}
	}
	for i, s := range surveys {
		name := f.dialect.header[i]
		c := columnar.Column{Name: name, Stored: "text", Bytes: 8 * f.entries}
		numbers := s.first[intCell].line+s.first[uintCell].line+s.first[floatCell].line > 0
		switch text := s.first[textCell]; {
		case slices.Contains(f.dialect.header[i+1:], name):
			c.Problem = fmt.Sprintf("line %d has this name twice", f.dialect.headerLine)
		case s.notUTF8.line > 0:
			c.Problem = fmt.Sprintf("%v, which is not UTF-8; save the file as that", s.notUTF8)
		case text.line > 0, numbers && s.first[boolCell].line > 0:
			c.Type.Kind, c.Bytes = columnar.String, c.Bytes+s.textBytes
			c.Stored = fmt.Sprintf("text: %v, which is not a number", cmp.Or(text, s.first[boolCell]))
		case s.comma.line > 0 && point.line > 0:
			c.Problem = fmt.Sprintf("%v but %v; use one decimal mark and no thousands separators", s.comma, point)
		case s.point.line > 0 && comma.line > 0:
			c.Problem = fmt.Sprintf("%v but %v; use one decimal mark and no thousands separators", s.point, comma)
		case s.comma.line > 0 && comma.line == 0:
			c.Problem = fmt.Sprintf("%v, in which the comma may mark decimals or thousands; use a decimal point", s.comma)
		case s.point.line > 0 && point.line == 0 && slices.ContainsFunc(surveys, func(s survey) bool { return s.comma.line > 0 }):
			c.Problem = fmt.Sprintf("%v, in which the point may mark decimals or thousands", s.point)
		default:
			s.describe(&c)
			if empty := s.first[emptyCell]; empty.line > 0 {
				c.Type, c.Stored = columnar.OptionalOf(c.Type), fmt.Sprintf("%s; line %d has no value", c.Stored, empty.line)
			}
		}
		f.Add(c)
	}
}

// describe gives a type to a column whose cells are sound.
func (s *survey) describe(c *columnar.Column) {
	switch {
	case s.first[boolCell].line > 0:
		c.Type.Kind, c.Stored = columnar.Bool, "true or false"
		return
	case s.fraction.line > 0:
		c.Type.Kind, c.Stored = columnar.Float64, fmt.Sprintf("decimals: %v", s.fraction)
		return
	case s.first[emptyCell].line > 0 && s.first[intCell].line+s.first[uintCell].line+s.first[floatCell].line == 0:
		c.Type.Kind = columnar.Float64 // as pandas saves a column of NaN
	case s.first[floatCell].line > 0, s.first[uintCell].line > 0 && s.bounds.Min < 0:
		c.Type.Kind = columnar.Float64
		if s.bounds.Max > 1<<53 || s.bounds.Min < -1<<53 {
			c.Stored = "decimals"
			return
		}
	case s.first[uintCell].line > 0:
		c.Type.Kind = columnar.Uint64
	default:
		c.Type.Kind = columnar.Int64
	}
	bounds := s.bounds
	c.Range, c.Stored = &bounds, fmt.Sprintf("integers within %d to %d", bounds.Min, bounds.Max)
}

// Decoders implements columnar.Table, with one decoder for all the columns.
func (f *File) Decoders(columns []int, first int64) ([]columnar.Decoder, error) {
	if len(columns) == 0 {
		return nil, nil
	}
	text, err := openText(f.r, f.size)
	if err != nil {
		return nil, err
	}
	rows, err := newRowReader(text, f.dialect)
	if err != nil {
		return nil, err
	}
	return []columnar.Decoder{&decoder{rows, columns, first}}, nil
}

type decoder struct {
	rows    *rowReader
	columns []int
	skip    int64
}

func (d *decoder) Close() {}

func (d *decoder) Decode(n int, vectors []*columnar.Vector) error {
	for n > 0 {
		cells, line, err := d.rows.next()
		if errors.Is(err, io.EOF) {
			return errors.New("the file became shorter while it was being read")
		} else if err != nil {
			return err
		}
		if d.skip > 0 {
			d.skip--
			continue
		}
		for i, column := range d.columns {
			v := vectors[i].Required()
			if v.Type.Kind == columnar.String {
				v.AppendString([]byte(cells[column]))
				continue
			}
			switch c := parseCell(cells[column]); {
			case c.kind == emptyCell && v != vectors[i]:
				vectors[i].AppendMissing(1)
			case v.Type.Kind == columnar.Float64 && c.kind >= intCell:
				columnar.Extend[float64](v, 1)[0] = c.float
			case v.Type.Kind == columnar.Int64 && c.kind == intCell:
				columnar.Extend[int64](v, 1)[0] = int64(c.bits)
			case v.Type.Kind == columnar.Uint64 && (c.kind == intCell || c.kind == uintCell):
				columnar.Extend[uint64](v, 1)[0] = c.bits
			case v.Type.Kind == columnar.Bool && c.kind == boolCell:
				columnar.Extend[bool](v, 1)[0] = c.bits != 0
			default:
				return fmt.Errorf("column %s: line %d changed while the file was being read", d.rows.header[column], line)
			}
		}
		n--
	}
	return nil
}
