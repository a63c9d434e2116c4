"""The colour of one cell, from the latest run alone. No clock and no I/O.

Only a fresh, conclusive, whole run can be OK.
"""

from __future__ import annotations

import enum
from typing import NamedTuple

from udpmon.base.errors import InputError
from udpmon.base.jsonio import Json
from udpmon.base.times import parse_time
from udpmon.views.check.metrics import METRICS, number

VERDICT = "verdict"
METRIC_NAMES = (VERDICT, *METRICS)
CLOCK_ALLOWANCE_S = 300
# With more loss than this, the packets that arrived no longer speak for the stream.
MOST_LOSS_FOR_TIMING = 0.1


class State(enum.IntEnum):
    """The values are Nagios's exit codes; MaDDash shows 4 as "not run"."""

    OK = 0
    WARNING = 1
    CRITICAL = 2
    UNKNOWN = 3
    IDLE = 4


class Judgement(NamedTuple):
    state: State
    # pass, warn, fail or idle; for UNKNOWN, which kind: no data, stale, future, not measured,
    # inconclusive, partial, no figure, unreadable or archive error.
    label: str
    detail: str  # one line of plain text
    age_s: float | None = None
    performance: tuple[tuple[str, float], ...] = ()

    @property
    def message(self) -> str:
        return f"{self.label}: {self.detail}"


_VERDICTS = {
    "idle": (0, State.IDLE),
    "pass": (1, State.OK),
    "warn": (2, State.WARNING),
    "inconclusive": (3, State.UNKNOWN),
    "fail": (4, State.CRITICAL),
}
_LABELS = {state: word for word, (_, state) in _VERDICTS.items()}
_PERFORMANCE = {
    "sent": "packets.sent",
    "lost": "packets.lost",
    "loss": "packets.loss",
    "wire_rate": "wire-rate",
    "reordered": "packets.reordered",
    "max_extent": "reordering.max-extent",
    "delay_variation_us": "delay-variation.p999-us",
    "jitter_ms": "jitter",
}


def judge(
    result: Json | None,
    now: float,
    max_age_s: float,
    metric: str = VERDICT,
    warning: float | None = None,
    critical: float | None = None,
) -> Judgement:
    """Judge the latest result of a series, or None if it has none. Times are Unix seconds."""
    if result is None:
        return unknown("no data", "the archive has no run of this path and mode")
    start = _start(result)
    if start is None:
        return unknown("unreadable", "the latest run has no valid start time")
    age_s = now - start
    if age_s < -CLOCK_ALLOWANCE_S:
        detail = f"the latest run is dated {span(-age_s)} ahead; check the clocks"
        return unknown("future", detail)
    age_s = max(age_s, 0)
    if age_s > max_age_s:
        detail = f"the latest run is {span(age_s)} old, and the limit is {span(max_age_s)}"
        return Judgement(State.UNKNOWN, "stale", detail, age_s, (("age_s", round(age_s)),))

    found = _by_verdict(result)
    if metric != VERDICT and found.state in (State.OK, State.WARNING, State.CRITICAL):
        found = _by_metric(result, metric, warning, critical, found)
    if found.state is State.OK and result.get("partial", False) is not False:
        found = unknown("partial", f"the run was cut short; {found.detail}")
    figures = ((name, number(result, path)) for name, path in _PERFORMANCE.items())
    performance = (*((n, v) for n, v in figures if v is not None), ("age_s", round(age_s)))
    return found._replace(age_s=age_s, performance=performance)


def archive_error(reason: str) -> Judgement:
    """The judgement when the archive could not be asked."""
    return unknown("archive error", reason)


def unknown(label: str, detail: object) -> Judgement:
    return Judgement(State.UNKNOWN, label, _one_line(detail))


def span(seconds: float) -> str:
    """A length of time, as coarse as a reader wants it."""
    for unit, size in (("d", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{round(seconds / size, 1):g} {unit}"
    return f"{seconds:.0f} s"


def _start(result: Json) -> float | None:
    try:
        return parse_time(result["start"]) if result["start"].endswith("Z") else None
    except (AttributeError, KeyError, InputError):
        return None


def _by_verdict(result: Json) -> Judgement:
    verdict = result.get("verdict")
    verdict = verdict if isinstance(verdict, dict) else {}
    reasons = verdict.get("reasons")
    reason = _one_line(reasons[0] if isinstance(reasons, list) and reasons else "no reason given")
    if result.get("succeeded") is not True:
        return unknown("not measured", result.get("error") or reason)
    if result.get("schema") != 1:
        detail = "the latest run is in a format that this version does not know; upgrade udpmon"
        return unknown("unreadable", detail)
    word, code = verdict.get("state"), number(verdict, "code")
    if not isinstance(word, str) or word not in _VERDICTS or code != _VERDICTS[word][0]:
        detail = f"the latest run has the unknown verdict {word!r}, code {verdict.get('code')!r}"
        return unknown("unreadable", detail)
    return Judgement(_VERDICTS[word][1], word, reason)


def _by_metric(
    result: Json, name: str, warning: float | None, critical: float | None, verdict: Judgement
) -> Judgement:
    metric = METRICS[name]
    reading = metric.read(result)
    if reading is None and metric.counts_delivery and verdict.state is State.CRITICAL:
        return verdict
    loss = number(result, "packets.loss")
    too_few = not metric.counts_delivery and (loss is None or loss > MOST_LOSS_FOR_TIMING)
    if reading is None or too_few:
        why = "too little arrived to tell" if too_few else "the run did not measure it"
        return unknown("no figure", f"{why}; its verdict is {verdict.message}")
    if name == "loss":
        # The run's own limits keep this grid in step with the verdict.
        warning = _first(warning, number(result, "spec.json.loss-warn"))
        critical = _first(critical, number(result, "spec.json.loss-fail"))
    if reading.value > (metric.critical if critical is None else critical):
        state = State.CRITICAL
    elif reading.worrying or reading.value > (metric.warning if warning is None else warning):
        state = State.WARNING
    else:
        state = State.OK
    return Judgement(state, _LABELS[state], reading.text)


def _first(given: float | None, fallback: float | None) -> float | None:
    return fallback if given is None else given


def _one_line(text: object) -> str:
    return " ".join("".join(c if c.isprintable() else " " for c in str(text)).split())
