#!/usr/bin/env python3
"""Fits the strength of the top-pair signal with pyhf: fit.py histograms.root. Needs pyhf and uproot."""

import sys

import pyhf
import uproot

REGIONS, PROCESSES = ("4j1b", "4j2b"), ("ttbar", "wjets", "single_top")


def counts(histogram):
    """Merges the 25 bins into 5, so that none is empty."""
    return histogram.values().reshape(5, 5).sum(axis=1)


def sample(file, region, process):
    """NAME_up and NAME_down are one nuisance parameter. A variation without a partner is mirrored."""
    name = f"{region}_{process}"
    nominal = counts(file[name])
    varied = {key.removeprefix(f"{name}_"): counts(file[key]) for key in file.keys(cycle=False) if key.startswith(f"{name}_")}
    errors = file[name].variances().reshape(5, 5).sum(axis=1) ** 0.5
    modifiers = [{"name": f"statistics_{region}", "type": "staterror", "data": errors.tolist()}]
    for variation, up in varied.items():
        if not variation.endswith("_down"):
            nuisance = variation.removesuffix("_up")
            down = varied.get(f"{nuisance}_down", 2 * nominal - up)
            modifiers.append({"name": nuisance, "type": "histosys", "data": {"hi_data": up.tolist(), "lo_data": down.tolist()}})
    if process == "ttbar":
        modifiers.append({"name": "mu", "type": "normfactor", "data": None})
    return {"name": process, "data": nominal.tolist(), "modifiers": modifiers}


def fit(file):
    """Returns the value of each parameter."""
    channels = [{"name": region, "samples": [sample(file, region, process) for process in PROCESSES]} for region in REGIONS]
    model = pyhf.Model({"channels": channels}, poi_name="mu")
    data = [n for region in model.config.channels for n in counts(file[f"{region}_data"])] + model.config.auxdata
    return dict(zip(model.config.par_names, pyhf.infer.mle.fit(data, model)))


if __name__ == "__main__":
    parameters = fit(uproot.open(sys.argv[1]))
    print(f"mu = {parameters['mu']:.3f}, with {len(parameters) - 1} nuisance parameters")
