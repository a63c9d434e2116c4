"""From a filled form to a spec. Hosts come from the station list, never from the form."""

from __future__ import annotations

import argparse
from functools import lru_cache
from typing import NamedTuple, Sequence

from werkzeug.datastructures import MultiDict

from udpmon.base import schema
from udpmon.base.errors import InputError
from udpmon.base.jsonio import Json
from udpmon.model.load import load
from udpmon.model.options import add_options, cli_to_spec
from udpmon.model.spec import Spec
from udpmon.network.model import Mesh, Station
from udpmon.network.restrictions import restricted

_FROM_THE_LIST = (
    "source",
    "source-node",
    "dest",
    "dest-node",
    "other-sources",
    "other-source-nodes",
)


class Field(NamedTuple):
    name: str  # the option, without its dashes
    is_switch: bool
    help: str
    choices: list[str]


@lru_cache(maxsize=None)
def field_groups() -> dict[str, list[Field]]:
    """The command line's options, under its headings, less those that name a host."""
    parser = argparse.ArgumentParser(add_help=False)
    add_options(parser)
    properties = schema.read("spec")["properties"]
    groups: dict[str, list[Field]] = {}
    for group in parser._action_groups:
        for action in group._group_actions:
            name = action.option_strings[-1][2:]
            if name not in _FROM_THE_LIST:
                choices = [str(choice) for choice in properties.get(name, {}).get("enum", ())]
                field = Field(name, action.nargs == 0, action.help or "", choices)
                groups.setdefault(str(group.title), []).append(field)
    return groups


def spec_from(form: MultiDict[str, str], mesh: Mesh, here: Station | None) -> Spec:
    """The checked spec. ``here`` is the station that must lead, if the test is run locally."""
    source, dest = (_station(mesh, form.get(end, "")) for end in ("source", "dest"))
    others = [_station(mesh, key) for key in form.getlist("other-sources")]
    if len({source, dest, *others}) != 2 + len(others):
        raise InputError("a station is named twice; choose different stations")
    given = cli_to_spec(_words(form))
    if here and here != source:
        if here != dest:
            raise InputError(f"this site runs tests from {here.name}; make it one of the two ends")
        source, dest = dest, source
        if not given.pop("reverse", False) and not given.get("bidirectional"):
            given["reverse"] = True
    sender, receiver = (dest, source) if given.get("reverse") else (source, dest)
    raw = {**mesh.settings.options, **given, **_hosts(source, dest, others, nodes=here is None)}
    if "mode" in raw and sender.code and not others:
        raw.setdefault("station", sender.code)
    return load(restricted(raw, [sender, *others], receiver))


def _station(mesh: Mesh, key: str) -> Station:
    for station in mesh.stations:
        if station.id == key:
            return station
    raise InputError("choose both ends from the list of stations")


def _words(form: MultiDict[str, str]) -> list[str]:
    words = []
    for fields in field_groups().values():
        for field in fields:
            value = form.get(field.name, "").strip()
            if value:
                words.append(f"--{field.name}" if field.is_switch else f"--{field.name}={value}")
    return words


def _hosts(source: Station, dest: Station, others: Sequence[Station], nodes: bool) -> Json:
    hosts: Json = {"source": source.address, "dest": dest.address}
    if others:
        hosts["other-sources"] = [station.address for station in others]
    if nodes:
        hosts.update({"source-node": source.node, "dest-node": dest.node})
        if others:
            hosts["other-source-nodes"] = [station.node for station in others]
    return hosts
