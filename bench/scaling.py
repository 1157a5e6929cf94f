#!/usr/bin/env python3
"""Measures how the jobs that read files scale with cores, and estimates where 256 would end up.

    go build -o /tmp/athrun ./cmd/athrun
    bench/scaling.py run /tmp/athrun ../shared/data/Run2012B_SingleMu_10000.root --save /tmp/scaling.json
    bench/scaling.py plot /tmp/scaling.json docs/images/scaling.svg    # needs matplotlib

Each run is pinned to as many cores as it has threads. The small files are the sample, listed many times. The large
one is 2 million of its events, written by athrun with zlib, and also listed many times. The script fails unless the
same events give the same bytes on one core and on all.

Cores that share caches, memory or a power limit slow each other down. So the rate on all cores is also set against
that of as many separate jobs, each on a core of its own. The serial share is the one that explains this ratio by
Amdahl's law, and the estimate assumes that it stays the same. It is given for the plain speed-up too.
"""

import argparse
import concurrent.futures
import hashlib
import json
import math
import os
import pathlib
import shutil
import subprocess
import sys
import tempfile
import time

sys.dont_write_bytecode = True
from judge import finish, judge

CHECKOUT = pathlib.Path(__file__).resolve().parent.parent
JOBS = "dimuon", "adl", "dimuon_skim"
LARGE_EVENTS = 2_000_000
TARGET_EFFICIENCY = 12 / 16
ESTIMATED_CORES = 256


class Bench:
    def __init__(self, work, cores):
        self.work, self.cores = work, cores
        work.mkdir(exist_ok=True)

    def run(self, athrun, job, file, file_events, events, cores):
        """Runs a job on so many events, and returns its rate, its whole time and the share of its cores that it used."""
        listing, output, summary = self.work / "files.list", self.work / "output", self.work / "summary.json"
        listing.write_text(f"{file}\n" * math.ceil(events / file_events))
        shutil.rmtree(output, ignore_errors=True)
        command = ["taskset", "-c", ",".join(map(str, self.cores[:cores])), athrun, job, "--input", listing, "--evt-max", events,
                   "--threads", cores, "--device", "cpu", "--log-level", "error", "--output-dir", output, "--summary", summary]
        began = time.monotonic()
        with subprocess.Popen([str(word) for word in command]) as process:
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
        whole = time.monotonic() - began
        if process.returncode != 0:
            sys.exit(f"{athrun} {job} exited with {process.returncode}")
        result = json.loads(summary.read_text())
        events, loop = result["events"]["processed"], result["loop_seconds"]
        return {"cores": cores, "events": events, "rate": events / loop, "loop": loop, "whole": whole,
                "busy": (usage.ru_utime + usage.ru_stime) / whole / cores, "MiB": usage.ru_maxrss / 1024}

    def run_separately(self, *job):
        """Runs the job on each core at once, and returns the sum of the rates."""
        with concurrent.futures.ThreadPoolExecutor(len(self.cores)) as threads:
            return sum(threads.map(lambda core: Bench(self.work / f"core{core}", [core]).run(*job, 1)["rate"], self.cores))

    def digests(self):
        return {file.name: hashlib.sha256(file.read_bytes()).hexdigest() for file in (self.work / "output").iterdir() if file.is_file()}

    def inputs(self, athrun, sample):
        """Returns each input's file and number of events."""
        copy = self.work / "copy.yaml"
        copy.write_text("ApplicationMgr: {TopAlg: [OutputStream/Copy]}\nCopy: {File: large.root, Compression: zlib}\n")
        events = self.run(athrun, copy, sample, sys.maxsize, sys.maxsize, 1)["events"]
        self.run(athrun, copy, sample, events, LARGE_EVENTS, len(self.cores))
        return {"small": (sample, events), "large": ((self.work / "output/large.root").rename(self.work / "large.root"), LARGE_EVENTS)}


def serial_share(speed_up, cores):
    return max(0, (cores / speed_up - 1) / (cores - 1))


def amdahl(share, cores):
    return cores / (1 + share * (cores - 1))


def show(name, run, base):
    print(f"{name:20}{run['cores']:6}{run['rate']:14,.0f}{run['rate'] / base:10.2f}{run['loop']:8.2f}{run['whole']:9.2f}"
          f"{run['busy']:7.0%}{run['MiB']:7.0f}", flush=True)


