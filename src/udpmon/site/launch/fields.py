"""The fields of the advanced form, and which of them a fault belongs to."""

from __future__ import annotations

import argparse
import re
from functools import lru_cache
from typing import Callable, Mapping, NamedTuple

from udpmon.base import schema
from udpmon.base.errors import InputError
from udpmon.model.options import add_options

_FROM_THE_LIST = (
    "source",
    "source-node",
    "dest",
    "dest-node",
    "other-sources",
    "other-source-nodes",
)
# How a spec and the command line say a thing, and how the form does.
_WORDS = (
    (r", not P[0-9.DTHMS]+$", ""),
    (r"^other-sources goes", "further senders go"),
    (r"\bof other-sources\b", "of the further senders"),
    (r"\bother-sources\b", "further senders"),
    (r"\bdest to source\b", "the To station to the From station"),
)


class Field(NamedTuple):
    name: str  # the option, without its dashes
    is_switch: bool
    help: str
    choices: list[str]


class Fault(NamedTuple):
    text: str
    fields: tuple[str, ...] = ()  # those to mark


@lru_cache(maxsize=None)
def groups() -> dict[str, list[Field]]:
    """The command line's options, under its headings, less those that name a host."""
    parser = argparse.ArgumentParser(add_help=False)
    add_options(parser)
    properties = schema.read("spec")["properties"]
    found: dict[str, list[Field]] = {}
    for group in parser._action_groups:
        for action in group._group_actions:
            name = action.option_strings[-1][2:]
            if name not in _FROM_THE_LIST:
                choices = [str(choice) for choice in properties.get(name, {}).get("enum", ())]
                field = Field(name, action.nargs == 0, _reworded(action.help or ""), choices)
                found.setdefault(str(group.title), []).append(field)
    return found


def options() -> list[Field]:
    return [field for fields in groups().values() for field in fields]


def as_words(typed: Mapping[str, str]) -> list[str]:
    """The command line that these fields stand for."""
    return [
        f"--{field.name}" if field.is_switch else f"--{field.name}={typed[field.name]}"
        for field in options()
        if field.name in typed
    ]


def sift(
    typed: Mapping[str, str], check: Callable[[Mapping[str, str]], object]
) -> tuple[dict[str, str], list[Fault]]:
    """The sound fields, and the faults of the others.

    `check` raises only the first fault, so the fields to blame are left out and it is asked again.
    """

    def complaint(fields: Mapping[str, str]) -> str | None:
        try:
            check(fields)
        except InputError as error:
            return re.sub(r"^reservation\.", "reservation-", str(error).lstrip("-"))
        return None

    sound, faults = dict(typed), []
    while text := complaint(sound):
        subject = re.match(r"([a-z-]+)(?:: | (?=must ))", text)
        if subject and subject[1] in sound:
            blamed = [subject[1]]
            faults.append(Fault(_reworded(text[subject.end() :]), tuple(blamed)))
        else:
            causes = _named(text, sound) or [
                name for name in sound if complaint(_without(sound, [name])) != text
            ]
            # The measurement only decides what the other fields mean.
            blamed = [name for name in causes if name != "measurement"] or causes
            # A field that only lacks one which was left out has no fault of its own.
            if not _named(text, _without(typed, list(sound))):
                faults.append(Fault(_reworded(text), tuple(blamed)))
        if not blamed:
            break
        sound = _without(sound, blamed)
    return sound, faults


def _named(text: str, fields: Mapping[str, str]) -> list[str]:
    words = re.findall(r"[a-z]+(?:-[a-z]+)*", text)
    return [name for name in fields if name in words]


def _without(fields: Mapping[str, str], names: list[str]) -> dict[str, str]:
    return {name: value for name, value in fields.items() if name not in names}


def _reworded(text: str) -> str:
    for pattern, replacement in _WORDS:
        text = re.sub(pattern, replacement, text)
    return text
