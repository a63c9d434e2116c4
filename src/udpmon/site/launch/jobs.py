"""The tests under way and lately ended, each followed by a thread."""

from __future__ import annotations

import logging
import threading

from udpmon.archive import Archive, ArchiveError
from udpmon.archive.conform import conform
from udpmon.base.errors import UdpmonError
from udpmon.base.jsonio import Json
from udpmon.model.spec import Spec
from udpmon.site.access import RateLimit, TooOften
from udpmon.site.launch.job import Job, Runner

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

    def start(self, spec: Spec, user: str) -> Job:
        """Start a test in a thread of its own. It raises TooOften if too many were started."""
        job = Job(spec, user)
        with self._lock:
            self._threads = [thread for thread in self._threads if thread.is_alive()]
            if sum(not other.done for other in self._jobs) >= self._at_once:
                raise TooOften("The site is already running as many tests as it can", 60)
            self._limit.take(user)
            older = enumerate(self._jobs)
            self._jobs = [job, *(old for age, old in older if age < _REMEMBERED or not old.done)]
            self._threads.append(threading.Thread(target=self._follow, args=(job,), daemon=True))
            self._threads[-1].start()
        log.info("%s started test %s from %s to %s", user, job.id, *job.ends)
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
            job.stop.set()
        for thread in self._threads:
            thread.join(_STOP_WAIT_S)

    def _follow(self, job: Job) -> None:
        try:
            result = conform(self._runner(job))
            self._store(job, result)
            job.result = result
        except UdpmonError as error:
            job.error = str(error)
        except Exception:
            log.exception("test %s broke", job.id)
            job.error = "the site lost track of this test; its log says why"

    def _store(self, job: Job, result: Json) -> None:
        try:
            self._archive.store(result)
        except ArchiveError as error:
            log.warning("run %s is not archived: %s", result["id"], error)
            job.archive_error = str(error)
