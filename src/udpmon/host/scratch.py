"""A scratch file for a disk test. It has no name, so it goes however the run ends."""

from __future__ import annotations

import errno
import fcntl
import os
import shutil
import tempfile
from typing import IO

from udpmon.base.errors import UdpmonError
from udpmon.base.formatting import format_size
from udpmon.host.files import lines

MOST_OF_FREE = 0.9
_IN_MEMORY = ("tmpfs", "ramfs", "devtmpfs")


def _file_system(folder: str) -> str | None:
    device = os.stat(folder).st_dev
    number = f"{os.major(device)}:{os.minor(device)}"
    rows = (line.split() for line in lines("/proc/self/mountinfo"))
    return next((row[row.index("-", 6) + 1] for row in rows if row[2] == number), None)


def _check(folder: str, size: int) -> None:
    free = shutil.disk_usage(folder).free
    if size > MOST_OF_FREE * free:
        raise UdpmonError(
            f"The scratch folder {folder} has too little room: the run needs {format_size(size)},"
            f" and may take nine tenths of the {format_size(free)} that is free. Shorten the run."
        )
    if _file_system(folder) in _IN_MEMORY:
        raise UdpmonError(
            f"The scratch folder {folder} is in memory. Name one on the recording disks."
        )


def _prepare(file: IO[bytes], folder: str, size: int) -> None:
    try:
        fcntl.fcntl(file, fcntl.F_SETFL, os.O_DIRECT)
    except OSError:
        raise UdpmonError(
            f"The file system of the scratch folder {folder} cannot bypass the page cache"
            " (O_DIRECT), so a test would measure memory. Name a folder on another."
        ) from None
    try:
        os.posix_fallocate(file.fileno(), 0, size)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.EOPNOTSUPP):
            raise
        os.ftruncate(file.fileno(), size)  # This file system cannot reserve room.


def create(folder: str, size: int) -> IO[bytes]:
    """An open file of this size, for direct I/O."""
    try:
        _check(folder, size)
        file = tempfile.TemporaryFile(buffering=0, prefix="udpmon-", dir=folder)  # noqa: SIM115
        try:
            _prepare(file, folder, size)
        except BaseException:
            file.close()
            raise
    except OSError as error:
        raise UdpmonError(
            f"The scratch folder {folder} cannot be used: {error.strerror}. It must exist, and the"
            " user that runs udpmon must be allowed to write there."
        ) from None
    return file
