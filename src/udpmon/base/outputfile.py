"""A file that a long run writes, and that is whole at every moment."""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from typing import Iterable, Sequence

from udpmon.base.errors import InputError


class OutputFile:
    def __init__(self, path: str) -> None:
        """Refuses now a path that would fail when the run is over."""
        self._name = path
        # A pipe or a device cannot be replaced, only written to.
        self._special = os.path.exists(path) and not os.path.isfile(path)
        self._path = path if self._special else os.path.realpath(path)
        self._complained = False
        target = self._path if self._special else os.path.dirname(self._path)
        if os.path.isdir(path):
            raise InputError(f"{path} is a folder; name a file")
        if not os.access(target, os.W_OK):
            raise InputError(
                f"cannot write {path}: its folder is missing, or is not yours to write"
            )

    def replace(self, lines: Iterable[str]) -> bool:
        """Returns whether it worked. A full disk is reported once, and does not end the run."""
        draft = self._path if self._special else f"{self._path}.{os.getpid()}.new"
        try:
            with open(draft, "w", encoding="utf-8") as file:
                file.writelines(lines)
                if not self._special:
                    file.flush()
                    os.fsync(file.fileno())
                    os.replace(draft, self._path)
        except OSError as error:
            if not self._special:
                with suppress(OSError):
                    os.unlink(draft)
            if not self._complained:
                print(f"udpmon: cannot write {self._name}: {error.strerror}", file=sys.stderr)
            self._complained = True
            return False
        return True

    def replace_csv(self, rows: Iterable[Sequence[object]]) -> bool:
        """For rows of numbers and times alone, which need no quoting."""
        return self.replace(",".join(map(str, row)) + "\n" for row in rows)
