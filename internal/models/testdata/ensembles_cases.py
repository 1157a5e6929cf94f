"""Random trees in each of ONNX's three operators for them."""
import collections
import numpy as np, onnx
from onnx import helper, numpy_helper, TensorProto as T
from answers import answer_onnx, rng

MODES = "BRANCH_LEQ BRANCH_LT BRANCH_GTE BRANCH_GT BRANCH_EQ BRANCH_NEQ".split()


def trees(prefix, columns_of, low=-1.0):
    """The attributes of the older operators. A leaf of a tree votes for columns_of(tree)."""
    lists = collections.defaultdict(list)

    def add(start, **entries):
        for name, entry in entries.items():
            lists[start + name].append(entry)

    def grow(tree, node):
        leaf = node >= 15 or node > 0 and rng.random() < 0.2
        add("nodes_", treeids=tree, nodeids=node, featureids=int(rng.integers(4)), modes="LEAF" if leaf else str(rng.choice(MODES)),
            values=float(rng.integers(-2, 3)), missing_value_tracks_true=int(rng.integers(2)),
            falsenodeids=0 if leaf else 2 * node + 1, truenodeids=0 if leaf else 2 * node + 2)
        for column in columns_of(tree) if leaf else ():
            add(prefix, treeids=tree, nodeids=node, ids=column, weights=rng.uniform(low, 1) / 6)
        for child in () if leaf else (1, 2):
            grow(tree, 2 * node + child)

    for tree in range(6):
        grow(tree, 0)
    return lists


def save(path, nodes, outputs, version=3, **facts):
    x = helper.make_tensor_value_info("x", T.FLOAT, [None, 4])
    versions = [helper.make_opsetid("", 21), helper.make_opsetid("ai.onnx.ml", version)]
    onnx.save(helper.make_model(helper.make_graph(nodes, "g", [x], outputs), opset_imports=versions, ir_version=10), path)
    answer_onnx(path, **facts)


def write(folder):
    def node(op, inputs, outputs, **attributes):
        return helper.make_node(op, inputs, outputs, domain="ai.onnx.ml", **attributes)

    scores, label = helper.make_tensor_value_info("y", T.FLOAT, None), helper.make_tensor_value_info("label", T.INT64, [None])
    every, in_turn, first = (lambda tree: range(3)), (lambda tree: [tree % 3]), (lambda tree: [0])
    for name, columns, attributes in (
        ("one", first, dict(n_targets=1, base_values=[0.5])),
        ("average", every, dict(n_targets=3, base_values=[1.0, 2.0, 3.0], aggregate_function="AVERAGE")),
        ("logistic", in_turn, dict(n_targets=3, post_transform="LOGISTIC")),
    ):
        save(folder / f"regressor_{name}.onnx", [node("TreeEnsembleRegressor", ["x"], ["y"], **trees("target_", columns), **attributes)], [scores])

    def classifier(columns, low=-1.0, **attributes):
        return node("TreeEnsembleClassifier", ["x"], ["label", "y"], **trees("class_", columns, low), **attributes)

    two, three = dict(classlabels_int64s=[0, 1]), dict(classlabels_int64s=[5, 4, 15])
    for name, made in {
        "forest": classifier(every, 0.0, **three),
        "boosted": classifier(in_turn, post_transform="SOFTMAX", base_values=[0.1, 0.2, 0.3], **three),
        "probability": classifier(first, 0.0, **two),
        "margin": classifier(first, **two),
        "logistic": classifier(first, post_transform="LOGISTIC", base_values=[0.1], classlabels_int64s=[-1, 7]),
        "both": classifier(lambda tree: [0, 1], post_transform="SOFTMAX", **two),
    }.items():
        save(folder / f"classifier_{name}.onnx", [made], [label, scores])
    names = helper.make_tensor_value_info("label", T.STRING, [None])
    save(folder / "classifier_names.onnx", [classifier(every, classlabels_strings=list("bcu"))], [names, scores])

    row = helper.make_map_type_proto(T.INT64, helper.make_tensor_type_proto(T.FLOAT, []))
    maps = helper.make_value_info("maps", helper.make_sequence_type_proto(row))
    zipped = node("ZipMap", ["y"], ["maps"], classlabels_int64s=[0, 1, 2])
    for name, function, facts in (("maps", "SOFTMAX", {}), ("maps_elsewhere", "SOFTMAX_ZERO", {"RuledOut": "SOFTMAX_ZERO"})):
        save(folder / f"classifier_{name}.onnx", [classifier(every, post_transform=function, classlabels_int64s=[0, 1, 2]), zipped], [label, maps], **facts)

    tensor = lambda values, kind="f4": numpy_helper.from_array(np.array(values, kind))
    newest = node(
        "TreeEnsemble", ["whole"], ["y"], n_targets=2, tree_roots=[0, 3], aggregate_function=1,
        nodes_featureids=[0, 1, 2, 3], nodes_modes=tensor([0, 6, 3, 6], "u1"), nodes_splits=tensor([0, 0, 1, 0]),
        membership_values=tensor([2, -1, 0, np.nan, 1, np.nan]), nodes_missing_value_tracks_true=[1, 0, 1, 1],
        nodes_truenodeids=[1, 0, 2, 4], nodes_trueleafs=[0, 1, 1, 1], nodes_falsenodeids=[2, 1, 3, 5], nodes_falseleafs=[0, 1, 1, 1],
        leaf_targetids=[0, 1, 0, 1, 1, 0], leaf_weights=tensor([1, 2, 3, 4, 0.5, -1]))
    # ONNX Runtime takes a fraction for a member of a set of whole numbers, which the standard does not.
    save(folder / "ensemble.onnx", [helper.make_node("Floor", ["x"], ["whole"]), newest], [scores], version=5)
