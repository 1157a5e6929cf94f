"""The table that formats_test.go writes."""
import numpy as np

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
