"""Measures a whole path, and then each segment between the test hosts along it, one at a time."""

from __future__ import annotations

from typing import Callable, Iterator, Sequence

from udpmon.analysis.merge import failure, merge
from udpmon.base.errors import InputError
from udpmon.model.finding import inconclusive
from udpmon.model.load import load
from udpmon.model.result import Result
from udpmon.model.spec import Spec
from udpmon.model.state import State
from udpmon.run import client, third_party

MOST_VIA = 30
_ENDS = ("source", "source-node", "dest", "dest-node")


def specs(whole: Spec, via: Sequence[str], via_nodes: Sequence[str] = ()) -> list[Spec]:
    """The whole path's spec, for each segment in order. InputError if they make no sense."""
    if whole.bidirectional or whole.other_sources:
        raise InputError("--via takes one path in one direction: no bidirectional or other-sources")
    if len(via) > MOST_VIA:
        raise InputError(f"--via names {len(via)} hosts, and the most is {MOST_VIA}")
    if via_nodes and len(via_nodes) != len(via):
        raise InputError("give one --via-node for each --via, in the same order, or none")
    given = {key: whole.raw.get(key) for key in _ENDS}
    hosts = [given["source"], *via, given["dest"]]
    nodes = [given["source-node"], *(via_nodes or [""] * len(via)), given["dest-node"]]
    # Every segment is tested in the whole path's address family.
    common = {key: value for key, value in whole.raw.items() if key not in _ENDS}
    common["ip-version"] = client.locate(whole)[0]
    made = []
    for near in range(len(hosts) - 1):
        ends = zip(_ENDS, (hosts[near], nodes[near], hosts[near + 1], nodes[near + 1]))
        try:
            made.append(load({**common, **{key: value for key, value in ends if value}}))
        except InputError as error:
            raise InputError(f"--via: {error}") from None
    names = [whole.source, *(each.dest for each in made)]
    for name in names:
        if names.count(name) > 1:
            raise InputError(f"--via: {name} is on the path twice. Name each host once, in order")
    return made


def measure(
    runs: Sequence[Spec], stop: Callable[[], str | None], extras: Callable[[Spec], client.Extras]
) -> Iterator[tuple[Result, bool]]:
    """A result for each spec, and whether it was tried.

    `extras` is called as each run begins. A host that observes may be sending along the other
    segments too, so its hold ends them all.
    """
    ended = None
    for spec in runs:
        ended = ended or (inconclusive("stopped-at-once", why=stop()) if stop() else None)
        if ended:
            yield failure(spec, ended), False
            continue
        with third_party.open_run(spec, stop, extras(spec)) as run:
            result = merge(spec, run.measure())
        if result.verdict.state == State.IDLE:
            ended = inconclusive("segment-skipped")
        yield result, True
