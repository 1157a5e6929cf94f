#!/usr/bin/env python3
"""The scheduler's costs, beside those of oneTBB's flow graph.

  bench/scheduler.py build DIR           needs Go, g++ and oneTBB (Debian: libtbb-dev)
  bench/scheduler.py run DIR [PART...]   the real graphs are read from ../shared/gaudi

The parts are empty, graphs, slots, memory, startup and idle; by default all are run.
Jobs have 2 threads and 4 slots unless a line says otherwise, and a figure is the median of 3 runs.
"bare" is two threads that only spin through a graph's times: what it loses, the machine has taken.
"""
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace

sys.dont_write_bytecode = True
from judge import finish, judge

ROOT = Path(__file__).resolve().parent.parent
GRAPHS = ROOT.parent / "shared" / "gaudi"
PACKAGE = ROOT / "services" / "avalancheschedulersvc"


def build():
    binaries.mkdir(parents=True, exist_ok=True)
    for command in (
        ["go", "build", "-o", binaries / "athrun", "./cmd/athrun"],
        ["go", "test", "-c", "-o", binaries / "scheduler.test", PACKAGE],
        ["g++", "-O2", "-std=c++20", "bench/baselines/task_graph.cpp", "-ltbb", "-o", binaries / "task_graph"],
        ["g++", "-O2", "-std=c++20", "-pthread", "bench/baselines/bare_threads.cpp", "-o", binaries / "bare_threads"],
    ):
        subprocess.run(command, cwd=ROOT, check=True)


def run_once(job, events, slots, settings):
    summary = work / "summary.json"
    command = [binaries / "athrun", job, f"--evt-max={events}", "--threads=2", f"--concurrent-events={slots}",
               f"--summary={summary}", f"--output-dir={work}", *(f"--set={s}" for s in settings)]
    began = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    wall = time.perf_counter() - began
    if status:
        sys.exit(f"failed: {command}")
    return json.loads(summary.read_text())["loop_seconds"], wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def run(job, events, *settings, slots=4, repeat=3):
    runs = [run_once(job, events, slots, settings) for _ in range(repeat)]
    return SimpleNamespace(**dict(zip(("loop", "wall", "cpu", "mib"), map(statistics.median, zip(*runs)))))


def crunchers(count, chained, **properties):
    """A job in which every algorithm writes a key and, if chained, reads that of the one before."""
    job = {"ApplicationMgr": {"TopAlg": [f"CPUCruncher/A{i}" for i in range(count)]}}
    for i in range(count):
        job[f"A{i}"] = {"outKeys": [f"k{i}"], "inpKeys": [f"k{i - 1}"] if chained and i else [], **properties}
    with tempfile.NamedTemporaryFile("w", dir=work, suffix=".json", delete=False) as file:
        json.dump(job, file)
    return file.name


def times(graph):
    options = json.loads((GRAPHS / graph).read_text())
    return [c["avgRuntime"] for c in options.values() if "avgRuntime" in c]


def benchmark(name, iterations, unit):
    """The figures in the given unit that a Go benchmark reports."""
    text = subprocess.check_output([binaries / "scheduler.test", "-test.run=^$", f"-test.bench={name}",
                                    f"-test.benchtime={iterations}x"], cwd=PACKAGE, text=True)
    return [float(figure) for figure in re.findall(rf"(\S+) {unit}", text)]


def show(what, figure, ratio=None, target=None):
    print(f"{what:<46} {figure}", flush=True)
    if ratio is not None:
        judge(what, ratio, f"at most {target}" if target else "none")


def empty():
    text = subprocess.check_output([binaries / "task_graph", "2"], text=True)
    chain, independent = map(float, re.findall(r"(\S+) ns/task", text))
    for what, job, algorithms, tbb, target in (
        ("100 chained", crunchers(100, True), 100, chain, 1.5),
        ("100 independent", crunchers(100, False), 100, independent, 1.5),
        ("atlas_q431, TimeScale 0", GRAPHS / "atlas_q431.json", 309, chain, 5),
    ):
        events = 5_000_000 // algorithms
        ours = run(job, events, "CPUCrunchSvc.TimeScale=0").loop * 1e9 / events / algorithms
        show(what, f"{ours:.1f} ns an algorithm, oneTBB {tbb:.1f}", ours / tbb, target)
    show("allocations, atlas_q431", "%.4f an event" % benchmark("Allocations", 20000, "allocs/event")[0])


