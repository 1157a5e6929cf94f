package parquetreader

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/athrun/athrun/internal/data/columnar"
	"github.com/athrun/athrun/internal/data/parquet/parquettypes"
)

// maxNesting bounds the schema, in which a list takes two groups.
const maxNesting = 2*columnar.MaxDepth + 2

// A leaf says how a column is stored. A value's definition level counts the
// optional and repeated groups around it that are present.
type leaf struct {
	physical format.Type
	width    int   // of fixed-length bytes
	present  uint8 // the level of a value that is not null
	// inList has, for each list from the outermost, the least level of its elements. The one below is an
	// empty list, and any further below a null.
	inList  []uint8
	repeats int // the number of lists
	// list is the path of the outermost.
	list string
}

// A schemaWalk visits the schema, which is a tree stored depth first.
type schemaWalk struct {
	file *File
	rest []format.SchemaElement
	// wrapper is the latest repeated group that only holds a list's element.
	wrapper *format.SchemaElement
}

func (w *schemaWalk) children(parent *format.SchemaElement, path []string, outer leaf, depth int) error {
	if depth > maxNesting {
		return fmt.Errorf("its schema is nested more than %d deep", maxNesting)
	}
	_, isList := parent.LogicalType.Value.(*format.ListType)
	isList = isList || parent.ConvertedType.Valid && parent.ConvertedType.V == deprecated.List
	for range parent.NumChildren.V {
		if len(w.rest) == 0 {
			return errors.New("its schema is cut short")
		}
		e, at, name := &w.rest[0], outer, path
		w.rest = w.rest[1:]
		// The groups that spell out a list are no part of the column's name.
		if !isList && parent != w.wrapper {
			name = append(slices.Clip(path), e.Name)
		}
		if e.RepetitionType.V != format.Required {
			at.present++
		}
		if e.RepetitionType.V == format.Repeated {
			at.inList, at.repeats = append(slices.Clip(at.inList), at.present), at.repeats+1
			at.list = cmp.Or(at.list, strings.Join(name, "."))
		}
		if isList && e.NumChildren.V == 1 {
			w.wrapper = e
		}
		if e.Type.Valid && e.NumChildren.V == 0 {
			if err := w.file.addLeaf(e, strings.Join(name, "."), at); err != nil {
				return err
			}
		} else if err := w.children(e, name, at, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// addLeaf adds a column. It is null where its value is, and where a struct around that is.
func (f *File) addLeaf(e *format.SchemaElement, name string, at leaf) error {
	f.nameBytes += len(name)
	if f.nameBytes > maxFooter {
		return errors.New("the names of its columns are over the limit of 256 MiB")
	}
	at.physical, at.width = e.Type.V, parquettypes.Width(e)
	c := columnar.Column{Name: name, Type: parquettypes.TypeOf(e), Stored: at.physical.String()}
	if logical := e.LogicalType.Value; logical != nil {
		c.Stored += " " + logical.String()
	}
	if c.Type.Kind == columnar.Invalid {
		c.Problem = "its logical type does not go with its physical one"
	}
	for depth := at.repeats; depth >= 0; depth-- {
		if depth < at.repeats {
			c.Type, c.Stored = columnar.ListOf(c.Type), "list of "+c.Stored
		}
		if least, notNull := at.levelsAt(depth); least < notNull {
			c.Type, c.Stored = columnar.OptionalOf(c.Type), "optional "+c.Stored
		}
	}
	if at.list != name {
		c.Counter = at.list
	}
	f.Add(c)
	f.leaves = append(f.leaves, at)
	return nil
}

// levelsAt gives the least definition level of an element within depth lists, and of one that is not null.
func (l *leaf) levelsAt(depth int) (least, notNull uint8) {
	if depth > 0 {
		least = l.inList[depth-1]
	}
	if depth < l.repeats {
		return least, l.inList[depth] - 1
	}
	return least, l.present
}
