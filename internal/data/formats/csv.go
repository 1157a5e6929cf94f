package formats

import (
	"errors"
	"io"

	"github.com/athrun/athrun/internal/data/columnar"
	"github.com/athrun/athrun/internal/data/csv/csvreader"
)

type csvContents struct{ table columnar.Table }

func readCSV(r io.ReaderAt, size int64) (contents, error) {
	file, err := csvreader.Open(r, size)
	if errors.Is(err, csvreader.ErrNotText) {
		return nil, errOtherFormat
	}
	return csvContents{file}, err
}

func (c csvContents) events(string) (columnar.Table, error) { return c.table, nil }

func (csvContents) text(string) (string, error) { return "", nil }

func (csvContents) trees(string) (string, []string) { return "", nil }
