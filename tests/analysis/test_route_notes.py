"""A route's notes claim only what its traces show."""

import pytest

from udpmon.analysis import routes
from udpmon.model.observation import (
    EndpointFacts,
    HopProbes,
    Observation,
    Sending,
    Station,
    Trace,
)
from udpmon.model.pairing import ObservedPath
from udpmon.model.timeline import Timeline


def trace(final, words):
    """Each word is a hop's address, or * if it was silent. "far" is the far host."""
    return Trace(
        final,
        [
            HopProbes(hop, 3, 0) if word == "*" else HopProbes(hop, 1, 1, word, 1, 1, word == "far")
            for hop, word in enumerate(words.split(), 1)
        ],
    )


def path(forward, back=(), returned=None):
    out = [trace(bool(final), words) for final, words in enumerate(forward)]
    for each in out:
        each.returned = returned and HopProbes(returned, 1, 1, "own", 1, 1, reached=True)
    station = Station([], Timeline.empty(), [], "near")
    station.traces = [trace(bool(final), words) for final, words in enumerate(back)]
    sender = Observation(send=Sending([], Timeline.empty(), EndpointFacts(), out))
    return ObservedPath(None, 0, "a", "b", sender, None, station, ())


@pytest.mark.parametrize(
    ("first", "last", "shown", "codes"),
    [
        ("r1 * far", "* r2 far", "r1 r2 far", []),
        ("r1 r2 far", "r1", "r1 r2 far", []),  # The path died.
        ("r1 * far", "r1 far", "r1 far", []),  # The first probes for the far host were lost.
        ("r1 r2 far", "r1 r3 far", "r1 r2 far", ["rerouted-in-run"]),
        ("r1 r2 far", "r1 far", "r1 r2 far", ["rerouted-in-run"]),
    ],
)
def test_two_traces_differ_only_where_both_were_answered(first, last, shown, codes):
    observed = path([first, last])
    assert [hop.address for hop in routes.route(observed).forward] == shown.split()
    assert [each.code for each in routes.notes(observed)] == codes


@pytest.mark.parametrize(
    ("back", "returned", "shown", "codes"),
    [
        ("s2 s1", 3, ["s2", "s1", "near"], []),
        ("s2", 2, ["s2", "near"], ["routes-unequal"]),
        ("s2 s1", 4, ["s2", "s1", None, "near"], []),
        ("s2", None, ["s2"], []),
    ],
)
def test_routes_are_unequal_only_if_both_lengths_are_sure(back, returned, shown, codes):
    observed = path(["r1 r2 far"], [back], returned)
    assert [hop.address for hop in routes.route(observed).reverse] == shown
    assert [each.code for each in routes.notes(observed)] == codes
