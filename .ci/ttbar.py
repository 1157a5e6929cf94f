"""Checks the top-pair example's histograms: ttbar.py histograms.root answers.json."""

import json
import sys

import numpy as np
import uproot

sys.path.insert(0, "examples/ttbar")
from fit import fit

file, answers = uproot.open(sys.argv[1]), json.load(open(sys.argv[2]))["histograms"]
names = file.keys(cycle=False, filter_classname="TH1D")
assert sorted(names) == sorted(answers) and len(names) == 200, set(names) ^ set(answers)
for name, answer in answers.items():
    np.testing.assert_allclose(file[name].values(flow=True), answer["sumw"], rtol=1e-9, err_msg=name)
    np.testing.assert_allclose(file[name].variances(flow=True), answer["sumw2"], rtol=1e-9, err_msg=name)

# The collisions are drawn from the same mixture as the simulation. There are 18 systematic uncertainties, and
# a statistical one for each of the 10 bins.
parameters = fit(file)
print(f"mu = {parameters['mu']:.3f}")
assert abs(parameters["mu"] - 1) < 0.1 and len(parameters) == 1 + 18 + 10, parameters
