"""From what the user typed to an archive."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from udpmon.archive.base import Archive
from udpmon.base.errors import InputError

if TYPE_CHECKING:
    from udpmon.archive.config import Access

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
    access: Access | None = None,
) -> Archive:
    """The archive at a file path or URL. Nothing is touched until it is used.

    A URL with ``/esmond`` in its path is esmond and any other is OpenSearch, unless
    ``backend`` or a prefix (``esmond+https://``) says otherwise. ``timeout_s`` bounds each
    request. With ``missing_ok``, a SQLite file that does not exist yet reads as empty.
    ``access`` takes the place of the URL's entry in this host's configuration.
    """
    if not location:
        raise InputError("the archive's location is empty; give a file or a URL")
    if backend not in (None, *BACKENDS):
        raise InputError(f"there is no back end {backend!r}; choose from {', '.join(BACKENDS)}")
    if "://" not in location and backend in (None, "sqlite"):
        from udpmon.archive.sqlite import SqliteArchive

        return SqliteArchive(location, timeout_s, missing_ok)
    if backend == "sqlite":
        raise InputError("a SQLite archive is a file, not a URL")
    return _open_server(location, backend, timeout_s, access)


def _open_server(
    location: str, backend: str | None, timeout_s: float, access: Access | None
) -> Archive:
    from udpmon.archive.config import Access, load_config
    from udpmon.archive.server import Server
    from udpmon.archive.url import backend_of, standard_url

    backend, url, config = backend_of(location, backend), standard_url(location), load_config()
    access = access or config.access(url) or Access()
    if backend == "esmond":
        from udpmon.archive.esmond import EsmondArchive

        return EsmondArchive(Server(url, access, "Token", timeout_s, config))
    from udpmon.archive.opensearch import OpenSearchArchive

    return OpenSearchArchive(Server(url, access, "Bearer", timeout_s, config))
