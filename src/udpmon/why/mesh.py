"""What a failing path shares with other failing paths, and with no passing one.

This is Boolean tomography. A route is a chain of elements: hosts, routers, and the links between
those that answered. A path that passed at the time clears the elements that it crossed.
"""

from __future__ import annotations

import ipaddress
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import groupby
from typing import Callable, Iterable, Iterator, NamedTuple, Sequence

from udpmon.base.hosts import as_address
from udpmon.model.finding import Finding, note
from udpmon.model.state import State
from udpmon.why import routes
from udpmon.why.runs import Key, Run

_REUSED = [
    ipaddress.ip_network(block)
    for block in ("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "fe80::/10")
]


class Element(NamedTuple):
    kind: str  # sender, link, router or receiver
    address: str  # for a link, its near end
    far: str | None = None  # a link's far end
    links: int | None = None  # More than one if hops between are silent; None if that is unknown.


class Traffic(NamedTuple):
    """What a run asked of its path, and how that went."""

    kind: str  # the series' qualifiers, such as its flows and TOS
    wire_rate: float
    packet_size: float
    loss: float
    received: int

    @classmethod
    def of(cls, run: Run) -> Traffic:
        kind = run.key.series.partition("+")[2]
        return cls(
            kind, run.offered("wire-rate"), run.offered("packet-size"), run.loss, run.received
        )


class Trail:
    """Where one series' packets went, in any of some runs, which are given newest first."""

    def __init__(self, runs: Sequence[Run]) -> None:
        self.key = runs[0].key
        self.traffic = Traffic.of(runs[0])
        self.hops = {self.key.sender: {0}}  # by address
        taken = {run.forward for run in runs}
        for route in taken:
            for hop, address in enumerate(route, 1):
                if address:
                    self.hops.setdefault(address, set()).add(hop)
        self._traced = any(taken)
        self._silent = set(range(max(map(len, taken)) + 1)).difference(*self.hops.values())

    def crosses(self, element: Element) -> bool:
        if element.kind == "sender":
            return self.key.sender == element.address
        if element.kind == "receiver":
            return self.key.receiver == element.address
        hops = self.hops.get(element.address)
        if not hops or element.far is None:
            return bool(hops)
        if element.links is None:
            return self.key.receiver == element.far
        return any(hop + element.links in self.hops.get(element.far, ()) for hop in hops)

    def may_cross(self, places: Sequence[dict[int, str]], other: Trail) -> bool:
        """Whether any of another trail's places, as addresses by hop, may hide in silent hops."""
        if not self._silent:
            return not self._traced
        # Each address that both have says how the two routes would line up.
        common = self.hops.keys() & other.hops.keys()
        for shift in {hop - min(other.hops[one]) for one in common for hop in self.hops[one]}:
            hidden = {hop - shift for hop in self._silent}
            for place in places:
                if not hidden.isdisjoint(place) and all(
                    hop in hidden or hop + shift in self.hops.get(one, ())
                    for hop, one in place.items()
                ):
                    return True
        return False


class Suspect(NamedTuple):
    elements: list[Element]  # in the order of the route
    paths: list[tuple[str, str]]  # the failing paths that cross them all, the subject's first
    finding: Finding


@dataclass
class Evidence:
    passing: int  # paths that passed with traffic at least as demanding
    suspects: list[Suspect] = field(default_factory=list)
    remarks: list[Finding] = field(default_factory=list)


class Trails:
    """Makes each trail once, since the failing paths of a station meet the same ones."""

    def __init__(self) -> None:
        self._made: dict[tuple[Key, float, float], tuple[State, Trail | None]] = {}

    def of(self, runs: Iterable[Run]) -> tuple[list[Trail], list[Trail]]:
        """Of all the runs of a time, newest first, the series that passed and those that failed."""
        series: dict[Key, list[Run]] = defaultdict(list)
        for run in runs:
            series[run.key].append(run)
        passing: list[Trail] = []
        failing: list[Trail] = []
        for key, own in series.items():
            span = (key, own[0].start, own[-1].start)
            state, trail = self._made.get(span) or self._made.setdefault(span, _trail(own))
            if trail:
                (passing if state is State.PASS else failing).append(trail)
        return passing, failing


def _trail(runs: Sequence[Run]) -> tuple[State, Trail | None]:
    """A series passed if all its conclusive runs did, and failed if the newest of them did."""
    judged = [run for run in runs if run.state.conclusive and run.single_stream]
    state = judged[0].state if judged else State.INCONCLUSIVE
    alike = [run for run in judged if run.state is state]
    counts = state is State.FAIL or (state is State.PASS and len(alike) == len(judged))
    return state, Trail(alike) if counts else None


def weigh(
    failures: Sequence[Run],
    receiver_address: str | None,
    last_pass: Run | None,
    passing: Sequence[Trail],
    failing: Sequence[Trail],
    failed_at_last_pass: Callable[[Key], bool],
) -> Evidence:
    """Set a series' newest failures beside the other series that ran at the time."""
    subject = max(failures, key=lambda run: (sum(map(bool, run.forward)), -len(run.forward)))
    chain = _elements(subject, receiver_address)
    witnesses = _witnesses(subject, passing)
    left = [one for one in chain if not any(_crossing(witnesses, one))]
    sharers: dict[Element, set[tuple[str, str]]] = {one: set() for one in left}
    once_good = Trail([last_pass]) if last_pass else None
    others = [trail for trail in failing if trail.key[:2] != subject.key[:2]]
    for one in left:
        # If ours passed here while another path was already failing, that one's fault is elsewhere.
        passed_here = once_good and once_good.crosses(one)
        for trail in _crossing(others, one):
            if not (passed_here and failed_at_last_pass(trail.key)):
                sharers[one].add(trail.key[:2])

    found = Evidence(len({trail.key[:2] for trail in witnesses}))
    groups = {frozenset(paths) for paths in sharers.values()}
    widest = [group for group in groups if not any(group < other for other in groups)]
    if not left:
        found.remarks.append(note("mesh-clears-all"))
    elif left == chain and not any(groups):
        found.remarks.append(note("mesh-says-nothing"))
        return found
    else:
        for group in sorted(widest, key=lambda paths: (-len(paths), sorted(paths))):
            elements = [one for one in left if sharers[one] == group]
            paths = [subject.key[:2], *sorted(group)]
            said = _suspicion(_place(chain, elements), len(paths), found.passing)
            found.suspects.append(Suspect(elements, paths, said))
        found.remarks += _doubts(found.suspects, chain, left, subject, witnesses)
    found.remarks += _limits(subject, failures, found.suspects)
    return found


def _elements(run: Run, receiver_address: str | None) -> list[Element]:
    chain, near, near_hop = [Element("sender", run.key.sender)], run.key.sender, 0
    for hop, address in enumerate(run.forward, 1):
        if address:
            chain.append(Element("link", near, address, hop - near_hop))
            if address == receiver_address:
                break
            chain.append(Element("router", address))
            near, near_hop = address, hop
    else:
        chain.append(Element("link", near, run.key.receiver))
    return [*chain, Element("receiver", run.key.receiver)]


def _witnesses(subject: Run, passing: Sequence[Trail]) -> list[Trail]:
    """The passing series that the subject's fault would have shown in.

    A slower stream says nothing of a policer, nor one of smaller packets of an MTU. A series with
    a looser limit may pass with the very loss that fails the subject.
    """
    ours = Traffic.of(subject)
    return [
        trail
        for trail in passing
        if (theirs := trail.traffic).kind == ours.kind
        and theirs.wire_rate >= 0.99 * ours.wire_rate
        and theirs.packet_size >= ours.packet_size
        and theirs.received
        and not (ours.loss and theirs.loss > ours.loss / 2)
        and (ours.wire_rate or trail.key.series == subject.key.series)
        and trail.key != subject.key
    ]


def _crossing(trails: Sequence[Trail], element: Element) -> Iterator[Trail]:
    if element.kind != "receiver":
        trails = [trail for trail in trails if element.address in trail.hops]
    return (trail for trail in trails if trail.crosses(element))


def _suspicion(place: Finding, failing: int, passing: int) -> Finding:
    if failing == 1:
        return note("mesh-leaves", place=place)
    if passing:
        return note("mesh-shares", place=place, failing=failing, passing=passing)
    return note("mesh-shares-unchecked", place=place, failing=failing)


def _place(chain: Sequence[Element], elements: Sequence[Element]) -> Finding:
    """Some of a chain's elements in words, with neighbours joined into stretches."""
    parts: list[Finding] = []
    for (chosen, is_host), group in groupby(
        chain, lambda one: (one in elements, one.kind in ("sender", "receiver"))
    ):
        if chosen:
            stretch = list(group)
            parts.append(_host(stretch[0]) if is_host else _stretch(stretch))
    whole = parts.pop()
    for count, part in enumerate(reversed(parts)):
        whole = note("place-list" if count else "place-and", first=part, rest=whole)
    return whole


def _host(element: Element) -> Finding:
    return note("place-host", end=element.kind, host=element.address)


def _stretch(elements: Sequence[Element]) -> Finding:
    """A router answers from the interface that a probe came in at. Paths that share that address
    may therefore share the link into it too, although their addresses one hop earlier differ."""
    links = [one for one in elements if one.kind == "link"]
    routers = tuple(one.address for one in elements if one.kind == "router")
    if not links:
        return note("place-router", address=routers[0])
    code = "place-link" if [link.links for link in links] == [1] else "place-stretch"
    if elements[0].kind == "router":
        code = "place-from-router"
    part = note(code, after=links[0].address, before=links[-1].far)
    if not routers:
        return part
    return note("place-with-routers" if routers[1:] else "place-with-router", of=part, at=routers)


def _doubts(
    suspects: Sequence[Suspect],
    chain: Sequence[Element],
    left: Sequence[Element],
    subject: Run,
    witnesses: Sequence[Trail],
) -> Iterator[Finding]:
    named = [one for suspect in suspects for one in suspect.elements]
    others = [one for one in left if one not in named]
    if others and witnesses:
        yield note("mesh-also-leaves", place=_place(chain, others))
    inner = [one for one in named if one.kind == "router" or one.links]
    ours = Trail([subject])
    places = [{min(ours.hops[end]): end for end in (one.address, one.far) if end} for one in inner]
    unsure = {trail.key[:2] for trail in witnesses if trail.may_cross(places, ours)}
    if inner and unsure:
        yield note("mesh-may-cross", paths=len(unsure))
    if witnesses and any(one.kind == "link" and not one.links for one in named):
        yield note("mesh-stretch-untraced")
    addresses = filter(None, (as_address(one.address) for one in inner if one.kind == "router"))
    shared = any(len(suspect.paths) > 1 for suspect in suspects)
    if shared and any(address in block for address in addresses for block in _REUSED):
        yield note("mesh-private-addresses")


def _limits(
    subject: Run, failures: Sequence[Run], suspects: Sequence[Suspect]
) -> Iterator[Finding]:
    """What the subject's own traces leave open."""
    if None in subject.forward:
        yield note("mesh-silent-hops", hops=subject.forward.count(None))
    named = [one for suspect in suspects for one in suspect.elements]
    others = [Trail([run]) for run in failures if routes.differ(subject.forward, run.forward)]
    if any(not (named and all(map(trail.crosses, named))) for trail in others):
        yield note("mesh-one-route", start=subject.utc)
    if subject.forward and subject.offered("flows") > 1:
        yield note("mesh-one-flow")
