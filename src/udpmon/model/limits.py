"""The limits on a new spec. A spec that is read from a stored result is not held to them."""

from __future__ import annotations

from udpmon.base.errors import InputError
from udpmon.base.hosts import refuse_link_local
from udpmon.base.jsonio import lookup
from udpmon.base.units import SMALLEST_RATIO
from udpmon.base.windows import MOST_WINDOWS

_HOST_KEYS = ("source", "source-node", "dest", "dest-node", "other-sources", "other-source-nodes")


def check_limits(raw: object) -> None:
    """Refuse what is too large, too small or of no use. This is quick, and is done first."""
    if not isinstance(raw, dict):
        return
    for key in ("quiet", "reservation.windows"):
        count = _count_items(lookup(raw, key))
        if count > MOST_WINDOWS:
            raise InputError(
                f"{key} has {count:,} windows, and the most is {MOST_WINDOWS:,};"
                " remove those that are past or far off"
            )
    for key, value in raw.items():
        if isinstance(value, list) and len(value) > MOST_WINDOWS:
            raise InputError(f"{key} lists {len(value):,} items, far more than any key takes")
    for key in _HOST_KEYS:
        for host in raw[key] if isinstance(raw.get(key), list) else [raw.get(key)]:
            if isinstance(host, str):
                refuse_link_local(host)
    for key in ("loss-warn", "loss-fail"):
        ratio = raw.get(key)
        if isinstance(ratio, float) and 0 < ratio < SMALLEST_RATIO:
            raise InputError(f"{key}: {ratio} is too small; give 0, or {SMALLEST_RATIO:g} or more")


def _count_items(value: object) -> int:
    """The items of a list, of a comma-separated string, or of a list of such strings."""
    items = value if isinstance(value, list) else [value]
    return sum(item.strip(", ").count(",") + 1 if isinstance(item, str) else 1 for item in items)
