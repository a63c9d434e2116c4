"""The option --stations, with which a command takes and shows stations' names and codes."""

from __future__ import annotations

import argparse
import os
from typing import TYPE_CHECKING

from udpmon.base.errors import InputError, quoted, warn
from udpmon.base.jsonio import Json

if TYPE_CHECKING:
    from udpmon.network.model import Mesh


def add_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--stations", metavar="LIST", help="a station list, to take and show names and codes"
    )


class Names:
    """Without a list, it changes nothing."""

    def __init__(self, mesh: Mesh | None) -> None:
        self.mesh = mesh
        self.labels = {each.address: each.label for each in mesh.stations} if mesh else {}

    @classmethod
    def of(cls, path: str | os.PathLike[str] | None, to_send: bool = False) -> Names:
        """`to_send` also reads the list's schedules and circuits, which say when tests may run."""
        if path is None:
            return cls(None)
        from udpmon.network import stations  # Most commands start faster without YAML.

        if not to_send:
            return cls(stations.load_names(path))
        mesh = stations.load(path, with_paths=False, with_circuits=True)
        for note in mesh.notes:
            warn(f"{os.fspath(path)}: {note}")
        return cls(mesh)

    def address(self, word: str) -> str:
        """Of the station that is meant. A host that the list lacks is left as it is."""
        station = self.mesh and (self.mesh.find(word) or self.mesh.station(word))
        if station:
            return station.address
        if self.mesh and not set(word) & set(".:") and word != "localhost":
            from udpmon.network.reading.listing import suggestion

            known = [each.name for each in self.mesh.stations]
            raise InputError(f"no station is called {quoted(word)}; {suggestion(word, known)}")
        return word

    def resolved(self, raw: Json) -> Json:
        """A typed spec with the stations' addresses, and within what the list allows them."""
        if self.mesh is None:
            return raw
        from udpmon.network.restrictions import within_list

        hosts: Json = {key: self.address(raw[key]) for key in ("source", "dest") if key in raw}
        if "other-sources" in raw:
            hosts["other-sources"] = list(map(self.address, raw["other-sources"]))
        return within_list({**raw, **hosts}, self.mesh)

    def shown(self, result: Json) -> Json:
        from udpmon.views import names

        return names.shown(result, self.labels) if self.labels else result
