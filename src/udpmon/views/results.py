"""A result as the JSON that is printed and stored, with its findings put into words."""

from __future__ import annotations

from udpmon.analysis.merge import failure, merge
from udpmon.base import records
from udpmon.base.jsonio import Json, dumps
from udpmon.model.finding import Finding, Verdict, inconclusive
from udpmon.model.pairing import Observations
from udpmon.model.result import Result
from udpmon.model.spec import Spec
from udpmon.views.sentences import sentence


def _verdict(verdict: Verdict) -> Json:
    return {
        "state": verdict.state.word,
        "code": verdict.state.value,
        "reasons": list(map(sentence, verdict.findings)),
        "codes": [finding.cause for finding in verdict.findings],
    }


def as_json(result: Result) -> Json:
    written = records.write(result, {Verdict: _verdict, Finding: sentence})
    if result.notes:
        written["note-codes"] = [note.cause for note in result.notes]
    return written


def merged(spec: Spec, observations: Observations, running: bool = False) -> Json:
    """Gives a result even if the analysis has a bug, so that no grid goes on showing an old one."""
    try:
        written = as_json(merge(spec, observations, running))
        dumps(written)
    except Exception as error:
        return as_json(failure(spec, inconclusive("internal-error", error=repr(error))))
    return written
