"""Reading the small JSON files that an operator writes."""

from __future__ import annotations

import json
import os
import stat
from typing import Any

from udpmon.base.jsonio import Json

_MAX_BYTES = 1 << 20


def read_json(path: str) -> Any:
    """The file's value, less the keys that start with '#', which are comments in perfSONAR.

    Raises OSError or ValueError, and never waits.
    """
    with open(path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK)) as file:
        status = os.fstat(file.fileno())
        if not stat.S_ISREG(status.st_mode) or status.st_size > _MAX_BYTES:
            raise ValueError("it is not a plain file of at most 1 MiB")
        data = file.read()
    try:
        return json.loads(data, object_pairs_hook=_without_comments)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise ValueError(f"it is not JSON at {place} ({error.msg})") from None
    except UnicodeDecodeError:
        raise ValueError("it is not UTF-8 text") from None
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def _without_comments(pairs: list[tuple[str, Any]]) -> Json:
    kept: Json = {}
    for key, value in pairs:
        # Letting the last one win would quietly drop a cap, or the peers trusted before.
        if key in kept:
            raise ValueError(f"it has the key {key!a} twice; merge the two")
        if not key.startswith("#"):
            kept[key] = value
    return kept
