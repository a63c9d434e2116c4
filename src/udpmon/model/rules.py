"""Keys that make no sense together."""

from __future__ import annotations

from udpmon.base.errors import InputError
from udpmon.base.jsonio import Json
from udpmon.model.procedure import Procedure, measurements
from udpmon.model.spec import MAX_FLOWS

# Every procedure takes these. To ask about any other key means loading them all, which is slow.
_USUAL = {
    *("schema", "source", "source-node", "dest", "dest-node", "ip-version", "ip-tos", "reverse"),
    *("single-ended", "single-ended-port", "data-port", "measurement", "station", "bandwidth"),
    *("packet-size", "duration", "interval", "loss-warn", "loss-fail", "reservation", "quiet"),
}
_EXCLUSIVE = (
    ("mode", "bandwidth", "a mode sets the rate"),
    ("mode", "spacing", "a mode sets the rate"),
    ("mode", "packet-size", "a mode sets the packet size"),
    ("bandwidth", "spacing", "each sets the rate"),
    ("spacing", "spacings", "put every spacing in the list"),
    ("packet-size", "packet-sizes", "put every size in the list"),
    ("count", "duration", "each sets the length of the run"),
    ("bidirectional", "reverse", "both directions are sent already"),
    ("bidirectional", "other-sources", "several stations send one way, to one receiver"),
    ("burst-size", "mode", "a mode's frames are evenly spaced"),
    ("burst-size", "parallel", "bursts measure the queue that one flow meets"),
    ("burst-size", "other-sources", "bursts measure the queue on one path"),
    ("burst-size", "bidirectional", "bursts measure the queue on one path"),
    ("burst-size", "disk", "a recording is evenly spaced"),
    ("count", "other-source-modes", "one count would end the modes at different times"),
    ("overload", "other-sources", "an overload tests the policer of one circuit"),
)
_NEEDS = (
    ("burst-gap", "burst-size"),
    ("station", "mode"),
    ("other-source-nodes", "other-sources"),
    ("other-source-modes", "other-sources"),
    ("other-source-modes", "mode"),
)


def check_combination(raw: Json, procedure: Procedure) -> None:
    """Raise InputError for the first clash in a spec that follows the schema."""
    used = {key for key, value in raw.items() if value is not False and value not in ("", [])}
    if raw.get("parallel") == 1:
        used.remove("parallel")
    for key in sorted(used - procedure.keys - _USUAL):
        takers = [each.name for each in measurements() if key in each.keys]
        if takers:
            raise InputError(
                f"{key} goes with measurement {' or '.join(takers)}, not with {procedure.name}"
            )
    for one, other, reason in _EXCLUSIVE:
        if one in used and other in used:
            raise InputError(f"give {one} or {other}, not both: {reason}")
    for key, needed in _NEEDS:
        if key in used and needed not in used:
            raise InputError(f"{key} has no meaning without {needed}")

    others = len(raw.get("other-sources", ()))
    for key in ("other-source-nodes", "other-source-modes"):
        if key in used and len(raw[key]) != others:
            raise InputError(f"{key} must list {others}: one for each of other-sources")
    paths = 2 if "bidirectional" in used else 1 + others
    flows = paths * int(raw.get("parallel", 1))
    if flows > MAX_FLOWS:
        raise InputError(
            f"{paths} senders make {flows} flows, and the most is {MAX_FLOWS}: lower parallel"
        )
