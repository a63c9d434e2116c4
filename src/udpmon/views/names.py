"""Stations' names in place of their addresses. What is stored keeps the addresses."""

from __future__ import annotations

import re
from typing import Mapping

from udpmon.base.jsonio import Json, lookup

# A word that could be a host. One behind an option, or inside quotes, is part of a command.
_HOST = re.compile(r"(?P<option>--[\w-]+ )?(?<![^ ])(?P<host>[\w.:%-]*\w)(?=[.,:;]?(?: |$))")
_TABLES = ("paths", "flows", "segments")


def in_sentence(text: str, labels: Mapping[str, str]) -> str:
    """The address stays beside the name, since a sentence may be quoted to another network."""

    def name(found: re.Match[str]) -> str:
        host = found["host"]
        return f"{labels[host]} at {host}" if host in labels and not found["option"] else found[0]

    return _HOST.sub(name, text)


def shown(result: Json, labels: Mapping[str, str]) -> Json:
    """A copy of a result for people to read. `end` finds the names in it."""
    named = _with_labels(result, labels)
    for key in (key for key in _TABLES if "json" in result.get(key, ())):
        rows = [_with_labels(row, labels) for row in result[key]["json"]]
        named[key] = {**result[key], "json": rows}
    reasons = [in_sentence(each, labels) for each in lookup(result, "verdict.reasons") or ()]
    named["verdict"] = {**result["verdict"], "reasons": reasons}
    named["notes"] = [in_sentence(each, labels) for each in result.get("notes", ())]
    if "error" in result:
        named["error"] = in_sentence(result["error"], labels)
    return named


def _with_labels(part: Json, labels: Mapping[str, str]) -> Json:
    ends = [end for end in ("sender", "receiver") if part.get(end) in labels]
    return {**part, **{f"{end}-label": labels[part[end]] for end in ends}}


def end(part: Json, which: str) -> str:
    """The "sender" or the "receiver" of a result or of one of its rows, by name if it has one."""
    return str(part.get(f"{which}-label") or part.get(which, ""))
