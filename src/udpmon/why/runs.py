"""Archived runs, cut down to what is compared between them."""

from __future__ import annotations

from typing import Any, NamedTuple, Optional, Tuple

from udpmon.archive.runs import address_of, start_unix
from udpmon.base.jsonio import Json, lookup
from udpmon.model.state import State
from udpmon.views import states, summary

# The address at each hop, or None where it was silent. A route that was not traced is empty.
Hops = Tuple[Optional[str], ...]

ENDS = ("sender", "receiver")
HOST_KEYS = ("name", "kernel", "version", "address", "interface", "mtu", "buffer-granted", "cpus")

_STATES = {state.word: state for state in State}
_HIGHEST_TTL = 255


class Key(NamedTuple):
    """One series of one path."""

    sender: str
    receiver: str
    series: str


class Run(NamedTuple):
    """What a summary tells."""

    key: Key
    start: float  # Unix seconds
    state: State
    forward: Hops
    summary: Json

    @classmethod
    def of(cls, run: Json) -> Run:
        state = _STATES.get(states.label(run), State.INCONCLUSIVE)
        if run.get("partial") and state in (State.PASS, State.WARN):
            state = State.INCONCLUSIVE  # The rest of a run that was cut short might have failed.
        key = Key(run["sender"], run["receiver"], run["series"])
        return cls(key, start_unix(run), state, _hops(run.get("route", {}).get("forward")), run)

    @property
    def id(self) -> str:
        return str(self.summary["id"])

    @property
    def utc(self) -> str:
        return str(self.summary["start"])

    @property
    def reasons(self) -> list[str]:
        return summary.reasons(self.summary)

    @property
    def loss(self) -> float:
        return self.summary.get("packets", {}).get("loss") or 0.0

    @property
    def received(self) -> int:
        return self.summary.get("packets", {}).get("received") or 0

    def offered(self, key: str) -> float:
        return self.summary.get("offered", {}).get(key) or 0.0

    @property
    def single_stream(self) -> bool:
        """Whether the verdict is that of one stream on one path, which `forward` then describes."""
        several = "+with=" in self.key.series or "+bidirectional" in self.key.series
        return self.summary["measurement"] == "stream" and not several


class Details(NamedTuple):
    """What only a whole result tells."""

    run: Run
    reverse: Hops
    receiver_address: str | None
    round_trip_ms: float | None
    full_size_passed: bool
    largest_size: int | None
    arrived: dict[str, tuple[int, ...]]  # the TTLs and the DSCPs
    hosts: dict[tuple[str, str], str | int]  # by the end and one of HOST_KEYS
    spec: dict[str, str]  # the keys that have one value

    @classmethod
    def of(cls, result: Json) -> Details:
        hosts = {end: lookup(result, f"hosts.{end}") or {} for end in ENDS}
        spec = lookup(result, "spec.json") or {}
        return cls(
            Run.of(result),
            _hops(lookup(result, "route.reverse")),
            address_of(result, "receiver"),
            lookup(result, "probes.round-trip-ms"),
            bool(lookup(result, "probes.full-size")),
            lookup(result, "probes.largest-size"),
            {key: tuple(lookup(result, f"arrived.{key}") or ()) for key in ("ttl", "dscp")},
            {(end, key): hosts[end][key] for end in ENDS for key in HOST_KEYS if key in hosts[end]},
            {key: str(one) for key, one in spec.items() if not isinstance(one, (dict, list))},
        )


def _hops(hops: Any) -> Hops:
    if not hops:
        return ()
    addresses = {hop["hop"]: hop.get("address") for hop in hops}
    found = tuple(map(addresses.get, range(1, min(max(addresses), _HIGHEST_TTL) + 1)))
    return found if any(found) else ()
