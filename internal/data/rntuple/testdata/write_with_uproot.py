"""Writes RNTuples of awkward's types into a folder, in several cluster groups and with each compression."""
import sys

import awkward as ak
import numpy as np
import uproot


def batch(first, n):
    entries = range(first, first + n)
    return {
        "flag": np.array([i % 3 == 0 for i in entries]),
        "small": np.arange(first, first + n).astype(np.int8),
        "large": np.arange(first, first + n).astype(np.uint64) << np.uint64(55),
        "grid": np.arange(6 * n, dtype=np.float32).reshape(n, 2, 3),
        "text": ak.Array(["é" * (i % 4) for i in entries]),
        "Jet": ak.Array([[{"pt": i + k / 3, "hits": list(range(k + 1)), "p": {"ok": k == 1}} for k in range(i % 4)] for i in entries]),
        "maybe": ak.Array([i / 7 if i % 3 else None for i in entries]),
        "pair": ak.Array([(i, str(i)) for i in entries]),
    }


for name, compression in dict(none=uproot.ZLIB(0), zlib=uproot.ZLIB(1), lzma=uproot.LZMA(1), lz4=uproot.LZ4(1), zstd=uproot.ZSTD(1)).items():
    with uproot.recreate(f"{sys.argv[1]}/{name}.root", compression=compression) as file:
        file["folder/Events"] = batch(0, 500)
        for first, n in (500, 4), (504, 333):
            file["folder/Events"].extend(batch(first, n))
        # uproot misreads a variant beyond its first cluster.
        file["Variants"] = {"either": ak.Array([i if i % 3 else str(i) for i in range(99)])}
