"""The YAML form of a station list."""

from __future__ import annotations

from typing import Collection, Iterator

import yaml

from udpmon.base.errors import InputError, quoted
from udpmon.base.yamlfile import compose, is_null, where
from udpmon.network.reading.listing import (
    LIST_KEYS,
    NSI_KEYS,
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


def read(text: str) -> Listing:
    root = compose(text)
    listing = Listing(Entry("the settings"))
    for key, node in _pairs(root, (*SETTINGS, "nsi", "stations")):
        if key == "stations":
            listing.stations = [_station(item) for item in _items(node)]
        elif key == "nsi":
            for part, value in _pairs(node, NSI_KEYS):
                _put(listing.settings, f"nsi-{part}", value)
        else:
            _put(listing.settings, key, node)
    return listing


def _station(node: yaml.Node) -> Entry:
    station = Entry(where(node))
    for key, value in _pairs(node, (*STATION_KEYS, "reservations", "observing")):
        if key == "reservations":
            station.reservations = [_entry(item, RESERVATION_KEYS) for item in _items(value)]
        elif key == "observing":
            station.observing = [_entry(item, OBSERVING_KEYS) for item in _items(value)]
        else:
            _put(station, key, value)
    return station


def _entry(node: yaml.Node, keys: Collection[str]) -> Entry:
    entry = Entry(where(node))
    for key, value in _pairs(node, keys):
        _put(entry, key, value)
    return entry


def _put(entry: Entry, key: str, node: yaml.Node) -> None:
    parts = _items(node) if key in LIST_KEYS else [node]
    if not all(isinstance(part, yaml.ScalarNode) for part in parts):
        raise InputError(f"{where(node)}: {key} takes plain text here, not a list or keys")
    text = clean("\n".join(part.value for part in parts if not is_null(part)))
    if text:
        entry.put(key, Value(text, f"{where(node)}, {key}"))


def _pairs(
    node: yaml.Node, known: Collection[str], merged: bool = False
) -> Iterator[tuple[str, yaml.Node]]:
    """The known keys of a mapping with their values, including those that '<<' merges in."""
    if not isinstance(node, yaml.MappingNode):
        raise InputError(f"{where(node)}: expected 'key: value' with keys of {', '.join(known)}")
    own: dict[str, yaml.Node] = {}
    inherited: dict[str, yaml.Node] = {}
    for key_node, value in node.value:
        written = key_node.value if isinstance(key_node, yaml.ScalarNode) else ""
        key = key_of(written)
        if written == "<<":
            if merged:
                raise InputError(f"{where(key_node)}: '<<' may not lead to another '<<'")
            for base in reversed(_items(value)):
                inherited.update(_pairs(base, known, merged=True))
        elif key in own:
            raise InputError(f"{where(key_node)}: {key} is given twice; keep one")
        elif key in known:
            own[key] = value
        elif key != "notes":
            raise InputError(
                f"{where(key_node)}: the key {quoted(written)} is unknown here; "
                f"{suggestion(key, known)} (anything else can go under 'notes')"
            )
    yield from {**inherited, **own}.items()


def _items(node: yaml.Node) -> list[yaml.Node]:
    """A list; one item alone may go without the dash."""
    items = node.value if isinstance(node, yaml.SequenceNode) else [node]
    return [item for item in items if not is_null(item)]
