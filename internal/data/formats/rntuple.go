package formats

import (
	"fmt"
	"os"
	"strings"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/data/columnar"
	"github.com/athrun/athrun/internal/data/records"
	"github.com/athrun/athrun/internal/data/rntuple/rntuplereader"
	"github.com/athrun/athrun/internal/data/rntuple/rntuplewriter"
	"github.com/athrun/athrun/internal/data/root/rootreader"
	"github.com/athrun/athrun/internal/data/root/rootwriter"
)

func (c rootContents) rntuple(o rootreader.Object) (columnar.Table, error) {
	if o.Class == "ROOT::Experimental::RNTuple" {
		return nil, fmt.Errorf("RNTuple %s is in a trial format from before ROOT 6.34, which ROOT itself no longer reads", o.Path)
	}
	anchor, err := c.file.Payload(o)
	if err != nil {
		return nil, fmt.Errorf("RNTuple %s is damaged: %w", o.Path, err)
	}
	t, err := rntuplereader.Open(c.bytes, c.size, anchor)
	if err != nil {
		return nil, fmt.Errorf("RNTuple %s cannot be read: %w", o.Path, err)
	}
	return t, nil
}

func writeRNTuple(file *os.File, rows records.Table, o WriteOptions) error {
	f := rootwriter.Create(file, rootCompressions[o.Compression])
	if err := rntuplewriter.Put(f, o.Tree, rows, o.Threads); err != nil {
		return err
	}
	for _, other := range o.Others {
		if err := rntuplewriter.Put(f, other.Name, other.Rows, 1); err != nil {
			return err
		}
	}
	f.PutText(interfaces.ProvenanceName, o.Provenance)
	return f.Close()
}

func checkRNTupleName(name string) error {
	if strings.Contains(name, ".") {
		return fmt.Errorf("the Tree is %.100q, but an RNTuple's name cannot hold a dot", name)
	}
	return rntuplewriter.CheckName(name)
}
