"""The YAML form of a station list.

It is read as a tree of nodes, never as objects: that keeps line numbers, shows repeated keys,
and leaves Noto's code ``No`` a word.
"""

from __future__ import annotations

from typing import Collection, Iterator

import yaml

from udpmon.base.errors import InputError
from udpmon.network.reading.listing import (
    LIST_KEYS,
    OBSERVING_KEYS,
    RESERVATION_KEYS,
    SETTINGS,
    STATION_KEYS,
    Entry,
    Listing,
    Value,
    clean,
    key_of,
    suggestion,
)

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_NULLS = ("", "~", "null", "Null", "NULL")
_DEEPEST = 16


def read(text: str) -> Listing:
    root = _compose(text)
    listing = Listing(Entry("the settings"))
    for key, node in _pairs(root, (*SETTINGS, "stations")):
        if key == "stations":
            listing.stations = [_station(item) for item in _items(node)]
        else:
            _put(listing.settings, key, node)
    return listing


def _compose(text: str) -> yaml.Node:
    try:
        # The C composer recurses without a limit, so the depth is measured first.
        depth = 0
        for event in yaml.parse(text, Loader=_LOADER):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > _DEEPEST:
                raise InputError("this is nested far more deeply than a station list")
        documents = [node for node in yaml.compose_all(text, Loader=_LOADER) if node.value]
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f"line {mark.line + 1}: " if mark else ""
        problem = getattr(error, "problem", None) or str(error).splitlines()[0]
        tab = mark and "\t" in text.split("\n")[min(mark.line, text.count("\n"))]
        hint = "; use spaces, not tabs" if tab else ""
        raise InputError(f"{place}this is not valid YAML: {problem}{hint}") from None
    if len(documents) != 1:
        raise InputError(f"the file has {len(documents)} YAML documents; a station list is one")
    root: yaml.Node = documents[0]
    return root


def _station(node: yaml.Node) -> Entry:
    station = Entry(_where(node))
    for key, value in _pairs(node, (*STATION_KEYS, "reservations", "observing")):
        if key == "reservations":
            station.reservations = [_entry(item, RESERVATION_KEYS) for item in _items(value)]
        elif key == "observing":
            station.observing = [_entry(item, OBSERVING_KEYS) for item in _items(value)]
        else:
            _put(station, key, value)
    return station


def _entry(node: yaml.Node, keys: Collection[str]) -> Entry:
    entry = Entry(_where(node))
    for key, value in _pairs(node, keys):
        _put(entry, key, value)
    return entry


def _put(entry: Entry, key: str, node: yaml.Node) -> None:
    parts = _items(node) if key in LIST_KEYS else [node]
    if not all(isinstance(part, yaml.ScalarNode) for part in parts):
        raise InputError(f"{_where(node)}: {key} takes plain text here, not a list or keys")
    text = clean("\n".join(part.value for part in parts if not _is_null(part)))
    if text:
        entry.values[key] = Value(text, f"{_where(node)}, {key}")


def _pairs(
    node: yaml.Node, known: Collection[str], merged: bool = False
) -> Iterator[tuple[str, yaml.Node]]:
    if not isinstance(node, yaml.MappingNode):
        raise InputError(f"{_where(node)}: expected 'key: value' with keys of {', '.join(known)}")
    own: dict[str, yaml.Node] = {}
    inherited: dict[str, yaml.Node] = {}
    for key_node, value in node.value:
        written = key_node.value if isinstance(key_node, yaml.ScalarNode) else ""
        key = key_of(written)
        if written == "<<":
            if merged:
                raise InputError(f"{_where(key_node)}: '<<' may not lead to another '<<'")
            for base in reversed(_items(value)):
                inherited.update(_pairs(base, known, merged=True))
        elif key in own:
            raise InputError(f"{_where(key_node)}: {key} is given twice; keep one")
        elif key in known:
            own[key] = value
        elif key != "notes":
            hint = suggestion(key, known)
            raise InputError(f"{_where(key_node)}: the key {written!r} is unknown here; {hint}")
    yield from {**inherited, **own}.items()


def _items(node: yaml.Node) -> list[yaml.Node]:
    """A list; one item alone may go without the dash."""
    items = node.value if isinstance(node, yaml.SequenceNode) else [node]
    return [item for item in items if not _is_null(item)]


def _is_null(node: yaml.Node) -> bool:
    return isinstance(node, yaml.ScalarNode) and not node.style and node.value in _NULLS


def _where(node: yaml.Node) -> str:
    return f"line {node.start_mark.line + 1}"
