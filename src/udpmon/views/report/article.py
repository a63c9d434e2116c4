"""Everything that is said about one run, ready for the template run.html."""

from __future__ import annotations

import re
import shlex
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
from markupsafe import Markup

from udpmon import __version__
from udpmon.base.errors import InputError
from udpmon.base.formatting import format_count
from udpmon.base.jsonio import Json, lookup
from udpmon.model.load import load
from udpmon.model.options import spec_to_cli
from udpmon.views import figures, html, names, states, summary, tables
from udpmon.views.phrases import fill, items, moment
from udpmon.views.report import route, ticket
from udpmon.views.report.plots import Plot, suitable

TEMPLATES = Path(__file__).with_name("templates")

# A label, a figure and a remark. The first that applies of each label is shown.
_HEADLINES = (
    ("Highest rate that passed", "{ramp.limit:if}{throughput:rate}", "of UDP payload"),
    ("Highest mode", "{ramp.highest-mode}", "that fits this rate"),
    ("Round trip", "{latency.min-us:us}", "minimum; median {latency.median-us:us}"),
    ("Slope", "{latency.slope-ns-per-byte:number} ns/byte", "of round trip against size"),
    ("Queue", "{bursts.overflowed:if}{bursts.buffer-packets:packets}", "at the bottleneck"),
    ("Queue", "{bursts.buffer-packets:packets}", "or more"),
    ("Highest wire rate", "{sweep:if}{wire-rate:rate}", "of any step"),
    ("Wire rate", "{steady:if}{wire-rate:rate}", "of {offered.wire-rate:rate} offered"),
    ("Loss", "{bounds.loss:if}None", "below {bounds.loss:percent-bound} at 95 % confidence"),
    ("Loss", "{packets.lost:unless}None", "of {packets.sent:count} packets"),
    ("Loss", "{packets.loss:percent}", "{packets.lost:count} of {packets.sent:count} packets"),
    ("Reordered", "{packets.reordered:count}", "of {packets.received:count} received"),
    ("Delay variation", "{delay-variation.p999-us:us}", "99.9th percentile"),
)
_MOST_HEADLINES = 4
_PSCHEDULER_KEYS = ("source-node", "dest-node", "other-source-nodes", "single-ended")


class Headline(NamedTuple):
    label: str
    figure: str
    remark: str


class Article(NamedTuple):
    result: Json
    state: str
    reasons: list[str]
    traffic: str
    headlines: list[Headline]
    plots: list[Plot]
    rows: list[summary.Row]
    tables: list[tables.Table]
    hosts: tables.Table
    commands: list[summary.Row]
    ticket: str
    routes: list[route.Drawing]


def article(result: Json) -> Article:
    """Gather what is shown of a run. The result must be valid against its schema."""
    commands = _commands(result)
    return Article(
        result,
        states.label(result),
        summary.reasons(result),
        traffic(result),
        _headlines(result),
        list(suitable(result).values()),
        summary.run_rows(result) + summary.figure_rows(result),
        tables.tables(result),
        tables.hosts(result),
        commands,
        ticket.paragraph(result, [command.text for command in commands]),
        route.drawings(result),
    )


def traffic(result: Json) -> str:
    """What was sent, in a few words."""
    mode = lookup(result, "offered.mode") or lookup(result, "spec.json.mode")
    if lookup(result, "spec.json.other-source-modes") and not lookup(result, "offered.mode"):
        mode = "a mode for each sender"
    if result["measurement"] != "stream":
        return f"{result['measurement']}, {mode}" if mode else str(result["measurement"])
    bursts = fill(" in bursts of {bursts.size:count}", result)
    plain = fill("{offered.throughput:rate} of UDP payload", result) + bursts
    paths = len(items(result, "paths"))
    return str(mode or plain or result["series"]) + (f", {paths} paths" if paths else "")


def add_template_helpers(environment: jinja2.Environment) -> None:
    """Give an environment what run.html and marks.html use."""
    helpers: dict[str, Any] = {"look": states.look, "fill": fill, "version": __version__}
    environment.globals.update(helpers)
    environment.filters.update(
        moment=moment,
        end=names.end,
        count_text=format_count,
        table=lambda table: Markup(_micro(html.table_markup(table))),
        rows=lambda rows: Markup(_micro(html.rows_markup(rows))),
    )
    environment.trim_blocks = environment.lstrip_blocks = True


def _micro(text: str) -> str:
    """Spell "us" as "µs", which the ASCII rows that are shared with the terminal cannot."""
    return re.sub(r"(?<=\d) us\b", "\N{NO-BREAK SPACE}µs", text)


def _headlines(result: Json) -> list[Headline]:
    if not lookup(result, "packets.sent") and "latency" not in result:
        return []
    paths = items(result, "paths")
    if len({path.get("receiver") for path in paths}) > 1:  # It went both ways.
        return [
            headline._replace(label=f"{headline.label} to {names.end(path, 'receiver')}")
            for path in paths
            for headline in _headlines({**path, "measurement": result["measurement"]})[:2]
        ]
    steady = result["measurement"] == "stream" and "bursts" not in result
    view = {
        **figures.at_a_glance(result),
        "steady": steady,
        "sweep": result["measurement"] == "sweep",
    }
    found: dict[str, Headline] = {}
    for label, figure, remark in _HEADLINES:
        text = _micro(fill(figure, view))
        if text:
            found.setdefault(label, Headline(label, text, _micro(fill(remark, view))))
    return list(found.values())[:_MOST_HEADLINES]


def _commands(result: Json) -> list[summary.Row]:
    """The commands that repeat a run. A result does not say which of the two made it."""
    if "one-ended" in result:  # the other end was another program, whose settings are unknown
        return []
    spec = lookup(result, "spec.json") or {}
    try:
        load(spec, stored=True)
    except InputError:
        return []
    direct = {key: value for key, value in spec.items() if key not in _PSCHEDULER_KEYS}
    return [
        summary.Row("With pScheduler", f"pscheduler task udpmon {shlex.join(spec_to_cli(spec))}"),
        summary.Row(
            "Or on the source, with udpmon serve at the far end",
            f"udpmon run {shlex.join(spec_to_cli(direct))}",
        ),
    ]
