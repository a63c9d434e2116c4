"""Runs a case once, and judges the verdict against what the lab knows."""

import enum
import traceback
from dataclasses import dataclass

from lab import faults
from lab.cases import state
from support.live import reasons


class Grade(enum.Enum):
    RIGHT = "right"
    INCONCLUSIVE = "inconclusive"
    WRONG = "wrong"
    WRONG_PARTY = "wrong-party"  # It is wrong, and blames someone who is not at fault.


@dataclass
class Judgement:
    grade: Grade
    why: str
    count: int  # the lab's own count of the packets that the fault struck
    result: dict

    def __str__(self):
        said = f"{state(self.result)}: {reasons(self.result)}" if self.result else "nothing"
        return f"{self.grade.value} ({self.why}). The lab counted {self.count}. udpmon said {said}"


def attempt(case, udpmon, sender_cpu=None):
    """Plants the case's fault in udpmon's network, runs the case, and mends the network."""
    pinning = [] if sender_cpu is None else ["--sender-cpu", sender_cpu]
    try:
        planted = case.fault and udpmon.network.plant(case.fault)
        result = udpmon.run(*case.options.split(), *pinning)
        return judge(case, result, planted.count() if planted else 0)
    finally:
        udpmon.network.mend()


def judge(case, result, count):
    if not result["succeeded"]:
        return Judgement(Grade.WRONG, "nothing was measured", count, result)
    injustice = _injustice(case, result, count)
    if injustice:
        return Judgement(Grade.WRONG_PARTY, injustice, count, result)
    try:
        case.expect(result, count)
    except AssertionError as error:
        unmet = traceback.extract_tb(error.__traceback__)[-1].line
        # An inconclusive ramp that still names too high a rate has given a wrong number.
        left_open = state(result) == "inconclusive" or " carries at least " in reasons(result)
        undecided = left_open and not _overstates(case, result)
        return Judgement(Grade.INCONCLUSIVE if undecided else Grade.WRONG, unmet, count, result)
    return Judgement(Grade.RIGHT, "as expected", count, result)


def _overstates(case, result):
    limit = getattr(case.fault, "rate", float("inf"))
    return "ramp" in result and result.get("throughput", 0) > limit


def _injustice(case, result, count):
    """Says how the result blames the wrong party, if it does."""
    parts = result["steps"]["json"] if "steps" in result else [result]
    parts = [part for part in parts if "loss-location" in part]
    sent, lost = (sum(part["packets"][key] for part in parts) for key in ("sent", "lost"))
    path = sum(part["loss-location"]["path"] for part in parts)
    hosts = sum(part["loss-location"][end] for part in parts for end in ("sender", "receiver"))
    harmless = isinstance(case.fault, (faults.Duplication, faults.PortShaper))
    dropped = 0 if harmless else count

    if path > dropped:
        return f"the path is charged with {path} packets, and dropped {dropped}"
    if hosts > max(lost - dropped, 0):
        return f"the hosts are charged with {hosts} packets, and lost {max(lost - dropped, 0)}"
    if case.culprit == "path":
        return None
    if state(result) == "fail" or result.get("ramp", {}).get("limit") in ("path", "loss"):
        return "a sound path is failed"
    if state(result) == "warn" and path:
        return f"a sound path is blamed for {path} of {sent} packets"
    return None