def measure_job(bench, args, name, source):
    """Runs a job on more and more cores."""
    job, most = CHECKOUT / f"joboptions/{name.split()[0]}.yaml", len(bench.cores)
    events = 200_000
    rate = bench.run(args.athrun, job, *source, events, 1)["rate"]
    alone = bench.digests()
    bench.run(args.athrun, job, *source, events, most)
    if bench.digests() != alone:
        sys.exit(f"{name}: the output on {most} cores differs from that on one")
    runs = []
    for cores in sorted({1, most, *(n for n in args.cores if n < most)}):
        seconds = args.seconds if cores == most else args.seconds / (5 if cores == 1 else 12)
        runs.append(bench.run(args.athrun, job, *source, round(1.05 * rate * cores * seconds), cores))
        rate = runs[-1]["rate"] / cores
        show(name, runs[-1], runs[0]["rate"])
        if cores == 1 and args.earlier:
            show("  earlier athrun", bench.run(args.earlier, job, *source, runs[0]["events"] // 2, 1), runs[0]["rate"])
    runs[-1]["separate"] = bench.run_separately(args.athrun, job, *source, runs[0]["events"] // 2)
    return runs


def measure(args):
    with tempfile.TemporaryDirectory(dir=args.work) as work:
        bench, results = Bench(pathlib.Path(work).resolve(), sorted(os.sched_getaffinity(0))), {}
        if len(bench.cores) < 2:
            sys.exit("scaling needs at least two cores")
        inputs = bench.inputs(args.athrun, args.sample.resolve())
        print(f"{'job and files':20}{'cores':>6}{'events/s':>14}{'speed-up':>10}{'loop s':>8}{'whole s':>9}{'busy':>7}{'MiB':>7}")
        for job in JOBS:
            for size, source in inputs.items():
                results[f"{job} {size}"] = measure_job(bench, args, f"{job} {size}", source)
                if args.save:
                    args.save.write_text(json.dumps(results, indent=1))
    for name, runs in results.items():
        cores, rate = runs[-1]["cores"], runs[-1]["rate"]
        speed_up, efficiency = rate / runs[0]["rate"], rate / runs[-1]["separate"]
        share, plain_share = serial_share(efficiency * cores, cores), serial_share(speed_up, cores)
        judge(f"{name}, {cores} cores / 1", speed_up, f"at least {TARGET_EFFICIENCY * cores:g}")
        print(f"{'':7}{efficiency:.2f} of separate jobs, which reach {speed_up / efficiency:.1f}; "
              f"serial share {share:.1%} ({plain_share:.1%} plain); "
              f"estimate for {ESTIMATED_CORES} cores: {amdahl(share, ESTIMATED_CORES):.0f} ({amdahl(plain_share, ESTIMATED_CORES):.0f}) times")


def plot(args):
    from matplotlib import pyplot

    results = json.loads(args.results.read_text())
    pyplot.rcParams.update({"svg.hashsalt": "athrun", "svg.fonttype": "none"})
    figure, axes = pyplot.subplots(figsize=(6, 4), layout="constrained")
    for name, runs in results.items():
        job, size = name.split()
        cores = [run["cores"] for run in runs]
        axes.plot(cores, [run["rate"] / runs[0]["rate"] for run in runs], "o-" if size == "small" else "s--",
                  color=f"C{JOBS.index(job)}", markersize=4, label=f"{job}, {size} files")
        axes.plot(cores[-1] + 0.4, runs[-1]["separate"] / runs[0]["rate"], "_", color=f"C{JOBS.index(job)}", markersize=10)
    axes.plot([], [], "_", color="grey", markersize=10, label=f"{cores[-1]} separate jobs")
    axes.plot(cores, cores, ":", color="grey", label="ideal")
    axes.set(xlabel="Cores", ylabel="Event rate over that of one core", xticks=cores, xlim=0, ylim=0)
    axes.legend(frameon=False)
    figure.savefig(args.image, metadata={"Date": None})


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(required=True)
    run = commands.add_parser("run")
    run.set_defaults(command=measure)
    run.add_argument("athrun", type=pathlib.Path)
    run.add_argument("sample", type=pathlib.Path, help="a NanoAOD-style file with the branch Jet_btag")
    run.add_argument("--earlier", type=pathlib.Path, help="another build of athrun, to compare on one core")
    run.add_argument("--seconds", type=float, default=5, help="of the loop on all cores; other runs are shorter (default: 5)")
    run.add_argument("--cores", type=int, nargs="*", default=[2, 4, 8, 16, 32, 64, 128], help="counts to try besides one and all")
    run.add_argument("--work", type=pathlib.Path, help="a folder with room for the skims, about 0.5 GB a core")
    run.add_argument("--save", type=pathlib.Path, help="a file for the results")
    draw = commands.add_parser("plot")
    draw.set_defaults(command=plot)
    draw.add_argument("results", type=pathlib.Path)
    draw.add_argument("image", type=pathlib.Path)
    args = parser.parse_args()
    args.command(args)


if __name__ == "__main__":
    main()
    finish()
