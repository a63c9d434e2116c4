"""Counts for each interval, in bounded memory: past MOST_ROWS, the intervals double in width."""

from dataclasses import dataclass
from typing import List, Optional

MOST_ROWS = 600


@dataclass(frozen=True)
class Row:
    """The packets that were sent in one interval. Each end fills in what it knows."""

    sent: int = 0
    received: int = 0
    duplicated: int = 0
    reordered: int = 0
    min_delay_ns: Optional[int] = None  # with the offset between the clocks
    max_delay_ns: Optional[int] = None
    jitter_ns: Optional[float] = None  # at the latest arrival

    def __add__(self, later: "Row") -> "Row":
        least = [row.min_delay_ns for row in (self, later) if row.min_delay_ns is not None]
        most = [row.max_delay_ns for row in (self, later) if row.max_delay_ns is not None]
        return Row(
            self.sent + later.sent,
            self.received + later.received,
            self.duplicated + later.duplicated,
            self.reordered + later.reordered,
            min(least, default=None),
            max(most, default=None),
            self.jitter_ns if later.jitter_ns is None else round(later.jitter_ns),
        )


@dataclass
class Timeline:
    width: int  # of a row, in the spec's intervals
    rows: List[Row]

    @classmethod
    def empty(cls) -> "Timeline":
        return cls(1, [])

    def add(self, interval: int, row: Row) -> None:
        while interval // self.width >= MOST_ROWS:
            self.width, self.rows = 2 * self.width, self.widened(2 * self.width).rows
        index = interval // self.width
        self.rows += [Row()] * (index + 1 - len(self.rows))
        self.rows[index] += row

    def widened(self, width: int) -> "Timeline":
        """A copy with rows of this width, which is a multiple of the present one."""
        group = width // self.width
        firsts = range(0, len(self.rows), group)
        return Timeline(width, [sum(self.rows[i : i + group], Row()) for i in firsts])

    def copy(self) -> "Timeline":
        return Timeline(self.width, list(self.rows))
