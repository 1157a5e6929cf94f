"""Compares athrun's copies of files with what uproot and pyarrow read of the originals.

peers_test.go gives the copies on standard input. A column is a branch of a TTree that has no branches of its
own, or else a leaf; those that uproot or pyarrow cannot read are not counted. It fails if a column is wrong,
or is left out with no reason.
"""
import collections
import json
import os
import re
import resource
import signal
import sys

import awkward as ak
import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import uproot

sys.path.append(os.path.join(os.path.dirname(__file__), "..", "..", "rntuple", "testdata"))
from leaves import finite, leaves as awkward_leaves

# uproot takes gigabytes, or for ever, over a few branches that it misreads.
resource.setrlimit(resource.RLIMIT_DATA, (4 << 30, 4 << 30))
signal.signal(signal.SIGPROF, lambda *_: 1 / 0)
SECONDS_FOR_A_BRANCH = 10

# uproot 5.7 misreads these. It takes no account of the two bytes after the bits of an object that something refers to,
# and here it reads a container that is stored memberwise as if it were not. TestAgreesWithROOT has ROOT's values.
MISREAD = re.compile(r"uproot-issue513.root:Delphes/\w*(Track|Photon|Hadron)\.fBits$|METAssoc_AnalysisMETAux\.jetLink$")

counts, remarks = collections.Counter(), collections.defaultdict(list)


def note(verdict, where, reason="", detail=""):
    counts[verdict] += 1
    if verdict != "equal":
        remarks[verdict, re.sub(r"\d+", "N", reason)].append(f"{where} {detail}".strip())


def storage(kind):
    """Gives a type whose values Python can hold: integers for times, bytes for text, lists for maps."""
    if isinstance(kind, pa.BaseExtensionType):
        return storage(kind.storage_type)
    if pa.types.is_map(kind):
        return pa.list_(pa.struct([("key", storage(kind.key_type)), ("value", storage(kind.item_type))]))
    if pa.types.is_struct(kind):
        return pa.struct([(f.name, storage(f.type)) for f in kind])
    if pa.types.is_nested(kind):
        return pa.list_(storage(kind.value_type))
    if pa.types.is_dictionary(kind):
        return storage(kind.value_type)
    if pa.types.is_temporal(kind):
        return pa.int32() if kind.bit_width == 32 else pa.int64()
    return pa.binary() if pa.types.is_string(kind) or pa.types.is_large_string(kind) else kind


def paths_of(kind):
    if pa.types.is_struct(kind):
        return [(f.name, *rest) for f in kind for rest in paths_of(f.type)]
    return paths_of(kind.value_type) if pa.types.is_nested(kind) else [()]


def pick(value, path):
    if isinstance(value, list):
        return [pick(x, path) for x in value]
    if isinstance(value, dict):
        return pick(value.get(path[0]), path[1:])
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape")
    return finite(value) if isinstance(value, float) else value


def suffix(path):
    return "".join("." + name for name in path)


def arrow_leaves(column):
    kind = storage(column.type)
    values = column.cast(kind).to_pylist()
    return {suffix(path): pick(values, path) for path in paths_of(kind)}


def plain(x):
    """Turns one of uproot's objects into lists and dictionaries."""
    if isinstance(x, (str, bytes)):
        return x
    if isinstance(x, uproot.containers.STLMap):
        return [{"first": plain(k), "second": plain(v)} for k, v in zip(x.keys(), x.values())]
    if isinstance(x, (np.ndarray, list, tuple, uproot.containers.Container, uproot.models.TArray.Model_TArray)):
        return [plain(element) for element in x]
    if isinstance(x, uproot.model.Model):
        return {name: plain(member) for name, member in x.all_members.items()}
    return x.item() if isinstance(x, np.generic) else x


def object_paths(value):
    if isinstance(value, dict):
        return {(name, *rest) for name, member in value.items() for rest in object_paths(member)}
    return set().union(*map(object_paths, value)) if isinstance(value, list) else {()}


def branch_leaves(branch, entries):
    try:
        return awkward_leaves(ak.to_layout(branch.array(entry_stop=entries)))
    except Exception:
        values = plain(branch.array(entry_stop=entries, library="np"))
        paths = object_paths(values)
        return {suffix(path): pick(values, path) for path in paths - {()} or {()}}


def folded(name):
    """uproot and athrun differ in how they name arrays and the halves of a map's pairs."""
    name = re.sub(r"\[\w*\]", "", name).replace("..", ".")
    return re.sub(r"\.(1|values?|second)(?=\.|$)", ".second", re.sub(r"\.(0|keys?|first)(?=\.|$)", ".first", name))


