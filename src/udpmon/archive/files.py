"""Results as JSON files, read and written."""

from __future__ import annotations

import sys
from itertools import chain, islice, repeat
from pathlib import Path
from typing import Any, Callable, Iterable, Iterator, TypeVar

from udpmon.base import jsonio
from udpmon.base.errors import InputError
from udpmon.base.jsonio import Json

T = TypeVar("T")


def read_results(name: str) -> list[Any]:
    """Unchecked values from a file or "-": one, a list of them, or one on each line."""
    try:
        return _results(sys.stdin.buffer.read() if name == "-" else Path(name).read_bytes())
    except OSError as error:
        raise InputError(str(error.strerror)) from None
    except ValueError as error:
        raise InputError(f"not JSON: {error}") from None


def prefetched(runs: Iterator[T]) -> Iterator[T]:
    """Fetch the first run now, so that an unreachable archive fails before any output."""
    return chain(list(islice(runs, 1)), runs)


def json_list(results: Iterable[Json], wanted: Callable[[Json], bool] = bool) -> Iterator[str]:
    """The pieces of a JSON list of results.

    If reading fails midway the list stays open, so that no parser takes it for complete.
    A result that is not wanted gives an empty piece, so that the reader can stop a long search.
    """
    yield "["
    separators = chain(["\n"], repeat(",\n"))
    for result in results:
        yield next(separators) + jsonio.dumps(result) if wanted(result) else ""
    yield "\n]\n"


def _results(content: bytes) -> list[Any]:
    try:
        whole = jsonio.loads(content)
    except ValueError as error:
        lines = [line for line in content.splitlines() if line.strip()]
        if not lines or not lines[0].rstrip().endswith(b"}"):
            raise error from None
        return [_line_or_none(line) for line in lines]
    return whole if isinstance(whole, list) else [whole]


def _line_or_none(line: bytes) -> Any:
    """One line's JSON, or None for a bad line, such as one that a crash cut short."""
    try:
        return jsonio.loads(line)
    except ValueError:
        return None
