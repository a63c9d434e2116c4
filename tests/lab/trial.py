"""`make trial`: runs every case many times, idle and beside busy loops, and counts the verdicts.

docs/develop/trial.md gives the method.
"""

import argparse
import collections
import contextlib
import json
import os
import queue
import random
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import lab
from lab import blind, probe
from lab.cases import BY_NAME, CASES
from lab.judging import Grade, Judgement, attempt
from support import live

CONDITIONS = ("idle", "busy")
# Of 30 runs, at least this many must be right.
LEAST_RIGHT = {("loss-1", "idle"): 29, ("loss-1", "busy"): 27, ("clean", "idle"): 28}
MOST_WRONG_SHARE = 0.1
LONGEST_RUN_S = 30  # Busy loops end by themselves once every run could have taken this long.


def parse(words):
    def positive(text):
        if not text.isdigit() or not int(text):
            raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
        return int(text)

    parser = argparse.ArgumentParser(prog="make trial", description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("--cases", nargs="+", choices=BY_NAME, metavar="NAME", help=", ".join(BY_NAME))
    add("--only", choices=(*CONDITIONS, "blind"), help="only one condition, or the diagnoses")
    add("--paths", type=positive, default=70, help="to diagnose (default: 70)")
    add("--seed", type=positive, help="of the first path (default: one at random)")
    add("--runs", type=positive, default=30, help="for each case and condition (default: 30)")
    jobs = 3 * len(os.sched_getaffinity(0))
    add("--jobs", type=positive, default=jobs, help="networks side by side (default: 3 a CPU)")
    return parser.parse_args(words)


class Trial:
    def __init__(self, benches, folder):
        self._benches, self._folder = benches, folder
        self.grades = collections.defaultdict(collections.Counter)
        self.remarks = []

    def run(self, cases, condition, runs, jobs):
        """Runs the cases in turn, again and again, so that each meets the same conditions."""
        turns = [(case, number) for number in range(1, runs + 1) for case in cases]
        cpu = max(os.sched_getaffinity(0)) if condition == "busy" else None
        began, before = time.monotonic(), probe.cpu_seconds()
        with contextlib.ExitStack() as stack:
            if cpu is not None:
                stack.enter_context(lab.busy_loops(cpu, 3, LONGEST_RUN_S * len(turns)))
            pool = stack.enter_context(ThreadPoolExecutor(jobs))
            futures = [pool.submit(self._attempt, case, cpu) for case, _ in turns]
            for future in futures:
                stack.callback(future.cancel)
            for (case, number), future in zip(turns, futures):
                self._record(case, condition, number, future.result())
        spent = {state: seconds - before[state] for state, seconds in probe.cpu_seconds().items()}
        self.remarks.append(
            f"{condition.capitalize()}, {jobs} side by side, {time.monotonic() - began:.0f} s, CPUs"
            f" {spent['idle'] / sum(spent.values()):.0%} idle: {', '.join(c.name for c in cases)}."
        )

    def _attempt(self, case, cpu):
        udpmon = self._benches.get()
        try:
            return attempt(case, udpmon, cpu)
        except (AssertionError, subprocess.TimeoutExpired) as error:
            return Judgement(Grade.WRONG, f"no sound result: {error!r}", 0, {})
        finally:
            self._benches.put(udpmon)

    def _record(self, case, condition, number, judgement):
        self.grades[case.name, condition][judgement.grade] += 1
        if judgement.grade is Grade.RIGHT:
            print(f"{case.name}, {condition}, run {number}: right", file=sys.stderr)
            return
        print(f"{case.name}, {condition}, run {number}: {judgement}", file=sys.stderr)
        stem = self._folder / f"{case.name}-{condition}-{number}-{judgement.grade.value}"
        stem.with_suffix(".json").write_text(json.dumps(judgement.result))
        stem.with_suffix(".txt").write_text(f"{judgement}\n")


def table(grades, conditions):
    """A Markdown table. The wrong verdicts include those that blame the wrong party."""
    headings = ["Case"]
    for condition in conditions:
        headings += [f"{condition.capitalize()}: right", "inconclusive", "wrong"]
    rows = [[*headings, "Wrong party"], ["---", *["--:"] * len(headings)]]
    for case in CASES:
        if (case.name, conditions[0]) in grades:
            tallies = [grades[case.name, condition] for condition in conditions]
            cells = [n for t in tallies for n in (t[Grade.RIGHT], t[Grade.INCONCLUSIVE], _wrong(t))]
            rows.append([case.title, *cells, sum(tally[Grade.WRONG_PARTY] for tally in tallies)])
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in rows)


def _wrong(tally):
    return tally[Grade.WRONG] + tally[Grade.WRONG_PARTY]


def misses(grades):
    """Yields a sentence for each threshold that was missed."""
    for (name, condition), tally in grades.items():
        runs, least = sum(tally.values()), LEAST_RIGHT.get((name, condition), 0)
        where = f"{name}, {condition}"
        if tally[Grade.RIGHT] * 30 < least * runs:
            yield f"{where}: {tally[Grade.RIGHT]} of {runs} were right; {least} of 30 must be."
        if tally[Grade.WRONG_PARTY]:
            yield f"{where}: {tally[Grade.WRONG_PARTY]} of {runs} blamed the wrong party."
        elif _wrong(tally) > MOST_WRONG_SHARE * runs:
            yield f"{where}: {_wrong(tally)} of {runs} were wrong."


def conduct(options, conditions, folder):
    cases = [case for case in CASES if case.name in (options.cases or BY_NAME)]
    with contextlib.ExitStack() as stack:
        scratch, benches = Path(stack.enter_context(tempfile.TemporaryDirectory())), queue.Queue()
        for _ in range(options.jobs):
            network = stack.enter_context(lab.network())
            benches.put(stack.enter_context(lab.serving(network, scratch)))
        trial = Trial(benches, folder)
        for condition in conditions:
            for weight in sorted({case.weight for case in cases}, reverse=True):
                alike = [case for case in cases if case.weight == weight]
                trial.run(alike, condition, options.runs, max(options.jobs // weight, 1))
    return trial


def main(words=None):
    options = parse(words)
    if os.geteuid():
        print("The trial needs root, to make network namespaces.", file=sys.stderr)
        return 2
    folder = live.ROOT / "build" / "trial" / time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
    folder.mkdir(parents=True, exist_ok=True)
    lines, missed = [], []
    try:
        if options.only != "blind":
            conditions = [options.only] if options.only else CONDITIONS
            trial = conduct(options, conditions, folder)
            lines += [table(trial.grades, conditions), "", *trial.remarks, ""]
            missed += misses(trial.grades)
        if options.only == "blind" or not (options.only or options.cases):
            first = options.seed or random.randrange(1, 10**6)
            seeds = range(first, first + options.paths)
            outcomes = blind.conduct(seeds, options.jobs, folder)
            longest = max(each.seconds for each in outcomes)
            remark = f"Seeds {first} to {seeds[-1]}; the longest diagnosis took {longest:.0f} s."
            lines += [blind.table(outcomes), "", remark]
            missed += blind.misses(outcomes)
    except lab.LabError as error:
        print(f"The lab failed, so there is no table: {error}", file=sys.stderr)
        return 2
    report = "\n".join([*lines, *(f"Missed: {miss}" for miss in missed)])
    (folder / "table.md").write_text(f"{report}\n")
    print(report)
    print(f"The table, and the results that were not right, are in {folder}.", file=sys.stderr)
    return 1 if missed else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
