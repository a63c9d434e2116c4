"""The archive in one SQLite file.

Summaries lie on disk by series and time, so a pair's history is one short scan however
large the file is. The file keeps a rollback journal, not a write-ahead log, so that a user
who may only read it (the check, the web site) can. Readers never hold a lock between pages.
"""

from __future__ import annotations

import heapq
import os
import sqlite3
import zlib
from contextlib import closing, contextmanager
from itertools import islice
from typing import Any, Iterator, Tuple
from urllib.parse import quote

from udpmon.archive.base import Archive, Key, Query, Series, require_same, share_of_page
from udpmon.archive.directions import goes_both_ways
from udpmon.archive.errors import ArchiveError, ArchiveUnavailable
from udpmon.archive.runs import CONCLUSIVE, is_conclusive, mode_of, start_us, summarize
from udpmon.base import jsonio
from udpmon.base.jsonio import Json

FORMAT_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"UDPm", "big")

_LAYOUT = (
    """CREATE TABLE series (
        key INTEGER PRIMARY KEY, sender TEXT NOT NULL, receiver TEXT NOT NULL,
        series TEXT NOT NULL, measurement TEXT NOT NULL, mode TEXT,
        UNIQUE (sender, receiver, series))""",
    """CREATE TABLE runs (
        series_key INTEGER NOT NULL REFERENCES series, start_us INTEGER NOT NULL,
        id TEXT NOT NULL, summary TEXT NOT NULL,
        PRIMARY KEY (series_key, start_us, id)) WITHOUT ROWID""",
    "CREATE TABLE results (id TEXT NOT NULL UNIQUE, zlib_json BLOB NOT NULL)",
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)

# A circuit may be idle for months, and this index finds the run before that at once. Any release
# keeps it up to date, and a file without it is only slower.
_MAY_BE_CONCLUSIVE = " OR ".join(f"""instr(summary, '"state": "{word}"')""" for word in CONCLUSIVE)
_INDEX = (
    "CREATE INDEX IF NOT EXISTS conclusive ON runs (series_key, start_us, id)"
    f" WHERE {_MAY_BE_CONCLUSIVE}"
)

Row = Tuple[int, str, str]  # start_us, id, summary


class SqliteArchive(Archive):
    def __init__(self, path: str, timeout_s: float, missing_ok: bool = False) -> None:
        self.location = os.path.abspath(os.path.expanduser(path))
        self._timeout_s = timeout_s
        self._missing_ok = missing_ok

    def prepare(self) -> None:
        with self.writing():
            pass

    def _store(self, result: Json, record: Json) -> bool:
        with self.writing() as db:
            stored = _whole(db, result["id"])
            if stored is None:
                insert(db, result)
            else:
                require_same(stored, result)
        return stored is None

    def _runs(self, query: Query, whole: bool) -> Iterator[Json]:
        with self._reading() as db:
            found = _series_rows(db, query)
            streams = [_rows(db, row, query, share_of_page(len(found))) for row in found]
            for _, run_id, summary in heapq.merge(*streams, reverse=True):
                run = _whole(db, run_id) if whole else jsonio.loads(summary)
                if run is None:
                    raise ValueError(f"run {run_id} has lost its result")
                yield run

    def _newest(self, query: Query) -> list[Json]:
        with self._reading() as db:
            streams = (_rows(db, row, query, 1) for row in _series_rows(db, query))
            return [jsonio.loads(row[2]) for stream in streams for row in islice(stream, 1)]

    def _last_conclusive(self, cells: list[Key]) -> list[Json]:
        found: list[Json] = []
        with self._reading() as db:
            indexed = db.execute("SELECT 1 FROM sqlite_master WHERE name = 'conclusive'").fetchall()
            select = (
                f"SELECT summary FROM runs {'INDEXED BY conclusive' if indexed else ''}"
                f" WHERE series_key = ? AND ({_MAY_BE_CONCLUSIVE}) ORDER BY start_us DESC, id DESC"
            )
            for row in (row for cell in cells for row in _series_rows(db, Query(*cell))):
                with closing(db.execute(select, row[:1])) as rows:
                    runs = (jsonio.loads(summary) for (summary,) in rows)
                    found += islice(filter(is_conclusive, runs), 1)
        return found

    def _get(self, run_id: str, hint: Query) -> Json | None:
        with self._reading() as db:
            return _whole(db, run_id)

    def _series(self, query: Query) -> list[Series]:
        with self._reading() as db:
            return [Series(*row[1:]) for row in _series_rows(db, query)]

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """One transaction, on disk when the block ends. The first creates the archive."""
        with self._translated():
            os.makedirs(os.path.dirname(self.location), exist_ok=True)
            with closing(self._connect("rwc")) as db:
                db.execute("PRAGMA page_size = 8192")  # so that a summary never overflows
                db.execute("PRAGMA synchronous = EXTRA")
                db.execute("BEGIN IMMEDIATE")
                if not self._has_layout(db):
                    _create(db)
                db.execute(_INDEX)
                yield db
                db.execute("COMMIT")

    @contextmanager
    def _reading(self) -> Iterator[sqlite3.Connection]:
        with self._translated():
            if self._exists():
                # "rw" lets a reader undo a killed writer's work, and falls back to read-only.
                with closing(self._connect("rw")) as db:
                    if self._has_layout(db):
                        yield db
                        return
            elif not self._missing_ok:
                raise ArchiveError(
                    f"there is no archive at {self.location}; "
                    "check its name, or create it with 'udpmon archive --prepare --to FILE'"
                )
            with closing(sqlite3.connect(":memory:", check_same_thread=False)) as empty:
                _create(empty)
                yield empty

    def _exists(self) -> bool:
        """Whether the file exists. Unlike os.path.exists, this raises if permission is denied."""
        try:
            os.stat(self.location)
        except FileNotFoundError:
            return False
        return True

    def _connect(self, mode: str) -> sqlite3.Connection:
        if os.path.exists(self.location) and not os.path.isfile(self.location):
            raise ArchiveError(f"{self.location} is not a file; an archive is one SQLite file")
        return sqlite3.connect(
            f"file://{quote(os.fsencode(self.location))}?mode={mode}",
            uri=True,
            timeout=self._timeout_s,
            isolation_level=None,
            check_same_thread=False,
        )

    def _has_layout(self, db: sqlite3.Connection) -> bool:
        """Whether the file has our tables. It raises for another program's database."""
        application, version, tables = db.execute(
            "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master)"
            " FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if (application, tables) == (0, 0):
            return False
        if application != _APPLICATION_ID:
            raise ArchiveError(f"{self.location} is another program's database; name another file")
        if version != FORMAT_VERSION:
            raise ArchiveError(
                f"{self.location} has format {version}, and this udpmon knows format "
                f"{FORMAT_VERSION}; upgrade udpmon"
            )
        return True

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.OperationalError, OSError) as error:
            # This is worth a retry: a lock is released, and a full disk or a permission can be
            # mended.
            cause = getattr(error, "strerror", None) or error
            raise ArchiveUnavailable(
                f"cannot use the archive {self.location}: {cause}; check the permissions of the "
                "file and its folder, the free space, and that no other program holds it"
            ) from None
        except (sqlite3.Error, zlib.error, ValueError) as error:
            raise ArchiveError(
                f"{self.location} is damaged or is not an archive: {error}"
            ) from None


