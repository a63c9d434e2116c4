"""Tests one station by itself: its mode, then why that failed, then fewer channels."""

from __future__ import annotations

from typing import Sequence

from udpmon.base.jsonio import lookup
from udpmon.model.finding import note
from udpmon.model.state import State
from udpmon.network import vex
from udpmon.preflight.model import Entry, Readiness, mode_of
from udpmon.preflight.tester import Run, Tester

MOST_FALLBACKS = 3
_RATE_LIMITS = ("policer", "bottleneck")


def test(entry: Entry, tester: Tester) -> None:
    setup = entry.within(entry.capacity)[0]
    run = _stream(entry, setup, tester)
    if run.passed:
        _accept(entry, setup, run, tester)
    elif run.failed:
        _look_for_fallback(entry, setup, run, tester)
    else:
        entry.decide(entry.state, *run.reasons)  # What the paper showed still stands.


def _stream(entry: Entry, setup: vex.Setup, tester: Tester) -> Run:
    run = tester.stream({entry: mode_of(setup)}, entry.runs)
    if run.passed:
        entry.measured_wire_rate = entry.measured_wire_rate or entry.wire_rate(setup)
    return run


def _accept(entry: Entry, setup: vex.Setup, run: Run, tester: Tester) -> None:
    mode = mode_of(setup)
    largest = max(entry.scheduled.modes, key=lambda each: each.datagram_bytes)
    if largest.datagram_bytes > mode.datagram_bytes:  # A slower mode has larger frames.
        probe = tester.try_size(entry, largest)
        if not lookup(probe.result, "probes.full-size"):
            return entry.decide(Readiness.NO_GO if probe.failed else entry.state, *probe.reasons)
    entry.passed = setup
    if setup == entry.setup:
        entry.decide(Readiness.GO, note("mode-passed", mode=mode.name))
    else:
        kept, channels = setup.channels, entry.setup.channels
        entry.state = Readiness.REDUCE
        entry.reasons.insert(0, note("fallback-passed", kept=kept, of=channels, mode=mode.name))
    entry.reasons += run.reasons if run.state is State.WARN else []


def _look_for_fallback(entry: Entry, failed: vex.Setup, run: Run, tester: Tester) -> None:
    diagnosis = None if tester.dispatcher.stop() else tester.diagnose(entry, mode_of(failed))
    faults = lookup(diagnosis.result, "diagnosis.faults") or [] if diagnosis else []
    faults = [fault for fault in faults if fault["kind"] != "host"]
    if diagnosis and diagnosis.state is State.PASS:
        return entry.decide(entry.state, note("failed-then-clean"), *run.reasons)
    entry.decide(Readiness.NO_GO, *(diagnosis if diagnosis and faults else run).reasons)
    limits = [fault["wire-rate"] for fault in faults if fault["kind"] in _RATE_LIMITS]
    arrived = run.result.get("wire-rate")
    if faults:
        entry.measured_wire_rate = min(limits, default=arrived)
    if limits or (arrived and not faults):  # Fewer channels mend no other kind of fault.
        slower = [each for each in entry.within(min(limits, default=arrived)) if each != failed]
        _try_fallbacks(entry, slower[:MOST_FALLBACKS], tester)


def _try_fallbacks(entry: Entry, fallbacks: Sequence[vex.Setup], tester: Tester) -> None:
    if not fallbacks:
        entry.reasons.append(note("no-fallback"))
    for setup in fallbacks:
        run = _stream(entry, setup, tester)
        if run.passed:
            return _accept(entry, setup, run, tester)
        entry.reasons.append(
            note("fallback-not-passed", mode=mode_of(setup).name, why=run.reasons[0])
        )
        if not run.failed:
            return
