"""Puts the participants' observations together into the run's result."""

from __future__ import annotations

import shlex
import time
import uuid
from dataclasses import replace
from typing import NamedTuple, Sequence

from udpmon.analysis import figures, hosts, obstacles, routes
from udpmon.base.jsonio import utc
from udpmon.model.finding import Finding, Verdict, inconclusive, note, warn
from udpmon.model.observation import Observation
from udpmon.model.options import spec_to_cli
from udpmon.model.pairing import Observations, ObservedPath, pair
from udpmon.model.plan import Plan, build
from udpmon.model.procedure import Judgement, OneEnded
from udpmon.model.result import SCHEMA, Hosts, Offered, Part, Result
from udpmon.model.series import series
from udpmon.model.spec import Spec
from udpmon.model.state import State


class _Judged(NamedTuple):
    path: ObservedPath
    judgement: Judgement | None
    verdict: Verdict
    error: Finding | None = None
    cut_short: bool = False


def merge(spec: Spec, observations: Observations, running: bool = False) -> Result:
    """There is a result whatever the participants did. `running` marks a snapshot."""
    participants = len(build(spec).hosts)
    padded = [*observations, *[None] * participants][:participants]
    given = list(filter(None, padded))
    plan = build(spec, next(filter(None, (each.ip_version for each in given)), None))
    paths = pair(plan, padded)
    if isinstance(plan.procedure, OneEnded):
        return _one_ended(plan.procedure, paths[0], plan, running)
    judged = [_judge(path, paths, plan.along(path.path), running) for path in paths]
    measured = [(each.path, each.judgement) for each in judged if each.judgement]
    whole = plan.procedure.total(measured, plan) if measured else None
    if whole:
        whole.measured.figures.packets.foreign = _foreign(given)
    described = [hosts.describe(path, plan) for path in paths]
    notes = [each for both in zip(paths, described) for each in hosts.notes(*both, plan)]
    notes += [each for path in paths for each in routes.notes(path)]
    errors = [each.error for each in judged if each.error]
    return replace(
        _without_figures(given, paths, plan, _advised(_verdict(judged, whole), judged, plan)),
        succeeded=len(errors) < len(judged),
        error=errors[0] if len(errors) == len(judged) else None,
        notes=list(
            dict.fromkeys([*notes, *(whole.notes if whole else ()), *_size_notes(paths[0])])
        ),
        partial=running
        or bool(whole and whole.partial)
        or any(each.cut_short and each.judgement for each in judged),
        measured=whole.measured if whole else None,
        paths=list(map(_part, judged, described)) if len(paths) > 1 else None,
        probes=obstacles.probes(paths[0]),
        route=routes.route(paths[0]),
        hosts=described[0],
    )


def _without_figures(
    given: Sequence[Observation], paths: Sequence[ObservedPath], plan: Plan, verdict: Verdict
) -> Result:
    spec = plan.spec
    return Result(
        schema=SCHEMA,
        succeeded=True,
        id=next(filter(None, (each.id for each in given)), None) or str(uuid.uuid4()),
        start=utc(next(filter(None, (each.start for each in given)), None) or time.time()),
        sender=paths[0].sender_name,
        receiver=paths[0].receiver_name,
        series=series(spec),
        measurement=spec.measurement,
        verdict=verdict,
        offered=figures.all_offered([_offered(plan.along(path.path)) for path in paths]),
        spec=spec.raw,
    )


def _offered(plan: Plan) -> Offered:
    spec, (size, packet_rate) = plan.spec, plan.procedure.offered(plan)
    return figures.offered(plan, size, float(packet_rate), spec.parallel, float(spec.duration))


def _one_ended(procedure: OneEnded, path: ObservedPath, plan: Plan, running: bool) -> Result:
    own = path.sender or path.receiver
    unfinished = obstacles.Obstacle(inconclusive("running"))
    obstacle = obstacles.at_one_end(own) or (unfinished if running else None)
    error = obstacle.finding if obstacle and obstacle.error else None
    result = replace(
        _without_figures([own] if own else [], [path], plan, Verdict([unfinished.finding])),
        succeeded=not error,
        error=error,
        measurement="stream",
        hosts=hosts.describe(path, plan),
    )
    findings = procedure.complete(result, path, plan)
    result.verdict = Verdict([obstacle.finding] if obstacle else findings)
    result.notes += hosts.notes(path, result.hosts, plan)
    part = result.one_ended
    result.partial |= bool(obstacle and part and (part.packets or part.streams))
    return result


