"""Answers as JSON and as text."""

from __future__ import annotations

from collections import Counter
from typing import Callable, Iterable, Iterator, Sequence

from udpmon.base import jsonio
from udpmon.base.formatting import format_count
from udpmon.base.jsonio import Json
from udpmon.model.finding import Finding
from udpmon.model.state import State
from udpmon.views import states
from udpmon.views.phrases import moment
from udpmon.views.sentences import sentence
from udpmon.views.text import printable
from udpmon.why.inquiry import Answer
from udpmon.why.mesh import Element, Evidence, Suspect
from udpmon.why.runs import Run

SCHEMA = 1
_MOST_PATHS_NAMED = 8

Namer = Callable[[str], str]  # from a host to its station's name


def as_json(answers: Sequence[Answer], name: Namer, now: float) -> Json:
    return {
        "schema": SCHEMA,
        "as-of": jsonio.utc(now),
        "paths": [_answer(answer, name) for answer in answers],
    }


def _answer(answer: Answer, name: Namer) -> Json:
    course, comparison = answer.course, answer.comparison
    written = {
        **answer.key._asdict(),
        "sender-name": name(answer.key.sender),
        "receiver-name": name(answer.key.receiver),
        "state": _state(answer),
        "findings": _findings(answer.findings),
        "latest": _run(course.latest),
        "last-conclusive": _run(course.judged),
        "last-pass": _run(course.last_pass),
        "first-failure": _run(course.failures[-1] if course.failures else None),
        "failures": len(course.failures),
        "differences": comparison and _findings(comparison.differences),
        "remarks": comparison and _findings(comparison.remarks),
        "mesh": answer.evidence and _evidence(answer.evidence),
        "diagnosis": _run(answer.diagnosis),
    }
    return {key: value for key, value in written.items() if value is not None}


def _state(answer: Answer) -> str:
    return answer.state.word if answer.state.conclusive else "unknown"


def _run(run: Run | None) -> Json | None:
    if run is None:
        return None
    found = {"id": run.id, "start": run.utc, "state": states.label(run.summary)}
    return {**found, "reasons": run.reasons, **({"route": run.forward} if run.forward else {})}


def _findings(findings: Iterable[Finding]) -> list[Json]:
    return [{"code": one.code, "text": sentence(one), "values": _values(one)} for one in findings]


def _values(finding: Finding) -> Json:
    return {
        key: sentence(value) if isinstance(value, Finding) else value
        for key, value in finding.values
    }


def _evidence(evidence: Evidence) -> Json:
    suspects = [
        {
            "text": sentence(suspect.finding),
            "elements": list(map(_element, suspect.elements)),
            "paths": [{"sender": one, "receiver": other} for one, other in suspect.paths],
        }
        for suspect in evidence.suspects
    ]
    return {
        "passing-paths": evidence.passing,
        "suspects": suspects,
        "remarks": _findings(evidence.remarks),
    }


def _element(element: Element) -> Json:
    if element.kind != "link":
        return {"kind": element.kind, "address": element.address}
    silent = {"silent-hops": element.links - 1} if element.links else {}
    return {"kind": "link", "after": element.address, "before": element.far, **silent}


def as_text(answers: Sequence[Answer], name: Namer) -> str:
    blocks = [list(_overview(answers, name))] if len(answers) > 1 else []
    blocks += [list(_block(answer, name)) for answer in answers if not _plainly_passes(answer)]
    passing = [
        f"PASS  {_heading(answer, name)}, at {moment(answer.course.latest.utc)}"
        for answer in answers
        if _plainly_passes(answer)
    ]
    return "\n\n".join("\n".join(map(printable, block)) for block in [*blocks, passing] if block)


def _plainly_passes(answer: Answer) -> bool:
    return answer.state is State.PASS and len(answer.findings) == 1


def _heading(answer: Answer, name: Namer) -> str:
    return f"{name(answer.key.sender)} to {name(answer.key.receiver)}, {answer.key.series}"


def _overview(answers: Sequence[Answer], name: Namer) -> Iterator[str]:
    """The tally, and once each, what several of the failing series share."""
    tally = Counter(map(_state, answers))
    yield f"{len(answers):,} series: " + ", ".join(f"{n:,} {state}" for state, n in tally.items())
    shared: dict[tuple[Element, ...], list[Suspect]] = {}
    for answer in answers:
        for suspect in answer.evidence.suspects if answer.evidence and answer.current else ():
            shared.setdefault(tuple(suspect.elements), []).append(suspect)
    for first, *others in shared.values():
        if others and len(first.paths) > 1:
            yield f"  - {sentence(first.finding)}"


def _block(answer: Answer, name: Namer) -> Iterator[str]:
    course, comparison, evidence = answer.course, answer.comparison, answer.evidence
    yield f"{_state(answer).upper()}  {_heading(answer, name)}"
    yield from (f"  {sentence(finding)}" for finding in answer.findings)
    first = course.failures[-1] if course.failures else None
    shown = [course.last_pass, first, course.latest]
    for index, (label, run) in enumerate(zip(("Last pass", "First failure", "Latest run"), shown)):
        if run and run not in shown[:index]:
            yield f"  {label}: {moment(run.utc)}, run {run.id}"
            if run.state is not State.PASS:
                yield from _items(run.reasons[:1])
    if comparison:
        yield "  What changed:" if comparison.differences else "  No change is on record:"
        yield from _items(map(sentence, [*comparison.differences, *comparison.remarks]))
    if evidence:
        yield "  The rest of the mesh:"
        for suspect in evidence.suspects:
            yield from _items([sentence(suspect.finding)])
            if suspect.paths[1:]:
                yield f"      The others: {_paths(suspect.paths[1:], name)}."
        yield from _items(map(sentence, evidence.remarks))
    if answer.diagnosis:
        yield f"  Diagnosed: {moment(answer.diagnosis.utc)}, run {answer.diagnosis.id}"
        yield from _items(answer.diagnosis.reasons)
    if course.earlier_failures and not first:
        until = jsonio.utc(course.earlier_failures[0].start + 1)
        yield f"  To see why it last failed, add --until {until}"


def _items(sentences: Iterable[str]) -> Iterator[str]:
    return (f"    - {one}" for one in sentences)


def _paths(paths: Sequence[tuple[str, str]], name: Namer) -> str:
    named = [f"{name(sender)} to {name(receiver)}" for sender, receiver in paths]
    more = len(named) - _MOST_PATHS_NAMED
    rest = f", and {format_count(more, 'more path')}" if more > 0 else ""
    return ", ".join(named[:_MOST_PATHS_NAMED]) + rest
