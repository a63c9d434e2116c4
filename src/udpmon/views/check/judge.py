"""The state of one cell of a grid, judged from its latest run. This reads no clock or file.

Only a fresh, conclusive, whole run can pass.
"""

from __future__ import annotations

from typing import Iterator, NamedTuple

from udpmon.base.errors import InputError
from udpmon.base.formatting import format_duration, format_rate
from udpmon.base.jsonio import Json, lookup
from udpmon.base.times import parse_time
from udpmon.model.state import State
from udpmon.views import figures
from udpmon.views.check.metrics import METRICS, Metric, Reading, number
from udpmon.views.states import NOT_MEASURED

VERDICT = "verdict"
METRIC_NAMES = (VERDICT, *METRICS)
CLOCK_ALLOWANCE_S = 300
# Timing is not judged above this loss, since the packets that arrived are no fair sample.
MOST_LOSS_FOR_TIMING = 0.1


class Judgement(NamedTuple):
    state: State
    # The state's word. For the state inconclusive it names the cause: no data, stale, future,
    # not measured, inconclusive, partial, no figure, unreadable or archive error.
    label: str
    detail: str  # one line of plain text
    age_s: float | None = None
    performance: tuple[tuple[str, float], ...] = ()

    @property
    def message(self) -> str:
        return f"{self.label}: {self.detail}"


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
        detail = f"the latest run is dated {format_duration(-age_s)} ahead; check the clocks"
        return unknown("future", detail)
    age_s = max(age_s, 0)
    if age_s > max_age_s:
        age, limit = format_duration(round(age_s)), format_duration(max_age_s)
        detail = f"the latest run is {age} old, and the limit is {limit}"
        return Judgement(State.INCONCLUSIVE, "stale", detail, age_s, (("age_s", round(age_s)),))

    found = recorded(result)
    if metric != VERDICT and found.state.conclusive:
        found = _by_metric(result, metric, warning, critical, found)
    if found.state is State.PASS and result.get("partial", False) is not False:
        found = unknown("partial", f"the run was cut short; {found.detail}")
    values = ((name, number(result, path)) for name, path in figures.nagios_keys().items())
    performance = (*((n, v) for n, v in values if v is not None), ("age_s", round(age_s)))
    return found._replace(age_s=age_s, performance=performance)


def archive_error(reason: str) -> Judgement:
    """The judgement when the archive could not be asked."""
    return unknown("archive error", reason)


def unknown(label: str, detail: object) -> Judgement:
    return Judgement(State.INCONCLUSIVE, label, _one_line(detail))


def _start(result: Json) -> float | None:
    try:
        return parse_time(result["start"]) if result["start"].endswith("Z") else None
    except (AttributeError, KeyError, InputError):
        return None


def recorded(result: Json) -> Judgement:
    """The run's own verdict, however old it is."""
    verdict = result.get("verdict")
    verdict = verdict if isinstance(verdict, dict) else {}
    reasons = verdict.get("reasons")
    reason = _one_line(reasons[0] if isinstance(reasons, list) and reasons else "no reason given")
    if result.get("succeeded") is not True:
        return unknown(NOT_MEASURED, result.get("error") or reason)
    if result.get("schema") != 1:
        detail = "the latest run is in a format that this version does not know; upgrade udpmon"
        return unknown("unreadable", detail)
    word, code = verdict.get("state"), number(verdict, "code")
    state = next((each for each in State if (each.word, each.value) == (word, code)), None)
    if state is None:
        detail = f"the latest run has the unknown verdict {word!r}, code {verdict.get('code')!r}"
        return unknown("unreadable", detail)
    return Judgement(state, state.word, reason)


def _by_metric(
    result: Json, name: str, warning: float | None, critical: float | None, verdict: Judgement
) -> Judgement:
    metric = METRICS[name]
    reading = _read(metric, result)
    if reading is None and metric.counts_delivery and verdict.state is State.FAIL:
        return verdict
    if reading is None:
        too_few = _too_few(metric, result)
        why = "too little arrived to tell" if too_few else "the run did not measure it"
        return unknown("no figure", f"{why}; its verdict is {verdict.message}")
    if name == "loss":
        # The run's own limits keep this grid in step with the verdict.
        warning = _first(warning, number(result, "spec.json.loss-warn"))
        critical = _first(critical, number(result, "spec.json.loss-fail"))
    metric = metric.with_limits(warning, critical)
    state, text = metric.state(reading), reading.text
    # A total, or a ramp's best step, can hide the part that decided the verdict.
    for where, of_part in _troubled_parts(metric, result):
        part_state = min(metric.state(of_part), verdict.state)
        if part_state > state:
            state, text = part_state, f"{where}, {of_part.text}"
    if state < verdict.state:
        text += f"; the run's verdict is {verdict.label}"
    return Judgement(state, state.word, _one_line(text))


def _too_few(metric: Metric, source: Json) -> bool:
    loss = number(source, "packets.loss")
    return not metric.counts_delivery and (loss is None or loss > MOST_LOSS_FOR_TIMING)


def _read(metric: Metric, source: Json) -> Reading | None:
    return None if _too_few(metric, source) else metric.read(source)


def _troubled_parts(metric: Metric, result: Json) -> Iterator[tuple[str, Reading]]:
    """The steps and paths that warned or failed, each with its name and its reading.

    A ramp's overload step is meant to fail, so it is left out.
    """
    for key in ("steps.json", "paths.json"):
        parts = lookup(result, key)
        for part in parts if isinstance(parts, list) else ():
            troubled = lookup(part, "verdict.state") in (State.WARN.word, State.FAIL.word)
            reading = troubled and part.get("phase") != "overload" and _read(metric, part)
            if reading:
                yield _place(part), reading


def _place(part: Json) -> str:
    if "sender" in part:
        return f"from {part['sender']}"
    rate = number(part, "offered.wire-rate")
    return f"in the step at {format_rate(rate)}" if rate else "in one step"


def _first(given: float | None, fallback: float | None) -> float | None:
    return fallback if given is None else given


def _one_line(text: object) -> str:
    line = str(text)
    if not line.isprintable():
        line = "".join(c if c.isprintable() else " " for c in line)
    return " ".join(line.split())
