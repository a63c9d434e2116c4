"""The gate before every archive: only valid results pass, with the schema's number types."""

from __future__ import annotations

from functools import lru_cache
from typing import Any, Sequence

import jsonschema

from udpmon.archive.errors import NotAResult
from udpmon.archive.runs import MICROSECONDS, start_us
from udpmon.base import jsonio, schema
from udpmon.base.jsonio import Json

_LARGEST_NUMBER = 2**63 - 1  # what OpenSearch's long holds
_LAST_START_US = 2**32 * MICROSECONDS
_NAME_LENGTHS = {"id": 128, "sender": 255, "receiver": 255, "series": 255}


def result_schema() -> Json:
    return schema.read("result")


def resolve(node: Json) -> Json:
    """The part of the result's schema that a node is or refers to."""
    if "$ref" in node:
        return resolve(result_schema()["definitions"][node["$ref"].rpartition("/")[2]])
    return node


def conform(result: Any) -> Json:
    """A validated copy of a result, in which each number has the schema's type.

    pScheduler may have turned 0.0 into 0, and this turns it back.
    """
    try:
        jsonio.dumps(result)
        typed: Json = _retype(result, result_schema())
        _validate(typed)
    except (ValueError, TypeError, RecursionError) as error:
        raise NotAResult(f"not a udpmon result: {error}") from None
    return typed


def _retype(value: Any, node: Json) -> Any:
    node = resolve(node)
    if isinstance(value, dict):
        known = node.get("properties", {})
        return {key: _retype(v, known[key]) if key in known else v for key, v in value.items()}
    if isinstance(value, (list, tuple)):
        if _is_bins(node):
            return _retype_bins(value, node["items"])
        return [_retype(item, node.get("items", {})) for item in value]
    if isinstance(value, bool) or not isinstance(value, (int, float)):
        return value
    if abs(value) > _LARGEST_NUMBER:
        raise ValueError("a number does not fit in 64 bits")
    if node.get("type") == "number":
        return float(value)
    return int(value) if node.get("type") == "integer" and value == int(value) else value


def _is_bins(node: Json) -> bool:
    """Whether the node is a list of bare numbers, which jsonschema is too slow to check."""
    return node.get("items") in ({"type": "number"}, {"type": "integer"})


def _retype_bins(values: Sequence[Any], item: Json) -> list[Any]:
    if not all(type(value) in (int, float) and abs(value) <= _LARGEST_NUMBER for value in values):
        raise ValueError("a list of numbers holds something else, or more than 64 bits")
    if item["type"] == "integer" and any(value % 1 for value in values):
        raise ValueError("a list of counts holds a fraction")
    return list(map(int if item["type"] == "integer" else float, values))


@lru_cache(maxsize=None)
def _validator() -> jsonschema.Draft7Validator:
    return jsonschema.Draft7Validator(_inlined(result_schema()))


def _inlined(node: Any) -> Any:
    """The schema with its references resolved, which makes validation much faster."""
    if not isinstance(node, dict):
        return node
    left_out = ("definitions", *(["items"] if _is_bins(node) else []))
    return {key: _inlined(value) for key, value in resolve(node).items() if key not in left_out}


def _validate(result: Json) -> None:
    fault = next(iter(_validator().iter_errors(result)), None)
    if fault is not None:
        place = ".".join(str(step) for step in fault.absolute_path) or "top level"
        raise ValueError(f"{place}: {fault.message[:200]}")
    for key, longest in _NAME_LENGTHS.items():
        if not 0 < len(result[key]) <= longest or not result[key].isprintable():
            raise ValueError(f"{key} must be 1 to {longest} printable characters")
    if not 0 < start_us(result) < _LAST_START_US:
        raise ValueError(f"start {result['start']} is not between 1970 and 2106")
