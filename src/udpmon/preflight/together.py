"""Tests all the stations that can go at one time, and finds a set that fits if they do not."""

from __future__ import annotations

from typing import Collection

from udpmon.base.errors import InputError
from udpmon.base.jsonio import Json, lookup
from udpmon.model.finding import Finding, note
from udpmon.model.spec import MAX_FLOWS
from udpmon.model.state import State
from udpmon.network import vex
from udpmon.preflight import paper
from udpmon.preflight.model import Entry, Preflight, Readiness, mode_of, wire_rate
from udpmon.preflight.tester import Run, Tester
from udpmon.views.phrases import items

MOST_SETS = 5
# What arrives under overload includes a queue or a bucket that was emptied once.
HEADROOM = 0.97
LEAST_QUEUE_US = 500


def test(found: Preflight, tester: Tester) -> None:
    together = found.together
    able = {entry: entry.passed for entry in found.entries if entry.passed}
    if found.total_capacity and wire_rate(able) > found.total_capacity:
        able = paper.busiest(able)
    if not able:
        return together.decide(together.state, note("none-can-go"))
    if len(able) > MAX_FLOWS:
        return together.decide(together.state, note("too-many", count=len(able), most=MAX_FLOWS))
    chosen = _reduced(able, able, found.total_capacity or wire_rate(able))
    for _ in range(MOST_SETS):
        if len(chosen) < 2:  # One station has passed alone.
            break
        try:
            run = tester.stream({e: mode_of(setup) for e, setup in chosen.items()}, together.runs)
        except InputError as error:
            return together.decide(together.state, note("not-run", why=str(error)))
        if run.passed:
            together.reasons += run.reasons if run.state is State.WARN else []
            break
        sharing = _sharing(chosen, run)
        if not sharing:
            return together.decide(together.state, *run.reasons)
        arrived = sum(sharing.values())
        if len(together.runs) == 1 or together.state is not Readiness.NO_GO:
            together.decide(Readiness.NO_GO, _overload(chosen, sharing))
        offered = wire_rate({entry: chosen[entry] for entry in sharing})
        chosen = _reduced(chosen, sharing, HEADROOM * min(arrived, offered))
    else:
        return together.decide(Readiness.NO_GO, note("no-set-fits", sets=MOST_SETS))
    _confirm(found, able, chosen)


def _confirm(
    found: Preflight, able: dict[Entry, vex.Setup], chosen: dict[Entry, vex.Setup]
) -> None:
    together, name = found.together, found.correlator.name
    if not chosen or (len(chosen) == 1 and chosen.items() - able.items()):
        return together.decide(Readiness.NO_GO, note("no-set-fits", sets=len(together.runs)))
    together.state = Readiness.GO if chosen == able else Readiness.REDUCE
    together.passed = chosen
    data_bps = float(sum(setup.data_bps for setup in chosen.values()))
    lead = note("set-passed", rate=data_bps, name=name, count=len(chosen), of=len(found.entries))
    changes = []
    for entry, alone in able.items():
        setup = chosen.get(entry)
        if setup is None:
            changes.append(note("station-left-out", code=entry.code))
        elif setup != alone:
            kept, channels, mode = setup.channels, entry.setup.channels, mode_of(setup).name
            changes.append(note("cut-down", code=entry.code, kept=kept, of=channels, mode=mode))
        entry.reasons += [note("only-alone")] if setup != alone else []
    together.reasons = [lead, *changes, *together.reasons]


def _sharing(chosen: dict[Entry, vex.Setup], run: Run) -> dict[Entry, float]:
    """Who met the bottleneck, with the wire rate that arrived from each. Empty if none did."""
    parts = dict(zip(chosen, items(run.result, "paths")))
    if not run.failed:
        return {}
    queue_us = max(_queue_us(part) for part in parts.values() if _has_failed(part))
    # Even streams can lock in phase so that one takes all the loss, but all wait in the queue.
    return {
        entry: part.get("wire-rate", 0.0)
        for entry, part in parts.items()
        if _has_failed(part) or _queue_us(part) > max(queue_us / 2, LEAST_QUEUE_US)
    }


def _has_failed(part: Json) -> bool:
    return bool(lookup(part, "verdict.state") == State.FAIL.word)


def _queue_us(part: Json) -> float:
    return float(lookup(part, "delay-variation.median-us") or 0)


def _overload(chosen: dict[Entry, vex.Setup], sharing: dict[Entry, float]) -> Finding:
    return note(
        "failed-together",
        codes=tuple(entry.code for entry in sharing),
        offered=wire_rate({entry: chosen[entry] for entry in sharing}),
        arrived=sum(sharing.values()),
    )


def _reduced(
    chosen: dict[Entry, vex.Setup], sharing: Collection[Entry], room: float
) -> dict[Entry, vex.Setup]:
    """The set with channels dropped until those who share fit. A station goes only if it must."""
    kept = dict(chosen)
    while (excess := wire_rate({e: kept[e] for e in sharing if e in kept}) - room) > 0:
        present = [entry for entry in sharing if entry in kept]
        halved = {e: fewer for e in present if (fewer := next(kept[e].fallbacks(), None))}
        saved = {
            entry: entry.wire_rate(kept[entry]) - (entry.wire_rate(halved[entry]) if halved else 0)
            for entry in halved or present
        }
        enough = [entry for entry in saved if saved[entry] >= excess]
        entry = min(enough, key=saved.__getitem__) if enough else max(saved, key=saved.__getitem__)
        if halved:
            kept[entry] = halved[entry]
        else:
            del kept[entry]
    return kept
