"""Writes the files in this folder with uproot and pyarrow: python make.py

They stand for a data set whose files were made at different times. Each has two events, of one and two muons.
"""

import os

import awkward as ak
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import uproot

os.chdir(os.path.dirname(os.path.abspath(__file__)))


def muons(**fields):
    return ak.zip({name: ak.unflatten(values, [1, 2]) for name, values in fields.items()})


def write(path, **trees):
    with uproot.recreate(path) as file:
        for name, columns in trees.items():
            file.mktree(name, columns)


def runs(number, weights, **more):
    return dict(run=np.array([number], "u4"), genEventSumw=np.array([weights]), **more)


write(
    "early.root",
    Events=dict(HLT_Old=np.ones(2, bool), Muon=muons(charge=np.array([1, -1, 1], "i2"))),
    Runs=runs(1, 10.5),
    LuminosityBlocks=dict(luminosityBlock=np.array([3, 4], "u4")),
)
write(
    "late.root",
    Events=dict(
        HLT_Old=np.ones(2, bool),
        HLT_New=np.ones(2, bool),
        MET=np.array([5, 6], "f4"),
        Muon=muons(charge=np.array([70000, -1, 1], "i4"), iso=np.array([1, 2, 3], "f4")),
        Tau=muons(pt=np.array([7, 8, 9], "f4")),
    ),
    Runs=runs(2, 20.25, LHEScaleSumw=ak.Array([[0.5, 2.0]])),
)
write("no_events.root", Events=dict(other="u4"), Runs=runs(3, 100.0))
write("only_runs.root", Runs=runs(4, 1.0))
pq.write_table(pa.table({"MET": ["low", "high"]}), "words.parquet")
