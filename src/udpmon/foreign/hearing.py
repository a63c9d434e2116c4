"""Collects the engine's reports of foreign streams, in bounded memory."""

from __future__ import annotations

from udpmon.base.jsonio import Json
from udpmon.foreign.legacy.receiving import MOST_OUTAGES
from udpmon.foreign.legacy.timerows import Timeline
from udpmon.foreign.streams import Stream
from udpmon.model.modes import Mode

MOST_ROWS = 1000  # of streams and threads together; keeps a result under 1 MB


class Hearing:
    def __init__(self, expected: Mode | None) -> None:
        self.expected = expected
        self.latest: Json = {}  # the engine's last report of the whole port
        self.timeline = Timeline()
        self.outages: list[Json] = []
        self._streams: dict[int, Stream] = {}

    def take(self, kind: str, event: Json) -> None:
        if kind == "found" and not self.is_full:
            self._streams[event["stream"]] = Stream(event)
        elif kind == "stream":
            self._update(event)
        elif kind in ("progress", "step"):
            for each in event.pop("streams"):
                self._update(each)
            self.latest = event
        elif kind == "interval" and self._is_wanted(self._streams.get(event["stream"])):
            self.timeline.add(event)
        elif kind == "outage":
            self.outages.append(event)
            if len(self.outages) > MOST_OUTAGES:
                self.outages.remove(min(self.outages, key=lambda each: each["packets"]))

    def _update(self, figures: Json) -> None:
        if figures["stream"] in self._streams:
            self._streams[figures["stream"]].facts.update(figures)

    def _is_wanted(self, stream: Stream | None) -> bool:
        return stream is not None and (self.expected is None or stream.is_of(self.expected))

    @property
    def is_full(self) -> bool:
        return sum(1 + len(stream.threads) for stream in self._streams.values()) >= MOST_ROWS

    @property
    def streams(self) -> list[Stream]:
        """Those that have figures, once the start of their timeline is known."""
        known = self._streams.values() if self.latest.get("start-ns") else ()
        return [stream for stream in known if stream.facts["datagrams"]]

    @property
    def wanted(self) -> list[Stream]:
        return [stream for stream in self.streams if self._is_wanted(stream)]

    @property
    def unwanted(self) -> list[Stream]:
        """Of another kind or size than the mode that was expected."""
        return [stream for stream in self.streams if not self._is_wanted(stream)]