def failure(spec: Spec, cause: Finding) -> Result:
    """The result of a run of which nothing is known but that it failed."""
    return replace(merge(spec, []), error=cause, verdict=Verdict([cause]))


def _judge(path: ObservedPath, paths: list[ObservedPath], plan: Plan, running: bool) -> _Judged:
    judgement = plan.procedure.judge(path, paths, plan)
    if running:
        return _Judged(path, judgement, Verdict([inconclusive("running")]), cut_short=True)
    obstacle = obstacles.find(path, plan.ip_version, bool(judgement and judgement.explains_probes))
    if obstacle is None:
        if judgement and judgement.findings and not any(leg.running for leg in path.legs):
            return _Judged(path, judgement, Verdict(judgement.findings))
        unfinished = inconclusive(
            "unfinished", sender=path.sender_name, receiver=path.receiver_name
        )
        obstacle = obstacles.Obstacle(unfinished, error=True)
    # What a run showed before it was cut short can condemn a path, but never clear it.
    decisive = obstacle.error or obstacle.finding.state == State.IDLE
    shown = judgement.findings if judgement and not decisive else []
    kept = [finding for finding in shown if finding.state in (State.FAIL, State.WARN)]
    error = obstacle.finding if obstacle.error else None
    return _Judged(path, judgement, Verdict([obstacle.finding, *kept]), error, cut_short=True)


def _verdict(judged: Sequence[_Judged], whole: Judgement | None) -> Verdict:
    all_idle = all(each.verdict.state == State.IDLE for each in judged)
    findings = judged[0].verdict.findings
    if len(judged) > 1:
        findings = [each.verdict.findings[0] if all_idle else _on_path(each) for each in judged]
    # What the procedure found of the whole explains the paths' faults, and never adds to them.
    worst = Verdict(findings).state
    explanations = [each for each in (whole.findings if whole else ()) if each.state <= worst]
    return Verdict(
        [
            *(each.at(State.FAIL) if worst == State.FAIL else each for each in explanations),
            *findings,
        ]
    )


def _advised(verdict: Verdict, judged: Sequence[_Judged], plan: Plan) -> Verdict:
    """The last reason of a failed stream is the command that diagnoses its path."""
    failed = [each for each in judged if each.verdict.state == State.FAIL]
    if not plan.procedure.continuous or not failed or plan.misfit() or plan.spec.burst_size:
        return verdict
    dropped = plan.procedure.keys - {"mode"} | {
        "duration",
        "interval",
        "other-source-modes",
        "workers",
    }
    raw = {key: value for key, value in plan.spec.raw.items() if key not in dropped}
    if len(judged) > 1:
        raw = {key: value for key, value in raw.items() if "node" not in key and key != "reverse"}
        raw.update(source=failed[0].path.sender_name, dest=failed[0].path.receiver_name)
        mode = plan.along(failed[0].path.path).spec.mode
        raw.update({"mode": mode.name} if mode and plan.spec.sender_modes else {})
    options = shlex.join(spec_to_cli({**raw, "measurement": "diagnose"}))
    return Verdict([*verdict.findings, warn("advice-diagnose", options=options)])


def _on_path(judged: _Judged) -> Finding:
    lead, path = judged.verdict.findings[0], judged.path
    # The others' pass does not speak for a station that sent nothing.
    lead = lead.at(State.INCONCLUSIVE) if lead.state == State.IDLE else lead
    return lead.within("on-path", sender=path.sender_name, receiver=path.receiver_name)


def _part(judged: _Judged, described: Hosts) -> Part:
    part = Part(
        sender=judged.path.sender_name,
        receiver=judged.path.receiver_name,
        verdict=judged.verdict,
        error=judged.error,
        probes=obstacles.probes(judged.path),
        route=routes.route(judged.path),
        hosts=described,
    )
    if judged.judgement:
        part.figures = figures.brief(judged.judgement.measured.figures)
        part.offered = judged.judgement.offered
    return part


def _foreign(observations: Sequence[Observation]) -> int | None:
    counts = [each.receive.facts.foreign for each in observations if each.receive]
    known = [count for count in counts if count is not None]
    return sum(known) if known else None


def _size_notes(path: ObservedPath) -> list[Finding]:
    last = path.last_step
    left_out = last and last.status == "too-large" and last.optional
    return [note("sizes-left-out", size=last.size)] if last and left_out else []
