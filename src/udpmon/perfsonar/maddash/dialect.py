"""YAML that MaDDash can read.

Its parser, JYaml, stops at what PyYAML writes: a list that is not indented, or a key on the
line of its dash. This is the style of pSConfig's own agent.
"""

from __future__ import annotations

from typing import Any, Iterator

from udpmon.base.jsonio import Json


def dumps(document: Json) -> str:
    return "".join(f"{line}\n" for line in _lines(document, ""))


def _lines(node: Any, indent: str) -> Iterator[str]:
    if isinstance(node, dict):
        items = [(f"{indent}{key}:", value) for key, value in node.items()]
    else:
        items = [(f"{indent}-", value) for value in node]
    for lead, value in items:
        if isinstance(value, (dict, list)):
            yield lead
            yield from _lines(value, indent + "  ")
        else:
            yield f"{lead} {_scalar(value)}"


def _scalar(value: object) -> str:
    if not isinstance(value, str):
        return str(value)
    # No name has a double quote or a backslash, so nothing needs an escape.
    return f'"{value}"' if "'" in value else f"'{value}'"
