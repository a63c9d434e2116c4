"""A run on `udpmon serve`. It has a thread of its own, and outlives any one connection."""

from __future__ import annotations

import logging
import math
import threading
import time
from dataclasses import replace
from typing import Iterator

from udpmon.base.errors import UdpmonError
from udpmon.base.jsonio import utc
from udpmon.model.observation import Observation
from udpmon.model.progress import Progress
from udpmon.run import packet_logs, patience, supervisor
from udpmon.run.channel import Broken, Channel, Closed, Reset
from udpmon.run.job import Job
from udpmon.run.messages import Answer, Order, Request

POLL_SECONDS = 0.1
PLAIN_RESULT_SECONDS = 20.0  # to send a result to a client that cannot resume
SHUTDOWN_SECONDS = 3.0
BUSY = "The server is busy with another measurement"

log = logging.getLogger("udpmon.serve")


class ServedRun:
    def __init__(self, job: Job, request: Request, client: str, closing: threading.Event) -> None:
        self.client, self._closing = client, closing
        self._asked_to_resume = request.resumable
        self._third_party = request.third_party
        self._progress: Progress | None = None
        self._ready, self.finished = threading.Event(), threading.Event()
        self._snapshot: Observation | None = None
        self._result = Observation(error="It met an internal error. See its log.")
        self._finished_at = self._heard_at = time.monotonic()
        self._stopped: str | None = None
        self._done = False
        self._connection = 0  # the number of the latest
        self.closed_at: float | None = None  # when the client's side closed that
        self._was_reset = False
        self._job = replace(
            job,
            stop=self._stop_reason,
            peer_gone=self._client_gone,
            # The engine keeps this bound even if this process has stalled.
            give_up_seconds=patience.VANISHED + patience.HEARTBEAT,
            on_ready=self._ready.set,
            on_progress=self._keep_progress,
            on_snapshot=self._keep_snapshot if request.snapshots else None,
        )

    def start(self) -> None:
        threading.Thread(target=self._measure).start()

    @property
    def _resumable(self) -> bool:
        return self._asked_to_resume and self._ready.is_set()

    @property
    def expired(self) -> bool:
        """Whether its result need not be kept any longer."""
        idle = time.monotonic() - max(self._finished_at, self._heard_at)
        return self.finished.is_set() and (self._done or idle > patience.KEPT)

    def busy_message(self) -> str:
        ends = _time_of_day(self._job.start + float(self._job.spec.duration))
        message = f"{BUSY}, for {self.client}, until {ends}."
        silence = time.monotonic() - self._heard_at
        left = patience.VANISHED - silence
        if self._resumable and silence > patience.DOUBT and left > 0:
            message += (
                f" That client has been silent for {silence:.0f} s. If it has gone, the server will"
                f" be free by about {_time_of_day(min(time.time() + left, self._job.deadline))}."
            )
        return message + " Try again later."

    # The run's own thread.

    def _measure(self) -> None:
        try:
            self._result = result = supervisor.run(self._job)
        finally:
            self._finished_at = time.monotonic()
            self.finished.set()
        said = result.error or result.idle or result.misfit or result.stopped
        log.info("%s: %s", self.client, said or "done")

    def _keep_snapshot(self, so_far: Observation) -> None:
        self._snapshot = packet_logs.without_logs(so_far)

    def _keep_progress(self, progress: Progress) -> None:
        if self._third_party and self._job.participant == 0:
            self._progress = progress

    def _stop_reason(self) -> str | None:
        return "'udpmon serve' was shut down." if self._closing.is_set() else self._stopped

    def _client_gone(self, data_silence: float) -> str | None:
        """A client has gone only if neither its connection nor the data path shows any life."""
        now, closed_at = time.monotonic(), self.closed_at
        after_closing = patience.CLOSED
        if self._third_party:  # The data path says nothing of such a client.
            data_silence = math.inf
            after_closing = patience.DOUBT if self._was_reset else patience.CLOSED
        if closed_at is not None and min(data_silence, now - closed_at) > after_closing:
            return "The client has gone."
        if min(data_silence, now - self._heard_at) > patience.VANISHED:
            return f"Nothing came from the client for {patience.VANISHED:g} s, so it was given up."
        return None

    # The threads of its connections.

    def attend(self, channel: Channel, connection: int = 0, delivered: int = 0) -> None:
        """Talks to the client until it has all it wants, or the connection ends or is replaced."""
        if connection < self._connection:
            return
        self._connection, self.closed_at, self._heard_at = connection, None, time.monotonic()
        try:
            for answer in self._answers(channel, delivered):
                self._take_orders(channel)
                if connection != self._connection or self._done or self._too_late():
                    return
                if answer:
                    channel.send(answer)
            self._done = True
        except UdpmonError as error:
            if not (self._resumable and isinstance(error, Broken)):
                self._stopped, self._done = self._stopped or "The client has gone.", True
            elif isinstance(error, Closed) and connection == self._connection:
                self._was_reset = isinstance(error, Reset)
                self.closed_at = time.monotonic()

    def _too_late(self) -> bool:
        if not self.finished.is_set():
            return False
        waited = time.monotonic() - self._finished_at
        if self._closing.is_set() and waited > SHUTDOWN_SECONDS:
            return True
        return self.expired if self._resumable else waited > PLAIN_RESULT_SECONDS

    def _take_orders(self, channel: Channel) -> None:
        while not self._done and (message := channel.receive(0)):
            order = message.read(Order)
            self._heard_at = time.monotonic()
            if order.stop or order.done:
                self._stopped = self._stopped or "The client stopped the run."
            self._done = order.done

    def _answers(self, channel: Channel, delivered: int) -> Iterator[Answer | None]:
        """Yields each message when the connection has room for it, and None after each wait."""
        while not (self._ready.wait(POLL_SECONDS / 4) or self.finished.is_set()):
            yield None
        if self._ready.is_set():
            yield Answer(ready=True, resumable=self._resumable)
        sent = None
        while not self.finished.wait(POLL_SECONDS):
            if not channel.flush(0):
                yield None
            elif self._snapshot is not sent:
                sent = self._snapshot
                yield Answer(snapshot=sent)
            elif self._progress:
                progress, self._progress = self._progress, None
                yield Answer(progress=progress[:-1])
            else:
                due = time.monotonic() - channel.sent_at > patience.HEARTBEAT
                yield Answer(heartbeat=True) if due and self._resumable else None
        for answer in self._deliveries(delivered):
            yield answer
            while not channel.flush(POLL_SECONDS):
                yield None
        while self._resumable:  # Only the client can say that all has arrived.
            yield None
            time.sleep(POLL_SECONDS)

    def _deliveries(self, delivered: int) -> Iterator[Answer]:
        """The result and then the parts of its logs, without the first `delivered` of them."""
        result, receive = self._result, self._result.receive
        if not self._resumable:
            yield Answer(result=result)
            return
        parts = packet_logs.count_parts(receive)
        if delivered <= 0:
            yield Answer(result=packet_logs.without_logs(result), log_parts=parts)
        for number in range(max(delivered - 1, 0), parts):
            assert receive
            yield Answer(log=packet_logs.part(receive, number))


def _time_of_day(unix: float) -> str:
    return f"{utc(unix)[:19].replace('T', ' ')} UTC"
