"""Run a test from this host with ``udpmon run``, against ``udpmon serve`` at the far end."""

from __future__ import annotations

import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from typing import IO

from udpmon.base import jsonio
from udpmon.base.errors import UdpmonError
from udpmon.base.jsonio import Json
from udpmon.model.options import spec_to_cli
from udpmon.site.launch.job import Job

_POLL_S = 0.2
_GRACE_S = 120  # beyond the duration; the command's own deadlines come sooner
_STOP_WAIT_S = 8
_TAIL_BYTES = 2000


def run(job: Job) -> Json:
    command = [sys.executable, "-m", "udpmon", "run", "--json", "--no-progress"]
    command += spec_to_cli(job.spec.raw)
    job.window = (time.time(), time.time() + float(job.spec.duration) + 1)
    job.status = "Running"
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as messages:
        process = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=messages,
            start_new_session=True,  # so that Ctrl-C reaches it once, from here
        )
        try:
            _wait(process, job, time.monotonic() + float(job.spec.duration) + _GRACE_S)
        finally:
            process.kill()
            process.wait()
        output.seek(0)
        try:
            result: Json = jsonio.loads(output.read())
        except ValueError:
            why = "the test was stopped" if job.stop.is_set() else _last_line(messages)
            raise UdpmonError(why or "'udpmon run' ended with no result") from None
    return result


def _wait(process: subprocess.Popen[bytes], job: Job, deadline: float) -> None:
    while process.poll() is None:
        if job.stop.wait(_POLL_S) or time.monotonic() > deadline:
            process.send_signal(signal.SIGINT)  # it then gives the result so far
            with suppress(subprocess.TimeoutExpired):
                process.wait(_STOP_WAIT_S)
            return


def _last_line(messages: IO[bytes]) -> str:
    messages.seek(max(0, messages.seek(0, 2) - _TAIL_BYTES))
    line = messages.read().decode(errors="replace").strip().rpartition("\n")[2]
    return line.replace("udpmon run: ", "", 1)
