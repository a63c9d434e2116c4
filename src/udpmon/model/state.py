"""The states of a verdict, in their order. Every other list of states derives from this one."""

from __future__ import annotations

import enum

from udpmon.base.errors import EXIT_FAIL, EXIT_NOT_MEASURED, EXIT_OK


class State(enum.IntEnum):
    """A higher number is worse. The numbers are stored as `verdict.code`, so they never change."""

    IDLE = 0
    PASS = 1
    WARN = 2
    INCONCLUSIVE = 3
    FAIL = 4

    @property
    def word(self) -> str:
        """The state as results spell it."""
        return self.name.lower()

    @property
    def conclusive(self) -> bool:
        """Whether a run in this state says something about the path."""
        return self not in (State.IDLE, State.INCONCLUSIVE)

    @property
    def exit_status(self) -> int:
        """The exit status of a command that measured this."""
        return {State.FAIL: EXIT_FAIL, State.INCONCLUSIVE: EXIT_NOT_MEASURED}.get(self, EXIT_OK)

    @classmethod
    def named(cls, word: str) -> State:
        return cls[word.upper()]
