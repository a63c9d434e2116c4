"""A preflight as text, as JSON and as one HTML page."""

from __future__ import annotations

from pathlib import Path

import jinja2
from markupsafe import Markup

from udpmon import __version__
from udpmon.base.formatting import format_duration, format_time, format_volume
from udpmon.base.jsonio import Json, utc
from udpmon.model.finding import Finding, note
from udpmon.model.state import State
from udpmon.network import vex
from udpmon.preflight.model import Entry, Preflight, Readiness, mode_of, wire_rate
from udpmon.views import html, names, report, states, text
from udpmon.views.sentences import sentence

FORMAT_VERSION = 1
TRANSFER_TITLE = "If it is recorded"
TRANSFER_REMARK = (
    "Each time is the network's bound at the rate measured. Disks and transfer programs can only"
    " add to it, and a path that passed may carry more than it was asked to."
)
_LOOKS = {
    Readiness.GO: State.PASS,
    Readiness.REDUCE: State.WARN,
    Readiness.NO_GO: State.FAIL,
    Readiness.UNKNOWN: State.INCONCLUSIVE,
}


def as_json(found: Preflight) -> Json:
    together = found.together
    return {
        "schema": FORMAT_VERSION,
        "experiment": found.experiment.name,
        "correlator": found.correlator.name,
        "start": utc(found.started),
        "tested": found.tested,
        "stations": [_station(entry, found) for entry in found.entries],
        "together": {
            "state": together.state.value,
            "stations": [
                {"code": entry.code, "mode": _name(setup)}
                for entry, setup in together.passed.items()
            ],
            "data-rate": round(sum(setup.data_bps for setup in together.passed.values())),
            "wire-rate": wire_rate(together.passed),
            "reasons": _sentences(together.reasons or [_planned(found)], found),
            "runs": [run["id"] for run in together.runs],
        },
        "notes": [
            *map(sentence, found.notes),
            *found.experiment.notes,
            *found.experiment.assumptions,
        ],
    }


def _station(entry: Entry, found: Preflight) -> Json:
    modes, seconds = entry.scheduled.modes, entry.transfer_seconds
    reasons = list(entry.reasons)
    if entry.path and not entry.runs:
        reasons.append(_untested(entry))
    return {
        "code": entry.code,
        "name": entry.station.name if entry.station else None,
        "state": entry.state.value,
        "mode": modes[0].name if modes else None,
        "fallback-mode": _name(entry.passed) if entry.state is Readiness.REDUCE else None,
        "reasons": _sentences(reasons, found),
        "bytes": entry.scheduled.data_bytes,
        "transfer-s": None if seconds is None else round(seconds, 1),
        "runs": [run["id"] for run in entry.runs],
    }


def _untested(entry: Entry) -> Finding:
    setup = entry.within(entry.capacity)[0]
    return note("fits-on-paper", mode=mode_of(setup).name)


def _planned(found: Preflight) -> Finding:
    planned = {entry: entry.within(entry.capacity)[0] for entry in found.entries if entry.path}
    return note("together-untested", rate=wire_rate(planned), name=found.correlator.name)


def _name(setup: vex.Setup | None) -> str | None:
    return mode_of(setup).name if setup else None


def _labels(found: Preflight) -> dict[str, str]:
    stations = [found.correlator, *(entry.station for entry in found.entries if entry.station)]
    return {station.address: station.label for station in stations}


def _sentences(findings: list[Finding], found: Preflight) -> list[str]:
    return [names.in_sentence(sentence(finding), _labels(found)) for finding in findings]


def as_text(found: Preflight) -> str:
    written = as_json(found)
    width = max(len(station["code"]) for station in written["stations"])
    lines = [
        f"{'' if line else row['code']:<{width}}  {'' if line else row['state']:<7} {reason}"
        for row in written["stations"]
        for line, reason in enumerate(row["reasons"])
    ]
    first, *more = written["together"]["reasons"]
    joint = ", " if found.together.passed else ". "
    lines += [f"All together: {written['together']['state']}{joint}{first}"]
    lines += [f"  {reason}" for reason in more]
    transfers = [f"{code}: {volume} in {time}" for code, volume, time in _transfers(found)]
    transfers += [TRANSFER_REMARK] * bool(transfers)
    lines = list(map(text.printable, lines))
    lines += text.section(TRANSFER_TITLE, transfers) + text.section("Notes", written["notes"])
    return "\n".join(lines)


def _transfers(found: Preflight) -> list[tuple[str, str, str]]:
    return [
        (entry.code, format_volume(entry.scheduled.data_bytes), format_duration(seconds))
        for entry in found.entries
        if (seconds := entry.transfer_seconds) is not None
    ]


def as_html(found: Preflight) -> str:
    """It is ASCII, and loads nothing."""
    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    environment = jinja2.Environment(
        loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    runs = [(entry.code, run) for entry in found.entries for run in entry.runs]
    runs += [("All together", run) for run in found.together.runs]
    page = environment.get_template("page.html").render(
        found=as_json(found),
        tested_at=format_time(found.started, seconds=False),
        observes=[format_time(moment, seconds=False) for moment in found.experiment.window],
        looks={each.value: states.LOOKS[state] for each, state in _LOOKS.items()},
        transfers=_transfers(found),
        transfer_title=TRANSFER_TITLE,
        transfer_remark=TRANSFER_REMARK,
        runs=[
            (who, run, states.label(run), Markup(html.render(names.shown(run, _labels(found)))))
            for who, run in runs
        ],
        style=Markup(report.STYLE_SHEET.read_text(encoding="utf-8")),
        version=__version__,
    )
    return page.encode("ascii", "xmlcharrefreplace").decode()
