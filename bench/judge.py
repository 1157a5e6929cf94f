#!/usr/bin/env python3
"""Prints a figure beside its target, and exits with 1 on a miss. Every benchmark is judged here.

    judge.py WHAT FIGURE TARGET             FIGURE is a number or a quotient, A/B
    judge.py --benchmarks NAMES UNIT TARGET   the figures of that unit in the output of Go benchmarks, on standard input

TARGET is "at least N", "at most N" or "none", and NAMES a regular expression. A figure that is absent is a miss.
"""

import math
import operator
import re
import sys

BOUNDS = {"at least": operator.ge, "at most": operator.le}
missed = []


def judge(what, figure, target="none"):
    met, verdict = math.isfinite(figure), "no target"
    if target != "none":
        bound, limit = target.rsplit(" ", 1)
        met, verdict = met and BOUNDS[bound](figure, float(limit)), f"target {target}"
    if not met:
        missed.append(what)
    print(f"{'met' if met and target != 'none' else '' if met else 'MISSED':7}{what:64}{figure:9.3f}   {verdict}", flush=True)


def finish():
    sys.exit(1 if missed else 0)


def parse(figure):
    dividend, slash, divisor = figure.partition("/")
    try:
        return float(dividend) / (float(divisor) if slash else 1)
    except (ValueError, ZeroDivisionError):
        return math.nan


def judge_benchmarks(names, unit, target):
    figures = re.findall(rf"Benchmark((?:{names})\S*?)(?:-\d+)?\s.*\s(\S+) {re.escape(unit)}(?!\S)", sys.stdin.read())
    for name, figure in figures or [(names, "")]:
        judge(f"{name}, {unit}", parse(figure), target)


if __name__ == "__main__":
    match sys.argv[1:]:
        case "--benchmarks", names, unit, target:
            judge_benchmarks(names, unit, target)
        case what, figure, target:
            judge(what, parse(figure), target)
        case _:
            sys.exit(__doc__)
    finish()
