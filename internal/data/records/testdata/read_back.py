"""Reads the files of formats_test.go with uproot and pyarrow.

Arguments: pairs of a file's stem and its number of rows. It prints nothing if all is well.
"""
import sys

import awkward as ak
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import uproot

from sample import expected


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
