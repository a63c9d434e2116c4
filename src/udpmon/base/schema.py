"""The packaged JSON Schemas, and one readable message for what breaks one."""

from __future__ import annotations

import functools
import json
import os
from itertools import islice
from typing import TYPE_CHECKING, Any

from udpmon.base.errors import InputError
from udpmon.base.jsonio import Json

if TYPE_CHECKING:
    from jsonschema import ValidationError

_MOST_ERRORS = 100
_TYPE_NAMES = {
    "array": "a list",
    "boolean": "true or false",
    "integer": "a whole number",
    "number": "a number",
    "object": "an object",
    "string": "a string",
}
_BOUNDS = {
    "minimum": "must be at least {}",
    "exclusiveMinimum": "must be above {}",
    "maximum": "must be at most {}",
    "minItems": "must list at least {}",
    "maxItems": "must list at most {}",
    "maxLength": "must have at most {} characters",
}


@functools.lru_cache(maxsize=None)
def read(name: str) -> Json:
    path = os.path.join(os.path.dirname(os.path.dirname(__file__)), "schemas", f"{name}.json")
    with open(path, encoding="utf-8") as file:
        schema: Json = json.load(file)
    return schema


def check(name: str, value: Any, whole: str | None = None) -> None:
    """Raise InputError unless the value, which messages call ``whole``, follows the schema."""
    from jsonschema import Draft7Validator

    errors = Draft7Validator(read(name)).iter_errors(value)
    # Report a newer schema first and an unknown key next, because each can cause other errors.
    first = min(islice(errors, _MOST_ERRORS), key=_urgency, default=None)
    if first:
        raise InputError(_explain(first, whole or f"the {name}"))


def _urgency(error: ValidationError) -> tuple[bool, bool, str]:
    path = list(error.absolute_path)
    return path != ["schema"], error.validator != "additionalProperties", str(path)


def _explain(error: ValidationError, whole: str) -> str:
    where = ".".join(part for part in error.absolute_path if isinstance(part, str)) or whole
    rule, limit = str(error.validator), error.validator_value
    instance: Any = error.instance
    schema: Any = error.schema
    found = json.dumps(instance, default=str)
    found = found if len(found) <= 60 else found[:57] + "..."
    if instance is None and error.absolute_path:
        return f"{where} has no value; give one, or remove the key"
    if where == "schema" and type(instance) is int:
        known = " or ".join(map(str, schema.get("enum", [1])))
        return f"schema {found} is not known: this version of udpmon reads schema {known}"
    if rule == "additionalProperties":
        return _unknown_key(where, instance, schema["properties"])
    if rule == "required" and isinstance(limit, list):
        return f"{where} needs {next(key for key in limit if key not in instance)!a}"
    if rule == "type":
        types = limit if isinstance(limit, list) else [limit]
        return f"{where} must be {' or '.join(_TYPE_NAMES[name] for name in types)}, not {found}"
    if rule == "enum" and isinstance(limit, list):
        return f"{where} must be one of {', '.join(map(str, limit))}, not {found}"
    if rule in _BOUNDS:
        return f"{where} {_BOUNDS[rule].format(limit)}, not {found}"
    return f"{where}: {error.message}"


def _unknown_key(where: str, instance: Json, known: Json) -> str:
    import difflib

    key = next(str(key) for key in instance if key not in known)
    close = difflib.get_close_matches(key[:60].lower(), known, n=1)
    hint = f"did you mean {close[0]!a}?" if close else f"the keys are {', '.join(known)}"
    return f"{where} has an unknown key {key[:60]!a}: {hint}"
