"""Packs a receiver's packet logs into small parts, which follow its figures to the client.

The rows are turned into columns, and each number into its difference from the one before it. That
text is compressed with zlib and written in base 64.
"""

from __future__ import annotations

import base64
import itertools
import math
import zlib
from dataclasses import replace
from typing import Sequence

from udpmon.base.records import FormatError
from udpmon.model.observation import LogRow, Observation, Receiving
from udpmon.run.job import MOST_DETAIL_ROWS
from udpmon.run.messages import LogPart

ROWS_IN_PART = 10_000
MOST_PARTS = math.ceil(MOST_DETAIL_ROWS / ROWS_IN_PART)
_COLUMNS = 4
_LONGEST_TEXT = ROWS_IN_PART * _COLUMNS * len(f"-{2**64},")


def without_logs(observation: Observation) -> Observation:
    receive = observation.receive
    return replace(observation, receive=receive and replace(receive, times=[], lost=[]))


def count_parts(receive: Receiving | None) -> int:
    return math.ceil(max(len(receive.times), len(receive.lost)) / ROWS_IN_PART) if receive else 0


def part(receive: Receiving, number: int) -> LogPart:
    rows = slice(number * ROWS_IN_PART, (number + 1) * ROWS_IN_PART)
    return LogPart(_pack(receive.times[rows]), _pack(receive.lost[rows]))


def extend(receive: Receiving, more: LogPart) -> None:
    receive.times += _unpack(more.times)
    receive.lost += _unpack(more.lost)


def _pack(rows: Sequence[LogRow]) -> str:
    numbers = [number for column in zip(*rows) for number in column]
    text = ",".join(str(number - before) for before, number in zip([0, *numbers], numbers))
    return base64.b64encode(zlib.compress(text.encode("ascii"))).decode("ascii")


def _unpack(packed: str) -> list[LogRow]:
    inflater = zlib.decompressobj()
    try:
        text = inflater.decompress(base64.b64decode(packed), _LONGEST_TEXT)
        numbers = list(itertools.accumulate(map(int, text.split(b",")))) if text else []
    except (ValueError, zlib.error):
        raise FormatError("a packet log is garbled") from None
    count, spare = divmod(len(numbers), _COLUMNS)
    if spare or not inflater.eof:
        raise FormatError("a packet log is cut short")
    first, second, third, fourth = (numbers[i * count : (i + 1) * count] for i in range(_COLUMNS))
    return list(zip(first, second, third, fourth))
