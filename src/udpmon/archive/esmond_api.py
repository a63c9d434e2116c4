"""esmond's REST API, with the checks that it needs: its 201 proves nothing."""

from __future__ import annotations

import re
from typing import Any, Iterator

from udpmon.archive.errors import ArchiveError, ArchiveUnavailable
from udpmon.archive.server import Server
from udpmon.base.jsonio import Json

PAGE_SIZE = 1000
SETTLE_S = 60  # how long esmond may go on with a request that was never answered


class EsmondApi:
    def __init__(self, server: Server) -> None:
        self._server = server

    def create(self, record: Json) -> str:
        """The key of this record, new or old."""
        reply = self._server.call("POST", f"{self._server.url}/", record, also=(405,))
        if reply.status == 405:
            raise ArchiveError(
                f"{self._server.url} takes no writes (405). It looks like perfSONAR 5's "
                "read-only elmond; store to that host's OpenSearch instead"
            )
        key = key_of(reply.body)
        # Addresses are left out: the server has its own way of spelling them.
        parameters = (name for name in record if name.startswith(("udpmon-", "bw-", "time-")))
        if _event_types(reply.body) != _event_types(record) or any(
            name not in reply.body for name in parameters
        ):
            raise ArchiveError(
                f"esmond's record {self._server.url}/{key}/ is half built and would drop what "
                "is written to it; its administrator must delete it from the table ps_metadata"
            )
        return key

    def search(self, filters: dict[str, str]) -> Iterator[Json]:
        """The matching records. Links in replies are not followed: they could leak a token."""
        offset = 0
        while True:
            paging = {"limit": PAGE_SIZE, "offset": offset}
            page = self._list(f"{self._server.url}/", {**filters, **paging})
            yield from page
            if len(page) < PAGE_SIZE:
                return
            offset += len(page)

    def write(self, key: str, event_type: str, ts: int, value: Any) -> Any:
        """Write one value and return what is then stored. A bulk write would double on retry."""
        try:
            self._server.call(
                "POST", self._values_url(key, event_type), {"ts": ts, "val": value}, also=(409,)
            )
        except ArchiveUnavailable as error:
            error.min_wait_s = SETTLE_S  # two writes of one count at once are added up
            raise
        stored = self.read(key, event_type, ts)
        if stored is None:
            raise ArchiveUnavailable(
                f"{self._server.url} accepted {event_type} but did not keep it"
            )
        return stored

    def read(self, key: str, event_type: str, ts: int) -> Any:
        """The value at one second, or None."""
        found = self._list(self._values_url(key, event_type), {"time": ts})
        return found[0]["val"] if found else None

    def read_range(self, key: str, event_type: str, first_ts: int, last_ts: int) -> Iterator[Json]:
        """Items with "ts" and "val", oldest first; both ends are included."""
        while first_ts <= last_ts:
            params = {"time-start": first_ts, "time-end": last_ts, "limit": PAGE_SIZE}
            page = self._list(self._values_url(key, event_type), params)
            yield from page
            if len(page) < PAGE_SIZE:
                return
            first_ts = max(page[-1]["ts"], first_ts) + 1

    def _list(self, url: str, params: dict[str, Any]) -> list[Json]:
        body = self._server.call("GET", url, params=params).body
        if not isinstance(body, list):
            raise TypeError("not a list")
        return body

    def _values_url(self, key: str, event_type: str) -> str:
        return f"{self._server.url}/{key}/{event_type}/base"


def key_of(record: Json) -> str:
    key: str = record["metadata-key"]
    if not re.fullmatch(r"[\w-]+", key):
        raise ValueError("not a record's key")
    return key


def _event_types(record: Json) -> set[str]:
    return {entry["event-type"] for entry in record["event-types"]}
