"""Converts between JSON and dataclasses, so that what crosses a border is checked there, once.

A field's key is its name with hyphens. A field that equals its default is not written, and a key
that no field has is ignored, so a later release can add keys. The annotations are read at run time:
a module of records must spell them as Python 3.8 does, with `Optional` and `List`.
"""

from __future__ import annotations

import dataclasses
import functools
import math
from typing import Any, Callable, Mapping, NamedTuple, TypeVar, Union, get_type_hints

from udpmon.base.errors import UdpmonError
from udpmon.base.jsonio import Json

T = TypeVar("T")
Encoders = Mapping[type, Callable[[Any], object]]


class FormatError(UdpmonError):
    """The JSON does not have the record's form. The message names the key."""


def inline(marker: str | None = None) -> Any:
    """A field whose record shares the keys of the outer one. It is None without the marker key."""
    return dataclasses.field(default=None, metadata={"inline": marker})


def opaque() -> Any:
    """A field that is written as {"json": value}, which OpenSearch stores and does not index."""
    return dataclasses.field(default=None, metadata={"opaque": True})


def always(default: object) -> Any:
    """A field that is written even when it equals its default."""
    return dataclasses.field(default=default, metadata={"always": True})


class _Field(NamedTuple):
    name: str
    key: str
    kind: Any
    default: object  # MISSING for a field that is required
    metadata: Mapping[str, Any]


@functools.lru_cache(maxsize=None)
def _fields(record: Any) -> list[_Field]:
    hints = get_type_hints(record)
    return [
        _Field(
            each.name,
            each.name.replace("_", "-"),
            hints[each.name],
            each.default_factory() if callable(each.default_factory) else each.default,
            each.metadata,
        )
        for each in dataclasses.fields(record)
    ]


def _parts(kind: Any) -> tuple[Any, Any]:
    """Of List[int], they are list and (int,). This is faster than typing's own functions."""
    return getattr(kind, "__origin__", None), getattr(kind, "__args__", ())


def read(record: type[T], value: object) -> T:
    """Raises FormatError unless the value has the record's form."""
    found: T = _read(record, value, "it")
    return found


def _read(kind: Any, value: Any, key: str) -> Any:
    if type(value) is kind and kind is not float:
        return value
    origin, inner = _parts(kind)
    if origin is Union:
        return None if value is None else _read(inner[0], value, key)
    if kind is Any or kind is object:
        return value
    # Some JSON tools write 5.0 for 5, and others 5 for 5.0.
    if kind in (int, float) and type(value) in (int, float) and abs(value) < 1e300:
        if kind is float or value == math.floor(value):
            return kind(value)
    elif origin is list and isinstance(value, list):
        return [_read(inner[0], item, key) for item in value]
    elif origin is tuple and isinstance(value, list) and len(value) == len(inner):
        return tuple(_read(each, item, key) for each, item in zip(inner, value))
    elif origin is dict and isinstance(value, dict):
        return {name: _read(inner[1], item, key) for name, item in value.items()}
    elif dataclasses.is_dataclass(kind) and isinstance(value, dict):
        return _read_record(kind, value)
    raise FormatError(f"{key} has a value of the wrong kind")


def _read_record(record: Any, value: Json) -> Any:
    found = {}
    for field in _fields(record):
        if "inline" in field.metadata:
            if field.metadata["inline"] in (None, *value):
                found[field.name] = _read(field.kind, value, field.key)
        elif field.key in value:
            found[field.name] = _read(field.kind, value[field.key], repr(field.key))
        elif field.default is dataclasses.MISSING:
            raise FormatError(f"{field.key!r} is missing")
    return record(**found)


def write(record: object, encoders: Encoders | None = None) -> Json:
    """`encoders` gives the JSON for values of the types that it names."""
    written: Json = {}
    for field in _fields(type(record)):  # type: ignore[arg-type]
        value = getattr(record, field.name)
        if value == field.default and "always" not in field.metadata:
            continue
        value = _write(field.kind, value, encoders or {})
        if "inline" in field.metadata:
            written.update(value)
        else:
            written[field.key] = {"json": value} if "opaque" in field.metadata else value
    return written


def _write(kind: Any, value: Any, encoders: Encoders) -> Any:
    if value is None or kind is int or kind is Any:
        return value
    if type(value) in encoders:
        return encoders[type(value)](value)
    origin, inner = _parts(kind)
    if origin is Union:
        return _write(inner[0], value, encoders)
    if origin is list:
        return [_write(inner[0], item, encoders) for item in value]
    if origin is tuple:
        return list(value)
    if dataclasses.is_dataclass(value):
        return write(value, encoders)
    # OpenSearch fixes a field's type by its first value, so a float must look like one.
    return float(value) if kind is float else value


class Event:
    """A JSON object whose "event" key says which record the rest of it is."""

    def __init__(self, value: Json) -> None:
        self.kind = str(value.get("event"))
        self._value = value

    def read(self, record: type[T]) -> T:
        return read(record, self._value)

    def onto(self, record: T) -> T:
        """A copy of the record, with the values that this event has for its fields."""
        return read(type(record), {**write(record), **self._value})
