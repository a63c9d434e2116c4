"""What chance alone can do to a count."""

from __future__ import annotations

import math


def at_least(count: int) -> float:
    """The mean that a count of independent events shows, at about 99 % confidence."""
    return max(math.sqrt(count) - 1.2, 0) ** 2


def of_at_most(count: int, total: int, share: float) -> float:
    """The chance that no more than `count` of `total` events fall in this share of the room."""
    if count >= share * total or share >= 1:
        return 1.0
    ways = math.lgamma(total + 1)
    return sum(
        math.exp(
            ways
            - math.lgamma(few + 1)
            - math.lgamma(total - few + 1)
            + few * math.log(share)
            + (total - few) * math.log1p(-share)
        )
        for few in range(count + 1)
    )
