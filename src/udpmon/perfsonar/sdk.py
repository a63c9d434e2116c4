"""The only module that uses pScheduler's SDK: for its log and the state of the clock.

The SDK is on every node and in no registry, and it is slow to import. Everything here works
without it, and with the unrelated package of the same name.
"""

from __future__ import annotations

import functools
import importlib
import logging
import os
from typing import Any, Protocol

_PREFIX = "tool-udpmon"


class Log(Protocol):
    def debug(self, message: str, /, *args: object) -> None: ...

    def warning(self, message: str, /, *args: object) -> None: ...


def on_node() -> bool:
    """Whether pScheduler started this process, or could have."""
    return "PSCHEDULER_LOG_STATE" in os.environ or hasattr(_module(), "api_local_host")


@functools.lru_cache(maxsize=None)
def _module() -> Any:
    try:
        return importlib.import_module("pscheduler")
    except Exception:  # its compiled parts can fail in any way, and a run needs none of them
        return None


@functools.lru_cache(maxsize=None)
def log() -> Log:
    """pScheduler's log, which obeys 'pscheduler debug'; or else the same syslog facility."""
    try:
        found: Log = _module().Log(prefix=_PREFIX, quiet=True, signals=False)
    except Exception:
        return _syslog()
    return found


def _syslog() -> Log:
    from logging.handlers import SysLogHandler

    logger = logging.getLogger(_PREFIX)
    logger.propagate = False
    logging.raiseExceptions = False  # or a dead syslog puts tracebacks in the run's errors
    try:
        handler: logging.Handler = SysLogHandler("/dev/log", SysLogHandler.LOG_LOCAL4)
    except OSError:
        handler = logging.NullHandler()
    handler.setFormatter(logging.Formatter("%(name)s: %(message)s"))
    logger.addHandler(handler)
    return logger


def clock_synchronized() -> bool | None:
    """Whether this host's clock is disciplined, if pScheduler knows. It can take two seconds."""
    try:
        return bool(_module().clock_state()["synchronized"])
    except Exception:
        return None
