"""What came from one station in some time, and what did not."""

from __future__ import annotations

from dataclasses import dataclass, field, fields

MOST_SILENCES = 20  # The longest are kept.
MOST_MODES = 20


@dataclass
class Silence:
    start: float
    seconds: float = 0.0
    packets: int = 0  # that the numbers after it show to have been lost in it


@dataclass
class Seconds:
    """Of data that should have come. No second is in two of these."""

    silent: float = 0.0
    in_packets: float = 0.0  # that were lost or invalid while the stream flowed
    wrong_mode: float = 0.0
    unseen: float = 0.0  # The watch itself was blind, so they may have come.


@dataclass
class Account:
    """A packet that comes very late is missing in one account, and a surplus in the next."""

    sent: int = 0
    received: int = 0
    duplicated: int = 0
    reordered: int = 0
    invalid: int = 0
    unnumbered: int = 0
    missed: int = 0  # of the lost packets, the most that the capture can have missed
    dropped: int = 0  # and the most that its interface can have dropped
    restarts: int = 0
    payload_bytes: int = 0
    data_bits: float = 0.0
    flowing_s: float = 0.0
    unconfirmed_s: float = 0.0  # A mode was expected, and the frames showed none.
    short_s: float = 0.0  # by which the packets fell short of their mode's rate

    extent: int = 0
    seconds: Seconds = field(default_factory=Seconds)
    modes: dict[str, float] = field(default_factory=dict)  # seconds in each
    wrong: dict[tuple[str, str], float] = field(default_factory=dict)  # sent and wanted
    doubtful: dict[tuple[str, str], float] = field(default_factory=dict)
    silences: list[Silence] = field(default_factory=list)

    @property
    def lost(self) -> int:
        return max(self.sent - self.received, 0)

    @property
    def mode(self) -> str | None:
        """The one in which it sent longest."""
        return max(self.modes, key=self.modes.__getitem__, default=None)

    def add(self, other: Account) -> None:
        for name in _SUMS:
            setattr(self, name, getattr(self, name) + getattr(other, name))
        for name, seconds in vars(other.seconds).items():
            setattr(self.seconds, name, getattr(self.seconds, name) + seconds)
        self.extent = max(self.extent, other.extent)
        for name in ("modes", "wrong", "doubtful"):
            own = getattr(self, name)
            for key, seconds in getattr(other, name).items():
                if key in own or len(own) < MOST_MODES:
                    own[key] = own.get(key, 0.0) + seconds
        for silence in other.silences:
            self.note(silence)

    def note(self, silence: Silence) -> None:
        """A silence that goes on is in several accounts, and is one object in all of them."""
        if not any(each is silence for each in self.silences):
            if len(self.silences) == MOST_SILENCES:
                self.silences.remove(min(self.silences, key=lambda each: each.seconds))
            self.silences.append(silence)


_SUMS = [each.name for each in fields(Account) if each.default == 0 and each.name != "extent"]
