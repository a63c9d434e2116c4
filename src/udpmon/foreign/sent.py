"""The result of `udpmon send`: what left and how evenly. It never speaks for the path."""

from __future__ import annotations

import errno
import os
from typing import Iterator

from udpmon.base.jsonio import Json
from udpmon.foreign import lone
from udpmon.foreign.framing import Framing
from udpmon.foreign.legacy import figures, hosts, legs, outcome, timeline, verdict
from udpmon.foreign.legacy.location import Location
from udpmon.foreign.legacy.plan import Plan
from udpmon.foreign.legacy.verdict import Finding
from udpmon.model.series import series
from udpmon.model.spec import Spec, ip_overhead

_NOWHERE = Location(0, 0, 0, 0)
_NOTHING_HEARD = {"dscp": [], "ttl": [], "ecn-marked": 0}


def result(plan: Plan, framing: Framing, own: Json) -> Json:
    spec = plan.spec
    version = own.get("ip-version") or spec.ip_version or 4
    layers = figures.Layers(version, plan.overhead(version), spec.mode)
    (ends,) = legs.pair(plan, [own, {}])
    step = ends.last_step
    found = _figures(step, spec, layers) if "flows" in step else {}
    described = hosts.describe(ends, plan, plan.peak(version))
    if ends.send:
        described["sender"]["address"] = ends.send["address"]
        described["receiver"] = {"address": ends.send["peer"], "port": spec.data_port}
    obstacle = lone.obstacle(own)
    found = {
        "sender": ends.sender_name,
        "receiver": ends.receiver_name,
        "notes": [*hosts.notes(ends, described, plan), *_notes(step, found)] or None,
        "partial": True
        if found and (obstacle or found["packets"]["sent"] < step["count"])
        else None,
        **found,
        "offered": layers.offered(
            spec.packet_size, float(spec.packet_rate), 1, float(spec.duration)
        ),
        "hosts": described,
        "spec": {"json": spec.raw},
    }
    findings = [obstacle] if obstacle else list(_findings(ends, found, spec))
    return lone.result(own, "send", series(spec) + framing.qualifiers, findings, found)


def _figures(step: Json, spec: Spec, layers: figures.Layers) -> Json:
    sent = outcome.sent(step)
    leg = legs.Leg(step, _NOTHING_HEARD, ())
    paced = figures.of_legs([leg], _NOWHERE, layers)
    last_share = max(timeline.due_s(sent, spec) - step["last-due-ns"] / 1e9, 0)
    return figures.defined(
        {
            "duration-s": step["last-sent-ns"] / 1e9 + last_share,
            "packets": {"sent": sent},
            "pacing": paced.get("pacing"),
        }
    )


def _findings(ends: legs.Ends, found: Json, spec: Spec) -> Iterator[Finding]:
    step, far = ends.last_step, f"{ends.receiver_name} port {spec.data_port}"
    if os.strerror(errno.EMSGSIZE) in (step.get("refused-because"), step.get("network-error")):
        yield Finding("fail", _too_large(ends, found))
        return
    if "stopped" in ends.sender:
        yield Finding("inconclusive", ends.sender["stopped"])
    if "network-error" in step:
        refused = step["network-error"] == os.strerror(errno.ECONNREFUSED)
        advice = "Start the receiver first, and check its port." if refused else "Check the route."
        yield Finding("inconclusive", f"Packets to {far} met '{step['network-error']}'. {advice}")
    if "refused-because" in step:
        yield Finding(
            "inconclusive",
            f"This host's kernel refused {step['flows'][0]['refused']:,} of the packets"
            f" ({step['refused-because']}), so the far end will count them as lost.",
        )
    no_loss = {"packets": figures.packet_counts(0, 0), "loss-location": _NOWHERE._asdict()}
    yield from verdict.faults({**found, **no_loss}, spec)
    sent = found.get("packets", {}).get("sent", 0)
    yield Finding(
        "inconclusive",
        f"Sent {sent:,} packets to {far}. This end cannot see how many arrived: read the far"
        " end's count.",
    )


def _too_large(ends: legs.Ends, found: Json) -> str:
    size = found["offered"]["packet-size"]
    needed = size + ip_overhead(found["offered"]["ip-version"])
    mtu = ends.send.get("mtu", needed)
    where = f"{ends.send['interface']} has {mtu}" if mtu < needed else "the path's is smaller"
    return (
        f"Packets of {size} bytes need an MTU of {needed}, but {where}."
        " Raise the MTU, or use smaller packets."
    )


def _notes(step: Json, found: Json) -> Iterator[str]:
    pacing = found.get("pacing", {})
    if pacing.get("burst-share", 0) > figures.COARSE_SHARE:
        yield f"To hold the rate, this host sent up to {pacing['burst']} packets at a time."
    if step.get("interface-drops"):
        yield (
            f"This host's interface and its queue dropped {step['interface-drops']:,} packets of"
            " all traffic meanwhile, which may explain loss at the far end."
        )
