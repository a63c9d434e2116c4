"""The messages of the control connection. docs/develop/control.md describes the exchange."""

from dataclasses import dataclass, field
from typing import Dict, List, Optional, Tuple

from udpmon.model.observation import Observation

PROTOCOL = 2
FIRST_PROTOCOL = 1
# How a server of release 1.0.0 refuses a later protocol.
FIRST_PROTOCOL_ONLY = "This server speaks protocol 1."


@dataclass
class Opening:
    """What the first message on any connection has, in every protocol."""

    udpmon: int = 0  # the lowest protocol in which the message means what it should
    resume: Optional[str] = None
    nonce: Optional[str] = None


@dataclass
class Hello:
    """A client that has secrets sends this before its request."""

    udpmon: int
    nonce: str


@dataclass
class Proof:
    """The client's answer to a server that has proved one of its secrets."""

    proof: str = ""


@dataclass
class Request:
    """Asks a server to take part in a run."""

    udpmon: int
    spec: Dict[str, object]  # as the user gave it
    participant: int
    token: str
    detail: Tuple[int, int, int]  # Detail
    snapshots: bool = False
    resumable: bool = False
    # The addresses under test, where they are not the control connection's. They need protocol 2.
    server_address: Optional[str] = None
    peer_address: Optional[str] = None  # the source's; for the source, the destination's
    third_party: bool = False  # the client takes no part in the run


@dataclass
class Resume:
    """Opens a connection that replaces a run's earlier one."""

    udpmon: int
    resume: str  # the run's token
    participant: int
    connection: int  # counts up, so that one that was held up cannot replace a later one
    delivered: int  # how many the client has of the result and the log parts after it


@dataclass
class Order:
    """Any later message from the client."""

    stop: bool = False
    heartbeat: bool = False
    done: bool = False  # the client wants nothing more


@dataclass
class LogPart:
    """Some rows of each packet log, as `packet_logs` packs them."""

    times: str
    lost: str


@dataclass
class Answer:
    """Any message from the server."""

    error: Optional[str] = None
    nonce: Optional[str] = None  # answers a `Hello`
    proofs: List[str] = field(default_factory=list)  # with `nonce`: one for each of its secrets
    ready: bool = False
    resumable: bool = False  # with `ready`
    heartbeat: bool = False
    progress: Optional[Tuple[int, int, int, float, Optional[int], int, float]] = None  # Progress
    snapshot: Optional[Observation] = None
    result: Optional[Observation] = None
    log_parts: int = 0  # with `result`: how many follow it
    log: Optional[LogPart] = None
