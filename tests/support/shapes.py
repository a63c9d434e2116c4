"""Results of every shape that the schema allows, and real ones, for what shows results."""

import copy
import json
from pathlib import Path

from udpmon.archive.conform import resolve, result_schema

REAL = {
    path.stem: json.loads(path.read_text())
    for path in sorted((Path(__file__).parents[1] / "data" / "results").glob("*.json"))
}


def with_every_key(text="word", number=0.25, integer=3, flag=True, **keys):
    """A valid, meaningless result in which nothing is absent."""

    def filled(node):
        node = resolve(node)
        if "enum" in node:
            return node["enum"][0]
        if node["type"] == "object":
            return {key: filled(inner) for key, inner in node.get("properties", {}).items()}
        if node["type"] == "array":
            return [filled(node["items"]) for _ in range(2)]
        if "pattern" in node:
            return "2026-01-31T12:00:00Z"
        return {"string": text, "number": number, "integer": integer, "boolean": flag}[node["type"]]

    return {**filled(result_schema()), **keys}


def each_key_absent(result):
    """Copies of the result, each less one key."""

    def places(value, above):
        inner = {0: value[0]} if isinstance(value, list) and value else value
        for key in inner if isinstance(inner, dict) else ():
            if isinstance(value, dict):
                yield (*above, key)
            yield from places(inner[key], (*above, key))

    for *above, key in places(result, ()):
        holder = lacking = copy.deepcopy(result)
        for step in above:
            holder = holder[step]
        del holder[key]
        yield lacking
