"""A survey in Prometheus's text format. docs/reference/metrics.md lists the metrics."""

from __future__ import annotations

from pathlib import Path
from typing import Callable, Iterator, NamedTuple, Sequence

from udpmon.alerts.standing import Standing, Survey
from udpmon.archive.runs import start_unix
from udpmon.model.state import State
from udpmon.views.check.metrics import number

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"
RULES = Path(__file__).with_name("rules.yml")

_STATES = tuple(state.word for state in State)
# These are inconclusive too, but have alerts of their own.
_UNJUDGED = {"stale": "stale", "no data": "no_data"}
_ESCAPES = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n"})


class _Gauge(NamedTuple):
    name: str
    help: str
    read: Callable[[Standing], float | None]


def _figure(path: str, scale: float = 1) -> Callable[[Standing], float | None]:
    """A figure of the latest run, if that is fresh and says something of the path."""

    def read(standing: Standing) -> float | None:
        value = number(standing.run or {}, path) if standing.latest.state.conclusive else None
        return None if value is None else value * scale

    return read


_OF_RUNS = (
    _Gauge(
        "last_run_timestamp_seconds",
        "When the latest run began, as a Unix time.",
        lambda each: start_unix(each.run) if each.run else None,
    ),
    _Gauge(
        "last_run_age_seconds", "How long ago the latest run began.", lambda each: each.latest.age_s
    ),
    _Gauge("loss_ratio", "The share of packets that the latest run lost.", _figure("packets.loss")),
    _Gauge(
        "wire_rate_bytes_per_second",
        "What arrived in the latest run, with Ethernet's overhead.",
        _figure("wire-rate", 1 / 8),
    ),
)
_OF_TESTS = (
    _Gauge(
        "failing",
        "1 from a failed test until one passes or warns, else 0.",
        lambda each: float(each.failure is not None),
    ),
    *_OF_RUNS,
    _Gauge(
        "offered_wire_rate_bytes_per_second",
        "What the latest run was to send, with Ethernet's overhead.",
        _figure("offered.wire-rate", 1 / 8),
    ),
)
_OF_STREAMS = (
    _Gauge("dark", "1 if the station is expected and silent, else 0.", lambda one: float(one.dark)),
    *_OF_RUNS,
)


def text(survey: Survey) -> str:
    mesh = {"mesh": survey.mesh.settings.name} if survey.mesh else {}
    whole, up = _labels(mesh), float(survey.fault is None)
    lines = [
        *_family("archive_up", "1 if the archive could be read, else 0.", [(whole, up)]),
        *_family("max_age_seconds", "An older test is stale.", [(whole, survey.max_age_s)]),
    ]
    names = survey.names()
    for kind, standings, gauges, states in (
        ("path", survey.tests, _OF_TESTS, (*_STATES, *_UNJUDGED.values())),
        ("watch", survey.streams, _OF_STREAMS, _STATES),
    ):
        rows = [(_labels({**mesh, **_named(each, names)}), each) for each in standings]
        lines += _family(f"{kind}_state", "1 for its state, 0 for each other.", _each(states, rows))
        for gauge in gauges:
            samples = [(labels, gauge.read(each)) for labels, each in rows]
            lines += _family(f"{kind}_{gauge.name}", gauge.help, samples)
    return "\n".join(lines) + "\n"


def _named(standing: Standing, names: dict[str, str]) -> dict[str, str]:
    sender, receiver, series = standing.key
    ends = {"sender": names.get(sender, sender), "receiver": names.get(receiver, receiver)}
    return {**ends, "series": series}


def _each(states: Sequence[str], rows: list[tuple[str, Standing]]) -> list[tuple[str, float]]:
    samples = []
    for labels, standing in rows:
        found = standing.judgement
        current = _UNJUDGED.get(found.label, found.state.word)
        samples += [(f'{labels},state="{state}"', float(state == current)) for state in states]
    return samples


def _labels(pairs: dict[str, str]) -> str:
    return ",".join(f'{name}="{value.translate(_ESCAPES)}"' for name, value in pairs.items())


def _family(name: str, help: str, samples: Sequence[tuple[str, float | None]]) -> Iterator[str]:
    known = [(labels, value) for labels, value in samples if value is not None]
    if known:
        yield f"# HELP udpmon_{name} {help}"
        yield f"# TYPE udpmon_{name} gauge"
    for labels, value in known:
        yield f"udpmon_{name}{{{labels}}} {value:.15g}" if labels else f"udpmon_{name} {value:.15g}"
