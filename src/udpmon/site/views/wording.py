"""Names, links and phrases that the templates share."""

from __future__ import annotations

import math
from typing import Any

import flask
import jinja2

from udpmon.archive.runs import start_unix
from udpmon.base.formatting import format_duration, format_rate, format_time
from udpmon.base.jsonio import Json
from udpmon.base.times import iso_time
from udpmon.model.series import WITH
from udpmon.model.watched import is_watch_series, watch_series
from udpmon.site import history, state
from udpmon.views import figures, names, states, summary


def add_template_helpers(environment: jinja2.Environment) -> None:
    helpers: dict[str, Any] = {
        "run_url": run_url,
        "pair_url": pair_url,
        "slot_url": slot_url,
        "listed_figures": figures.listed,
    }
    environment.globals.update(helpers)
    environment.filters.update(
        station=lambda address: state.directory().name(address),
        named=lambda text: names.in_sentence(text, state.directory().labels),
        series=series_name,
        others=lambda series: " and others" * (WITH in series),
        state=states.label,
        reason=lambda run: next(iter(summary.reasons(run)), ""),
        span=lambda seconds: format_duration(round(seconds)).replace(" ", "\N{NO-BREAK SPACE}"),
        rate=format_rate,
        at_a_glance=figures.at_a_glance,
        minute=lambda unix: format_time(unix, seconds=False).replace(" UTC", ""),
        place=lambda percent: f"{percent:.2f}%",
        sentence=sentence,
    )


def run_url(run: Json, endpoint: str = "run.page", **parts: Any) -> str:
    """The address of a run's page. For a server it adds the pair and time, to speed the search."""
    if "://" in state.current().archive.location:
        parts.update(sender=run["sender"], receiver=run["receiver"], at=math.floor(start_unix(run)))
    return flask.url_for(endpoint, run_id=run["id"], **parts)


def pair_url(sender: str, receiver: str, series: str | None, period: str | None = None) -> str:
    return flask.url_for(
        "pair.page", sender=sender, receiver=receiver, series=series, period=period
    )


def slot_url(slot: history.Slot) -> str:
    """The address of a slot's one run, or of the list of its runs."""
    if slot.runs == 1:
        return run_url(slot.run)
    filters = {key: slot.run[key] for key in ("sender", "receiver", "series")}
    filters.update(zip(("from", "to"), (iso_time(math.floor(start)) for start in slot.starts)))
    return flask.url_for("listing.page", **filters)


def series_name(series: str) -> str:
    return series.replace(watch_series(), "real stream") if is_watch_series(series) else series


def sentence(message: str) -> str:
    """An error's message as a sentence of its own, with a capital letter and a full stop."""
    first = message.partition(" ")[0]
    if first.isalpha() and first.islower():
        message = message[0].upper() + message[1:]
    return message if "\n" in message or message.endswith((".", "?")) else message + "."
