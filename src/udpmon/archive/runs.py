"""What every back end needs to know about a result: its time, its mode and its summary."""

from __future__ import annotations

from datetime import datetime, timedelta
from typing import Any

from udpmon.archive.directions import goes_both_ways
from udpmon.archive.errors import ArchiveError
from udpmon.base import schema
from udpmon.base.jsonio import Json, lookup
from udpmon.model.state import State

MICROSECONDS = 1_000_000
CONCLUSIVE = tuple(state.word for state in State if state.conclusive)

_EPOCH = datetime(1970, 1, 1)


def start_us(result: Json) -> int:
    """The run's start in Unix microseconds."""
    whole, _, fraction = result["start"][:-1].partition(".")
    seconds = (datetime.fromisoformat(whole) - _EPOCH) // timedelta(seconds=1)
    return seconds * MICROSECONDS + int(fraction[:6].ljust(6, "0"))


def start_unix(result: Json) -> float:
    """The run's start in Unix seconds."""
    return start_us(result) / MICROSECONDS


def order(result: Json) -> tuple[int, str]:
    """Sorts runs from old to new, alike in every back end."""
    return start_us(result), result["id"]


def is_conclusive(result: Json) -> bool:
    """Whether the run says something about its path."""
    return result["verdict"]["state"] in CONCLUSIVE


def mode_of(result: Json) -> str | None:
    """The observing mode. A run that failed early has it in its spec alone."""
    mode: str | None = lookup(result, "offered.mode")
    written = lookup(result, "spec.json.mode")
    others = lookup(result, "spec.json.other-source-modes")
    if mode or not isinstance(written, str) or (others and set(others) != {written}):
        return mode or None
    from udpmon.model.modes import ModeError, parse_mode

    try:
        return parse_mode(written).name
    except ModeError:
        return None


def sender_modes(result: Json) -> dict[str, str | None]:
    """The senders of a whole result that has several, each with its mode."""
    paths = lookup(result, "paths.json") or ()
    return {path["sender"]: lookup(path, "offered.mode") for path in paths if "sender" in path}


def summary_keys() -> list[str]:
    """The top-level keys that a summary keeps. The result's schema lists them."""
    keys: list[str] = schema.read("result")["x-summary"]
    return keys


def summarize(result: Json) -> Json:
    """The verdict and the main figures, without histograms. A summary is itself a valid result."""
    summary = {key: result[key] for key in summary_keys() if key in result}
    for key, figures in summary.items():
        if isinstance(figures, dict):
            summary[key] = {name: value for name, value in figures.items() if name != "histogram"}
    # A year of summaries is read at once, so of the route they keep only the data's way.
    forward = summary.pop("route", {}).get("forward")
    if forward:
        hops = [{key: hop[key] for key in ("hop", "address") if key in hop} for hop in forward]
        summary["route"] = {"forward": hops}
    mode = mode_of(result)
    if mode:
        summary["offered"] = {**summary.get("offered", {}), "mode": mode}
    if "paths" in result and goes_both_ways(result.get("series", "")):
        summary["paths"] = {"json": list(map(summarize, result["paths"]["json"]))}
    return summary


def address_of(result: Json, end: str) -> str | None:
    """The IP address of the "sender" or "receiver", without a zone, if the result tells it."""
    from udpmon.base.hosts import as_address

    used = (lookup(result, f"hosts.{end}.address") or "").partition("%")[0]
    address = as_address(used) or as_address(result[end])
    return str(address) if address else None


def readable(value: Any, location: str) -> Json:
    """Check a result that a server gave, and raise ArchiveError if it cannot be read.

    Skipping it instead could leave an older pass on show.
    """
    try:
        if value["schema"] != 1:
            raise ArchiveError(f"{location} holds a result in a newer format; upgrade udpmon")
        names = [value[key] for key in ("id", "sender", "receiver", "series", "measurement")]
        if all(isinstance(name, str) for name in (*names, value["verdict"]["state"])):
            start_us(value)
            return dict(value)
    except (TypeError, LookupError, ValueError, AttributeError):
        pass
    raise ArchiveError(f"{location} holds a damaged udpmon result")
