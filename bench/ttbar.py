#!/usr/bin/env python3
"""Runs the top-pair job beside the same analysis in ROOT's RDataFrame, and prints the ratios.

It needs Go, ROOT with its compiler on PATH (see analysis.py), and the samples:

    ../shared/ttbar/make_samples.py samples 2000000
    micromamba run -n root bench/ttbar.py samples

Both programs are confined to the same cores, and both rates are those of the event loop, as the median of
three runs after a warm-up. Each bin in eta has two variations of the jets' energy scale, so the second
comparison has 200. The script fails unless all histograms agree to 1e-9.
"""

import argparse
import math
import os
import pathlib
import sys
import tempfile

sys.dont_write_bytecode = True
from analysis import CHECKOUT, build, measure_job, run
from judge import finish, judge


def measure_baseline(work, threads, samples, bins):
    output, cpu, memory = run(work / "ttbar", threads, samples, bins)
    first, *rows = (line.split() for line in output.splitlines())
    events = int(first[2].removeprefix("events="))
    return float(first[3]), cpu / (4 * events), memory, {name: [float(x) for x in sums] for name, *sums in rows}


def measure_athrun(work, threads, samples, bins):
    return measure_job(work, work / "athrun", CHECKOUT / "joboptions/ttbar.yaml", "--threads", threads, "--set", f"VaryJets.EtaBins={bins}",
                       "--output-dir", work / "output", env=os.environ | {"TTBAR": str(samples)})


def differing(ours, theirs):
    def agree(name):
        return name in ours and name in theirs and all(math.isclose(a, b, rel_tol=1e-9) for a, b in zip(ours[name], theirs[name], strict=True))
    return [name for name in ours | theirs if not agree(name)]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("samples", type=pathlib.Path, help="the folder that make_samples.py has filled")
    parser.add_argument("--eta-bins", type=int, nargs="+", default=[10, 100], help="one comparison for each (default: 10 100)")
    parser.add_argument("--threads", type=int, default=2, help="threads and cores (default: 2)")
    parser.add_argument("--work", type=pathlib.Path, help="a folder in which to keep the programs")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        work = (args.work or pathlib.Path(temporary)).resolve()
        build(work, "ttbar")
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:args.threads])
        print(f"{'histograms':12}{'program':12}{'events/s':>12}{'CPU ns/event':>14}{'peak MiB':>10}")
        for bins in args.eta_bins:
            theirs, ours = (measure(work, args.threads, args.samples.resolve(), bins) for measure in (measure_baseline, measure_athrun))
            for program, (rate, cpu, memory, histograms) in ("RDataFrame", theirs), ("athrun", ours):
                print(f"{len(histograms):<12}{program:12}{rate:12,.0f}{cpu * 1e9:14.0f}{memory:10.0f}", flush=True)
            judge(f"{2 * bins} variations / RDataFrame", ours[0] / theirs[0], "at least 1.5")
            judge(f"{2 * bins} variations, peak MiB", ours[2], "at most 200")
            if names := differing(ours[3], theirs[3]):
                sys.exit(f"these histograms differ: {', '.join(names)}")


if __name__ == "__main__":
    main()
    finish()
