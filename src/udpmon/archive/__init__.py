"""Where runs are kept: one interface over SQLite, esmond and OpenSearch.

Start with ``open_archive``. A back end's module, and ``requests``, load only when used.
"""

from udpmon.archive.base import Archive, Query, Series
from udpmon.archive.errors import ArchiveError, ArchiveUnavailable, RunRefused
from udpmon.archive.location import BACKENDS, default_location, open_archive

__all__ = [
    "BACKENDS",
    "Archive",
    "ArchiveError",
    "ArchiveUnavailable",
    "Query",
    "RunRefused",
    "Series",
    "default_location",
    "open_archive",
]
