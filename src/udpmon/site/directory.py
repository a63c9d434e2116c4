"""The station list, kept up to date, and the names that it gives to hosts."""

from __future__ import annotations

import os
import threading

from udpmon.base.errors import InputError, warn
from udpmon.base.hosts import canonical_host
from udpmon.network import stations
from udpmon.network.model import Mesh, Station


class Directory:
    """One reading of the list. ``fault`` says why a newer one could not replace it."""

    def __init__(self, mesh: Mesh | None = None, fault: str | None = None) -> None:
        self.mesh = mesh
        self.fault = fault
        self.stations = mesh.stations if mesh else ()
        self._by_address = {station.address: station for station in self.stations}

    def name(self, address: str) -> str:
        """The name of the station with this data address, or else the address itself.

        A station's management address is another path, so it does not get the name.
        """
        station = self._by_address.get(address)
        return station.name if station else address

    def find(self, word: str) -> Station | None:
        """The station with this id, name, code or data address."""
        return self.mesh.find(word) if self.mesh else None

    def address(self, word: str) -> str:
        """How results spell the host that a link or a filter names."""
        try:
            word = canonical_host(word)
        except InputError:
            word = word.strip()
        station = self.find(word) if word else None
        return station.address if station else word


class Watcher:
    """Reads the list again when it changes, so that a new observation is heeded at once."""

    def __init__(self, path: str | None) -> None:
        self._path = path
        self._lock = threading.Lock()
        self._stamp = self._look()
        self._directory = Directory(_load(path) if path else None)

    def current(self) -> Directory:
        with self._lock:
            stamp = self._look()
            if self._path and stamp != self._stamp:
                self._stamp = stamp
                try:
                    self._directory = Directory(_load(self._path))
                except InputError as error:
                    self._directory = Directory(self._directory.mesh, str(error))
            return self._directory

    def _look(self) -> tuple[int, ...] | None:
        try:
            status = os.stat(self._path or "")
        except OSError:
            return None
        return status.st_ino, status.st_size, status.st_ctime_ns


def _load(path: str) -> Mesh:
    mesh = stations.load(path)
    for note in mesh.notes:
        warn(f"{path}: {note}")
    return mesh
