"""The archive in OpenSearch: the data stream that perfSONAR's Logstash also writes.

Logstash sets no document id and checks nothing, so reading drops repeats, and stands a
failure in for any run that arrived without a result of ours.

A document is durable at once, but searches see it only after a refresh. OpenSearch makes one
each second. Asking for one costs more than a write, so we ask only when it matters.
"""

from __future__ import annotations

import heapq
import re
import time
from contextlib import suppress
from itertools import groupby
from typing import Iterator
from urllib.parse import quote

from udpmon.archive.base import ALL, Archive, Key, Query, Series, require_same, series_of
from udpmon.archive.errors import ArchiveError, ArchiveUnavailable, RunRefused
from udpmon.archive.runs import CONCLUSIVE, order, readable, summarize, summary_keys
from udpmon.archive.server import Server
from udpmon.base.jsonio import Json, lookup

STREAM = "pscheduler_udpmon"

_NAMED_STREAM = re.compile(r"(.*//.*)/(pscheduler_[a-z0-9_-]+)")
_SUMMARY_SOURCE = {
    "includes": [f"result.{key}" for key in (*summary_keys(), "spec.json.mode", "paths")],
    "excludes": ["result.route.reverse", *(f"result.{key}.histogram" for key in summary_keys())],
}
_WHOLE_SOURCE = {"includes": ["result"]}
_BARE_SOURCE = {"includes": ["id", "test", "pscheduler", "result.error"]}
_LARGEST_WHOLE_PAGE = 32  # a result may have 1 MB
_FIRST_PAGE = 64
_LARGEST_PAGE = 1024
_VISIBLE_WITHIN_S = 3
_HAS_RESULT = {"exists": {"field": "result.id"}}


