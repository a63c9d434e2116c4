"""Reading YAML that a person typed: station lists and the site's configuration.

The result is a tree of nodes and not Python objects. That keeps line numbers and repeated keys,
and lets a reader take a station code such as ``No`` as a word. No message quotes the text, which
may hold a password.
"""

from __future__ import annotations

import re

import yaml

from udpmon.base.errors import InputError
from udpmon.base.textfile import MAX_BYTES

# These limits count an alias as everything that it stands for.
MOST_VALUES = 100_000
MOST_CHARACTERS = MAX_BYTES
MOST_DEPTH = 16

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_NULLS = ("", "~", "null", "Null", "NULL")
# Advice for the commonest mistakes, by a part of the parser's complaint.
_ADVICE = {
    "mapping values": "check the indentation, and put quotes round a value that has ': ' in it",
    "expected ':'": "write 'key: value', with a space after the colon",
    "expected key": "check the indentation",
    "block end": "check the indentation",
    "end of stream": "a quote is never closed",
    "cannot start any token": "put quotes round a value that starts with a symbol",
}


def compose(text: str) -> yaml.Node:
    """The root of the one document in the text."""
    # Pasted text often has no-break spaces in its indentation or after a colon.
    text = re.sub("(?m)(^|:)([ \u00a0]+)", lambda found: found[1] + " " * len(found[2]), text)
    try:
        _check_size(text)
        documents = [node for node in yaml.compose_all(text, Loader=_LOADER) if node.value]
    except yaml.YAMLError as error:
        raise InputError(_explain(error, text)) from None
    if not documents:
        raise InputError("is empty, but for comments")
    if len(documents) > 1:
        raise InputError(f"has {len(documents)} YAML documents; remove the '---' between them")
    root: yaml.Node = documents[0]
    return root


def where(part: yaml.Node | yaml.Event) -> str:
    return f"line {part.start_mark.line + 1}" if part.start_mark else "the file"


def is_null(node: yaml.Node) -> bool:
    return isinstance(node, yaml.ScalarNode) and not node.style and node.value in _NULLS


def _explain(error: yaml.YAMLError, text: str) -> str:
    """The place and cause of a syntax error, with advice where the cause is a common one."""
    if not isinstance(error, yaml.MarkedYAMLError) or not error.problem_mark:
        return f"this is not valid YAML: {str(error).splitlines()[0]}"
    problem, line = error.problem or "", error.problem_mark.line
    # The parser notices an open quote or bracket, or a missing colon, only on a later line.
    if error.context_mark and "block" not in (error.context or ""):
        line = error.context_mark.line
    if any("\t" in each for each in text.split("\n")[line : error.problem_mark.line + 1]):
        advice = "use spaces, not tabs"
    else:
        advice = next((words for part, words in _ADVICE.items() if part in problem), "")
    return f"line {line + 1}: this is not valid YAML: {problem}" + (f"; {advice}" if advice else "")


def _check_size(text: str) -> None:
    """Measure the document as if its aliases were written out, without writing them out."""
    values = characters = 0
    anchored: dict[str, tuple[int, int]] = {}  # The values and characters that each anchor names.
    opened: list[
        tuple[str | None, int, int]
    ] = []  # Each open list or mapping, and the counts then.
    for event in yaml.parse(text, Loader=_LOADER):
        fault = None
        if isinstance(event, yaml.ScalarEvent):
            values, characters = values + 1, characters + len(event.value)
            anchored[event.anchor or ""] = (1, len(event.value))
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, values, characters))
            values += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, values_before, characters_before = opened.pop()
            anchored[anchor or ""] = (values - values_before, characters - characters_before)
        elif isinstance(event, yaml.AliasEvent) and event.anchor in anchored:
            values += anchored[event.anchor][0]
            characters += anchored[event.anchor][1]
        elif isinstance(event, yaml.AliasEvent):
            fault = "this alias names no complete anchor above it; quote a value that starts with *"
        if len(opened) > MOST_DEPTH:
            fault = f"this is nested more than {MOST_DEPTH} levels deep"
        if values > MOST_VALUES or characters > MOST_CHARACTERS:
            fault = (
                f"with its aliases written out, the file has over {MOST_VALUES:,} keys and values"
                f" or {MOST_CHARACTERS // 2**20} MiB of text; remove what is not needed"
            )
        if fault:
            raise InputError(f"{where(event)}: {fault}")
