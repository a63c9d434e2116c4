"""Judges figures. Each finding is a state and a sentence; the verdict is the worst of them."""

from __future__ import annotations

import math
from typing import Iterable, Iterator, NamedTuple

from udpmon.base.formatting import format_rate
from udpmon.base.jsonio import Json
from udpmon.model.load import DEFAULT_LOSS_WARN
from udpmon.model.spec import Spec

CODES = {"idle": 0, "pass": 1, "warn": 2, "inconclusive": 3, "fail": 4}

OUTAGE_FAIL_MS = 1000  # about one correlator integration
OUTAGE_WARN_MS = 10
EXTENT_WARN = 100  # close to jive5ab's default window
VARIATION_WARN_US = 10_000


class Finding(NamedTuple):
    state: str
    reason: str


def conclude(findings: Iterable[Finding]) -> Json:
    ordered = sorted(dict.fromkeys(findings), key=lambda finding: -CODES[finding.state])
    state = ordered[0].state
    reasons = [each.reason for each in ordered if each.state != "pass" or state == "pass"]
    return {"state": state, "code": CODES[state], "reasons": reasons}


def percent(ratio: float) -> str:
    return f"{100 * ratio:.3g} %"


def faults(figures: Json, spec: Spec) -> list[Finding]:
    """Whatever keeps these figures from passing, but for their number."""
    return [
        *_loss(figures, spec),
        *_outage(figures),
        *_sender(figures.get("pacing", {})),
        *_disorder(figures),
    ]


def too_short(sent: int, spec: Spec) -> list[Finding]:
    """No loss in N packets shows only that the ratio is under 3/N."""
    limit = spec.loss_warn or DEFAULT_LOSS_WARN
    needed = math.ceil(round(3 / limit, 6))
    if sent >= needed:
        return []
    reason = (
        f"{sent:,} packets are too few to show that the loss is under {percent(limit)}:"
        f" that takes {needed:,}. Run for longer, or raise loss-warn."
    )
    return [Finding("inconclusive", reason)]


def of_stream(figures: Json, spec: Spec) -> list[Finding]:
    packets = figures["packets"]
    found = faults(figures, spec)
    if packets.get("loss", 0) <= spec.loss_warn:
        found += too_short(packets["sent"], spec)
    if found:
        return found
    offered = figures["offered"]
    what = offered.get("mode") or f"{format_rate(offered['throughput'])} of UDP payload"
    if "mode" in offered and offered["flows"] > 1:
        what = f"{offered['flows']} flows of {what}"
    if spec.burst_size:
        what = f"bursts of {spec.burst_size:,} packets at {what}"
    lost = f"{packets['lost']:,}" if packets["lost"] else "none"
    return [
        Finding("pass", f"The path carried {what}: {lost} of {packets['sent']:,} packets lost.")
    ]


def _loss(figures: Json, spec: Spec) -> Iterator[Finding]:
    sent, where = figures["packets"]["sent"], figures["loss-location"]
    if not sent:
        return
    total, path = figures["packets"]["loss"], where["path"] / sent
    others = figures["packets"]["lost"] - where["path"]
    besides = f", and the hosts could explain {others:,} more" if others else ""
    for state, limit in (("fail", spec.loss_fail), ("warn", spec.loss_warn)):
        if path > limit:
            yield Finding(
                state,
                f"The path lost {where['path']:,} of {sent:,} packets ({percent(path)}; the limit"
                f" is {percent(limit)}){besides}. {_advice(figures, spec)}",
            )
            return
        if total > limit:
            yield from _host_loss(where, sent)
            if path <= spec.loss_warn:
                return