class Copy:
    """What athrun made of a table: for each column, its leaves' values or a Refusal."""

    def __init__(self, table):
        self.problem, self.columns, self.by_name = table["Problem"], [], {}
        copy = pq.ParquetFile(table["Copy"]).read(use_threads=False) if table["Copy"] else None
        for i, column in enumerate(table["Columns"] or []):
            leaves = {"": Refusal(column)} if column["Problem"] else arrow_leaves(copy[str(i)])
            self.columns += leaves.values()
            for name, values in leaves.items():
                self.by_name.setdefault(folded(column["Name"] + name), values)

    def find(self, name):
        """Gives a leaf, or the refusal of a column that it is a part of."""
        name = folded(name)
        found = self.by_name.get(name)
        if found is None:  # uproot shows no members of objects if every list of them is empty
            found = next((values for leaf, values in self.by_name.items() if leaf.startswith(name + ".")), None)
        while found is None and "." in name:
            name = name.rpartition(".")[0]
            found = self.by_name.get(name) if isinstance(self.by_name.get(name), Refusal) else None
        return found

    def judge(self, where, pairs):
        """Takes, for each leaf of one column, its name, athrun's values and the right ones."""
        if self.problem:
            return note("refused", where, self.problem)
        refusal = next((ours for _, ours, _ in pairs if isinstance(ours, Refusal)), None)
        for name, ours, theirs in pairs:
            if isinstance(ours, list) and ours != theirs:
                if MISREAD.search(where):
                    return note("misread by uproot", where)
                i = next((i for i, (a, b) in enumerate(zip(ours, theirs)) if a != b), None)
                detail = f"{len(ours)} of {len(theirs)} entries" if i is None else f"entry {i} is {ours[i]!s:.80}, not {theirs[i]!s:.80}"
                return note("WRONG", where, detail=f"{name}: {detail}")
        if refusal:
            return note("failed" if refusal.failed else "refused", where, refusal.reason)
        lacking = [name for name, ours, _ in pairs if ours is None]
        note("MISSING" if lacking else "equal", where, detail=" ".join(lacking[:3]))


class Refusal:
    def __init__(self, column):
        self.reason, self.failed = column["Problem"], column["Failed"]


def compare_tree(where, tree, copy, entries):
    seen = set()
    for branch in tree.itervalues(recursive=True):
        if branch.branches:
            continue
        name = branch.name
        if name in seen and isinstance(branch.parent, uproot.TBranch):
            name = branch.parent.name.rstrip(".") + "." + name
        name = next(free for free in (name, *(f"{name}_{n}" for n in range(2, 100))) if free not in seen)
        seen.add(name)
        try:
            signal.setitimer(signal.ITIMER_PROF, SECONDS_FOR_A_BRANCH, 1)
            leaves = branch_leaves(branch, entries)
        except Exception:
            continue
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
        # What uproot marks with @ is ROOT's own bookkeeping.
        name = name.rstrip(".")
        pairs = [(name + leaf, copy.find(name + leaf), values) for leaf, values in leaves.items() if "@" not in leaf]
        if pairs:
            copy.judge(f"{where}/{name}", pairs)


def compare_ntuple(where, ntuple, copy, entries):
    for name, values in awkward_leaves(ak.to_layout(ntuple.arrays(entry_stop=entries))).items():
        copy.judge(f"{where}/{name[1:]}", [("", copy.find(name[1:]), values)])


def compare_arrow(where, table, copy, entries):
    """Leaves are in the same order, and pyarrow has names of its own for the parts of lists and maps."""
    theirs = [(name + leaf, values) for name, column in zip(table.column_names, table.slice(0, entries).columns)
              for leaf, values in arrow_leaves(column).items()]
    for i, (name, values) in enumerate(theirs):
        copy.judge(f"{where}/{name}", [("", copy.columns[i] if i < len(copy.columns) else None, values)])


def compare(table):
    path, copy = table["File"], Copy(table)
    where, entries = os.path.basename(path), 1 if table["Problem"] else table["Entries"]
    try:
        if path.endswith(".root"):
            file = uproot.open(path)
            names = [table["Table"]] if table["Table"] else file.keys(filter_classname=["TTree", "ROOT::RNTuple"])
            originals = [(f"{where}:{name}", file[name]) for name in names]
        else:
            originals = [(where, pyarrow.csv.read_csv(path) if path.endswith(".csv") else pq.ParquetFile(path).read())]
    except Exception as error:
        return print(f"{where} is not counted: {error!s:.200}")
    for where, original in originals:
        if isinstance(original, pa.Table):
            compare_arrow(where, original, copy, entries)
        else:
            (compare_tree if isinstance(original, uproot.TTree) else compare_ntuple)(where, original, copy, entries)


for table in json.load(sys.stdin):
    compare(table)
for (verdict, reason), places in sorted(remarks.items(), key=lambda remark: (remark[0][0], -len(remark[1]))):
    print(f"{verdict} {len(places)}: {reason}")
    for place in places[:40 if verdict.isupper() else 3]:
        print("   ", place)
total = sum(counts.values())
print(f"{counts['equal']} of {total} columns are equal ({100 * counts['equal'] / total:.2f}%): {dict(counts)}")
sys.exit(1 if counts["WRONG"] or counts["MISSING"] else 0)
