"""Real participants' results, recorded with release 07008f4, still give the result that it gave.

Keys may be added. Any other difference is listed below, case by case, with its reason.
"""

import json

import pytest

from support.release import ABSENT, GOLDEN, differences, is_sentence
from udpmon.model.load import load
from udpmon.model.observation import read_observation
from udpmon.views.results import merged

CASES = sorted(path.stem for path in GOLDEN.glob("*.json"))

# Figures and verdicts that the release got wrong: {case: (why, {place: today's value})}.
# A place is written as in "paths.json.0.verdict.state".
UNTRIED_MODE = ("No step was of that mode.", {"ramp.highest-mode": ABSENT})


def over_the_run(intervals, seconds):
    """The rates of a flow of 200-byte packets whose tail was lost, over all of its sending."""
    sizes = {"throughput": 200, "wire-rate": 266}
    return "The rate is over the whole run.", {
        part + key: pytest.approx(8 * size * intervals / seconds, rel=1e-5)
        for key, size in sizes.items()
        for part in ("", "flows.json.0.")
    }


CORRECTED = {
    "latency": ("The minimum is the lowest of any size.", {"latency.min-us": 5170.231}),
    "outage": over_the_run(2187, 2.499),
    "packet-logs": over_the_run(147, 0.199),
    "ramp-through-shaper": UNTRIED_MODE,
    "ramp-with-overload": UNTRIED_MODE,
    "reordered-and-duplicated": (
        "More than 1 % of the packets came twice.",
        {"verdict.state": "warn", "verdict.code": 2},
    ),
}

# Sentences that have changed: {case: (why, {the start of a place, ...})}.
NO_GROWTH = "A step's overload is no longer also called a growing delay, nor an untried mode named."
REWORDED = {
    "latency": ("The minimum is the lowest of any size.", {"verdict"}),
    "flows": ("The one lossy flow is named.", {"verdict"}),
    "ramp-through-shaper": (NO_GROWTH, {"verdict", "steps"}),
    "ramp-with-overload": (NO_GROWTH, {"verdict", "steps"}),
    "reordered-and-duplicated": ("The duplicates are named.", {"verdict"}),
    "sender-queue-drops-silently": ("Only the cause that applies is given.", {"verdict"}),
    "sweep": (NO_GROWTH, {"steps"}),
}


def todays_result(case):
    """The one place that knows how the product turns participants' results into a result."""
    observations = list(map(read_observation, case["participants"]))
    return merged(load(case["spec"]), observations, running=case.get("running", False))


def changes(name, sentences):
    text = (GOLDEN / f"{name}.json").read_text()
    new = json.loads(json.dumps(todays_result(json.loads(text))))
    # In every case, the command that diagnoses the path has taken this advice's place.
    text = text.replace(" Ask the network's operators to check its error and discard counters.", "")
    if new["verdict"]["codes"][-1] == "advice-diagnose":
        new["verdict"]["reasons"].pop()
    found = differences(json.loads(text)["result"], new)
    return {place: value for place, value in found if is_sentence(place) == sentences}


@pytest.mark.parametrize("name", CASES)
def test_the_figures_and_the_verdict_are_the_same(name):
    _, expected = CORRECTED.get(name, ("", {}))
    assert changes(name, sentences=False) == expected


@pytest.mark.parametrize("name", CASES)
def test_the_sentences_are_the_same(name):
    _, expected = REWORDED.get(name, ("", set()))
    assert {place.partition(".")[0] for place in changes(name, sentences=True)} == expected


def test_every_listed_change_has_a_case_and_a_reason():
    assert len(CASES) == 43
    for name, (why, places) in [*CORRECTED.items(), *REWORDED.items()]:
        assert name in CASES and why and places


def test_the_comparison_finds_each_kind_of_change():
    old = {"a": 1, "b": 1.0, "gone": 0, "rows": [{"c": 1}, {"c": 2}], "notes": ["x"], "same": 1}
    new = {"a": 2, "b": 1, "rows": [{"c": 3}], "notes": ["y"], "same": 1, "added": 1, "error": "z"}
    assert dict(differences(old, new)) == {
        "a": 2,
        "b": 1,
        "gone": ABSENT,
        "rows.length": 1,
        "rows.0.c": 3,
        "notes": ["y"],
        "error": "z",
    }
