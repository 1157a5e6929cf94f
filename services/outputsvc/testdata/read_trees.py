"""Reads the reports of trees_test.go from the folder given, and prints nothing if all is well."""
import math
import sys

import pyarrow.parquet as pq
import uproot


def report(entry):
    each, known = range(entry % 4), entry % 3 != 1
    return {
        "Report_trigger": "μ" * entry**2,
        "Report_names": ["name"[:i] for i in each],
        "Report_matrix": [[-entry * (i == entry % 2 and j == entry % 3) for j in range(3)] for i in range(2)],
        "Report_layers": [[entry, i][:i] for i in each],
        "Report_flags": [[[True, False], []][:i] for i in each],
        "Report_pairs": ["a", str(entry)],
        "Report_vertices_position": [[entry, i, 0.5] for i in each],
        "Report_vertices_tracks": [[-1, entry][:i] for i in each],
        "Report_vertices_fit_chi2": [i / 4 for i in each],
        "Report_vertices_fit_name": ["fit"[:i] for i in each],
        "Report_mass": entry if known else None,
        "Report_seeds": [2**63] if known else None,
        "Hits_x": [1],
        "Hits_y": [2, 3],
    }


folder = sys.argv[1]
want = [report(entry) for entry in range(30)]
table = pq.read_table(folder + "/Parquet.parquet", page_checksum_verification=True)
table.validate(full=True)
assert table.to_pylist() == want
mass = pq.read_metadata(folder + "/Parquet.parquet").row_group(0).column(10).statistics
assert (mass.min, mass.max, mass.null_count) == (0, 29, 10), mass

tree = uproot.open(folder + "/TTree.root:Events")
for name in want[0]:
    for got, row in zip(tree[name].array().to_list(), want, strict=True):
        assert got == row[name] or row[name] is None and (got == [] or math.isnan(got)), (name, got)
assert tree["Report_vertices_position"].title == "Report_vertices_position[nReport_vertices][3]/F"
