"""When a spec may send: inside the reservation's windows, and outside the quiet ones."""

from __future__ import annotations

from udpmon.base.times import iso_time
from udpmon.base.windows import Window, union
from udpmon.model.spec import Spec

# The one window of a path that waits for a circuit. Every release takes it for one that is over.
UNBOOKED: Window = (0.0, 1.0)


def idle_reason(spec: Spec, start: float, end: float) -> str | None:
    """Why nothing may be sent from start to end, if that is so."""
    for window in spec.quiet:
        if start < window[1] and end > window[0]:
            return f"Nothing was sent: the run would touch the quiet window {_span(window)}."
    windows = union(spec.reservation.windows)
    if not windows or any(opens <= start and end <= closes for opens, closes in windows):
        return None
    if windows == (UNBOOKED,):
        return "Nothing was sent: no circuit is booked for this path, or none that is large enough."
    name = f"reservation {spec.reservation.id}" if spec.reservation.id else "the reservation"
    coming = [window for window in windows if window[1] > start]
    if not coming:
        return f"Nothing was sent: the last window of {name} ended at {iso_time(windows[-1][1])}."
    if coming[0][0] <= start:
        return f"Nothing was sent: {name} ends at {iso_time(coming[0][1])}, before the run would."
    return f"Nothing was sent: {name} is not open; its next window is {_span(coming[0])}."


def _span(window: Window) -> str:
    return f"from {iso_time(window[0])} to {iso_time(window[1])}"
