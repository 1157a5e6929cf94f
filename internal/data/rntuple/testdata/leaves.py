"""Prints as JSON what uproot reads of RNTuples: the values of each leaf, by file, RNTuple and dotted name."""
import json
import sys

import awkward as ak
import uproot

MOST_ENTRIES = 100_000


def finite(x):
    return x if x == x and abs(x) != float("inf") else str(x)


def leaves(layout):
    if layout.parameter("__array__") == "string":
        return {"": layout.to_list()}
    if layout.is_numpy and len(layout.shape) == 1:
        return {"": [finite(x) for x in layout.to_list()]}
    if layout.is_record:
        return {f".{field}{name}": values[:layout.length]
                for field in layout.fields for name, values in leaves(layout.content(field)).items()}
    if layout.is_union:  # its first content stands for a variant without a value
        choices = list(zip(layout.tags.data.tolist(), layout.index.data.tolist()))
        return {f".{k}{name}": [values[i] if tag == k + 1 else None for tag, i in choices]
                for k, content in enumerate(layout.contents[1:]) for name, values in leaves(content).items()}
    if layout.is_option:
        layout = layout.to_IndexedOptionArray64()
        index = layout.index.data.tolist()
        return {name: [values[i] if i >= 0 else None for i in index] for name, values in leaves(layout.content).items()}
    if layout.is_indexed:
        return leaves(layout.project())
    layout = (layout.to_RegularArray() if layout.is_numpy else layout).to_ListOffsetArray64(False)
    offsets = layout.offsets.data.tolist()
    bounds = list(zip(offsets, offsets[1:]))
    inner = leaves(layout.content)
    if not inner:
        return {"": [end - start for start, end in bounds]}
    return {name: [values[start:end] for start, end in bounds] for name, values in inner.items()}


def read(ntuple):
    layout = ak.to_layout(ntuple.arrays(entry_stop=MOST_ENTRIES))
    return {name[1:]: values for name, values in leaves(layout).items()}


if __name__ == "__main__":
    found = {}
    for path in sys.argv[1:]:
        file = uproot.open(path)
        found[path] = {name: read(file[name]) for name, kind in file.classnames(cycle=False).items() if kind == "ROOT::RNTuple"}
    print(json.dumps(found))
