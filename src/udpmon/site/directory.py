"""The station list, kept up to date, and the names that it gives to hosts."""

from __future__ import annotations

import os
import threading
import time
from typing import NamedTuple

from udpmon.base.errors import InputError, UdpmonError, warn
from udpmon.base.hosts import canonical_host
from udpmon.network import stations
from udpmon.network.model import Mesh, Provider, Station
from udpmon.network.nsi import answers, reservations
from udpmon.network.nsi.client import Client

REREAD_S = 60.0
PROVIDER_WAIT_S = 2.0


class Circuits(NamedTuple):
    """The provider's last answer, if it has ever given one, and why there is no newer one."""

    answer: answers.Answer | None
    trouble: str | None = None


class Directory:
    """One reading of the list. ``fault`` says why a newer one could not replace it."""

    OPEN_ENDED = reservations.OPEN_ENDED  # for the pages, which must not show these as dates

    def __init__(
        self, mesh: Mesh | None = None, fault: str | None = None, circuits: Circuits | None = None
    ) -> None:
        self.mesh = mesh
        self.circuits = circuits
        self.fault = fault
        self.stations = mesh.stations if mesh else ()
        self.labels = {station.address: station.label for station in self.stations}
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
    """Reads the list again when it changes, so that a new observation is heeded at once.

    Its schedules and its provider's circuits change without it, so they are read every minute.
    """

    def __init__(self, path: str | None) -> None:
        self._path = path
        self._lock = threading.Lock()
        self._stamp, self._read_at = self._look(), time.monotonic()
        self._listed = _load(path) if path else None  # without the provider's circuits
        self._fault: str | None = None
        self._inquiry: _Inquiry | None = None
        self._inquire()
        self._join()

    def current(self) -> Directory:
        with self._lock:
            stamp = self._look()
            if self._path and (stamp != self._stamp or self._due()):
                self._stamp, self._read_at, self._fault = stamp, time.monotonic(), None
                try:
                    self._listed = _load(self._path)
                except InputError as error:
                    self._fault = str(error)
                self._inquire()
                self._join()
            elif self._inquiry and self._inquiry.heard is not self._joined:
                self._join()
            return self._directory

    def _due(self) -> bool:
        changeable = (
            self._fault or self._inquiry or (self._listed and self._listed.settings.schedules)
        )
        return bool(changeable) and time.monotonic() - self._read_at > REREAD_S

    def _inquire(self) -> None:
        provider = self._listed.settings.nsi if self._listed else None
        if not self._inquiry or self._inquiry.provider != provider:
            self._inquiry = _Inquiry(provider) if provider else None
        if self._inquiry:
            self._inquiry.renew()

    def _join(self) -> None:
        """Makes the directory from the list and from what the provider has said."""
        mesh = self._listed
        circuits = self._joined = self._inquiry.heard if self._inquiry else None
        if mesh and circuits:
            try:
                mesh = reservations.add(mesh, circuits.answer)
            except InputError as error:  # With them, the mesh is too large.
                mesh, circuits = reservations.add(mesh, None), Circuits(None, str(error))
        self._directory = Directory(mesh, self._fault, circuits)

    def _look(self) -> tuple[int, ...] | None:
        try:
            status = os.stat(self._path or "")
        except OSError:
            return None
        return status.st_ino, status.st_size, status.st_ctime_ns


class _Inquiry:
    """Asks the provider in a thread, so that a silent one holds up no page for long."""

    def __init__(self, provider: Provider) -> None:
        self.provider = provider
        self.heard = Circuits(answers.stored(provider), "the provider has not answered yet")
        self._thread = threading.Thread()

    def renew(self) -> None:
        if not self._thread.is_alive():
            self._thread = threading.Thread(target=self._ask, daemon=True)
            self._thread.start()
            self._thread.join(PROVIDER_WAIT_S)

    def _ask(self) -> None:
        try:
            self.heard = Circuits(answers.fresh(Client(self.provider)))
        except UdpmonError as error:
            self.heard = Circuits(self.heard.answer, str(error))


def _load(path: str) -> Mesh:
    mesh = stations.load(path)
    for note in mesh.notes:
        warn(f"{path}: {note}")
    return mesh
