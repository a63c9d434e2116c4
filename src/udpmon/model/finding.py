"""What the analysis concludes. A finding is a code with values; `views.sentences` words it."""

from __future__ import annotations

import functools
from dataclasses import dataclass, replace
from typing import Iterable, Tuple, Union

from udpmon.model.state import State

# Another finding stands for its sentence, a tuple for a list in words, and None for nothing.
Value = Union[str, int, float, None, "Finding", Tuple[Union[str, int], ...]]


@dataclass(frozen=True)
class Finding:
    state: State  # the verdict is at least this
    code: str
    values: tuple[tuple[str, Value], ...]

    def at(self, state: State) -> Finding:
        return replace(self, state=state)

    def within(self, code: str, **values: Value) -> Finding:
        """This finding, as the `finding` in the sentence of another that says where it applies."""
        return finding(self.state, code, finding=self, **values)

    @property
    def cause(self) -> str:
        """The code that says what was found, rather than where."""
        inner = dict(self.values).get("finding")
        return inner.cause if isinstance(inner, Finding) else self.code


def finding(state: State, code: str, /, **values: Value) -> Finding:
    return Finding(state, code, tuple(values.items()))


idle = functools.partial(finding, State.IDLE)
passed = functools.partial(finding, State.PASS)
warn = functools.partial(finding, State.WARN)
inconclusive = functools.partial(finding, State.INCONCLUSIVE)
fail = functools.partial(finding, State.FAIL)
# A note, or a part of another finding's sentence, has no say in the verdict.
note = passed


class Verdict:
    """The worst state among some findings, and those that give its reasons, worst first."""

    def __init__(self, findings: Iterable[Finding]) -> None:
        ordered = sorted(dict.fromkeys(findings), key=lambda each: -each.state)
        self.state = ordered[0].state
        self.findings = [
            each for each in ordered if each.state != State.PASS or self.state == State.PASS
        ]
