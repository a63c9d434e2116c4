"""What every back end needs to know about a result: its time, its mode and its summary."""

from __future__ import annotations

from datetime import datetime, timedelta

from udpmon.jsonio import Json

MICROSECONDS = 1_000_000

SUMMARY_KEYS = (
    "schema",
    "succeeded",
    "error",
    "id",
    "start",
    "duration-s",
    "sender",
    "receiver",
    "series",
    "measurement",
    "verdict",
    "partial",
    "offered",
    "throughput",
    "wire-rate",
    "data-rate",
    "packets",
    "loss-location",
    "reordering",
    "jitter",
)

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


def mode_of(result: Json) -> str | None:
    """The observing mode. A run that failed early has it in its spec alone."""
    mode = result.get("offered", {}).get("mode")
    mode = mode or result.get("spec", {}).get("json", {}).get("mode")
    return mode if mode and isinstance(mode, str) else None


def summarize(result: Json) -> Json:
    """The verdict and the main figures. A summary is itself a valid result."""
    summary = {key: result[key] for key in SUMMARY_KEYS if key in result}
    if "reordering" in summary:
        figures = summary["reordering"].items()
        summary["reordering"] = {key: value for key, value in figures if key != "histogram"}
    mode = mode_of(result)
    if mode:
        summary["offered"] = {**summary.get("offered", {}), "mode": mode}
    return summary
