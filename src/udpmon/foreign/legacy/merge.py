"""Puts the participants' results together into the run's result."""

from __future__ import annotations

import time
import uuid
from typing import Any, NamedTuple, Sequence

from udpmon.base.jsonio import Json, dumps, utc
from udpmon.foreign.legacy import (
    bottleneck,
    figures,
    hosts,
    latency,
    legs,
    obstacles,
    stepped,
    stream,
)
from udpmon.foreign.legacy.figures import Layers
from udpmon.foreign.legacy.legs import Ends
from udpmon.foreign.legacy.plan import Plan, build
from udpmon.foreign.legacy.verdict import CODES, Finding, conclude
from udpmon.model.series import series
from udpmon.model.spec import Spec

LONGEST_ERROR = 2000
RUNNING = Finding("inconclusive", "The run had not ended when this was written.")


class _Judged(NamedTuple):
    ends: Ends
    figures: Json
    findings: list[Finding]
    error: str | None
    cut_short: bool

    @property
    def state(self) -> str:
        return str(conclude(self.findings)["state"])


def merge(spec: Spec, results: Sequence[Any], running: bool = False) -> Json:
    """A result in any case: a participant's may be None, or pScheduler's own note of a failure."""
    plan = build(spec)
    usable = [_usable(each) for each in [*results, *[None] * len(plan.hosts)][: len(plan.hosts)]]
    try:
        result = _merge(plan, usable, running)
        dumps(result)
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
        # Another host wrote some of this, perhaps with another version.
        reason = f"A participant's result could not be read ({error!r}). Compare their versions."
        return failure(spec, reason)
    return result


def failure(spec: Spec, reason: str) -> Json:
    """The result of a run of which nothing is known but that it failed."""
    plan = build(spec)
    result = _merge(plan, [{} for _ in plan.hosts], running=False)
    verdict = conclude([Finding("inconclusive", reason)])
    return {**result, "error": reason, "verdict": verdict}


def _usable(result: Any) -> Json:
    if not isinstance(result, dict):
        return {}
    if "error" in result:
        return {**result, "error": " ".join(str(result["error"]).split())[:LONGEST_ERROR]}
    return result


def _first(results: Sequence[Json], key: str) -> Any:
    return next((result[key] for result in results if key in result), None)


def _merge(plan: Plan, results: list[Json], running: bool) -> Json:
    spec = plan.spec
    ip_version = _first(results, "ip-version") or spec.ip_version or 4
    layers = Layers(ip_version, plan.overhead(ip_version), plan.frames)
    paths = legs.pair(plan, results)
    judged = [_judge(ends, paths, plan, layers, running) for ends in paths]
    measured = [each for each in judged if each.figures]
    found, findings = _together(judged, plan, layers)
    if measured and spec.measurement == "stream":
        found.update(stream.total(paths, plan, layers))
        findings = (stream.burst_findings(found) if _lost(findings) else []) + findings
    elif measured:
        found.update(measured[0].figures)
    _add_foreign(found, results)

    peak = plan.peak(ip_version)
    top = plan.ceiling(spec.packet_size, ip_version) if spec.overload else peak
    flows = spec.parallel * len(paths)
    described = [hosts.describe(ends, plan, peak) for ends in paths]
    for part, each in zip(found.get("paths", {}).get("json", ()), described):
        part.update(figures.defined({"hosts": each}))
    errors = [each.error for each in judged if each.error]
    succeeded = len(errors) < len(judged)
    return figures.defined(
        {
            "schema": 1,
            "succeeded": succeeded,
            "error": None if succeeded else errors[0],
            "id": str(uuid.UUID(_first(results, "id")) if _first(results, "id") else uuid.uuid4()),
            "start": utc(_first(results, "start") or time.time()),
            "sender": paths[0].sender_name,
            "receiver": paths[0].receiver_name,
            "series": series(spec),
            "measurement": spec.measurement,
            "verdict": conclude(findings),
            "notes": _notes(paths, described, plan) or None,
            "partial": True if running or any(each.cut_short for each in measured) else None,
            **found,
            "offered": layers.offered(
                top.size, float(top.packet_rate), flows, float(spec.duration)
            ),
            "probes": obstacles.probes(paths[0]),
            "hosts": described[0],
            "spec": {"json": spec.raw},
        }
    )


