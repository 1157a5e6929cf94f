// Package inspect is `athrun inspect`, which shows what a data file holds in the terms that an
// algorithm would read it in, or what a model takes and gives.
package inspect

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/athrun/athrun/internal/data/columnar"
	"github.com/athrun/athrun/internal/data/formats"
	"github.com/athrun/athrun/internal/data/storage"
)

// File describes a path or URL. It writes what it can, also if a part of the file gives an error.
func File(ctx context.Context, w io.Writer, name string) error {
	var text strings.Builder
	var err error
	if isModel(name) {
		err = describeModel(&text, name)
	} else if err = describe(ctx, &text, name); err != nil {
		err = fmt.Errorf("%s: %w", storage.Redact(name), err)
	}
	_, writeErr := io.WriteString(w, text.String())
	return errors.Join(err, writeErr)
}

func describe(ctx context.Context, w *strings.Builder, name string) error {
	name, tree := storage.SplitTree(name)
	f, err := formats.Open(ctx, name, storage.DefaultOptions)
	if err != nil {
		return err
	}
	defer f.Close()
	fmt.Fprintf(w, "%s: %s, %d bytes\n", storage.Redact(name), f.Format, f.Size())
	if f.ROOT != nil && f.ROOT.Recovered() {
		w.WriteString("Its writer did not close it; this is what had been saved.\n")
	}
	var errs []error
	table := func(heading, path string) {
		if t, err := f.Table(path); err != nil {
			errs = append(errs, err)
		} else {
			writeTable(w, heading, t)
		}
	}
	if f.ROOT == nil {
		table("Table", tree)
		_, others := f.Trees(tree)
		for _, other := range others {
			table("Tree "+other, other)
		}
	} else if tree != "" {
		heading := "Tree "
		if o, err := f.ROOT.FindTree(tree); err == nil && o.IsRNTuple() {
			heading = "RNTuple "
		}
		table(heading+tree, tree)
	} else {
		var others []string
		for _, o := range f.ROOT.Objects() {
			switch {
			case o.IsTree():
				table("Tree "+o.Path, o.Path)
			case o.IsRNTuple():
				table("RNTuple "+o.Path, o.Path)
			default:
				others = append(others, o.Path+"\t"+o.Class)
			}
		}
		if len(others) > 0 {
			w.WriteString("\nOther objects\n")
			writeAligned(w, others)
		}
	}
	provenance, err := f.Provenance()
	if provenance != "" {
		var indented bytes.Buffer
		if json.Indent(&indented, []byte(provenance), "  ", "  ") == nil {
			provenance = indented.String()
		}
		fmt.Fprintf(w, "\nProvenance\n  %s\n", strings.TrimSpace(provenance))
	}
	return errors.Join(append(errs, err)...)
}

func writeTable(w *strings.Builder, heading string, t columnar.Table) {
	fmt.Fprintf(w, "\n%s: %d entries, %d columns\n", heading, t.Entries(), len(t.Columns()))
	rows := []string{"COLUMN\tREAD AS\tSTORED AS"}
	for _, c := range t.Columns() {
		row := cmp.Or(c.Name, `""`) + "\t" + readAs(c.Type) + "\t" + c.Stored
		if c.Problem != "" {
			row += " (" + c.Problem + ")"
		}
		rows = append(rows, row)
		if c.Type.Innermost().Kind == columnar.Record {
			for _, leaf := range c.Type.Leaves() {
				rows = append(rows, "  "+c.Name+leaf.Suffix+"\t"+readAs(leaf.Type)+"\t")
			}
		}
	}
	writeAligned(w, rows)
}

// readAs spells the Go type that an algorithm would usually ask for.
func readAs(t columnar.Type) string {
	if t.Innermost().IsDecimal() {
		return "only copied"
	}
	if before, _, isRecord := strings.Cut(t.WithoutOptionals().String(), "{"); isRecord {
		return before // its fields get rows of their own
	}
	return t.WithoutOptionals().String()
}

func writeAligned(w *strings.Builder, rows []string) {
	aligned := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		fmt.Fprintf(aligned, "  %s\n", row)
	}
	_ = aligned.Flush() // a Builder does not fail
}
