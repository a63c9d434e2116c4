"""The events that the engine has in a watch, besides those of `model.passive`."""

from dataclasses import dataclass, field
from typing import Any, List, Optional


@dataclass
class Began:
    now_ns: int
    utc_offset_ns: int


@dataclass
class Learner:
    """A stream whose packets are counted only once it has shown its frame rate."""

    stream: int
    first_ns: int
    last_ns: int
    datagrams: int


@dataclass
class EnginePulse:
    """Its counts are of the whole watch so far, but for the beats."""

    now_ns: int
    utc_offset_ns: int
    drops: int = 0
    drops_at_ns: int = 0  # later than now_ns, while the engine catches up
    interface_drops: int = 0
    most_joined: int = 0
    deaf: bool = False  # An interface has gone.
    cpu_ns: int = 0
    strays: int = 0
    stray_size: int = 0
    stray_address: str = ""
    crowded_out: int = 0
    # Rows of whole numbers, which are not checked one by one: a day has millions.
    beats: Any = ()
    learning: List[Learner] = field(default_factory=list)


@dataclass
class Ending:
    ending: Optional[str] = (
        None  # of a file: whole, cut-off, foreign, damaged, untimed or unreadable
    )
    offset: int = 0  # bytes that were read without fault
    packets: int = 0  # of any kind
    cut: int = 0  # before the end of a frame's header
    other_link: Optional[int] = None  # a link type that cannot be read
    other_port: int = 0  # to which frames went
    clock_steps: int = 0
    memory_bytes: Optional[int] = None
