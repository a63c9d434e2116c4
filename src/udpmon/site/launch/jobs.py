"""The tests under way and lately ended, each followed by a thread."""

from __future__ import annotations

import logging
import threading
import time
from typing import Callable

from udpmon.archive import Archive, ArchiveError
from udpmon.archive.conform import conform
from udpmon.base.errors import UdpmonError
from udpmon.base.formatting import format_time
from udpmon.base.jsonio import Json
from udpmon.perfsonar import task
from udpmon.site.access import RateLimit, TooOften
from udpmon.site.launch import refusals
from udpmon.site.launch.job import Job, Runner

GUARD_S = 0.5

_DOUBLE_CLICK_S = 10
_REMEMBERED = 50
_STOP_WAIT_S = 10

log = logging.getLogger(__name__)


class Jobs:
    def __init__(self, runner: Runner, archive: Archive, per_hour: int, at_once: int) -> None:
        self._runner, self._archive, self._at_once = runner, archive, at_once
        self._limit = RateLimit(per_hour, 3600, f"You may start {per_hour} tests in an hour")
        self._jobs: list[Job] = []  # newest first
        self._threads: list[threading.Thread] = []
        self._lock = threading.Lock()

    def start(self, job: Job, objection: Callable[[Job], str | None]) -> Job:
        """Start a test, or raise TooOften. A form that is sent twice gives the first one's job.

        `objection` is asked again and again while the test runs, and a sentence stops it.
        """
        with self._lock:
            for other in self._jobs:
                lately = not other.done or job.asked - other.asked < _DOUBLE_CLICK_S
                if lately and other.form == job.form:
                    return other
            self._require_room()
            self._limit.take(job.user)
            older = enumerate(self._jobs)
            self._jobs = [job, *(old for age, old in older if age < _REMEMBERED or not old.done)]
            self._threads = [thread for thread in self._threads if thread.is_alive()]
            self._threads.append(threading.Thread(target=self._follow, args=(job,), daemon=True))
            self._threads[-1].start()
        threading.Thread(target=_guard, args=(job, objection), daemon=True).start()
        log.info("%s started test %s from %s to %s", job.user, job.id, *job.ends)
        return job

    def recent(self) -> list[Job]:
        return self._jobs

    def get(self, job_id: str) -> Job | None:
        return next((job for job in self._jobs if job.id == job_id), None)

    def with_run(self, run_id: str) -> Job | None:
        return next((job for job in self._jobs if job.result and job.result["id"] == run_id), None)

    def stop_all(self) -> None:
        """Stop every test, since nobody would be left to archive one that outlived the site."""
        for job in self._jobs:
            job.stop("The test was stopped, because the site was shut down.")
        for thread in self._threads:
            thread.join(_STOP_WAIT_S)

    def _require_room(self) -> None:
        now = time.time()
        running = [job for job in self._jobs if not job.done]
        if len(running) >= self._at_once:
            first = min(running, key=lambda job: job.time_left(now)[1])
            end = first.time_left(now)[1]
            raise TooOften(
                f"The site is running as many tests as it can, and {first.user}'s lasts until about"
                f" {format_time(end)}",
                max(end - now, 1),
            )

    def _follow(self, job: Job) -> None:
        try:
            result = conform(self._runner(job))
            refusal = refusals.of_result(result)
            if refusal:  # It says nothing of the path, so it must not reach the path's cell.
                raise task.Stopped() if job.stopped else task.NotStarted(refusal)
            self._store(job, result)
            job.result = result
        except task.Stopped:
            job.error = job.stopped.why if job.stopped else "the test was stopped"
        except task.NotStarted as error:
            self._limit.give_back(job.user)
            job.refused = True
            job.error = refusals.with_names(str(error), job.mesh)
        except UdpmonError as error:
            job.error = refusals.with_names(str(error), job.mesh)
        except Exception:
            log.exception("test %s broke", job.id)
            job.error = "the site lost track of this test; its log says why"
        if job.error or job.stopped:
            log.info("test %s: %s", job.id, job.error or (job.stopped and job.stopped.why))

    def _store(self, job: Job, result: Json) -> None:
        try:
            self._archive.store(result)
        except ArchiveError as error:
            log.warning("run %s is not archived: %s", result["id"], error)
            job.archive_error = str(error)


def _guard(job: Job, objection: Callable[[Job], str | None]) -> None:
    """An objection must be heard twice, since the list may be read while an editor writes it."""
    before = None
    while not (job.done or job.stopped):
        time.sleep(GUARD_S)
        now = objection(job)
        if now and before:
            job.stop(f"The site stopped the test. {now}")
        before = now
