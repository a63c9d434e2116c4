"""A segment is blamed or cleared only as far as the counts allow."""

import random

import pytest

from support.participants import spec_of
from udpmon.analysis.segments import conclude
from udpmon.model.finding import Verdict, fail, inconclusive, passed, warn
from udpmon.model.result import (
    Figures,
    LossLocation,
    LossPattern,
    Measurement,
    Packets,
    Part,
    Result,
)

SENT = 100_000
SPEC = spec_of(duration="PT10S")


def run(lost=0, runs=None, at_host=0, finding=None, sent=SENT):
    figures = Figures(
        Packets.counted(sent, sent - lost),
        LossLocation(0, lost - at_host, at_host, 0),
        loss_pattern=LossPattern(lost if runs is None else runs, 1, 0.0),
    )
    verdict = Verdict([finding or passed("carried")])
    return Result(1, True, "", "", "a", "b", "", "stream", verdict, measured=Measurement(figures))


def statuses(whole, *segments):
    return [each.status for each in conclude(SPEC, whole, segments).json]


# If both runs meet the same loss, each event is a coin's toss: 1/64 is over 1 %, and 1/128 under.
@pytest.mark.parametrize("lost, clean", [(6, "open"), (7, "cleared")])
def test_seven_events_clear_a_clean_segment(lost, clean):
    assert statuses(run(lost), run(), run(lost)) == [clean, "at-fault"]


@pytest.mark.parametrize(
    "whole, segment",
    [
        (run(500, runs=1), run()),
        (run(50), run(sent=1000)),
        (run(50), run(40, at_host=40)),
        (run(50), run(finding=inconclusive("slow-sender"))),
    ],
    ids=["one outage", "few packets", "loss at a host", "rate not reached"],
)
def test_what_clears_no_segment(whole, segment):
    assert statuses(whole, segment, segment) == ["open", "open"]


def test_two_segments_that_share_the_loss_are_both_at_fault_and_a_stray_loss_is_not():
    assert statuses(run(400), run(200), run(1), run(200)) == ["at-fault", "cleared", "at-fault"]


def test_a_fault_that_is_not_loss_is_placed_by_its_kind():
    narrow, other = run(finding=fail("mtu")), run(finding=fail("outage"))
    assert statuses(narrow, run(), narrow, other) == ["cleared", "at-fault", "open"]


def test_a_lesser_fault_does_not_make_a_segment_guilty_of_the_failure():
    whole, jittery = run(500), run(finding=warn("delay-varies"))
    whole.verdict = Verdict([fail("path-loss"), warn("delay-varies")])
    assert statuses(whole, jittery, run(500, finding=fail("path-loss"))) == ["cleared", "at-fault"]


def test_an_outage_that_takes_a_whole_step_is_one_event():
    whole = run(500, finding=fail("found-outages"))
    steps = [run(), run(500, runs=1, sent=500)]
    whole.measured.steps = [Part(figures=step.measured.figures) for step in steps]
    assert statuses(whole, run(), run()) == ["open", "open"]


def test_a_clean_path_has_nothing_to_place():
    assert conclude(SPEC, run(), [run(), run()]).codes == ["nothing-to-place"]


@pytest.mark.parametrize("mean", [1, 3, 7, 20])
def test_the_lossy_segment_is_cleared_in_under_one_run_in_a_hundred(mean):
    dice = random.Random(mean)

    def lossy():
        return run(sum(dice.random() < mean / 200 for _ in range(200)))

    assert [statuses(lossy(), lossy(), run())[0] for _ in range(1000)].count("cleared") < 10