def _advice(figures: Json, spec: Spec) -> str:
    pacing = figures.get("pacing", {})
    carried, sent = figures.get("throughput", 0), pacing.get("throughput", 0)
    if figures["packets"]["received"] == 0:
        return "Probes passed but no data did: look for a filter or a policer."
    if spec.burst_size:
        return "Try smaller bursts, to find the size that passes."
    if figures.get("loss-pattern", {}).get("longest-run", 0) > figures["packets"]["lost"] / 2 > 1:
        return "Most of them went in one outage: ask the network's operators what happened then."
    advice = "Ask the network's operators to check its error and discard counters."
    if 0 < carried < 0.99 * sent:
        advice = f"It delivered {format_rate(figures['wire-rate'])} on the wire. {advice}"
    return advice


def _host_loss(where: Json, sent: int) -> Iterator[Finding]:
    explanations = {
        "receiver": "were dropped at the receiver's socket, not on the path. Raise"
        " net.core.rmem_max and buffer-size there, or give the receiver an idle CPU.",
        "sender": "were refused by the sender's own kernel, and never reached the path. Check"
        " that host's interface speed, queue length and firewall with 'udpmon doctor'.",
        "unknown": "were lost while a host's interface was dropping packets, or the sender had to"
        " send in bursts, so the path cannot be blamed. Give the sender an idle CPU, and check"
        " both hosts with 'udpmon doctor'.",
    }
    for place in sorted(explanations, key=lambda place: -where[place]):
        if where[place]:
            share = percent(where[place] / sent)
            yield Finding(
                "inconclusive", f"{where[place]:,} packets ({share}) {explanations[place]}"
            )


def _outage(figures: Json) -> Iterator[Finding]:
    pattern, where = figures.get("loss-pattern", {}), figures["loss-location"]
    longest = pattern.get("longest-run", 0)
    unexplained = longest - (figures["packets"]["lost"] - where["path"])
    if unexplained < 2:
        return
    milliseconds = pattern["longest-outage-ms"] * unexplained / longest
    if milliseconds >= OUTAGE_WARN_MS:
        yield Finding(
            "fail" if milliseconds >= OUTAGE_FAIL_MS else "warn",
            f"Nothing arrived for {pattern['longest-outage-ms']:,.0f} ms ({longest:,} packets in a"
            " row), which the hosts cannot explain. Look for a link flap, a route change or a full"
            " queue at that time.",
        )


def _sender(pacing: Json) -> Iterator[Finding]:
    if pacing.get("held", True):
        return
    reached = "could not keep to its schedule"
    if "throughput" in pacing:
        reached = (
            f"reached only {format_rate(pacing['throughput'])} of UDP payload,"
            f" {100 * pacing['rate-ratio']:.2f} % of the rate"
        )
    yield Finding(
        "inconclusive",
        f"The sender {reached}, so the path was not fully tested. Give the sender an idle CPU,"
        " and check its interface with 'udpmon doctor'.",
    )


def _disorder(figures: Json) -> Iterator[Finding]:
    corrupted = figures["packets"].get("corrupted", 0)
    if corrupted:
        yield Finding(
            "warn",
            f"{corrupted:,} packets arrived with changed bytes and a good checksum."
            " Look for a faulty NIC, memory or middlebox.",
        )
    extent = figures.get("reordering", {}).get("max-extent", 0)
    if extent > EXTENT_WARN:
        yield Finding(
            "warn",
            f"A packet was overtaken by {extent:,} others, and a recorder waits for about"
            f" {EXTENT_WARN}. Look for per-packet load balancing, or widen the recorder's window.",
        )
    variation = figures.get("delay-variation", {})
    if variation.get("growing"):
        yield Finding(
            "warn",
            f"The delay grew by {variation['drift-ppm'] / 1000:.3g} ms each second: a queue on the"
            " path is filling, and a longer run would lose packets. Run a ramp to find its rate.",
        )
    elif variation.get("p999-us", 0) > VARIATION_WARN_US:
        yield Finding(
            "warn",
            f"The delay varied by {variation['p999-us'] / 1000:.3g} ms (99.9th percentile):"
            " packets are queueing on the path. Look for competing traffic.",
        )
