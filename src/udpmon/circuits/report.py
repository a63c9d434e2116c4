"""An acceptance as text, as JSON, and as one HTML page that a provider can be sent."""

from __future__ import annotations

from pathlib import Path

import jinja2
from markupsafe import Markup

from udpmon import __version__
from udpmon.base.formatting import format_rate, format_time
from udpmon.base.jsonio import Json
from udpmon.base.times import iso_time
from udpmon.circuits import listing
from udpmon.circuits.acceptance import Acceptance
from udpmon.circuits.check import Check
from udpmon.model.finding import Finding, Verdict
from udpmon.model.state import State
from udpmon.network.model import Provider
from udpmon.views import html, report, states, summary, tables, text
from udpmon.views.sentences import sentence

SCHEMA = 1
_SHARED = Path(report.__file__).parent
_NOT_JUDGED = "not judged"


def _word(check: Check) -> str:
    return _NOT_JUDGED if check.state is State.IDLE else check.state.word


def _findings(outcome: Acceptance) -> list[Finding]:
    """The verdict's reasons, the worst first."""
    judged = (check.finding for check in outcome.checks if check.state is not State.IDLE)
    return Verdict(judged).findings


def _notes(outcome: Acceptance) -> list[str]:
    unjudged = [check.finding for check in outcome.checks if check.state is State.IDLE]
    return list(map(sentence, (*unjudged, *outcome.notes)))


def as_json(outcome: Acceptance) -> Json:
    promise, findings = outcome.promise, _findings(outcome)
    late = outcome.seen.lateness(promise.window[0])
    return {
        "schema": SCHEMA,
        "id": promise.id,
        "stations": [promise.sender.name, promise.receiver.name],
        **listing.window_json(promise.window),
        "capacity": promise.capacity,
        "vlan": promise.vlan,
        "began": iso_time(outcome.began // 1),
        "late": late and {"at-least-s": late[0], "at-most-s": late[1]},
        "verdict": {
            "state": outcome.state.word,
            "reasons": list(map(sentence, findings)),
            "codes": [finding.cause for finding in findings],
        },
        "checks": [
            {
                "name": check.name,
                "title": check.title,
                "state": check.state.word,
                "promised": check.promised,
                "measured": check.measured,
                "result": check.result,
            }
            for check in outcome.checks
        ],
        "notes": _notes(outcome),
    }


def as_text(outcome: Acceptance) -> str:
    rows = [[one.title, one.promised, one.measured or "-", _word(one)] for one in outcome.checks]
    table = listing.table(_title(outcome), ("Check", "Promised", "Measured", "Verdict"), rows)
    reasons = list(map(sentence, _findings(outcome)))
    lines = [
        *text.table_lines(table._replace(title=text.printable(table.title))),
        *text.section(f"Verdict: {outcome.state.word.upper()}", reasons),
        *text.section("Notes", _notes(outcome)),
    ]
    return "\n".join(lines)


def as_html(outcome: Acceptance, provider: Provider | None) -> str:
    """The page is ASCII, and loads nothing."""
    folders = Path(__file__).with_name("templates"), _SHARED / "templates"
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(folders), autoescape=True, trim_blocks=True
    )
    environment.globals.update(look=states.look, word=_word, summary=summary, tables=tables)
    environment.filters.update(
        count_text=str,
        table=lambda table: Markup(html.table_markup(table)),
        rows=lambda rows: Markup(html.rows_markup(rows)),
    )
    page = environment.get_template("acceptance.html").render(
        title=_title(outcome),
        outcome=outcome,
        began=format_time(outcome.began),
        reasons=list(map(sentence, _findings(outcome))),
        notes=_notes(outcome),
        particulars=_particulars(outcome, provider),
        style=Markup((_SHARED / "report.css").read_text(encoding="utf-8")),
        version=__version__,
    )
    return page.encode("ascii", "xmlcharrefreplace").decode()


def _title(outcome: Acceptance) -> str:
    promise = outcome.promise
    return f"{promise.name}, {promise.sender.name} to {promise.receiver.name}"


def _particulars(outcome: Acceptance, provider: Provider | None) -> list[summary.Row]:
    promise, active_at = outcome.promise, outcome.seen.active_at
    start, end = listing.window_cells(promise.window)
    rows = {
        "Start": start,
        "End": end,
        "Capacity": f"{format_rate(promise.capacity or 0)} on the wire",
        "VLAN": str(promise.vlan or ""),
        "Addresses tested": f"{promise.sender.address} and {promise.receiver.address}",
    }
    circuit = promise.circuit
    if provider and circuit and circuit.terms:
        rows.update(
            {
                "Provider": provider.provider,
                "Requester": circuit.requester,
                "Connection id": circuit.id,
                "Global reservation id": circuit.global_id,
                "Description": circuit.description,
                "Source STP": circuit.terms.source,
                "Destination STP": circuit.terms.dest,
                "First reported active": format_time(active_at) if active_at else "",
            }
        )
    return [summary.Row(label, value) for label, value in rows.items() if value]
