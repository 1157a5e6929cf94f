#!/usr/bin/env python3
"""Runs the dimuon and ADL jobs beside the same analyses in ROOT's RDataFrame, and prints the ratios.

It needs Go, and ROOT with its compiler on PATH:

    micromamba create -n root -c conda-forge root_base=6.40 cxx-compiler
    micromamba run -n root bench/analysis.py ../shared/data/Run2012B_SingleMu_10000.root

Both programs read the same file: first a TTree, then the RNTuple that ROOT makes of the same events.
They are confined to the same cores, and both rates are those of the event loop, as the median of
three runs after a warm-up. The script fails unless all histograms agree in every bin. It
then shows how the ADL job's peak memory depends on the size and the number of its files.
"""

import argparse
import itertools
import json
import os
import pathlib
import shlex
import statistics
import subprocess
import sys
import tempfile

sys.dont_write_bytecode = True
from judge import finish, judge

CHECKOUT = pathlib.Path(__file__).resolve().parent.parent
TARGETS = {"TTree": "at least 1.4", "RNTuple": "at least 1.2"}


def run(*command, **options):
    """Returns a command's output, its CPU seconds and its peak memory in MiB."""
    with subprocess.Popen([str(word) for word in command], stdout=subprocess.PIPE, text=True, **options) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        sys.exit(f"{output}{command[0]} exited with {process.returncode}")
    return output, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def merge(work, sample, copies):
    merged = work / f"{sample.stem}-x{copies}.root"
    if not merged.exists():
        run("hadd", "-v", "0", "-f", work / "merging.root", *[sample] * copies)
        (work / "merging.root").rename(merged)
    return merged


def convert(work, sample):
    """Returns the sample as an RNTuple. It is merged afterwards, so that no page can compress one copy against another."""
    converted = work / f"{sample.stem}-rntuple.root"
    if not converted.exists():
        (work / "converting.root").unlink(missing_ok=True)
        importer = f'ROOT::Experimental::RNTupleImporter::Create({json.dumps(str(sample))}, "Events", "converting.root")'
        run("root", "-l", "-b", "-q", "-e", f"{importer}->Import();", cwd=work)
        (work / "converting.root").rename(converted)
    return converted


def build(work, name):
    """Builds athrun, and the baseline of that name unless it is up to date."""
    work.mkdir(parents=True, exist_ok=True)
    baseline = work / name
    source = CHECKOUT / f"bench/baselines/{name}.cpp"
    if not baseline.exists() or baseline.stat().st_mtime < source.stat().st_mtime:
        compiler, flags = run("root-config", "--cxx")[0], run("root-config", "--cflags", "--libs")[0]
        run(*shlex.split(compiler), "-O3", "-march=native", source, *shlex.split(flags), "-o", baseline)
    # ROOT's environment names its own C compiler and flags; athrun is built as its users build it.
    plain = {k: v for k, v in os.environ.items() if k not in ("CC", "CXX", "CFLAGS", "CPPFLAGS", "LDFLAGS")}
    run("go", "build", "-o", work / "athrun", "./cmd/athrun", cwd=CHECKOUT, env=plain)


def prepare(work, sample, copies):
    """Builds both programs, and returns the merged file of each format. It reuses the files."""
    build(work, "rdataframe")
    return {"TTree": merge(work, sample, copies), "RNTuple": merge(work, convert(work, sample), copies)}


def measure_baseline(work, job, threads, merged):
    output, cpu, memory = run(work / "rdataframe", job, threads, merged)
    first, *rows = (line.split() for line in output.splitlines())
    events = int(first[2].removeprefix("events="))
    histograms = {name: [float(n) for n in bins] for name, *bins in rows}
    return float(first[3]), cpu / (4 * events), memory, histograms  # it runs the loop four times


def measure_job(work, *command, **options):
    """Gives athrun's rate, CPU time for each event, peak memory and histograms, from three runs after a warm-up."""
    runs = []
    for _ in range(4):
        _, cpu, memory = run(*command, "--summary", work / "summary.json", **options)
        summary = json.loads((work / "summary.json").read_text())
        events = summary["events"]["processed"]
        runs.append((events / summary["loop_seconds"], cpu / events, memory))
    rates, cpus, memories = zip(*runs[1:])
    histograms = {name: [h["underflow"], *h["counts"], h["overflow"]] for name, h in summary["histograms"].items()}
    return statistics.median(rates), statistics.median(cpus), max(memories), histograms


def measure_athrun(athrun, work, job, threads, merged):
    return measure_job(work, athrun, CHECKOUT / f"joboptions/{job}.yaml", "--input", merged, "--threads", threads,
                       "--device", "cpu", "--output-dir", work / job)


def measure_memory(work, threads, files):
    (work / "files.list").write_text("".join(f"{file}\n" for file in files))
    return run(work / "athrun", CHECKOUT / "joboptions/adl.yaml", "--input", work / "files.list", "--threads", threads,
               "--device", "cpu", "--output-dir", work / "adl")[2]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sample", type=pathlib.Path, help="a NanoAOD-style file with the branch Jet_btag")
    parser.add_argument("--copies", type=int, default=200, help="times to merge it (default: 200)")
    parser.add_argument("--threads", type=int, default=2, help="threads and cores (default: 2)")
    parser.add_argument("--work", type=pathlib.Path, help="a folder in which to keep the programs and the merged file")
    parser.add_argument("--earlier", type=pathlib.Path, help="another build of athrun, to compare on the TTree")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        work = (args.work or pathlib.Path(temporary)).resolve()
        merged = prepare(work, args.sample.resolve(), args.copies)
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:args.threads])
        print(f"{'format':9}{'job':8}{'program':12}{'events/s':>12}{'CPU ns/event':>14}{'peak MiB':>10}")
        for (kind, file), job in itertools.product(merged.items(), ("dimuon", "adl")):
            theirs, ours = measure_baseline(work, job, args.threads, file), measure_athrun(work / "athrun", work, job, args.threads, file)
            rows = [("RDataFrame", theirs), ("athrun", ours)]
            if args.earlier and kind == "TTree":
                rows.append(("earlier", measure_athrun(args.earlier, work, job, args.threads, file)))
            for program, (rate, cpu, memory, _) in rows:
                print(f"{kind:9}{job:8}{program:12}{rate:12,.0f}{cpu * 1e9:14.0f}{memory:10.0f}", flush=True)
            judge(f"{job} on the {kind} / RDataFrame", ours[0] / theirs[0], TARGETS[kind])
            if differing := [name for name, bins in theirs[3].items() if ours[3].get(name) != bins]:
                sys.exit(f"the histograms of the {kind} differ: {', '.join(differing)}")
        for file, count in (args.sample, 1), (args.sample, args.copies), (args.sample, 5 * args.copies), (merged["TTree"], 1), (merged["TTree"], 5):
            memory = measure_memory(work, args.threads, [file.resolve()] * count)
            judge(f"adl on {count} file(s) of {file.stat().st_size / 1e6:.1f} MB, peak MiB", memory, "at most 250")


if __name__ == "__main__":
    main()
    finish()
