"""Writes models, and what XGBoost and ONNX Runtime give for them: answers.py FOLDER CASES...

CASES is "operators", "ensembles", "boosters", or the path of a model. Each case is a file NAME.case.
"""
import base64, importlib, json, os, pathlib, sys

os.environ["OMP_NUM_THREADS"] = "1"
import numpy as np

ROWS = 45
rng = np.random.default_rng(1)


def record(model, inputs, columns, **facts):
    """Saves the rows of each input, and the result with a line for each row."""
    packed = lambda a: base64.b64encode(np.ascontiguousarray(a, "<f4")).decode()
    case = {"Model": str(model), "Rows": len(columns), "Inputs": [packed(a) for a in inputs], "Want": packed(columns.T), **facts}
    (pathlib.Path(sys.argv[1]) / f"{model.name}.case").write_text(json.dumps(case))


def features(shape, missing=True):
    """Random rows, with ties and zeros. The last few have NaN."""
    x = rng.normal(0, 1.5, shape).astype("f4")
    x[:8] = x[:8].round()
    if missing:
        x[-6:][rng.random(x[-6:].shape) < 0.3] = np.nan
    return x


def answer_onnx(path, missing=True, batch=ROWS, **facts):
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    session = onnxruntime.InferenceSession(path, options)
    inputs, wholes = {}, {}
    for i in session.get_inputs():
        shape = [n if isinstance(n, int) else facts.get("Lengths", {}).get(i.name, 7) for n in i.shape]
        has_rows = batch > 1 or shape[:1] == [1]
        x = features([ROWS] + shape[has_rows:], missing and i.type == "tensor(float)" and i.name != "mask")
        kind = {"tensor(float)": "f4", "tensor(double)": "f8", "tensor(bool)": "?"}.get(i.type, "i8")
        inputs[i.name] = (x > -0.5 if i.name == "mask" or kind == "?" else x).astype(kind)
        wholes[i.name] = [batch] * has_rows + shape[has_rows:]
    lines = []
    for first in range(0, ROWS, batch):
        outputs = session.run(None, {name: x[first : first + batch].reshape(wholes[name]) for name, x in inputs.items()})
        outputs = [np.array([list(row.values()) for row in y]) if isinstance(y, list) else y for y in outputs]
        lines.append(np.hstack([y.reshape(batch, -1).astype("f4") for y in outputs if y.dtype != object]))
    record(path, inputs.values(), np.vstack(lines), **facts)


def answer_xgboost(path, x=None):
    import xgboost

    xgboost.set_config(verbosity=0)
    booster = xgboost.Booster(model_file=path)
    if x is None:  # the model's own thresholds, and the numbers just below them
        limits = [[0] for _ in range(booster.num_features())]
        for tree in json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]["trees"]:
            for feature, limit in zip(tree["split_indices"], tree["split_conditions"]):
                if feature < len(limits):  # or the node was pruned
                    limits[feature].append(limit)
        x = np.array([rng.choice(some, 20 * ROWS) for some in limits], "f4").T
        x = np.where(rng.random(x.shape) < 0.5, x, np.nextafter(x, np.float32(-np.inf)))
        x[::2][rng.random(x[::2].shape) < 0.2] = np.nan
    record(path, [x], booster.predict(xgboost.DMatrix(x), validate_features=False).reshape(len(x), -1))


if __name__ == "__main__":
    sys.modules.setdefault("sklearn", None)  # XGBoost would take seconds to import it
    for cases in sys.argv[2:]:
        if cases.isidentifier():
            importlib.import_module(cases + "_cases").write(pathlib.Path(sys.argv[1]))
        else:
            (answer_onnx if cases.endswith(".onnx") else answer_xgboost)(pathlib.Path(cases))
