"""The archive in esmond.

esmond has no transactions, so each run has an *entry*, a small value on its series' own
record. The entry is written first, to claim the run's second, and again last, with the run's
summary. Readers see only entries with a summary, and so only runs that are stored whole.
"""

from __future__ import annotations

import heapq
import socket
import time
from collections import deque
from contextlib import contextmanager
from itertools import islice
from typing import Any, Iterator, NamedTuple

from udpmon.archive import esmond_mapping as mapping
from udpmon.archive.base import Archive, Query, Series, require_same, share_of_page
from udpmon.archive.errors import ArchiveError, ArchiveUnavailable, RunRefused
from udpmon.archive.esmond_api import EsmondApi, key_of
from udpmon.archive.esmond_mapping import FAILURES, HREF, RAW
from udpmon.archive.files import prefetched
from udpmon.archive.runs import MICROSECONDS, order, readable, start_us, summarize
from udpmon.archive.server import Server, encode, in_thread
from udpmon.base.jsonio import Json, lookup

_LARGEST_RESULT_BYTES = 2_600_000  # esmond refuses a body over 2.5 MiB
_LANES = 64
_FIRST_WINDOW_S = 6 * 3600
_REQUESTS_AT_ONCE = 6
_SERIES_IN_A_GROUP = 30
_CLOCK_ALLOWANCE_S = 300  # A run starts before it is written, unless its clock is ahead.


class Entry(NamedTuple):
    key: str  # of the series' own record
    summary: Json


class Record(NamedTuple):
    """A series' own record."""

    key: str
    series: Series
    written: int  # when it last was, in Unix seconds; 0 if never


