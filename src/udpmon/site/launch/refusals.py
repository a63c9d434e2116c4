"""Tests that a host would not or could not begin."""

from __future__ import annotations

import re

from udpmon.base.jsonio import Json, lookup
from udpmon.network.model import Mesh

_DECLINED = {"held", "outside-window", "receiver-observing", "misfit", "policy-refused"}
# These are also the codes of a host that dies during the run.
_FAILED = {"end-failed", "both-failed", "not-run", "stopped-at-once"}


def of_result(result: Json) -> str | None:
    """Why the run did not begin, if it did not. A path that is found dead is a result."""
    codes = set(lookup(result, "verdict.codes") or ())
    parts = (result, *(lookup(result, "paths.json") or ()))
    if not codes or codes - _DECLINED - _FAILED or any("packets" in part for part in parts):
        return None
    if codes <= _FAILED and any("route" in part for part in parts):  # The sender got through.
        return None
    return " ".join(dict.fromkeys(result["verdict"]["reasons"]))


def with_names(message: str, mesh: Mesh) -> str:
    """Hosts speak of addresses, and their advice must be copied as it is, so the names follow."""
    words = {word.strip(".:") for word in re.findall(r"[\w.:\[\]-]+", message)}
    names = []
    for station in mesh.stations:
        said = sorted(words & {station.node, station.host, station.address})
        names += [f"{station.name} is {' and '.join(said)}."] if said else []
    return "\n".join([message.rstrip(".") + ".", " ".join(names)]) if names else message
