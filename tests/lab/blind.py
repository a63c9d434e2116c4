"""The blind part of `make trial`: diagnoses paths that are drawn from seeds, with mtr beside it.

docs/develop/trial.md gives the method.
"""

import json
import shutil
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple, Optional

import lab
from lab import puzzles
from lab.puzzles import Mark, Puzzle

LEAST_KINDS_RIGHT = 0.9
LEAST_NARROW = 0.85
MTR_PROBES = 1000  # for each hop, at 100 a second
MTR_LEAST_PERCENT = 0.25


class Outcome(NamedTuple):
    puzzle: Puzzle
    ours: Mark
    seconds: float
    mtr: Optional[Mark]


def read_mtr(losses, far):
    """The usual reading: loss counts from the hop after which it never goes away again.

    `losses` has the percentage for each hop that answered, by its number.
    """
    if far not in losses:
        return [(None, max(losses, default=0), far)]
    if losses[far] < MTR_LEAST_PERCENT:
        return []
    after = max((hop for hop, loss in losses.items() if loss < losses[far] / 2), default=0)
    return [(None, after, min(hop for hop in losses if hop > after))]


def _mtr(puzzle, network):
    addresses = puzzle.addresses(network)
    network.far.sysctl({"ipv4/icmp_ratemask": 0, "ipv6/icmp/ratemask": 0})
    size = puzzle.size + (28 if puzzle.ip_version == 4 else 48)
    # mtr gives up once too many probes await an answer, so each waits for only a second.
    words = f"mtr -n --json --udp -P 33434 -i 0.01 -G 1 -Z 1 -U 10 -c {MTR_PROBES} -s {size}"
    try:
        report = network.near.run(f"{words} -m {len(addresses) - 1} {addresses[-1]}")
    except lab.LabError as error:  # It ends on some errors from the network, and names no place.
        print(error, file=sys.stderr)
        return puzzles.mark(puzzle, [])
    hubs = json.loads(report)["report"]["hubs"]
    losses = {addresses.index(h["host"]): h["Loss%"] for h in hubs if h["host"] in addresses[1:]}
    return puzzles.mark(puzzle, read_mtr(losses, len(addresses) - 1))


def _solve(seed, folder):
    puzzle = puzzles.draw(seed)
    with puzzle.network() as network, tempfile.TemporaryDirectory() as scratch:
        with lab.serving(network, Path(scratch)) as udpmon:
            began = time.monotonic()
            result = puzzle.diagnose(udpmon)
            seconds = time.monotonic() - began
        spans = puzzles.spans_in(result, puzzle.addresses(network))
        theirs = _mtr(puzzle, network) if shutil.which("mtr") else None
    ours = puzzles.mark(puzzle, spans)
    right = ours == Mark(True, True, False, False)
    print(f"seed {seed}, {seconds:.0f} s: {'right' if right else ours}", file=sys.stderr)
    (folder / f"seed-{seed}.json").write_text(json.dumps(result))
    (folder / f"seed-{seed}.txt").write_text(f"{puzzle}\n{spans}\n{ours}\n")
    return Outcome(puzzle, ours, seconds, theirs)


def conduct(seeds, jobs, folder):
    with ThreadPoolExecutor(jobs) as pool:
        return list(pool.map(lambda seed: _solve(seed, folder), seeds))


def _group(puzzle):
    kinds = [f"`{truth.kind}`" for truth in puzzle.truths]
    return kinds[0] if len(kinds) == 1 else "Two faults" if kinds else "Clean"


def _row(title, outcomes):
    def cells(marks):
        marks = [(each, bool(o.puzzle.truths)) for each, o in zip(marks, outcomes) if each]
        narrow = sum(each.narrow for each, faulty in marks if faulty)
        wrong = sum(each.excludes or each.accuses for each, _ in marks)
        return [narrow if any(faulty for _, faulty in marks) else "", wrong if marks else ""]

    kinds = sum(each.ours.kinds_right for each in outcomes)
    seconds = round(statistics.median(each.seconds for each in outcomes))
    ours, theirs = [each.ours for each in outcomes], [each.mtr for each in outcomes]
    return [title, len(outcomes), kinds, *cells(ours), seconds, *cells(theirs)]


def table(outcomes):
    headings = ["Planted", "Paths", "Kind right", "Narrowest span", "Wrong place", "Median s"]
    rows = [[*headings, "mtr: narrowest span", "wrong place"], ["---", *["--:"] * 7]]
    for title in [*(f"`{kind}`" for kind in puzzles.KINDS), "Two faults", "Clean"]:
        alike = [each for each in outcomes if _group(each.puzzle) == title]
        rows += [_row(title, alike)] if alike else []
    rows.append(_row("All", outcomes))
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in rows)


def misses(outcomes):
    """Yields a sentence for each threshold that was missed."""
    faulty = [each.ours for each in outcomes if each.puzzle.truths]
    kinds, narrow = sum(each.ours.kinds_right for each in outcomes), sum(m.narrow for m in faulty)
    wrong = sum(each.ours.excludes or each.ours.accuses for each in outcomes)
    if kinds < LEAST_KINDS_RIGHT * len(outcomes):
        yield f"diagnose: the kind was right on only {kinds} of {len(outcomes)} paths."
    if narrow < LEAST_NARROW * len(faulty):
        yield f"diagnose: the span was the narrowest on only {narrow} of {len(faulty)} paths."
    if wrong:
        yield f"diagnose: {wrong} of {len(outcomes)} diagnoses blamed a sound part of the path."