class EsmondArchive(Archive):
    def __init__(self, server: Server) -> None:
        self.location = server.url
        self._server = server
        self._api = EsmondApi(server)

    def close(self) -> None:
        self._server.close()

    def _store(self, result: Json, record: Json) -> bool:
        size = len(encode(result))
        if size > _LARGEST_RESULT_BYTES:
            raise RunRefused(
                f"the result has {size} bytes and esmond takes {_LARGEST_RESULT_BYTES}; "
                "use a longer interval, or another back end"
            )
        ts, href = _second(result), lookup(record, "run.href")
        link = {"href": href} if isinstance(href, str) else {}
        with self._server.expecting("esmond"), self._series_lock(result):
            lane, key, entry = self._find_lane(result, ts)
            stored = self._api.read(key, RAW, ts) if entry else None
            if stored is not None:
                require_same(stored, result)
                if "udpmon-summary" in entry:
                    return False
            entry = {**link, "udpmon-id": result["id"]}
            self._write_own(key, HREF, ts, entry)
            spoilt = self._write_stock(result, lane, key, link)
            self._write_own(key, RAW, ts, result)
            self._write_own(key, HREF, ts, {**entry, "udpmon-summary": summarize(result)})
        if spoilt:
            raise RunRefused(
                f"run {result['id']} is stored, but esmond holds other values for its "
                f"{', '.join(spoilt)} at time {ts} and cannot change them; "
                "the stock graphs are wrong there"
            )
        return True

    def _find_lane(self, result: Json, ts: int) -> tuple[int, str, Json]:
        """The first lane in which this second is free or already this run's."""
        for lane in range(_LANES):
            key = self._api.create(mapping.own_record(result, lane))
            entry = self._api.read(key, HREF, ts)
            if entry is None or entry["udpmon-id"] == result["id"]:
                return lane, key, entry or {}
        raise RunRefused(f"esmond already holds {_LANES} runs of this series in this second")

    def _write_own(self, key: str, event_type: str, ts: int, value: Json) -> None:
        if self._api.write(key, event_type, ts, value) != value:
            raise ArchiveUnavailable(f"another host is writing this series to {self.location}")

    def _write_stock(self, result: Json, lane: int, own_key: str, link: Json) -> list[str]:
        """Write what the stock graphs show; return the event types that read back wrong."""
        loss_rate = self._server.access.packet_loss_rate
        failure = mapping.failure(result)
        values: dict[str, Any] = (
            {FAILURES: failure} if failure else mapping.stock_figures(result, loss_rate)
        )
        key = self._stock_key(result, lane) if values and mapping.is_plain_stream(result) else None
        ts = _second(result)
        if key is None:
            if failure:
                self._write_own(own_key, FAILURES, ts, failure)
            return []
        if link:
            values[HREF] = link
        return [
            name
            for name, value in values.items()
            if not mapping.reads_back_as(name, value, self._api.write(key, name, ts, value))
        ]

    def _stock_key(self, result: Json, lane: int) -> str | None:
        record = mapping.stock_record(result, lane, self._server.access.packet_loss_rate)
        if mapping.failure(result) and not (record and "offered" in result):
            # It failed too early to know its record, so it joins the series' other runs.
            filters = {"udpmon-key": mapping.series_key(result), "udpmon-lane": str(lane)}
            found = list(self._api.search({"subject-type": "point-to-point", **filters}))
            if found:
                return key_of(max(found, key=_last_written))
        return self._api.create(record) if record else None

    @contextmanager
    def _series_lock(self, result: Json) -> Iterator[None]:
        """Lock a series against this host's other writers, since esmond adds up racing writes."""
        deadline = time.monotonic() + self._server.timeout_s
        with socket.socket(socket.AF_UNIX) as lock:
            while True:
                try:
                    lock.bind(f"\0udpmon-esmond-{mapping.series_key(result)}")
                    break
                except OSError:
                    if time.monotonic() > deadline:
                        raise ArchiveUnavailable(
                            "another process on this host is still storing a run of this series"
                        ) from None
                    time.sleep(0.02)
            yield

    def _runs(self, query: Query, whole: bool) -> Iterator[Json]:
        with self._server.expecting("esmond"):
            for entry in self._all_entries(query):
                yield self._whole(entry) if whole else entry.summary

    def _newest(self, query: Query) -> list[Json]:
        with self._server.expecting("esmond"):
            records = self._records(query)
            streams = self._streams(records, query, share_of_page(len(records)))
            return [entry.summary for stream in streams for entry in islice(stream, 1)]

    def _get(self, run_id: str, hint: Query) -> Json | None:
        with self._server.expecting("esmond"):
            entries = (one for one in self._all_entries(hint) if one.summary["id"] == run_id)
            return next(map(self._whole, entries), None)

    def _series(self, query: Query) -> list[Series]:
        with self._server.expecting("esmond"):
            return [record.series for record in self._records(query)]

    def _records(self, query: Query) -> list[Record]:
        filters = {"subject-type": "network-element", "pscheduler-test-type": "udpmon"}
        filters.update({f"udpmon-{field}": name for field, name in query.names().items()})
        records = {}
        for record in self._api.search(filters):
            if record.get("udpmon-format", mapping.FORMAT_VERSION) != mapping.FORMAT_VERSION:
                raise ArchiveError(f"{self.location} holds runs in a newer format; upgrade udpmon")
            series = mapping.series_in(record)
            if series:
                records[key_of(record)] = Record(key_of(record), series, _last_written(record))
        return list(records.values())

    def _all_entries(self, query: Query) -> Iterator[Entry]:
        """Newest first. A group of series is first read when the runs reach its last write."""
        records = sorted(self._records(query), key=lambda record: record.written, reverse=True)
        most = share_of_page(len(records))

        def group(first: int) -> Iterator[Entry | Record]:
            if first:
                yield records[first]  # This stands for the group until its time comes.
            streams = self._streams(records[first : first + _SERIES_IN_A_GROUP], query, most)
            yield from heapq.merge(*streams, key=_order, reverse=True)

        groups = map(group, range(0, len(records), _SERIES_IN_A_GROUP))
        merged = heapq.merge(*groups, key=_order, reverse=True)
        return (each for each in merged if isinstance(each, Entry))

    def _streams(self, records: list[Record], query: Query, most: int) -> list[Iterator[Entry]]:
        """The entries of each series. Each costs a request to start, so several start at once."""
        streams = [self._entries(record, query, most) for record in records]
        shares = (streams[first::_REQUESTS_AT_ONCE] for first in range(_REQUESTS_AT_ONCE))
        started = [in_thread(_started, share) for share in shares if share]
        return [stream for share in started for stream in share.result()]

    def _entries(self, record: Record, query: Query, most: int) -> Iterator[Entry]:
        """The stored runs, newest first, of which it holds `most` at a time.

        esmond reads only forwards in time, so this steps back in windows that it fits to the
        series' pace. The first reaches from before the last write to the query's end.
        """
        low_us, high_us = query.span_us()
        oldest, last = low_us // MICROSECONDS, (high_us - 1) // MICROSECONDS
        width_s = _FIRST_WINDOW_S
        while last >= oldest:
            first = max(min(last, record.written or int(time.time())) - width_s, oldest)
            items = deque(self._api.read_range(record.key, HREF, first, last), maxlen=most)
            if len(items) == most:  # Older ones may have been dropped, and are read again.
                first = items[0]["ts"]
                width_s = max(min(width_s, items[-1]["ts"] - first) * 3 // 4, 1)
            else:
                width_s *= min(most // (len(items) + 1), 8)
            last = first - 1
            for item in reversed(items):
                if "udpmon-summary" in item["val"]:
                    summary = readable(item["val"]["udpmon-summary"], self.location)
                    if low_us <= start_us(summary) < high_us:
                        yield Entry(record.key, summary)

    def _whole(self, entry: Entry) -> Json:
        result = self._api.read(entry.key, RAW, _second(entry.summary))
        if result is None:
            raise ArchiveError(
                f"{self.location} lists the run of {entry.summary['start']} but has deleted its "
                f"result; keep {RAW} as long as {HREF} in esmond's clean-up policy"
            )
        return readable(result, self.location)


def _order(item: Entry | Record) -> tuple[int, str]:
    if isinstance(item, Entry):
        return order(item.summary)
    return (item.written + _CLOCK_ALLOWANCE_S) * MICROSECONDS, ""


def _started(streams: list[Iterator[Entry]]) -> list[Iterator[Entry]]:
    return list(map(prefetched, streams))


def _second(result: Json) -> int:
    return start_us(result) // MICROSECONDS


def _last_written(record: Json) -> int:
    return max((entry["time-updated"] or 0 for entry in record["event-types"]), default=0)
