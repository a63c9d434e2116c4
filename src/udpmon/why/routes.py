"""When two traces show different routes. A silent hop may be any router, so it shows nothing."""

from __future__ import annotations

from typing import Iterable, NamedTuple, Sequence

from udpmon.why.runs import Hops, Run

# A route that differs from the one before it this often, within this many runs either way, varies
# by itself: each run has a new source port, which equal-cost routes are chosen by.
_VARYING_CHANGES = 4
_NEIGHBOURS = 12


class Seen:
    """The addresses that some routes had at each hop."""

    def __init__(self, routes: Iterable[Hops] = ()) -> None:
        self.at: dict[int, set[str]] = {}
        self.addresses: set[str] = set()
        for route in set(routes):
            self.add(route)

    def add(self, route: Hops) -> None:
        for index, address in enumerate(_sure(route)):
            if address:
                self.at.setdefault(index, set()).add(address)
                self.addresses.add(address)

    def departures(self, route: Hops) -> list[int]:
        """Where the route has another address than those seen there, or one from another hop."""
        return [
            index
            for index, address in enumerate(_sure(route))
            if address
            and address not in self.at.get(index, ())
            and (index in self.at or address in self.addresses)
        ]


def _sure(route: Hops) -> Hops:
    """A silent hop before the far host may be a lost probe, so the host's own hop is unknown."""
    return route[:-1] if route[-2:-1] == (None,) else route


def differ(one: Hops, other: Hops) -> bool:
    return one != other and bool(Seen([one]).departures(other))


def clearest(route: Hops, others: Iterable[Hops]) -> Hops:
    """Of a route, and others that have all its addresses in their places, the least silent."""
    alike = (
        other
        for other in others
        if len(other) == len(route) and all(mine in (None, one) for mine, one in zip(route, other))
    )
    return min([route, *alike], key=lambda hops: hops.count(None))


class Detour(NamedTuple):
    """The part in which two routes differ, and the common addresses on either side of it."""

    after: str | None
    before: str | None
    was: Hops
    now: Hops


def detour(was: Hops, now: Hops) -> Detour:
    head = _common(was, now)
    # A trace that stopped short has no end from which to compare.
    tail = _common(was[head:][::-1], now[head:][::-1]) if was[-1] == now[-1] else 0
    return Detour(
        now[head - 1] if head else None,
        now[-tail] if tail else None,
        was[head : len(was) - tail],
        now[head : len(now) - tail],
    )


def _common(one: Hops, other: Hops) -> int:
    """How many hops there are up to the last that both share, before any that conflicts."""
    count = 0
    for hop, (mine, theirs) in enumerate(zip(one, other), 1):
        if mine and theirs:
            if mine != theirs:
                break
            count = hop
    return count


class Change(NamedTuple):
    previous: Run  # the last that was traced on the old route
    run: Run
    detour: Detour


class Changes(NamedTuple):
    found: list[Change]  # newest first
    varies: bool  # whether some differences were put down to equal-cost routes


def changes(newest_first: Sequence[Run]) -> Changes:
    """Where a series' route changed. While it varies by itself, only a new router counts."""
    runs = [run for run in reversed(newest_first) if run.forward]
    steps, previous = _steps(runs)
    found, varies, seen = [], False, Seen()
    for index, run in enumerate(runs):
        if steps[index]:
            near = steps[max(index - _NEIGHBOURS, 0) : index + _NEIGHBOURS + 1]
            new = index >= 2 * _NEIGHBOURS and seen.departures(run.forward)
            if new or sum(near) < _VARYING_CHANGES:
                old = previous[index]
                found.append(Change(old, run, detour(old.forward, run.forward)))
            else:
                varies = True
        if steps[index] or not index or run.forward != runs[index - 1].forward:
            seen.add(run.forward)
    return Changes(found[::-1], varies)


def _steps(runs: Sequence[Run]) -> tuple[list[bool], dict[int, Run]]:
    """Whether each run's route differs from an earlier one since the last change, and from which.

    Comparing neighbours alone would miss a change during which the router was silent once.
    """
    steps, previous = [], {}
    since_change: dict[Hops, Run] = {}
    for index, run in enumerate(runs):
        others = () if run.forward in since_change else since_change.values()
        unlike = [old for old in others if differ(old.forward, run.forward)]
        steps.append(bool(unlike))
        if unlike:
            previous[index] = max(unlike, key=lambda old: old.start)
            since_change = {}
        since_change[run.forward] = run
        if len(since_change) > _NEIGHBOURS:
            del since_change[min(since_change, key=lambda hops: since_change[hops].start)]
    return steps, previous
