"""What the sender can tell from its own report of a step. A ramp steers by this, and the verdict
uses the same rules."""

from __future__ import annotations

from udpmon.jsonio import Json

STREAM_TOLERANCE = 0.001
# A sweep or ramp reports the rate that each step really had, so it can allow more.
STEP_TOLERANCE = 0.01
# A pause just before the end leaves no time to catch up, yet says nothing of the host's speed.
FORGIVEN_STALL_NS = 20e6


def sent(step: Json) -> int:
    return sum(flow["sent"] for flow in step["flows"])


def held_rate(step: Json, tolerance: float) -> bool:
    forgiven = min(step["longest-stall-ns"], FORGIVEN_STALL_NS)
    late = step["last-sent-ns"] - step["last-due-ns"] - forgiven
    unsent = step["count"] * len(step["flows"]) - sent(step)
    cut_short = unsent > 0 and step["status"] == "ok" and step.get("running") is None
    return bool(late <= tolerance * step["last-sent-ns"]) and not cut_short


def queue_grew(step: Json) -> bool:
    """The packets took longer to arrive than to leave: a buffer hid an overload."""
    return bool(step.get("outcome", {}).get("span-ns", 0) > 1.005 * step["last-sent-ns"] + 2e6)


def limit_met(step: Json, loss_limit: float) -> str | None:
    """What kept the step from passing, "path" or "host", or None if it passed."""
    if "outcome" not in step:
        return "path"
    total = sent(step)
    lost = total - step["outcome"]["received"]
    by_hosts = step["outcome"]["drops"] + sum(flow["refused"] for flow in step["flows"])
    if lost - by_hosts > loss_limit * total or queue_grew(step):
        return "path"
    if lost > loss_limit * total or not held_rate(step, STEP_TOLERANCE):
        return "host"
    return None
