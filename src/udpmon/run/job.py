"""One participant's part in one run."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Callable, Mapping, NamedTuple, Protocol

from udpmon.model.demand import Demand
from udpmon.model.progress import Progress
from udpmon.model.spec import Spec

if TYPE_CHECKING:
    from udpmon.model.observation import Observation

TOKEN_BYTES = 16
MOST_DETAIL_ROWS = 250_000


class Gate(Protocol):
    def refusal(self, peer_address: str | None, demand: Demand) -> str | None:
        """Why this host will not exchange this traffic with that peer."""


class Detail(NamedTuple):
    """How many rows of each per-packet log the receiver keeps."""

    times: int = 0
    times_skip: int = 0
    lost: int = 0


def _ignore(*_: object) -> None:
    return None


@dataclass(frozen=True)
class Job:
    spec: Spec
    participant: int
    token: bytes
    start: float  # Unix seconds
    deadline: float
    policy: Gate | None  # None for a local user's own end
    stop: Callable[[], str | None] = _ignore  # polled often; a sentence ends the run
    # Likewise. It is told for how many seconds nothing has come over the data path.
    peer_gone: Callable[[float], str | None] = _ignore
    give_up_seconds: float = 0.0  # a sender stops after so long with no answer; 0 is never

    # With a control connection, the addresses are known and a refusal needs no data path.
    local: str | None = None
    peers: Mapping[int, str] = field(default_factory=dict)
    detail: Detail = field(default_factory=Detail)
    on_ready: Callable[[], None] = _ignore

    # Each of these is called on a thread of its own. While it blocks, only the newest value waits.
    on_progress: Callable[[Progress], None] = _ignore
    on_snapshot: Callable[[Observation], None] | None = None  # all so far, once an interval
