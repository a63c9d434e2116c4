"""Print docs/reference/result.md, made from the descriptions in the result's schema.

`make docs` runs this, and a test fails while the page is out of date.
"""

import json
from pathlib import Path

SCHEMA = json.loads((Path(__file__).parents[1] / "src/udpmon/schemas/result.json").read_text())

INTRODUCTION = """\
<!-- Made from src/udpmon/schemas/result.json by `make docs`. Edit the schema, not this page. -->
# The result

One run gives one JSON object, valid against [`result.json`](../../src/udpmon/schemas/result.json).
[How each figure is measured](measuring.md) has the definitions, and `tests/data/results/` has real
examples. `udpmon send` and `udpmon recv` give [the same form](send-and-recv.md), with fewer
figures.

- A key keeps one type, and a figure that is undefined is absent. Later releases may add keys.
- Rates are in bit/s. Any other unit is in the key's name, except that `jitter` is in milliseconds
  and an interval's `start` and `duration` are in seconds, as in perfSONAR's own results.
- Bulk data stands under keys named `json` or `histogram`, which OpenSearch stores but does not
  index.
"""
TYPE_NAMES = {"number": "float", "array": "list"}


def resolve(node):
    return SCHEMA["definitions"][node["$ref"].rpartition("/")[2]] if "$ref" in node else node


def is_bulk(node):
    """Whether this object only wraps bulk data in a key named json."""
    return list(node.get("properties", ())) == ["json"]


def contents(node, path):
    """The object that a key holds, or that each row of its list is, with its path; or None."""
    node = resolve(node)
    if is_bulk(node):
        return contents(node["properties"]["json"], f"{path}.json")
    node = resolve(node.get("items", node))
    return (node, path) if "properties" in node else None


def sections():
    """Each kind of object once, with the places where it stands, the outermost first."""
    found = {id(SCHEMA): (SCHEMA, [])}
    waiting = [(SCHEMA, "")]
    for holder, prefix in waiting:
        for key, value in own_keys(holder).items():
            inner = contents(value, prefix + key)
            if inner is None:
                continue
            node, path = inner
            if id(node) not in found:
                waiting.append((node, path + "."))
            found.setdefault(id(node), (node, []))[1].append(path)
    return found.values()


def own_keys(node):
    """An object's keys. Where it mostly repeats the top level, only the others."""
    keys = node["properties"]
    own = {key: value for key, value in keys.items() if SCHEMA["properties"].get(key) != value}
    return own if 0 < len(own) < len(keys) / 2 else keys


def row(key, node):
    node = resolve(node)
    kind = TYPE_NAMES.get(node["type"], node["type"])
    if "enum" in node and kind == "string":
        kind = ", ".join(f"`{choice}`" for choice in node["enum"])
    meaning = node.get("description") or resolve(node.get("items", {})).get("description", "")
    return f"| `{key}` | {kind} | {meaning} |"


def section(node, paths):
    own = own_keys(node)
    lines = ["## Top level", ""]
    if paths:
        lines = ["## " + ", ".join(f"`{path}`" for path in paths), "", node["description"], ""]
    repeated = [f"`{key}`" for key in node["properties"] if key not in own]
    if repeated:
        lines += [f"As at the top level: {', '.join(repeated)}.", ""]
    lines += ["| Key | Type | Meaning |", "|---|---|---|"]
    return "\n".join([*lines, *(row(key, value) for key, value in own.items())]) + "\n"


if __name__ == "__main__":
    print("\n".join([INTRODUCTION, *(section(*each) for each in sections())]), end="")
