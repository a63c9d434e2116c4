"""Finished runs on their way into the archive.

Each is put on disk first, so that neither a slow archive nor a kill can lose it. What is left there
is stored by the next round into that archive.
"""

from __future__ import annotations

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from udpmon.archive import Archive, ArchiveError, RunRefused
from udpmon.base import jsonio
from udpmon.base.errors import warn
from udpmon.base.jsonio import Json
from udpmon.base.outputfile import OutputFile


def _state_folder() -> Path:
    home = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")
    return Path(os.environ.get("STATE_DIRECTORY") or os.path.join(home, "udpmon"))


class Spool:
    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self.folder = _state_folder() / "unstored" / _digest(archive.location)
        self.unstored: list[Json] = []
        self.fault: str | None = None  # why the archive took no more
        self.refused = 0
        with suppress(OSError):
            self.folder.mkdir(parents=True, exist_ok=True)
        self._usable = os.access(self.folder, os.W_OK)
        if not self._usable:
            warn(f"cannot write {self.folder}, so a run that the archive does not take is lost")
        for path in sorted(self.folder.glob("*.json")) if self._usable else ():
            self._recover(path)

    def write(self, result: Json) -> None:
        """This is quick, and any thread may call it."""
        if self._usable:
            OutputFile(str(self._path(result))).replace([jsonio.dumps(result)])

    def store(self, result: Json) -> None:
        """Once the archive has failed, it is not waited for again until `retry`."""
        try:
            if self.fault is None:
                self._archive.store(result)
        except RunRefused as error:
            self.refused += 1
            self._set_aside(self._path(result), error)
            return
        except ArchiveError as error:
            self.fault = str(error)
        if self.fault is not None:
            self.unstored.append(result)
        elif self._usable:
            self._path(result).unlink(missing_ok=True)

    def retry(self) -> None:
        waiting, self.unstored, self.fault = self.unstored, [], None
        for result in waiting:
            self.store(result)

    def _recover(self, path: Path) -> None:
        try:
            result = jsonio.loads(path.read_bytes())
            if self._path(result) == path:
                self.unstored.append(result)
        except (OSError, ValueError, LookupError, TypeError) as error:
            self._set_aside(path, error)

    def _set_aside(self, path: Path, error: Exception) -> None:
        aside = path.with_suffix(".refused")
        with suppress(OSError):
            path.replace(aside)
        warn(f"the run in {aside} cannot be stored: {error}")

    def _path(self, result: Json) -> Path:
        # The id is another host's text, so it does not choose the name.
        return self.folder / f"{_digest(str(result['id']))}.json"


def _digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:16]
