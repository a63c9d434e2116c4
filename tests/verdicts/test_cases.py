"""The trial's cases, once each: with the CPU that they need, and beside busy loops."""

import os
import re

import pytest

import lab
from lab.cases import BY_NAME, CASES
from lab.judging import Grade, attempt
from support import live

pytestmark = pytest.mark.root

CPU = max(os.sched_getaffinity(0))
LONG = ("clean", "loss-1", "ramp")


@pytest.mark.slow
@pytest.mark.paced
@pytest.mark.parametrize(
    "name",
    [pytest.param(c.name, marks=[pytest.mark.slow] * c.name.startswith(LONG)) for c in CASES],
)
def test_the_verdict_is_right(path, name):
    judgement = attempt(BY_NAME[name], path())
    if judgement.grade is Grade.WRONG_PARTY:
        pytest.fail(str(judgement))  # A busy machine is no excuse, so this is not tried again.
    assert judgement.grade is Grade.RIGHT, str(judgement)


def attempt_beside_busy_loops(name, udpmon):
    with lab.busy_loops(CPU):
        return attempt(BY_NAME[name], udpmon, CPU)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["loss-1", "loss-3", "loss-30", "runs"])
def test_our_bursts_do_not_excuse_the_paths_loss(path, name):
    """A crowded sender may now and then be inconclusive, so it gets three runs to be right."""
    udpmon = path()
    for _ in range(3):
        judgement = attempt_beside_busy_loops(name, udpmon)
        if judgement.grade is not Grade.INCONCLUSIVE:
            break
    assert judgement.grade is Grade.RIGHT, str(judgement)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["clean", "shallow-policer"])
def test_a_sound_path_is_not_blamed_for_our_bursts(path, name):
    judgement = attempt_beside_busy_loops(name, path())
    assert judgement.result["succeeded"]
    assert judgement.grade is not Grade.WRONG_PARTY, str(judgement)


@pytest.mark.slow
def test_no_reason_offers_interface_drops_when_there_were_none(path):
    result = attempt_beside_busy_loops("shallow-policer", path()).result
    assert [host.get("interface-drops", 0) for host in result["hosts"].values()] == [0, 0]
    assert not re.search(r"interface\S* (\w+ )?drop", live.reasons(result))


@pytest.mark.slow
@pytest.mark.paced
def test_a_quarter_of_a_percent_in_one_flow_of_32_is_named_at_the_default_limits(path):
    udpmon = path()
    loss = udpmon.network.plant(lab.FlowLoss(every=400))
    result = udpmon.run("--parallel", 32, "--spacing", 8000, "--count", 1600)
    assert result["packets"]["lost"] == loss.count() == 4
    BY_NAME["one-flow"].expect(result, 4)
