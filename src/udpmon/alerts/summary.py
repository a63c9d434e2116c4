"""A whole mesh, or a path with its real stream, as one judgement."""

from __future__ import annotations

from collections import Counter
from typing import Mapping

from udpmon.alerts.standing import Key, Standing, Survey
from udpmon.base.formatting import format_count
from udpmon.model.state import State
from udpmon.model.watched import watch_series
from udpmon.views.check.judge import Judgement, archive_error
from udpmon.views.names import in_sentence

MOST_NAMED = 20


def of_mesh(survey: Survey, labels: Mapping[str, str]) -> Judgement:
    """The worst state of all. It names the paths in trouble, and gives the worst's reason."""
    if survey.fault:
        return archive_error(survey.fault)
    judged = [(each.judgement, each) for each in (*survey.tests, *survey.streams)]
    judged.sort(key=lambda both: both[0].state, reverse=True)
    troubled = [both for both in judged if both[0].state > State.PASS]
    parts = [_tally("test", survey.tests)]
    parts += [_tally("real stream", survey.streams)] if survey.streams else []
    if troubled:
        (worst, where), *others = troubled
        parts.append(named(worst, where.key, labels).detail.rstrip("."))
        also = [f"{_title(one.key, labels)} ({found.label})" for found, one in others[:MOST_NAMED]]
        more = [f"and {len(others) - MOST_NAMED} more"] if len(others) > MOST_NAMED else []
        parts += ["Also " + ", ".join(also + more)] if others else []
    counts = Counter(found.state for found, _ in judged)
    performance = tuple((state.word, counts[state]) for state in State)
    # A path that is rightly idle is no fault, and Nagios has no status for it.
    state = max(judged[0][0].state, State.PASS)
    return Judgement(state, judged[0][0].label, _sentences(parts), performance=performance)


def named(found: Judgement, key: Key, labels: Mapping[str, str]) -> Judgement:
    """It says which path it is of, and calls the stations by their `labels`."""
    return found._replace(detail=f"{_title(key, labels)}: {in_sentence(found.detail, labels)}")


def with_stream(idle: Judgement, stream: Standing) -> Judgement:
    """An idle path's judgement with its real stream beside it. A stream in trouble decides."""
    real = stream.judgement
    detail = f"{idle.detail.rstrip('.')}. The real stream: {real.message}"
    if real.state <= max(idle.state, State.PASS):
        return idle._replace(detail=detail)
    return real._replace(detail=f"the real stream. {real.detail} The test: {idle.message}")


def _sentences(parts: list[str]) -> str:
    return " ".join(part if part.endswith("?") else f"{part}." for part in parts).rstrip(".")


def _tally(noun: str, standings: list[Standing]) -> str:
    judged = sorted((each.judgement for each in standings), key=lambda one: -one.state)
    counts = Counter(each.label for each in judged)
    listed = ", ".join(f"{count} {label}" for label, count in counts.items())
    return f"{format_count(len(standings), noun)}: {listed}"


def _title(key: Key, labels: Mapping[str, str]) -> str:
    sender, receiver, series = key
    what = series.replace(watch_series(), "real stream")
    return f"{labels.get(sender, sender)} to {labels.get(receiver, receiver)} {what}"
