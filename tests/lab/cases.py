"""The cases that the tests and the trial share: a fault, a run, and the right answer."""

from dataclasses import dataclass
from typing import Callable

from lab import faults
from support.live import reasons


@dataclass(frozen=True)
class Case:
    """`expect(result, count)` asserts the right answer. `count` is the lab's own, of the fault."""

    name: str
    title: str
    fault: object
    options: str
    expect: Callable
    # Whom a verdict may blame: "path", "host", or "nobody" if the path carries an even stream.
    culprit: str = "path"
    # How many places it takes among the runs that a trial makes side by side. A case takes three
    # if its right answer needs a sender that keeps its pace.
    weight: int = 1


def state(result):
    return result["verdict"]["state"]


def passes(result, count):
    assert state(result) == "pass"


def fails_for_its_loss(result, count):
    assert state(result) == "fail"
    # A few packets may be in doubt, but not most.
    assert result["loss-location"]["path"] > count / 2


def names_damage(result, count):
    assert state(result) == "fail"
    assert result["packets"].get("damaged") == result["loss-location"]["path"] == count
    assert "damage" in reasons(result).lower()


def names_the_flow(result, count):
    assert state(result) in ("warn", "fail")
    assert "flow" in reasons(result).lower()
    losses = [flow["packets"]["lost"] for flow in result["flows"]["json"]]
    assert [lost for lost in losses if lost] == [count]


def names_the_copies(result, count):
    assert state(result) in ("warn", "fail")
    assert result["packets"]["duplicated"] == count
    assert any(word in reasons(result).lower() for word in ("duplicate", "twice"))


def is_the_senders(result, count):
    assert state(result) == "inconclusive"
    assert result["loss-location"]["sender"] > 0


def finds_the_policers_rate(result, count):
    assert state(result) == "fail"
    assert result["ramp"].get("limit") == "path"
    assert 0.9 * 45e6 <= result.get("throughput", 0) <= 45e6
    assert result["ramp"].get("highest-mode", "").startswith("VDIF_8000-32-")
    proofs = [
        step
        for step in result["steps"]["json"]
        if abs(step["offered"]["throughput"] / (32e6 * 8040 / 8000) - 1) < 0.001
    ]
    assert ("pass", 0) in [(state(step), step["packets"]["lost"]) for step in proofs]


def finds_no_rate(result, count):
    assert state(result) == "fail"
    assert result["ramp"].get("limit") == "loss"
    assert "throughput" not in result and "wire-rate" not in result
    assert "highest-mode" not in result["ramp"]
    assert "lower rate" in reasons(result)


def finds_the_hosts_limit(result, count):
    assert state(result) == "inconclusive"
    assert result["ramp"].get("limit") == "host"
    assert result.get("wire-rate", 0) <= 1.02 * 10e6


# 3,443 packets, which is enough to pass once loss-warn is 0.1 %.
SHORT = "--bandwidth 20M --duration 2s --loss-warn 0.001"
FLOWS = "--parallel 32 --bandwidth 1250k"

CASES = [
    Case("clean", "A clean path, all defaults", None, "", passes, "nobody", weight=3),
    Case(
        "loss-1",
        "1 % random loss, all defaults",
        faults.RandomLoss(0.01),
        "",
        fails_for_its_loss,
        weight=3,
    ),
    Case("loss-3", "3 % random loss", faults.RandomLoss(0.03), SHORT, fails_for_its_loss),
    Case("loss-30", "30 % random loss", faults.RandomLoss(0.3), SHORT, fails_for_its_loss),
    Case(
        "runs",
        "100 lost in a row, over 32 flows",
        faults.LossRuns(100, every=2500),
        f"{FLOWS} --duration 2s",
        fails_for_its_loss,
    ),
    Case(
        "shallow-policer",
        "A policer with a bucket of 4 packets, 25 % above the stream",
        faults.Policer(25.5e6, bucket_packets=4, hits="data"),
        SHORT,
        passes,
        "nobody",
        weight=3,
    ),
    Case(
        "sender-shaper",
        "A shaper on the sender's own port",
        faults.PortShaper(10e6),
        "--bandwidth 20M --duration 1s",
        is_the_senders,
        "host",
    ),
    Case(
        "damage",
        "3 % of packets damaged",
        faults.Damage(0.03, hits="data"),
        "--bandwidth 20M --duration 1s",
        names_damage,
    ),
    # The total, 0.078 %, is under loss-warn.
    Case(
        "one-flow",
        "One flow of 32 loses 2.5 %",
        faults.FlowLoss(every=40),
        f"{FLOWS} --count 240 --loss-warn 0.001 --loss-fail 0.01",
        names_the_flow,
        weight=3,
    ),
    Case(
        "duplicates",
        "Every packet arrives twice",
        faults.Duplication(),
        SHORT,
        names_the_copies,
        weight=3,
    ),
    Case(
        "ramp-policer",
        "A ramp through a 45 Mbit/s policer with a bucket of 1 s",
        faults.Policer(45e6),
        "--measurement ramp --mode VDIF_8000-128-2-2 --duration 12s",
        finds_the_policers_rate,
    ),
    Case(
        "ramp-loss",
        "A ramp with 0.5 % random loss",
        faults.RandomLoss(0.005),
        "--measurement ramp --bandwidth 40M --duration 8s",
        finds_no_rate,
    ),
    Case(
        "ramp-sender-shaper",
        "A ramp through a shaper on the sender's own port",
        faults.PortShaper(10e6, queue_bytes=1_000_000),
        "--measurement ramp --bandwidth 20M --duration 6s",
        finds_the_hosts_limit,
        "host",
    ),
]
BY_NAME = {case.name: case for case in CASES}
