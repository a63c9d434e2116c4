"""Counts for each interval, in bounded memory: past MOST_ROWS, the intervals double in width."""

from __future__ import annotations

from udpmon.base.jsonio import Json

MOST_ROWS = 600

_SUMS = ("sent", "received", "duplicated", "reordered")


def _combine(row: Json, more: Json) -> None:
    for key in _SUMS:
        if more.get(key):
            row[key] = row.get(key, 0) + more[key]
    for key, choose in (("min-delay-ns", min), ("max-delay-ns", max)):
        if key in more:
            row[key] = choose(more[key], row.get(key, more[key]))
    if "jitter-ns" in more:
        row["jitter-ns"] = round(more["jitter-ns"])


class Timeline:
    def __init__(self, stored: Json | None = None) -> None:
        self.width: int = stored["width"] if stored else 1  # in the spec's intervals
        self.rows: list[Json] = [dict(row) for row in stored["rows"]] if stored else []

    def add(self, event: Json) -> None:
        """Take an engine's "interval" event."""
        while event["index"] // self.width >= MOST_ROWS:
            self.widen(2 * self.width)
        index = event["index"] // self.width
        self.rows.extend({} for _ in range(len(self.rows), index + 1))
        _combine(self.rows[index], event)

    def widen(self, width: int) -> None:
        while self.width < width:
            for row, following in zip(self.rows[::2], self.rows[1::2]):
                _combine(row, following)
            self.rows = self.rows[::2]
            self.width *= 2

    def stored(self) -> Json:
        return {"width": self.width, "rows": self.rows}
