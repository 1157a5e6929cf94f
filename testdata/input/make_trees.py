"""Writes trees.parquet with pyarrow: three entries of nested, missing and annotated values, in many encodings."""
import datetime
import decimal
import os

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

os.chdir(os.path.dirname(os.path.abspath(__file__)))
words = ["electron", None, "electronμ"]
table = pa.table({
    "count": pa.array([1, None, 3], pa.int32()),
    "word": words, "delta_word": words, "length_word": words,
    "half": pa.array(np.array([-1.5, 6e-8, np.inf], "float16")),
    "day": [datetime.date(1970, 1, 3), None, datetime.date(1969, 12, 31)],
    "price": pa.array([decimal.Decimal("1.25"), None, decimal.Decimal("-3")], pa.decimal128(20, 2)),
    "corner": [[1.0, 2.0], None, [3.0, 4.0]],
    "layers": [[[1.0], [], [2.0, 3.0]], [], [None, [None]]],
    "Jet": [
        [{"pt": 1.0, "p4": {"e": 2.0, "name": "b"}, "tracks": [{"id": 7}, {"id": 8}]}, {"pt": 3.0, "p4": None, "tracks": []}],
        [],
        [{"pt": 4.0, "p4": {"e": 5.0, "name": "c"}, "tracks": [{"id": None}]}],
    ],
})
pq.write_table(table, "trees.parquet", compression="none", write_statistics=False, store_schema=False, use_dictionary=["word", "day", "price"],
               column_encoding={"delta_word": "DELTA_BYTE_ARRAY", "length_word": "DELTA_LENGTH_BYTE_ARRAY", "half": "BYTE_STREAM_SPLIT"})
