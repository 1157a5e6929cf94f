#!/usr/bin/env python3
"""Runs jobs of 8 rows an event on one core, beside XGBoost and ONNX Runtime in C++, and prints the ratios.

It needs Go, g++, and the libraries in the environment of the Python that runs it:

    micromamba create -n models -c conda-forge py-xgboost-cpu 'onnxruntime-cpp=*=*cpu*'
    micromamba run -n models bench/inference.py ../shared/models

XGBoost has all the rows as one batch, and ONNX Runtime is called for each event. Trees get the same rows on
both sides, drawn from their own thresholds. A rate is the median of three runs, which take turns.
"""

import argparse
import json
import os
import pathlib
import re
import statistics
import subprocess
import sys
import tempfile

import numpy
import xgboost

sys.dont_write_bytecode = True
from judge import finish, judge

CHECKOUT = pathlib.Path(__file__).resolve().parent.parent
# The events of a job, and the target.
MODELS = {
    "agc_jet_assignment.json": (50_000, "at least 1"),
    "xgboost_example.ubj": (50_000, "none"),
    "dense.onnx": (40_000, "at least 0.9"),
    "deep_sets.onnx": (4_000, "at least 0.9"),
    "recurrent.onnx": (8_000, "none"),
}


def run(*command):
    return subprocess.run([str(word) for word in command], cwd=CHECKOUT, check=True, stdout=subprocess.PIPE, text=True).stdout


def write_rows(model, path):
    booster = xgboost.Booster(model_file=model)
    limits = [[0.0] for _ in range(booster.num_features())]
    for tree in json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]["trees"]:
        for feature, limit, left in zip(tree["split_indices"], tree["split_conditions"], tree["left_children"]):
            if left >= 0:
                limits[feature].append(limit)
    random = numpy.random.default_rng(1)
    numpy.array([random.choice(some, 100_000) for some in limits], "f4").T.tofile(path)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("models", type=pathlib.Path)
    parser.add_argument("--work", type=pathlib.Path, help="keep the programs in this folder, and use those that it has")
    arguments = parser.parse_args()
    temporary = tempfile.TemporaryDirectory()
    work, folder, prefix = (arguments.work or pathlib.Path(temporary.name)).resolve(), arguments.models.resolve(), sys.prefix
    baseline, ours, rows = work / "baseline", work / "inferencesvc.test", work / "rows.f32"
    if not baseline.exists():
        run("g++", "-O3", "-std=c++17", "bench/baselines/inference.cpp", "-o", baseline, f"-I{prefix}/include", f"-I{prefix}/include/onnxruntime/core/session",
            f"-I{prefix}/include/onnxruntime", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-lxgboost", "-lonnxruntime")
    if not ours.exists():
        run("go", "test", "-c", "-o", ours, "./services/inferencesvc")
    os.environ["ATHRUN_ONNXRUNTIME"] = f"{prefix}/lib/libonnxruntime.so"
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

    def rate(*command):
        return float(re.search(r"([\d.]+) rows/s", run(*command))[1])

    for name, (events, target) in MODELS.items():
        job, argument = [ours, "-test.run=^$", f"-test.bench=Job/{name}", f"-test.benchtime={events}x", f"-models={folder}"], 8
        if not name.endswith(".onnx"):
            write_rows(folder / name, rows)
            job, argument = job + [f"-features={rows}"], rows
        athrun, library = map(statistics.median, zip(*[(rate(*job), rate(baseline, folder / name, argument)) for _ in range(3)]))
        print(f"{name:24} {1e6 / athrun:6.2f} µs a row, library {1e6 / library:6.2f}")
        judge(f"{name} / library", athrun / library, target)


if __name__ == "__main__":
    main()
    finish()
