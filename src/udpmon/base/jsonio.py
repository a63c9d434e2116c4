"""Strict JSON, and the one spelling of UTC times."""

from __future__ import annotations

import json
import time
from typing import Any, Dict, NoReturn

Json = Dict[str, Any]


def dumps(value: Any, indent: int | None = None) -> str:
    """ASCII JSON, safe in any locale. NaN is an error, because it makes a pScheduler run hang."""
    return json.dumps(value, allow_nan=False, indent=indent)


def loads(text: str | bytes) -> Any:
    """Parse JSON. Invalid text, NaN and very deep nesting raise ValueError."""
    try:
        return json.loads(text, parse_constant=_refuse_constant)
    except RecursionError:
        raise ValueError("nested too deeply") from None


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON number")


def utc(unix: float) -> str:
    """Unix seconds as 2026-01-31T12:00:00.000Z, which sorts as text."""
    seconds, milliseconds = divmod(round(unix * 1000), 1000)
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(seconds)) + f".{milliseconds:03d}Z"


def lookup(source: Json, path: str) -> Any:
    """The value at a dotted path, or None."""
    value: Any = source
    for key in path.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return value