def _lost(findings: Sequence[Finding]) -> bool:
    return any(finding.state == "fail" for finding in findings)


def _judge(ends: Ends, paths: list[Ends], plan: Plan, layers: Layers, running: bool) -> _Judged:
    found: Json = {}
    findings: list[Finding] = []
    measurement = plan.spec.measurement
    if measurement == "latency" and latency.steps_of(ends):
        found, findings = latency.result(ends, plan)
    elif measurement == "stream" and ends.legs:
        found, findings = stream.of_path(ends, paths, plan, layers)
    elif ends.legs:
        found, findings = {"sweep": stepped.sweep, "ramp": stepped.ramp}[measurement](
            ends, plan, layers
        )
    if running:
        return _Judged(ends, found, [RUNNING], None, True)

    obstacle = obstacles.find(ends, layers.ip_version)
    if obstacle is None and (not found or any(leg.running for leg in ends.legs)):
        reason = f"{ends.sender_name} and {ends.receiver_name} did not both see the run to its end."
        obstacle = obstacles.Obstacle(Finding("inconclusive", reason), error=True)
    if obstacle is None:
        return _Judged(ends, found, findings, None, False)
    # What a run showed before it was cut short can condemn a path, but never clear it.
    decisive = obstacle.error or obstacle.finding.state == "idle"
    kept = (
        [] if decisive else [finding for finding in findings if finding.state in ("fail", "warn")]
    )
    error = obstacle.finding.reason if obstacle.error else None
    return _Judged(ends, found, [obstacle.finding, *kept], error, True)


def _together(judged: list[_Judged], plan: Plan, layers: Layers) -> tuple[Json, list[Finding]]:
    """The findings of the whole run, and the table of its paths if it has several."""
    if len(judged) == 1:
        return {}, judged[0].findings
    all_idle = all(each.state == "idle" for each in judged)
    parts, findings = [], []
    for each in judged:
        ends = each.ends
        label = f"{ends.sender_name} to {ends.receiver_name}"
        lead = max(each.findings, key=lambda finding: CODES[finding.state])
        # The others' pass does not speak for a station that sent nothing.
        state = "inconclusive" if lead.state == "idle" and not all_idle else lead.state
        findings.append(Finding(state, lead.reason if all_idle else f"{label}: {lead.reason}"))
        part = {
            "sender": ends.sender_name,
            "receiver": ends.receiver_name,
            "verdict": conclude(each.findings),
            "error": each.error,
            **figures.without_histograms(each.figures),
            "probes": obstacles.probes(ends),
        }
        parts.append(figures.defined(part))
    found: Json = {"paths": {"json": parts}}
    whole = [each for each in judged if each.figures and not each.cut_short]
    if plan.spec.other_sources and len(whole) > 1:
        reason = bottleneck.shared([e.ends for e in whole], [e.figures for e in whole], plan)
        found["shared-bottleneck"] = reason is not None
        if reason:
            findings.insert(0, Finding("fail" if _lost(findings) else "warn", reason))
    return found, findings


def _add_foreign(found: Json, results: Sequence[Json]) -> None:
    counts = [r["receive"]["foreign"] for r in results if "foreign" in r.get("receive", {})]
    if counts and "packets" in found:
        found["packets"] = {**found["packets"], "foreign": sum(counts)}


def _notes(paths: list[Ends], described: list[Json], plan: Plan) -> list[str]:
    notes = [note for ends, each in zip(paths, described) for note in hosts.notes(ends, each, plan)]
    if plan.spec.measurement == "stream":
        notes += stream.counter_notes(paths)
    last = paths[0].last_step
    if last.get("status") == "too-large" and last["optional"]:
        notes.append(f"Packets of {last['size']} bytes do not pass, so larger sizes are left out.")
    return list(dict.fromkeys(notes))
