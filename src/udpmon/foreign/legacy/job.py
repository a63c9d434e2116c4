"""One participant's part in one run."""

from __future__ import annotations

import enum
from dataclasses import dataclass, field
from typing import Callable, Mapping, NamedTuple, Protocol

from udpmon.base.jsonio import Json
from udpmon.model.demand import Demand
from udpmon.model.spec import Spec

TOKEN_BYTES = 16
MOST_DETAIL_ROWS = 250_000


class Stop(enum.IntEnum):
    """Why a receiver tells a sender to stop. The numbers cross the data path."""

    TOO_LATE = 1
    POLICY = 2
    IDLE = 3
    ASKED = 4


class Gate(Protocol):
    def refusal(self, peer_address: str | None, demand: Demand) -> str | None:
        """Why this host will not exchange this traffic with that peer."""


class Detail(NamedTuple):
    """How many rows of each per-packet log the receiver keeps."""

    times: int = 0
    times_skip: int = 0
    lost: int = 0


class Progress(NamedTuple):
    step: int
    packet_size: int
    received: int
    seconds: float = 0.0  # into the step
    sent: int | None = None  # None at a receiver
    missing: int = 0  # skipped so far; some may only be late
    silent_seconds: float = 0.0  # since the other end was last heard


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

    # With a control connection, the addresses are known and a refusal needs no data path.
    local: str | None = None
    peers: Mapping[int, str] = field(default_factory=dict)
    detail: Detail = field(default_factory=Detail)
    on_ready: Callable[[], None] = _ignore
    on_progress: Callable[[Progress], None] = _ignore
    on_snapshot: Callable[[Json], None] | None = None  # the result so far, once an interval
