"""The routers that a run's packets crossed, as traced with the stream's addresses and ports."""

from dataclasses import dataclass
from typing import List, Optional


@dataclass(frozen=True)
class Hop:
    """What answered a probe that expired after `hop` links. A silent hop has no address."""

    hop: int
    address: Optional[str] = None
    round_trip_ms: Optional[float] = None


@dataclass
class Route:
    """Each list ends at the far host, or where the answers end. It is None if it was not traced."""

    forward: Optional[List[Hop]] = None  # from the sender to the receiver
    reverse: Optional[List[Hop]] = None
