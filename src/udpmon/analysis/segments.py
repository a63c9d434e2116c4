"""Compares a whole path's run with those of its segments, and claims only what the counts support.

Chance is reckoned in loss events and not in packets: one outage of 500 packets may easily miss the
next run, and 500 single losses will not.
"""

from __future__ import annotations

import math
from typing import Iterator, NamedTuple, Sequence

from udpmon.analysis import chance
from udpmon.model.finding import Finding, note
from udpmon.model.procedure import procedure_named
from udpmon.model.result import Result
from udpmon.model.segments import AT_FAULT, CLEARED, OPEN, UNMEASURED, Segment, Segments
from udpmon.model.spec import Spec
from udpmon.model.state import State

# The greatest chance that a segment with all of the whole path's loss is cleared.
DOUBT = 0.01
# Seven events clear a clean segment in runs of one length. A run that expects this many is 98 %
# sure to have them.
EVENTS_WANTED = 14


class _Counts(NamedTuple):
    sent: int
    lost: int
    on_path: int
    events: int  # runs of lost packets that were surely the path's
    most_events: int  # with those that the hosts could explain


def _counts(result: Result, flows: int) -> _Counts:
    measured = result.measured
    if not measured:
        return _Counts(0, 0, 0, 0, 0)
    steps = [step.figures for step in measured.steps or () if step.figures]
    rows = []
    for figures in steps or [measured.figures]:
        sent, lost, on_path = figures.packets.sent, figures.packets.lost, figures.loss_location.path
        # A filter that takes a whole stream is no matter of chance. An outage may take a step.
        filtered = lost == sent and not steps
        runs = figures.loss_pattern.runs if figures.loss_pattern and not filtered else lost
        # One outage leaves a run in every flow.
        rows.append((sent, lost, on_path, math.ceil(min(runs, on_path) / flows), runs))
    return _Counts(*map(sum, zip(*rows)))


def _causes(result: Result, *states: State) -> set[str]:
    return {each.cause for each in result.verdict.findings if each.state in states}


class _Comparison:
    def __init__(self, spec: Spec, whole: Result, segments: int) -> None:
        self._flows, self._segments = spec.parallel, segments
        # Other measurements overload a path on purpose, so only their verdicts show a fault.
        self._even = procedure_named(spec.measurement).continuous
        self.whole = _counts(whole, self._flows)
        self.faults = _causes(whole, State.FAIL) or _causes(whole, State.WARN)
        self.measured = whole.succeeded and whole.verdict.state != State.IDLE
        self.loses = bool(self.measured and self.whole.on_path and (self._even or self.faults))

    def segment(self, result: Result) -> Segment:
        own = _counts(result, self._flows)
        status, reason = self._judge(result, own)
        segment = Segment(result.sender, result.receiver, result.id, result.verdict, status, reason)
        if result.measured:
            segment.sent, segment.lost, segment.lost_on_path = own.sent, own.lost, own.on_path
        return segment

    def _judge(self, result: Result, own: _Counts) -> tuple[str, Finding]:
        lead, faults = result.verdict.findings[0], _causes(result, State.FAIL, State.WARN)
        if not result.succeeded or result.verdict.state == State.IDLE:
            return UNMEASURED, lead
        if faults & self.faults:
            return AT_FAULT, next(f for f in result.verdict.findings if f.cause in self.faults)
        # Of N segments, the worst has at least an Nth of the loss.
        worst = self._even and not self._is_below(own, 1 / self._segments)
        if self.loses and own.on_path and worst:
            return AT_FAULT, note("segment-loses", lost=own.on_path, sent=own.sent)
        doubts = [
            f for f in result.verdict.findings if f.state > State.WARN and f.cause != "too-short"
        ]
        if doubts:
            return OPEN, doubts[0]
        if not self.loses:
            status = CLEARED if self.faults else OPEN
            return status, note("segment-carried", lost=own.lost, sent=own.sent)
        expected = own.sent * self.whole.on_path / self.whole.sent
        if self._is_below(own, 1):
            return CLEARED, note("segment-cleared", lost=own.lost, sent=own.sent, expected=expected)
        return OPEN, note("segment-too-short", lost=own.lost, sent=own.sent)

    def _is_below(self, own: _Counts, share: float) -> bool:
        """Whether a segment's loss is surely less than this share of the whole path's."""
        whole, exposure = self.whole, own.sent * share
        if not exposure or own.lost * whole.sent >= exposure * whole.on_path:
            return False
        room = exposure / (exposure + whole.sent)
        return chance.of_at_most(own.most_events, own.most_events + whole.events, room) < DOUBT


def conclude(spec: Spec, whole: Result, results: Sequence[Result]) -> Segments:
    """`results` are the segments' own, in order along the path."""
    comparison = _Comparison(spec, whole, len(results))
    segments = list(map(comparison.segment, results))
    seconds = None
    too_short = any(each.reason.code == "segment-too-short" for each in segments)
    rare = comparison.loses and comparison.whole.events < EVENTS_WANTED / 2
    if too_short or (rare and any(each.status == OPEN for each in segments)):
        seconds = float(math.ceil(spec.duration * max(EVENTS_WANTED / comparison.whole.events, 2)))
    findings = [*_headline(comparison, segments), *_caveats(comparison, segments)]
    if seconds:
        findings.append(
            note("segments-need-longer", events=comparison.whole.events, seconds=seconds)
        )
    return Segments(findings, [each.code for each in findings], segments, seconds)


def _span(segment: Segment) -> Finding:
    return note("between", sender=segment.sender, receiver=segment.receiver)


def _headline(comparison: _Comparison, segments: Sequence[Segment]) -> Iterator[Finding]:
    guilty = [each for each in segments if each.status == AT_FAULT]
    if not comparison.measured:
        yield note("whole-unmeasured")
    elif not (comparison.faults or comparison.loses):
        yield note("nothing-to-place")
    elif guilty:
        for each in guilty:
            yield note("segment-at-fault", between=_span(each), why=each.reason)
        if len(guilty) < len(segments) and all(s.status in (AT_FAULT, CLEARED) for s in segments):
            yield note("other-segments-cleared")
    elif all(each.status == CLEARED for each in segments):
        yield note("no-segment-at-fault")
    else:
        yield note("fault-not-placed")


def _caveats(comparison: _Comparison, segments: Sequence[Segment]) -> Iterator[Finding]:
    for each in segments:
        if each.status == UNMEASURED:
            yield note("segment-unmeasured", between=_span(each), why=each.reason)
        elif each.status == OPEN and each.reason.code != "segment-carried":
            yield note("segment-open", between=_span(each), why=each.reason)
