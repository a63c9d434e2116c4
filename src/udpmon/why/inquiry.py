"""Reads from an archive what is needed to say why its series fail, and no more."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from typing import Iterator

from udpmon.archive import Archive, Query
from udpmon.archive.runs import MICROSECONDS
from udpmon.model.finding import Finding, note
from udpmon.model.state import State
from udpmon.why import mesh
from udpmon.why.course import EARLIER_RUNS, Course, describe, follow
from udpmon.why.differences import Comparison, compare
from udpmon.why.runs import Details, Key, Run

DIAGNOSE = "diagnose"

_LONGEST_WINDOW_S = 86400
_JUST_AFTER_S = 2 / MICROSECONDS


@dataclass
class Answer:
    key: Key
    course: Course
    current: bool  # whether the course's state is that of the newest run, and that is fresh
    findings: list[Finding]
    comparison: Comparison | None = None
    evidence: mesh.Evidence | None = None
    diagnosis: Run | None = None  # the pair's newest that is conclusive, since the first failure

    @property
    def state(self) -> State:
        judged = self.course.judged
        return judged.state if judged and self.current else State.INCONCLUSIVE


class Inquiry:
    """Answers from the runs in `span`, as of the time `now`. They share what has been read."""

    def __init__(self, archive: Archive, span: Query, now: float, max_age_s: float) -> None:
        self._archive = archive
        self._since, self._until = span.since or 0.0, span.until or float("inf")
        self._now = now
        self._max_age_s = max_age_s
        # Every path of a mesh runs within the age at which it turns stale.
        self._window_s = min(max_age_s, _LONGEST_WINDOW_S)
        self._block = lru_cache(maxsize=None)(self._read_block)
        self._trails = mesh.Trails()

    def answer(self, key: Key) -> Answer | None:
        """None if the series has no run in the span."""
        course = follow(self._runs(Query(*key), self._since, self._until))
        if course is None:
            return None
        current = course.current(self._now, self._max_age_s)
        found = Answer(key, course, current, describe(course, self._now, self._max_age_s))
        if course.failures:
            self._explain(found)
        return found

    def _explain(self, answer: Answer) -> None:
        course, first = answer.course, answer.course.failures[-1]
        failed = self._details([first])
        passes = self._details(course.passes)
        if failed and passes:
            answer.comparison = compare(passes, failed[0], course.failures)
        if first.single_stream:
            answer.evidence = self._weigh(course)
        diagnoses = self._runs(
            Query(*answer.key[:2], measurement=DIAGNOSE), first.start, self._until
        )
        answer.diagnosis = next((run for run in diagnoses if run.state.conclusive), None)

    def _weigh(self, course: Course) -> mesh.Evidence:
        """Other paths count only if they ran while this one is known to have been failing."""
        first, last, good = course.failures[-1], course.failures[0], course.last_pass
        since, until = max(first.start, last.start - self._window_s), last.start
        if first is last:
            until += self._window_s
        failures = [run for run in course.failures if run.start >= since]

        @lru_cache(maxsize=None)
        def failed_at_last_pass(key: Key) -> bool:
            assert good
            runs = self._during(Query(*key), good.start - self._window_s, good.start)
            return next((run.state for run in runs if run.state.conclusive), None) is State.FAIL

        passing, failing = self._trails.of(self._during(Query(), since, until))
        addresses = (one.receiver_address for one in self._details([last]))
        found = mesh.weigh(
            failures, next(addresses, None), good, passing, failing, failed_at_last_pass
        )
        if found.passing and (first is last or course.earlier_failures or course.warnings):
            found.remarks.append(note("mesh-fault-may-come-and-go"))
        return found

    def _details(self, runs: list[Run]) -> list[Details]:
        """The whole results of some runs of one series, which are given newest first."""
        if not runs:
            return []
        query = Query(
            *runs[0].key,
            since=runs[-1].start - _JUST_AFTER_S,
            until=runs[0].start + _JUST_AFTER_S,
            limit=4 * EARLIER_RUNS,
        )
        ids = {run.id for run in runs}
        results = self._archive.history(query, by_direction=True)
        return [Details.of(one) for one in results if one["id"] in ids]

    def _during(self, names: Query, since: float, until: float) -> list[Run]:
        """Runs newest first. They are read in fixed blocks of time, which answers can share."""
        numbers = range(int(until // self._window_s), int(since // self._window_s) - 1, -1)
        runs = chain.from_iterable(self._block(names, number) for number in numbers)
        return [run for run in runs if since <= run.start <= until]

    def _read_block(self, names: Query, number: int) -> list[Run]:
        since, until = number * self._window_s, (number + 1) * self._window_s
        return list(self._runs(names, max(since, self._since), min(until, self._until)))

    def _runs(self, names: Query, since: float, until: float) -> Iterator[Run]:
        return map(Run.of, self._archive.summaries(names._replace(since=since, until=until)))
