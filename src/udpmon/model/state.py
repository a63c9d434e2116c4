"""The states of a verdict, in their order. Every other list of states derives from this one."""

from __future__ import annotations

import enum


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

    @classmethod
    def named(cls, word: str) -> State:
        return cls[word.upper()]