class OpenSearchArchive(Archive):
    def __init__(self, server: Server) -> None:
        named = _NAMED_STREAM.fullmatch(server.url)
        self.location = server.url
        self._root, self._stream = named.groups() if named else (server.url, STREAM)
        self._server = server
        self._has_stored = False
        self._unrefreshed: set[str] = set()  # ids that we wrote, or tried to

    def close(self) -> None:
        with suppress(ArchiveError):
            self._show_own_writes()
        self._server.close()

    def prepare(self) -> None:
        with self._server.expecting("OpenSearch"):
            self._install_template(forgiven=())

    def _store(self, result: Json, record: Json) -> bool:
        from udpmon.archive.opensearch_mapping import document

        with self._server.expecting("OpenSearch"):
            if not self._has_stored:
                # A user who may only write relies on perfSONAR's own template.
                self._install_template(forgiven=(403,))
                self._refresh()  # the process before this one may have died just after writing
                self._has_stored = True
            if result["id"] in self._unrefreshed or len(self._unrefreshed) > _LARGEST_PAGE:
                self._show_own_writes()
            # An id is unique only within one index, and the stream may have rolled over.
            stored = self._by_id(result["id"])
            if stored is None:
                if self._create(result["id"], document(result, record)):
                    return True
                stored = self._await(result["id"])
        require_same(stored, result)
        return False

    def _install_template(self, forgiven: tuple[int, ...]) -> None:
        from udpmon.archive.opensearch_mapping import template

        url, ours = f"{self._root}/_index_template/{self._stream}", template(self._stream)
        reply = self._server.call("GET", url, also=(404, *forgiven))
        if reply.status in forgiven:
            return
        if reply.status != 404:
            version = reply.body["index_templates"][0]["index_template"].get("version")
            if version is None or version >= ours["version"]:  # none: the site wrote its own
                return
        self._server.call("PUT", url, ours, also=forgiven)

    def _create(self, run_id: str, body: Json) -> bool:
        """Write a new document, and return False if its id is taken."""
        url = f"{self._root}/{self._stream}/_create/run-{quote(run_id, safe='')}"
        try:
            reply = self._server.call("PUT", url, body, also=(409,))
        finally:
            self._unrefreshed.add(run_id)
        if reply.status != 409 and reply.body["result"] != "created":
            raise ValueError("not created")
        return reply.status != 409

    def _show_own_writes(self) -> None:
        written = set(self._unrefreshed)
        if written:
            self._refresh()
            self._unrefreshed -= written

    def _refresh(self) -> None:
        self._server.call("POST", f"{self._root}/{self._stream}/_refresh", also=(403, 404))

    def _await(self, run_id: str) -> Json:
        self._refresh()
        deadline = time.monotonic() + _VISIBLE_WITHIN_S
        while time.monotonic() < deadline:
            stored = self._by_id(run_id)
            if stored is not None:
                return stored
            time.sleep(0.05)
        raise ArchiveUnavailable(f"{self.location} has run {run_id} but does not show it yet")

    def _runs(self, query: Query, whole: bool) -> Iterator[Json]:
        source = _WHOLE_SOURCE if whole else _SUMMARY_SOURCE
        largest = _LARGEST_WHOLE_PAGE if whole else _LARGEST_PAGE
        with self._server.expecting("OpenSearch"):
            self._show_own_writes()
            hits = self._pages(_filters(query), "result.start", "result.id", source, largest, query)
            runs = (readable(hit["result"], self.location) for hit in hits)
            merged = heapq.merge(runs, self._failed_tasks(query), key=order, reverse=True)
            for _, copies in groupby(filter(query.admits, merged), key=order):
                run = next(copies)
                yield run if whole else summarize(run)

    def _newest(self, query: Query) -> list[Json]:
        with self._server.expecting("OpenSearch"):
            self._show_own_writes()
            runs = [*self._newest_results(query), *self._failed_tasks(query)]
            return [summarize(run) for run in runs if query.admits(run)]

    def _last_conclusive(self, cells: list[Key]) -> list[Json]:
        wanted, states = set(cells), {"terms": {"result.verdict.state.keyword": CONCLUSIVE}}
        with self._server.expecting("OpenSearch"):
            self._show_own_writes()
            runs = self._newest_results(ALL, states) if wanted else ()
            return [summarize(run) for run in runs if series_of(run)[:3] in wanted]

    def _get(self, run_id: str, hint: Query) -> Json | None:
        with self._server.expecting("OpenSearch"):
            self._show_own_writes()
            stand_ins = self._failed_tasks(ALL, {"term": {"id.keyword": run_id}})
            return self._by_id(run_id) or next(stand_ins, None)

    def _series(self, query: Query) -> list[Series]:
        return [series_of(summary) for summary in self._newest(query)]

    def _by_id(self, run_id: str) -> Json | None:
        wanted = [{"term": {"result.id.keyword": run_id}}]
        hits = self._search(wanted, size=1, _source=_WHOLE_SOURCE)["hits"]["hits"]
        return readable(hits[0]["_source"]["result"], self.location) if hits else None

    def _newest_results(self, query: Query, *more: Json) -> Iterator[Json]:
        names = [{n: {"terms": {"field": f"result.{n}.keyword"}}} for n in Series._fields[:3]]
        top = {
            "size": 1,
            "sort": _descending("result.start", "result.id"),
            "_source": _SUMMARY_SOURCE,
        }
        paging: Json = {"sources": names, "size": _LARGEST_PAGE}
        while True:
            cells = {"composite": paging, "aggs": {"newest": {"top_hits": top}}}
            reply = self._search([*_filters(query), *more], size=0, aggs={"cells": cells})
            buckets = lookup(reply, "aggregations.cells.buckets") or []
            for bucket in buckets:
                hit = bucket["newest"]["hits"]["hits"][0]
                yield readable(hit["_source"]["result"], self.location)
            if len(buckets) < _LARGEST_PAGE:
                return
            paging = {**paging, "after": buckets[-1]["key"]}

    def _failed_tasks(self, query: Query, *more: Json) -> Iterator[Json]:
        """Failures for the runs that Logstash stored without a result of ours, newest first."""
        start = "pscheduler.start_time"
        filters = [{"bool": {"must_not": _HAS_RESULT}}, _during(start, query), *more]
        for hit in self._pages(filters, start, "id", _BARE_SOURCE, _LARGEST_PAGE, ALL):
            from udpmon.archive.record import failure_from  # slow to import, and seldom needed

            record = {
                **hit,
                "schedule": {"start": lookup(hit, start)},
                "participants": lookup(hit, "pscheduler.participants"),
            }
            try:
                yield failure_from(record)
            except RunRefused:
                continue  # without a valid spec it belongs to no series

    def _pages(
        self, filters: list[Json], start: str, name: str, source: Json, largest: int, query: Query
    ) -> Iterator[Json]:
        """Documents in falling order of two fields, their start and their name."""
        size = min(query.limit or _FIRST_PAGE, largest)
        after: Json = {}
        while True:
            reply = self._search(
                filters, size=size, sort=_descending(start, name), _source=source, **after
            )
            hits = reply["hits"]["hits"]
            yield from (hit["_source"] for hit in hits)
            if len(hits) < size:
                return
            after, size = {"search_after": hits[-1]["sort"]}, min(size * 4, largest)

    def _search(self, filters: list[Json], **body: object) -> Json:
        reply = self._server.call(
            "POST",
            f"{self._root}/{self._stream}/_search",
            {"query": {"bool": {"filter": filters}}, "track_total_hits": False, **body},
            # A search that missed a shard could show an old run as the latest.
            {"ignore_unavailable": "true", "allow_partial_search_results": "false"},
        )
        answer: Json = reply.body
        if answer["timed_out"] or answer["_shards"]["failed"]:
            raise ArchiveUnavailable(f"{self.location} could search only part of its data")
        return answer


def _filters(query: Query) -> list[Json]:
    names = query.names()
    mode = names.pop("mode", None)
    filters: list[Json] = [_HAS_RESULT, _during("result.start", query)]
    filters += [{"term": {f"result.{field}.keyword": name}} for field, name in names.items()]
    if mode:
        # A run that failed early has its mode in its spec alone, in any spelling.
        unstated = {
            "filter": {"exists": {"field": "test.spec.mode"}},
            "must_not": {"exists": {"field": "result.offered.mode"}},
        }
        stated = {"term": {"result.offered.mode.keyword": mode}}
        filters.append({"bool": {"should": [stated, {"bool": unstated}]}})
    return filters


def _during(field: str, query: Query) -> Json:
    low_us, high_us = query.span_us()
    bounds = {"gte": low_us // 1000, "lte": (high_us - 1) // 1000, "format": "epoch_millis"}
    return {"range": {field: bounds}}


def _descending(start: str, name: str) -> list[Json]:
    return [
        {start: {"order": "desc", "unmapped_type": "date"}},
        {f"{name}.keyword": {"order": "desc", "unmapped_type": "keyword"}},
    ]
