package parquetreader

import "github.com/athrun/athrun/internal/data/columnar"

var _ columnar.Cutter = (*File)(nil)

// Cut implements columnar.Cutter, with the end of a row group.
func (f *File) Cut(_ []int, _, least int64) (end int64) {
	for i := 0; i < len(f.meta.RowGroups) && end < least; i++ {
		end += f.meta.RowGroups[i].NumRows
	}
	return end
}