def insert(db: sqlite3.Connection, result: Json) -> None:
    """Add a checked result that is not yet there."""
    names = (result["sender"], result["receiver"], result["series"])
    where = "sender = ? AND receiver = ? AND series = ?"
    db.execute(
        "INSERT OR IGNORE INTO series (sender, receiver, series, measurement) VALUES (?, ?, ?, ?)",
        (*names, result["measurement"]),
    )
    key, mode = db.execute(f"SELECT key, mode FROM series WHERE {where}", names).fetchone()
    if mode is None and mode_of(result):
        db.execute("UPDATE series SET mode = ? WHERE key = ?", (mode_of(result), key))
    db.execute(
        "INSERT INTO runs VALUES (?, ?, ?, ?)",
        (key, start_us(result), result["id"], jsonio.dumps(summarize(result))),
    )
    packed = zlib.compress(jsonio.dumps(result).encode())
    db.execute("INSERT INTO results VALUES (?, ?)", (result["id"], packed))


def _create(db: sqlite3.Connection) -> None:
    for statement in _LAYOUT:
        db.execute(statement)


def _whole(db: sqlite3.Connection, run_id: str) -> Json | None:
    rows = db.execute("SELECT zlib_json FROM results WHERE id = ?", (run_id,)).fetchall()
    return jsonio.loads(zlib.decompress(rows[0][0])) if rows else None


def _series_rows(db: sqlite3.Connection, query: Query) -> list[Any]:
    names = query.names()
    where = " AND ".join(f"{column} = :{column}" for column in names) or "1"
    columns = ", ".join(Series._fields)
    return db.execute(f"SELECT key, {columns} FROM series WHERE {where}", names).fetchall()


def _rows(db: sqlite3.Connection, series_row: Any, query: Query, most: int) -> Iterator[Row]:
    """One series, newest first. Pages start small, as most callers want only the newest."""
    series_key, series = series_row[0], Series(*series_row[1:]).series
    since_us, until_us = query.span_us()
    # Where a run went both ways, one direction's verdict may not be the run's.
    text = f'"state": "{query.state}"' if query.state and not goes_both_ways(series) else ""
    before, size = (until_us, ""), 1
    while True:
        rows = db.execute(
            "SELECT start_us, id, summary FROM runs"
            " WHERE series_key = ? AND start_us >= ? AND (start_us, id) < (?, ?)"
            " ORDER BY start_us DESC, id DESC LIMIT ?",
            (series_key, since_us, *before, size),
        ).fetchall()
        # A page's last run is always given, so that the caller can stop a search that finds none.
        yield from (row for row in rows if text in row[2] or row is rows[-1])
        if len(rows) < size:
            return
        before, size = rows[-1][:2], min(size * 4, most)
