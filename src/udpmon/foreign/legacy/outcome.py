"""What the sender can tell from its own report of a step. A ramp steers by this, and the verdict
uses the same rules."""

from __future__ import annotations

from udpmon.base.jsonio import Json

TOLERANCE = 0.001  # of the rate, at the sender and on arrival
# A pause just before the end leaves no time to catch up, yet says nothing of the host's speed.
FORGIVEN_STALL_NS = 20e6
HARMLESS_DELAY_NS = 2e6


def sent(step: Json) -> int:
    return sum(flow["sent"] for flow in step["flows"])


def held_rate(step: Json) -> bool:
    forgiven = min(step["longest-stall-ns"], FORGIVEN_STALL_NS)
    late = step["last-sent-ns"] - step["last-due-ns"] - forgiven
    unsent = step["count"] * len(step["flows"]) - sent(step)
    cut_short = unsent > 0 and step["status"] == "ok" and step.get("running") is None
    return bool(late <= TOLERANCE * step["last-sent-ns"]) and not cut_short


def _stretch_ns(step: Json) -> float:
    """How much longer than is harmless the packets took to arrive than to leave."""
    span = step.get("outcome", {}).get("span-ns", 0)
    return float(span - (1 + TOLERANCE) * step["last-sent-ns"] - HARMLESS_DELAY_NS)


def queue_grew(step: Json) -> bool:
    """A buffer hid an overload. The sender's own bursts and catching up leave a queue, too."""
    own_ns = step["max-late-ns"] + (step["batch"] - 1) * 1e9 / step["packet-rate"]
    return bool(_stretch_ns(step) > own_ns)


def limit_met(step: Json, loss_limit: float) -> str | None:
    """What kept the step from passing, "path" or "host", or None if it passed."""
    if "outcome" not in step:
        return "path"
    total = sent(step)
    lost = total - step["outcome"]["received"]
    by_hosts = step["outcome"]["drops"] + sum(flow["refused"] for flow in step["flows"])
    if lost - by_hosts > loss_limit * total or queue_grew(step):
        return "path"
    if lost > loss_limit * total or not held_rate(step) or _stretch_ns(step) > 0:
        return "host"
    return None
