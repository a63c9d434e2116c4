"""Reading the JSON files that an operator writes: the policy, the hold and archives.json."""

from __future__ import annotations

import json
import os
import stat
from typing import Any, NamedTuple

from udpmon.base.errors import quoted
from udpmon.base.jsonio import Json

MAX_BYTES = 2**20


class Document(NamedTuple):
    value: Any  # Keys that start with '#' are comments in perfSONAR, and are left out.
    repeated_keys: list[str]  # Keys that one object has more than once. The last value is kept.


def read(path: str, *, allow_pipe: bool = False) -> Document:
    """Raises OSError or ValueError. It never waits for a writer, unless ``allow_pipe`` is set."""
    extra_flags = 0 if allow_pipe else os.O_NONBLOCK
    with open(path, "rb", opener=lambda name, flags: os.open(name, flags | extra_flags)) as file:
        usable = allow_pipe or stat.S_ISREG(os.fstat(file.fileno()).st_mode)
        data = file.read(MAX_BYTES + 1) if usable else b""
    if not usable or len(data) > MAX_BYTES:
        raise ValueError("it is not a plain file of at most 1 MiB")
    return _parse(data)


def read_strictly(path: str) -> Any:
    """The value of a file in which a repeated key is an error, because it could drop a limit."""
    value, repeated_keys = read(path)
    if repeated_keys:
        raise ValueError(f"it has the key {quoted(repeated_keys[0])} twice; merge the two")
    return value


def _parse(data: bytes) -> Document:
    repeated_keys = []

    def build_object(pairs: list[tuple[str, Any]]) -> Json:
        kept: Json = {}
        for key, value in pairs:
            if key in kept:
                repeated_keys.append(key)
            if not key.startswith("#"):
                kept[key] = value
        return kept

    try:
        return Document(json.loads(data, object_pairs_hook=build_object), repeated_keys)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise ValueError(f"it is not JSON at {place} ({error.msg}){_advice(error)}") from None
    except UnicodeDecodeError:
        raise ValueError("it is not UTF-8 text; save it as UTF-8") from None
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def _advice(error: json.JSONDecodeError) -> str:
    """The fix for the commonest mistakes, which the parser's own message does not name."""
    before, after = error.doc[: error.pos].strip(), error.doc[error.pos :].strip()
    if not before and not after:
        return "; it is empty, so write {}"
    if after.startswith(("#", "//", "/*")):
        return '; write a comment as a key that starts with "#"'
    if before.endswith(",") and after.startswith(("]", "}")):
        return "; remove the comma before that"
    return ""
