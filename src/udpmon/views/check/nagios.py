"""A judgement as the one line that MaDDash and Nagios read."""

from __future__ import annotations

import enum
import unicodedata

from udpmon.model.state import State
from udpmon.views.check.judge import Judgement

MAX_MESSAGE = 900  # MaDDash loses a result of over 2000 characters

# Characters to replace: a bar would start the performance data, and MaDDash shows the message as
# HTML.
_SAFE = str.maketrans({"|": "/", "<": "(", ">": ")", "&": "+", "\u00b5": "u", "\u03bc": "u"})


class Status(enum.IntEnum):
    """The exit statuses of a Nagios plugin. MaDDash adds 4, which it shows as "not run"."""

    OK = 0
    WARNING = 1
    CRITICAL = 2
    UNKNOWN = 3
    IDLE = 4


STATUSES = {
    State.IDLE: Status.IDLE,
    State.PASS: Status.OK,
    State.WARN: Status.WARNING,
    State.INCONCLUSIVE: Status.UNKNOWN,
    State.FAIL: Status.CRITICAL,
}


def line(judgement: Judgement, status: Status) -> str:
    # Replace twice, because normalising turns look-alike characters into the unsafe ones.
    text = unicodedata.normalize("NFKD", judgement.message.translate(_SAFE)).translate(_SAFE)
    text = "".join(c for c in text if not unicodedata.combining(c))
    text = text.encode("ascii", "replace").decode()
    if len(text) > MAX_MESSAGE:
        text = text[: MAX_MESSAGE - 3] + "..."
    # MaDDash splits the figures at the semicolons, and misreads thresholds between them.
    figures = " ".join(f"{name}={_plain(value)};;" for name, value in judgement.performance)
    return f"UDPMON {status.name} - {text}" + (f" | {figures}" if figures else "")


def _plain(value: float) -> str:
    """Nagios takes no exponent."""
    if isinstance(value, int):
        return str(value)
    return f"{value:.{12 if value < 1 else 3}f}".rstrip("0").rstrip(".")