def graphs():
    for graph, scale in (("atlas_q431.json", 0.001), ("cms_reco.json", 0.001), ("lhcb_brunel.json", 0.03)):
        for events in (100, 10):
            seconds = [t * scale for t in times(graph)]
            ideal = sum(seconds) * events / 2
            bare = statistics.median(float(subprocess.check_output([binaries / "bare_threads", str(events)], text=True,
                                                                   input=" ".join(map(str, seconds)))) for _ in range(3))
            took = run(GRAPHS / graph, events, f"CPUCrunchSvc.TimeScale={scale}").loop
            show(f"{graph[:-5]}, TimeScale {scale}, {events} events",
                 f"{took:.4f} s, work / threads {ideal:.4f}, bare {bare:.4f}", took / ideal, 1.05)


def slots():
    for micros, events in ((1000, 20), (100, 200), (10, 2000)):
        took, ideal = run(crunchers(20, False, avgRuntime=micros / 1e6), events, slots=1).loop, 10 * micros / 1e6 * events
        show(f"1 slot, 20 independent of {micros} µs", f"{took:.4f} s, work / threads {ideal:.4f}", took / ideal)
    few, many = (run(crunchers(100, True), 50000, slots=n).loop * 1e9 / 5e6 for n in (4, 4096))
    show("4,096 slots allowed, 100 chained", f"{many:.1f} ns an algorithm, with 4 slots {few:.1f}", many / few)
    few, some, many = benchmark("FullSlots", 80000, "ns/algorithm")
    show("4,096 slots all full, 100 chained, one wait", f"{many:.1f} ns an algorithm, 64: {some:.1f}, 4: {few:.1f}", many / few)
    show("an event that waits; 4, 256, 4,096 slots", "%.0f, %.0f, %.0f ns" % tuple(benchmark("Wait", 500000, "ns/op")))


def memory():
    one = run(crunchers(1, True), 1)
    show("one-event job, time", f"{one.wall:.3f} s, limit 0.1", one.wall / 0.1, 1)
    show("one-event job, memory", f"{one.mib:.1f} MiB, limit 50", one.mib / 50, 1)
    one = run(GRAPHS / "atlas_q431.json", 1, "CPUCrunchSvc.TimeScale=0")
    show("one-event job, atlas_q431", f"{one.wall:.3f} s, {one.mib:.1f} MiB")
    few, many = (run(crunchers(10, True), n, repeat=1).mib for n in (10**6, 10**7))
    show("10 million events", f"{many:.1f} MiB, 1 million {few:.1f}", many / few)


def startup():
    none, few, many = (run(crunchers(n, True), 1).wall for n in (1, 700, 7000))
    show("start-up, 7,000 algorithms", f"{many:.3f} s, 700: {few:.3f}, 1: {none:.3f}", (many - none) / (few - none))


def idle():
    job = crunchers(1, True, avgRuntime=2, SleepFraction=1, Blocking=True)
    waits, none = (run(job, 4, "AvalancheSchedulerSvc.PreemptiveBlockingTasks=true", f"CPUCrunchSvc.TimeScale={s}", repeat=1) for s in (1, 0))
    show("CPU time of a job that waits for 2 s", f"{waits.cpu:.3f} s, without the wait {none.cpu:.3f}")


parts = {part.__name__: part for part in (empty, graphs, slots, memory, startup, idle)}
if len(sys.argv) < 3 or sys.argv[1] not in ("build", "run") or set(sys.argv[3:]) - set(parts):
    sys.exit(__doc__)
binaries = Path(sys.argv[2]).resolve()
if sys.argv[1] == "build":
    build()
else:
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        for name in sys.argv[3:] or parts:
            parts[name]()
    finish()
