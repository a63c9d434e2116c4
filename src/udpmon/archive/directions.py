"""A run that went both ways at once, as one run in each direction.

It is stored once, under its first direction, and its own figures are the sums of both.
"""

from __future__ import annotations

from udpmon.base.jsonio import Json, lookup

_SHARED = ("schema", "id", "start", "duration-s", "series", "measurement", "partial", "spec")


def goes_both_ways(series: str) -> bool:
    return "bidirectional" in series.split("+")


def split(run: Json) -> list[Json]:
    """Each direction of such a result or summary, with its own verdict and figures."""
    if run["sender"] == run["receiver"]:  # On one host, the directions cannot be told apart.
        return [run]
    paths = lookup(run, "paths.json")
    if not paths:  # The run left no result, and that holds for both directions.
        return [run, {**run, "sender": run["receiver"], "receiver": run["sender"]}]
    shared = {key: run[key] for key in _SHARED if key in run}
    return [{**shared, "succeeded": "error" not in path, **path} for path in paths]
