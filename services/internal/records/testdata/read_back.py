"""Reads the files of formats_test.go with uproot and pyarrow, and with ROOT if ATHRUN_TEST_ROOT is set.

Arguments: pairs of a file's stem and its number of rows. It prints nothing if all is well.
"""
import os
import sys

import awkward as ak
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import uproot

TYPES = "bool int8 uint8 int16 uint16 int32 uint32 int64 uint64 float32 float64".split()


def values(dtype, i):
    if dtype == "bool":
        return i % 3 == 0
    if "int" in dtype:
        return (i.astype("uint64") * np.uint64(0x9E3779B97F4A7C15)).astype(dtype)
    special = np.array([-np.inf, np.uint64(0x7FF8000000000001).view("float64"), -0.0]).astype(dtype)
    return np.where(i < 3, special[np.minimum(i, 2)], i.astype(dtype) / np.dtype(dtype).type(7))


def expected(rows):
    """Maps each column to its lengths (None if flat) and its values."""
    entry = np.arange(rows)

    def jagged(dtype, lengths):
        within = np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths)
        return lengths, values(dtype, np.repeat(entry, lengths) + within)

    columns = {}
    for dtype in TYPES:
        columns[dtype] = None, values(dtype, entry)
        columns["Jet_" + dtype] = jagged(dtype, entry % 4)
    columns["Jet_odd"] = jagged("int32", entry % 3)
    columns["Muon_pt"] = jagged("float32", entry % 3)
    columns["nMuon"] = None, (entry % 3).astype("uint32")
    columns["nCells"] = None, np.full(rows, 5, "int32")
    columns["Cells"] = jagged("int32", entry % 3)
    return columns


def compare(name, array, lengths, flat):
    if lengths is not None:
        assert np.array_equal(ak.num(array), lengths), name
        array = ak.flatten(array)
    got = ak.to_numpy(array)
    assert got.dtype == flat.dtype and got.tobytes() == flat.tobytes(), name


def from_arrow(column):
    """Converts through Python objects: the direct ways need pandas."""
    is_list = pa.types.is_list(column.type)
    element = str(column.type.value_type if is_list else column.type)
    rows = column.to_pylist()
    flat = np.array([x for row in rows for x in row] if is_list else rows, {"float": "float32"}.get(element, element))
    return ak.unflatten(flat, np.array([len(row) for row in rows], "int64")) if is_list else flat


def with_root(path, rows, columns):
    import ROOT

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
    assert uproot.open(path)["added"] == "more"


for stem, rows in zip(sys.argv[1::2], map(int, sys.argv[2::2])):
    columns = expected(rows)
    f = uproot.open(stem + ".root")
    tree, table = f["Events"], pq.read_table(stem + ".parquet")
    table.validate(full=True)
    assert table.column_names == list(columns) and table.num_rows == tree.num_entries == rows
    for name, want in columns.items():
        compare(name, tree[name].array(), *want)
        compare(name, from_arrow(table[name]), *want)
    if rows:
        counters = {name: tree[name].count_branch.name for name in ("Jet_bool", "Jet_float64", "Jet_odd", "Muon_pt", "Cells")}
        assert list(counters.values()) == ["nJet", "nJet", "nJet_odd", "nMuon", "nCells_"], counters
        compare("nJet", tree["nJet"].array(), None, (np.arange(rows) % 4).astype("int32"))
    assert pq.read_metadata(stem + ".parquet").metadata[b"note"].decode() == "μ" and f["note"] == "μ" * 300

    flat, grid = f["flat"], f["a/b/map"]
    assert flat.values(flow=True).tolist() == [0, 1, 2, 3, 4] and flat.variances(flow=True).tolist() == [0, 1, 4, 9, 16]
    assert np.array_equal(grid.values(flow=True), np.arange(20).reshape(4, 5).T)
    assert grid.axis("y").edges().tolist() == [1, 2, 10] and grid.axis("y").member("fTitle") == "y" and grid.title == "title"
    if os.environ.get("ATHRUN_TEST_ROOT"):
        with_root(stem + ".root", rows, columns)
