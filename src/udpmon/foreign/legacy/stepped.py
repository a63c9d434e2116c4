"""The results of a sweep and of a ramp."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from typing import Iterator

from udpmon.base.formatting import format_rate
from udpmon.base.jsonio import Json
from udpmon.foreign.legacy import figures, hosts, location, outcome, verdict
from udpmon.foreign.legacy.figures import Layers
from udpmon.foreign.legacy.legs import Ends, Leg
from udpmon.foreign.legacy.plan import OVERLOAD, Plan
from udpmon.foreign.legacy.steps import RAMP_RESOLUTION
from udpmon.foreign.legacy.verdict import Finding
from udpmon.model.modes import STANDARD_MODES, Mode, ModeError, parse_mode
from udpmon.model.spec import Spec

# A policer that works lets through less than this share of the rate that it is set to.
POLICED_BELOW = 1.1
USUAL_PAYLOADS = (8000, 5000, 1280, 1000)
# What a ramp takes over from its best step.
_BEST_KEYS = (
    *("packets", "loss-location", "loss-pattern", "reordering"),
    *("gaps", "delay-variation", "jitter", "arrived", "pacing"),
)


def _step(leg: Leg, plan: Plan, layers: Layers) -> Json:
    tx = leg.tx
    found = figures.of_legs([leg], location.of_legs([leg]), layers)
    findings = verdict.faults(found, plan.spec)
    if outcome.queue_grew(tx):
        reason = "The packets arrived more slowly than they left: a queue on the path was filling."
        findings.append(Finding("warn", reason))
    elif not findings and outcome.limit_met(tx, plan.spec.loss_warn) == "host":
        reason = "The sender's own bursts left a queue on the path, which may hide an overload."
        findings.append(Finding("inconclusive", reason))
    if not found["packets"]["sent"] or tx["status"] != "ok" or leg.running:
        findings.append(Finding("inconclusive", "This step did not run to its end."))
    rate = tx["packet-rate"]
    return figures.defined(
        {
            "step": tx["step"],
            "phase": tx["phase"],
            "offered": layers.offered(tx["size"], rate, 1, tx["count"] / rate),
            **found,
            "sender-cpu-load": hosts.cpu_load([tx]),
            "receiver-cpu-load": hosts.cpu_load([leg.rx]),
            "verdict": verdict.conclude(findings or [Finding("pass", "This step passed.")]),
        }
    )


def _at(step: Json) -> str:
    offered = step["offered"]
    return (
        f"{format_rate(offered['wire-rate'])} on the wire in {offered['packet-size']}-byte packets"
    )


def _findings_at(step: Json) -> list[Finding]:
    judged = step["verdict"]
    return [Finding(judged["state"], f"At {_at(step)}: {judged['reasons'][0]}")]


def _common(ends: Ends, steps: list[Json]) -> Json:
    first, last = ends.legs[0].tx, ends.legs[-1].tx
    return {
        "duration-s": (last["start-utc-ns"] + last["elapsed-ns"] - first["start-utc-ns"]) / 1e9,
        "steps": {"json": list(map(figures.without_histograms, steps))},
    }


def sweep(ends: Ends, plan: Plan, layers: Layers) -> tuple[Json, list[Finding]]:
    steps = [_step(leg, plan, layers) for leg in ends.legs]
    flows = [leg.flows[0] for leg in ends.legs]
    where = location.summed(location.of_legs([leg]) for leg in ends.legs)
    result = {**_common(ends, steps), **figures.counts(flows, where)}
    fastest = max(steps, key=lambda step: step.get("wire-rate", 0))
    result.update({key: fastest[key] for key in ("throughput", "wire-rate") if key in fastest})

    findings = []
    for state in ("fail", "inconclusive", "warn"):
        such = [step for step in steps if step["verdict"]["state"] == state]
        if such:
            findings += _findings_at(min(such, key=lambda step: step["offered"]["wire-rate"]))
    left = len(plan.sweep(layers.ip_version)) - len(steps)
    if left and ends.last_step["status"] == "ok" and not ends.legs[-1].running:
        reason = f"{left} points of the sweep did not fit. Give a longer duration or fewer points."
        findings.append(Finding("inconclusive", reason))
        result["partial"] = True
    if not findings:
        top = max(steps, key=lambda step: step["offered"]["wire-rate"])
        findings = verdict.too_short(result["packets"]["sent"], plan.spec)
        findings.append(Finding("pass", f"All {len(steps)} steps passed, up to {_at(top)}."))
    return result, findings


def _modes_within(size: int) -> Iterator[Mode]:
    """The standard rates, in the largest usual frames that are no larger than those tested."""
    for payload in USUAL_PAYLOADS:
        modes = [replace(mode, payload_bytes=payload) for mode in STANDARD_MODES]
        if modes[0].datagram_bytes <= size:
            for mode in modes:
                with suppress(ModeError):
                    yield parse_mode(mode.name)
            return


def highest_mode(wire_rate: float, spec: Spec, overhead: int) -> str | None:
    fitting = [
        mode
        for mode in (*filter(None, [spec.mode]), *_modes_within(spec.packet_size))
        if 8 * mode.packet_rate * (mode.datagram_bytes + overhead) <= wire_rate * (1 + 1e-9)
    ]
    return max(fitting, key=lambda mode: mode.data_bps).name if fitting else None


def ramp(ends: Ends, plan: Plan, layers: Layers) -> tuple[Json, list[Finding]]:
    spec = plan.spec
    steps = [_step(leg, plan, layers) for leg in ends.legs]
    climbed = [
        (step, outcome.limit_met(leg.tx, spec.loss_warn))
        for step, leg in zip(steps, ends.legs)
        if step["phase"] != "overload" and leg.tx["status"] == "ok" and not leg.running
    ]
    # A rate at which the path once failed has not passed, whatever another step says.
    roof = min((_rate(step) for step, limit in climbed if limit == "path"), default=float("inf"))
    passed = [step for step, limit in climbed if limit is None and _rate(step) < roof]
    best = max(passed, key=lambda step: (_rate(step), step["packets"]["sent"]), default=None)
    above = [
        (_blame(step, limit, spec.loss_warn), step)
        for step, limit in climbed
        if limit and (not best or _rate(step) > _rate(best))
    ]
    # One step that the path failed shows that it is a limit, whatever the hosts did in the others.
    barrier = min(above, key=lambda pair: (pair[0] != "path", _rate(pair[1])), default=None)

    result = _common(ends, steps)
    found: Json = {}
    if best:
        result.update({key: best[key] for key in best if key in _BEST_KEYS})
        result.update({key: best["offered"][key] for key in ("throughput", "wire-rate")})
        found["highest-mode"] = highest_mode(_rate(best), spec, layers.overhead)
    ceiling = plan.wire_rate(plan.ceiling(spec.packet_size, layers.ip_version), layers.ip_version)
    if barrier:
        found["limit"] = barrier[0]
        findings = _below_ceiling(best, barrier[1], found, float(ceiling))
    elif best and _rate(best) >= ceiling * (1 - 1e-9):
        found["limit"] = "ceiling"
        findings = verdict.too_short(best["packets"]["sent"], spec)
        findings += _findings_at(best) if best["verdict"]["state"] != "pass" else []
        findings.append(Finding("pass", f"The path carried all that was asked: {_at(best)}."))
    else:
        findings = [Finding("inconclusive", "The ramp did not finish. Give a longer duration.")]
    for step in steps:
        if step["phase"] == "overload" and "wire-rate" in step:
            found["overload-wire-rate"] = step["wire-rate"]
            if step["verdict"]["state"] != "inconclusive":
                found["policed"] = step["wire-rate"] < POLICED_BELOW * _rate(step) / OVERLOAD
    return {**result, "ramp": figures.defined(found)}, findings


def _rate(step: Json) -> float:
    return float(step["offered"]["wire-rate"])


def _blame(step: Json, limit: str | None, loss_limit: float) -> str:
    """The sender steered without the interfaces' counters, which may clear the path."""
    packets, where = step["packets"], step["loss-location"]
    cleared = where["path"] <= loss_limit * packets["sent"] < packets["lost"]
    return "path" if limit == "path" and not cleared else "host"


def _below_ceiling(best: Json | None, barrier: Json, found: Json, ceiling: float) -> list[Finding]:
    state = "fail" if found["limit"] == "path" else "inconclusive"
    who = "The path" if state == "fail" else "A host, not the path, was the limit. The pair"
    if best is None:
        reason = f"{who} carried no rate cleanly, down to {_at(barrier)}."
    else:
        at_least = "at least " if _rate(barrier) > 1.01 * RAMP_RESOLUTION * _rate(best) else ""
        reason = f"{who} carries {at_least}{_at(best)}, not the {format_rate(ceiling)} asked for."
        if found["highest-mode"]:
            reason += f" The highest mode that fits is {found['highest-mode']}."
    return [Finding(state, reason), Finding(state, _findings_at(barrier)[0].reason)]
