"""The route of a path both ways, from the traces before and after its steps.

The two directions meet different interfaces of a router, so their addresses are never compared.
"""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple, Sequence

from udpmon.model.finding import Finding, note
from udpmon.model.observation import HopProbes, Trace
from udpmon.model.pairing import ObservedPath
from udpmon.model.route import Hop, Route


class _Traced(NamedTuple):
    hops: list[Hop]
    reached: bool  # the last of them is the far host

    @property
    def length(self) -> int | None:
        """If it is sure. A silent hop just before the far host may be only a lost probe."""
        is_sure = self.reached and all(hop.address for hop in self.hops[-2:])
        return len(self.hops) if is_sure else None


def route(path: ObservedPath) -> Route | None:
    forward, reverse = _joined(_forward(path)), _joined(_reverse(path))
    if not forward and not reverse:
        return None
    return Route(forward.hops if forward else None, reverse.hops if reverse else None)


def notes(path: ObservedPath) -> list[Finding]:
    """A change in one direction can change the addresses that answer the other, so one is named."""
    sender, receiver = path.sender_name, path.receiver_name
    forward, reverse = _forward(path), _reverse(path)
    for source, dest, traces in ((sender, receiver, forward), (receiver, sender, reverse)):
        for was, now in _differences(traces):
            return [
                note(
                    "rerouted-in-run",
                    source=source,
                    dest=dest,
                    hop=was.hop,
                    was=was.address,
                    now=now.address,
                )
            ]
    out, back = (each.length if each else None for each in (_joined(forward), _joined(reverse)))
    if out and back and out != back:
        return [note("routes-unequal", source=sender, dest=receiver, out=out, back=back)]
    return []


def _forward(path: ObservedPath) -> list[_Traced]:
    if not path.send:
        return []
    return [_traced(trace.hops, path.send.facts.address) for trace in path.send.traces]


def _reverse(path: ObservedPath) -> list[_Traced]:
    """The receiver knows the routers, and the sender the TTL from which the probes got through."""
    station, send = path.station, path.send
    if not station or not send:
        return []
    own = path.receive.facts.address if path.receive else None
    returned = {trace.final: trace.returned for trace in send.traces}
    return [
        _traced(_ending_at(trace, returned.get(trace.final), station.address), own)
        for trace in station.traces
    ]


def _ending_at(trace: Trace, end: HopProbes | None, address: str | None) -> list[HopProbes]:
    if end is None:
        return trace.hops
    known = {each.hop: each for each in trace.hops if not each.refused}
    routers = [known.get(hop, HopProbes(hop, 0, 0)) for hop in range(1, min(end.hop, 255))]
    return [*routers, replace(end, address=address)]


def _traced(probes: Sequence[HopProbes], own_address: str | None) -> _Traced:
    hops: list[Hop] = []
    for each in probes:
        # A router also refuses the probes that were meant for the hop after it.
        if each.refused and each.address in (own_address, *(hop.address for hop in hops)):
            break
        hops.append(Hop(each.hop, each.address, each.min_ns / 1e6 if each.min_ns else None))
        if each.reached:
            return _Traced(hops, True)
    while hops and not hops[-1].address:
        hops.pop()
    return _Traced(hops, False)


def _differences(traces: Sequence[_Traced]) -> list[tuple[Hop, Hop]]:
    """The hops that answered both the first trace and the last, from different addresses."""
    if len(traces) < 2:
        return []
    first, last = traces[0], traces[-1]
    return [
        (was, now)
        for was, now in zip(first.hops, last.hops)
        if was.address and now.address and was.address != now.address
    ]


def _joined(traces: Sequence[_Traced]) -> _Traced | None:
    """The first trace, with what the last adds to it if the two agree."""
    if len(traces) < 2 or _differences(traces):
        return traces[0] if traces else None
    first, last = traces[0], traces[-1]
    ends = [len(each.hops) for each in traces if each.reached]
    length = min(ends) if ends else max(len(first.hops), len(last.hops))
    answered = {hop.hop: hop for hop in (*last.hops, *first.hops) if hop.address}
    return _Traced([answered.get(hop, Hop(hop)) for hop in range(1, length + 1)], bool(ends))
