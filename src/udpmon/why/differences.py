"""What differs between a series' last pass and its first failure.

A value that any of the recent passes also had is no difference, since the path passed with it.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Iterator, Sequence

from udpmon.model.finding import Finding, note
from udpmon.why import routes
from udpmon.why.course import EARLIER_RUNS
from udpmon.why.runs import Details, Hops, Run

# A round trip has changed if it lies beyond those of all the passes by both of these.
_ROUND_TRIP_MS = 1.0
_ROUND_TRIP_SHARE = 0.1
# Two equal-cost routes would split this many runs into an old way and a new by chance 1 time in 32.
_RUNS_TO_SHOW_REROUTE = 6


@dataclass
class Comparison:
    differences: list[Finding] = field(default_factory=list)
    remarks: list[Finding] = field(default_factory=list)  # what is alike, or cannot be compared


def compare(passes: Sequence[Details], failed: Details, failures: Sequence[Run]) -> Comparison:
    """The passes and the failures are newest first. `failed` is the first of the failures."""
    found = Comparison()
    _forward_route(found, [one.run for one in passes], failures)
    _reverse_route(found, passes, failed)
    for kind in (_round_trip, _packet_size, _arrived, _hosts, _spec):
        found.differences += kind(passes, failed)
    return found


def moved(part: routes.Detour) -> Finding:
    return note(
        "route-detour",
        after=part.after or "its start",
        before=part.before or "its end",
        was=_spelt(part.was),
        now=_spelt(part.now),
    )


def _spelt(hops: Hops) -> tuple[str, ...]:
    return tuple(address or "a silent hop" for address in hops) or ("no router",)


def _forward_route(found: Comparison, passes: Sequence[Run], failures: Sequence[Run]) -> None:
    good, bad = ([run for run in runs if run.forward] for runs in (passes, failures))
    if not (good and bad):
        found.remarks.append(note("route-untraced", runs="failing" if good else "passing"))
        return
    if good[0] is not passes[0] or bad[-1] is not failures[-1]:
        found.remarks.append(note("route-of-others", passed=good[0].utc, failed=bad[-1].utc))
    was, now = good[0].forward, bad[-1].forward
    seen = routes.Seen(run.forward for run in good)
    departures = seen.departures(now)
    if departures:
        took = sum(any(run.forward[i : i + 1] == (now[i],) for i in departures) for run in bad)
        # The pass to show is one that the new route is known to differ from.
        was = next(run.forward for run in good if routes.differ(run.forward, now))
        was = routes.clearest(was, (run.forward for run in good))
        now = routes.clearest(now, (run.forward for run in bad[::-1][:EARLIER_RUNS]))
        found.differences.append(
            note(
                "rerouted",
                detour=moved(routes.detour(was, now)),
                passes=len(good),
                took=took,
                failures=len(bad),
            )
        )
        if all(len(seen.at.get(index, ())) > 1 for index in departures):
            found.remarks.append(note("route-perhaps-equal-cost"))
        elif len(good) + took < _RUNS_TO_SHOW_REROUTE:
            found.remarks.append(note("route-few-runs"))
    elif _stops_short(now, [run.forward for run in good]):
        found.differences.append(note("trace-stops", after=next(filter(None, reversed(now)))))
    elif routes.differ(was, now):
        found.remarks.append(note("route-varies"))
    else:
        unknown = sum(not (mine and index in seen.at) for index, mine in enumerate(now))
        unknown += max(len(was) - len(now), 0)
        found.remarks.append(note("route-alike", hops=unknown) if unknown else note("route-same"))


def _stops_short(route: Hops, passes: Sequence[Hops]) -> bool:
    """Whether the trace ended earlier than that of every pass, and not at the same host."""
    reach = _reach(route)
    return all(reach < _reach(other) and route[reach - 1] != other[-1] for other in passes)


def _reach(route: Hops) -> int:
    return max(hop for hop, address in enumerate(route, 1) if address)


def _reverse_route(found: Comparison, passes: Sequence[Details], failed: Details) -> None:
    good = [one.reverse for one in passes if one.reverse]
    if routes.Seen(good).departures(failed.reverse):
        was = next(route for route in good if routes.differ(route, failed.reverse))
        part = moved(routes.detour(was, failed.reverse))
        found.differences.append(note("rerouted-back", detour=part, passes=len(good)))


def _round_trip(passes: Sequence[Details], failed: Details) -> Iterator[Finding]:
    times, now = [one.round_trip_ms for one in passes if one.round_trip_ms], failed.round_trip_ms
    if times and now:
        margin = max(_ROUND_TRIP_MS, _ROUND_TRIP_SHARE * min(times))
        if not min(times) - margin < now < max(times) + margin:
            yield note("round-trip-changed", was=times[0] / 1000, now=now / 1000)


def _packet_size(passes: Sequence[Details], failed: Details) -> Iterator[Finding]:
    size = round(passes[0].run.offered("packet-size"))
    if passes[0].full_size_passed and failed.largest_size and failed.largest_size < size:
        yield note("path-mtu-fell", was=size, now=failed.largest_size)


def _arrived(passes: Sequence[Details], failed: Details) -> Iterator[Finding]:
    for key, now in failed.arrived.items():
        known = [one.arrived[key] for one in passes if one.arrived[key]]
        if known and not set(now) <= {value for values in known for value in values}:
            yield note("header-changed", field=key.upper(), was=known[0], now=now)


def _hosts(passes: Sequence[Details], failed: Details) -> Iterator[Finding]:
    for (end, key), now in failed.hosts.items():
        known = [one.hosts.get((end, key)) for one in passes]
        if known[0] is not None and now not in known:
            yield note("host-changed", end=end, key=key, was=known[0], now=now)


def _spec(passes: Sequence[Details], failed: Details) -> Iterator[Finding]:
    for key in sorted({*passes[0].spec, *failed.spec} - {"schema"}):
        known, now = [one.spec.get(key, "unset") for one in passes], failed.spec.get(key, "unset")
        if now not in known:
            yield note("spec-changed", key=key, was=known[0], now=now)
