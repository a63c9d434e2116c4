"""How one series has fared: its state, and since when it has failed."""

from __future__ import annotations

from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Iterable, Iterator

from udpmon.model.finding import Finding, note
from udpmon.model.state import State
from udpmon.why.runs import Run

# How many conclusive runs before a failure show what was normal.
EARLIER_RUNS = 24
# A few warnings among failures do not end them. This many in a row do.
_SETTLED_WARNINGS = 6


@dataclass
class Course:
    latest: Run
    judged: Run | None = None  # the newest run that says something about the path
    unjudged: int = 0  # runs after that one
    failures: list[Run] = field(default_factory=list)  # since the last pass, newest first
    warnings: int = 0  # among the failures
    last_pass: Run | None = None  # A warning stands in for it on a path that always warned.
    between: int = 0  # runs between the last pass and the first failure
    earlier: list[Run] = field(default_factory=list)  # conclusive runs before the failures

    @property
    def passes(self) -> list[Run]:
        """The earlier runs that did as well as the last pass, newest first."""
        worst = self.last_pass.state if self.last_pass else State.PASS
        return [run for run in self.earlier if run.state <= worst]

    @property
    def earlier_failures(self) -> list[Run]:
        return [run for run in self.earlier if run.state is State.FAIL]

    def stale(self, now: float, max_age_s: float) -> bool:
        return now - (self.judged or self.latest).start > max_age_s

    def current(self, now: float, max_age_s: float) -> bool:
        """Whether the newest run is both conclusive and fresh."""
        return self.judged is self.latest and not self.stale(now, max_age_s)


def follow(newest_first: Iterable[Run]) -> Course | None:
    """The course of a series, or None if it has no runs. It reads no more than it needs."""
    runs = iter(newest_first)
    latest = next(runs, None)
    if latest is None:
        return None
    course = Course(latest)
    for run in chain([latest], runs):
        if run.state.conclusive:
            course.judged = run
            break
        course.unjudged += 1
    if course.judged is None:
        return course
    rest = chain([course.judged], runs)
    before = _follow_failures(course, rest) if course.judged.state is State.FAIL else []
    conclusive = (run for run in chain(before, rest) if run.state.conclusive)
    course.earlier = list(islice(conclusive, EARLIER_RUNS))
    return course


def _follow_failures(course: Course, runs: Iterator[Run]) -> list[Run]:
    """Read back to the last pass. Gives the runs that were read from before the first failure."""
    before: list[Run] = []
    warned: list[Run] = []
    for run in runs:
        if run.state is State.FAIL:
            course.failures.append(run)
            course.warnings += len(warned)
            before, warned = [], []
            continue
        before.append(run)
        if run.state is State.WARN:
            warned.append(run)
        if run.state is State.PASS:
            course.last_pass = run
        if course.last_pass or len(warned) == _SETTLED_WARNINGS:
            break
    course.last_pass = course.last_pass or next(iter(warned), None)
    course.between = before.index(course.last_pass) if course.last_pass else 0
    return before


def describe(course: Course, now: float, max_age_s: float) -> list[Finding]:
    """The state first, and then whatever qualifies it."""
    judged, latest = course.judged, course.latest
    if judged is None:
        return [note("never-judged", runs=course.unjudged, latest=latest.utc)]
    if course.failures:
        found = list(_failing(course, course.current(now, max_age_s)))
    else:
        found = [note("last-judged", state=judged.state.word, start=judged.utc)]
    if course.earlier_failures:
        found.append(
            note(
                "failed-before" if course.failures else "failed-lately",
                failures=len(course.earlier_failures),
                runs=len(course.earlier),
                first=course.earlier_failures[-1].utc,
                last=course.earlier_failures[0].utc,
            )
        )
    if course.unjudged:
        found.append(note("unjudged-since", runs=course.unjudged, latest=latest.utc))
    if course.stale(now, max_age_s):
        found.append(note("stale", age=round(now - judged.start)))
    return found


def _failing(course: Course, current: bool) -> Iterator[Finding]:
    first, last, good = course.failures[-1].utc, course.failures[0].utc, course.last_pass
    tense = note("is-failing") if current else note("was-failing")
    if good:
        yield note("failing-since", tense=tense, failed=first, began=(good.utc, first))
    else:
        yield note("never-passed", tense=tense, failed=first)
    if len(course.failures) > 1:
        yield note("failures", runs=len(course.failures), latest=last)
    if course.warnings:
        yield note("warnings-among-failures", runs=course.warnings)
    if course.between:
        yield note("runs-between", runs=course.between)
    if good and good.state is State.WARN:
        yield note("only-warned")
