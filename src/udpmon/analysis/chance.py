"""What chance alone can do to a count."""

from __future__ import annotations

import math
from typing import Iterable, NamedTuple


def at_least(count: int) -> float:
    """The mean that a count of independent events shows, at about 99 % confidence."""
    return max(math.sqrt(count) - 1.2, 0) ** 2


def of_at_most(count: int, total: int, share: float) -> float:
    """The chance that no more than `count` of `total` events fall in this share of the room."""
    if count >= share * total or share >= 1:
        return 1.0
    # The terms fall away quickly below the largest, which is the last.
    first = max(count - 10 * math.isqrt(total) - 10, 0)
    ways = math.lgamma(total + 1)
    return sum(
        math.exp(
            ways
            - math.lgamma(few + 1)
            - math.lgamma(total - few + 1)
            + few * math.log(share)
            + (total - few) * math.log1p(-share)
        )
        for few in range(first, count + 1)
    )


def at_most(count: float) -> float:
    """The highest mean that could have given this count, at about 99 % confidence."""
    return (math.sqrt(count + 1) + 1.2) ** 2


def of_at_least(count: int, total: int, share: float) -> float:
    """The chance that `count` or more of `total` events fall in this share of the room."""
    return of_at_most(total - count, total, 1 - share) if share > 0 else float(count == 0)


class Count(NamedTuple):
    """Lost packets among those sent. Packets that went together are one event."""

    sent: int = 0
    lost: int = 0
    events: int = 0

    @property
    def share(self) -> float:
        return self.lost / self.sent if self.sent else 0.0

    @property
    def least_share(self) -> float:
        return self.share * at_least(self.events) / self.events if self.events else 0.0

    @property
    def most_share(self) -> float:
        each = self.lost / self.events if self.events else 1
        return min(each * at_most(self.events) / max(self.sent, 1), 1)

    def exceeds(self, other: Count, risk: float, times: float = 1.0) -> bool:
        """Whether its share is over `times` the other's, with this risk that it is chance."""
        if not self.events or self.share <= times * other.share:
            return False
        room = other.sent / (other.sent + times * self.sent)
        return of_at_most(other.events, self.events + other.events, room) < risk


def pooled(counts: Iterable[Count]) -> Count:
    return Count(*map(sum, zip(*counts)))
