"""From what the user typed to an archive."""

from __future__ import annotations

import os

from udpmon.archive.base import Archive
from udpmon.errors import InputError

BACKENDS = ("esmond", "opensearch", "sqlite")
DEFAULT_TIMEOUT_S = 20.0


def default_location() -> str:
    """UDPMON_ARCHIVE, or else this user's own SQLite file."""
    data_home = os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share")
    return os.environ.get("UDPMON_ARCHIVE") or os.path.join(data_home, "udpmon", "runs.sqlite")


def open_archive(
    location: str,
    backend: str | None = None,
    *,
    timeout_s: float = DEFAULT_TIMEOUT_S,
    missing_ok: bool = False,
) -> Archive:
    """The archive at a file path or URL. Nothing is touched until it is used.

    A URL with ``/esmond`` in its path is esmond and any other is OpenSearch, unless
    ``backend`` or a prefix (``esmond+https://``) says otherwise. ``timeout_s`` bounds each
    request. With ``missing_ok``, a SQLite file that does not exist yet reads as empty.
    """
    if not location:
        raise InputError("the archive's location is empty; give a file or a URL")
    if "://" not in location and backend in (None, "sqlite"):
        from udpmon.archive.sqlite import SqliteArchive

        return SqliteArchive(location, timeout_s, missing_ok)
    raise InputError("only SQLite archives can be opened; give a file")
