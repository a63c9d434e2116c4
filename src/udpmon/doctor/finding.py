"""What a check found, and how findings are shown."""

from __future__ import annotations

import textwrap
from typing import Iterator, NamedTuple, Sequence

from udpmon.base.jsonio import Json
from udpmon.views.text import printable

OK = "ok"
UNKNOWN = "unknown"  # this host, or this user, cannot tell
WARN = "warn"
FAIL = "fail"

_WIDTH = 100


class Finding(NamedTuple):
    check: str
    state: str
    text: str
    fix: str | None = None  # a shell command


def sentence(error: Exception) -> str:
    text = str(error)
    return text[:1].upper() + text[1:].rstrip(".") + "."


def overall(findings: Sequence[Finding]) -> str:
    states = {finding.state for finding in findings}
    return next((state for state in (FAIL, WARN) if state in states), OK)


def as_json(findings: Sequence[Finding]) -> Json:
    listed = [{key: value for key, value in each._asdict().items() if value} for each in findings]
    return {"schema": 1, "state": overall(findings), "findings": listed}


def as_lines(findings: Sequence[Finding]) -> Iterator[str]:
    for finding in findings:
        state = finding.state.upper() if finding.state in (WARN, FAIL) else finding.state
        head = f"{state:<8}{finding.check:<16}"
        yield textwrap.fill(
            printable(finding.text),
            _WIDTH,
            initial_indent=head,
            subsequent_indent=" " * len(head),
            break_long_words=False,
            break_on_hyphens=False,
        )
        if finding.fix:
            # Never wrapped, so that it can be pasted.
            yield f"{'fix: ':>{len(head)}}{printable(finding.fix)}"


def summary(findings: Sequence[Finding]) -> str:
    states = [finding.state for finding in findings]
    names = {FAIL: "failed", WARN: "warned", OK: "passed", UNKNOWN: "could not be made"}
    counts = (f"{states.count(state)} {name}" for state, name in names.items() if state in states)
    return f"Of {len(states)} checks, {', '.join(counts)}. Nothing was changed."
