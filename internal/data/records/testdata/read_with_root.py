"""Reads and updates a ROOT file of formats_test.go with ROOT.

Arguments: the file and its number of rows. It prints nothing if all is well.
"""
import sys

import ROOT

from sample import expected

path, rows = sys.argv[1], int(sys.argv[2])
columns = expected(rows)
f = ROOT.TFile.Open(path)
assert not f.TestBit(ROOT.TFile.kRecovered)
h = f.Get("a/b/map")
assert (h.GetBinContent(4, 0), h.GetBinContent(0, 3), h.GetBinError(2, 1)) == (4, 15, 7)
assert f.Get("flat").GetMean() == 2 and f.Get("note").GetString().Length() == 600
tree = f.Get("Events")
assert tree.GetEntries() == rows
for entry in range(3, rows, 1 + rows // 50):
    tree.GetEntry(entry)
    for name in ("Jet_int64", "Muon_pt", "Cells", "Jet_odd"):
        lengths, flat = columns[name]
        assert list(getattr(tree, name)) == list(flat[lengths[:entry].sum():][: lengths[entry]]), name
    assert tree.float64 == entry / 7
f.Close()

f = ROOT.TFile.Open(path, "UPDATE")
ROOT.TObjString("more").Write("added")
f.Close()
f = ROOT.TFile.Open(path)
assert f.Get("added").GetString() == "more" and f.Get("Events").GetEntries() == rows
