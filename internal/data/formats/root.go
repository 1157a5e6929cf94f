package formats

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/data/columnar"
	"github.com/athrun/athrun/internal/data/records"
	"github.com/athrun/athrun/internal/data/root/rootreader"
	"github.com/athrun/athrun/internal/data/root/rootwriter"
)

type rootContents struct {
	file    *rootreader.File
	bytes   io.ReaderAt
	size    int64
	friends *friendFiles
}

func readROOT(r io.ReaderAt, size int64) (contents, error) {
	file, err := rootreader.Open(r, size)
	return rootContents{file: file, bytes: r, size: size}, err
}

func (c rootContents) events(tree string) (columnar.Table, error) {
	o, err := c.file.FindTree(tree)
	if err != nil {
		return nil, err
	}
	if o.IsRNTuple() {
		return c.rntuple(o)
	}
	t, err := c.file.Tree(o)
	if err != nil {
		return nil, err
	}
	t.AddFriends(c.friends.open)
	return t, nil
}

func (c rootContents) trees(tree string) (events string, others []string) {
	chosen, _ := c.file.FindTree(tree) // if there is none, all are others
	for _, o := range c.file.Objects() {
		if (o.IsTree() || o.IsRNTuple()) && o.Path != chosen.Path {
			others = append(others, o.Path)
		}
	}
	return chosen.Path, others
}

func (c rootContents) text(name string) (string, error) {
	for _, o := range c.file.Objects() {
		if o.Path == name {
			return c.file.Text(o)
		}
	}
	return "", nil
}

var rootCompressions = map[string]rootwriter.Compression{"zstd": rootwriter.Zstd, "zlib": rootwriter.Zlib, "none": rootwriter.None}

func writeROOT(file *os.File, rows records.Table, o WriteOptions) error {
	f := rootwriter.Create(file, rootCompressions[o.Compression])
	f.PutTree(o.Tree, rows, o.Threads)
	for _, other := range o.Others {
		f.PutTree(other.Name, other.Rows, 1)
	}
	f.PutText(interfaces.ProvenanceName, o.Provenance)
	return f.Close()
}

func checkBranch(c records.Column) error {
	for _, leaf := range c.Type.Leaves() {
		name := columnar.WithoutDimensions(c.Name + leaf.Suffix)
		if strings.ContainsAny(name, "/[]") || len(name) > rootwriter.MaxName {
			return fmt.Errorf("%.100q cannot name a ROOT branch; choose a key without / [ ], or write Parquet", name)
		}
	}
	return nil
}

// CanNameTree reports whether a name will do as WriteOptions.Tree.
func CanNameTree(name string) bool {
	return name != "" && name != interfaces.ProvenanceName && !strings.ContainsAny(name, "/;") && len(name) <= rootwriter.MaxName
}
