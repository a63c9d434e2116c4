"""``udpmon report``: runs as one HTML file, or one plot as an image."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from udpmon.archive import RunRefused
from udpmon.archive.files import read_results
from udpmon.base.errors import EXIT_OK, InputError
from udpmon.base.jsonio import Json
from udpmon.commands import naming
from udpmon.views.extra import require
from udpmon.views.text import printable

# Each run takes about a second to draw and a quarter of a megabyte.
_MOST_RUNS = 100
_EXAMPLES = """\
examples:
  udpmon report result.json --out report.html
  udpmon history --limit 5 --json | udpmon report - --out report.html
  udpmon report result.json --plot gaps --out gaps.png
"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EXAMPLES
    parser.add_argument(
        "files",
        nargs="+",
        metavar="RESULT",
        help="JSON: one result, a list of them, or one on each line; - is standard input",
    )
    parser.add_argument(
        "--out",
        required=True,
        metavar="FILE",
        help="the report (- is standard output); or one plot, if it ends in .png or .svg",
    )
    parser.add_argument(
        "--plot", metavar="NAME", help="which plot, such as rate, loss or gaps; default: the first"
    )
    naming.add_option(parser)


def run(args: argparse.Namespace) -> int:
    require("udpmon.views.report", "matplotlib")
    names = naming.Names.of(args.stations)
    results = [names.shown(result) for name in args.files for result in _read(name)]
    if not 1 <= len(results) <= _MOST_RUNS:
        raise InputError(f"a report takes 1 to {_MOST_RUNS} runs, not {len(results)}")
    content = _content(results, Path(args.out).suffix.lower()[1:], args.plot)
    if args.out == "-":
        sys.stdout.buffer.write(content)
        return EXIT_OK
    try:
        Path(args.out).write_bytes(content)
    except OSError as error:
        raise InputError(f"cannot write {args.out}: {error.strerror}") from None
    return EXIT_OK


def _read(name: str) -> list[Json]:
    from udpmon.archive.conform import conform

    try:
        return [conform(result) for result in read_results(name)]
    except (InputError, RunRefused) as error:
        raise InputError(printable(f"{name}: {error}")) from None


def _content(results: list[Json], suffix: str, name: str | None) -> bytes:
    from udpmon.views.report import canvas, document, plots

    if suffix not in canvas.FORMATS:
        # This also keeps a slip of the hand from writing over a result.
        if name or suffix not in ("", "html", "htm"):
            raise InputError("--out must end in .html for the report, or .png or .svg for a plot")
        return document.render(results).encode(errors="backslashreplace")
    if len(results) > 1:
        raise InputError(f"a plot shows one run, not {len(results)}; give one, or write .html")
    suitable = plots.suitable(results[0])
    if not suitable:
        raise InputError("this run measured nothing to plot; an .html report says why")
    if name and name not in suitable:
        raise InputError(f"this run has no plot {name!a}; choose from {', '.join(suitable)}")
    return suitable[name or next(iter(suitable))].image(results[0], suffix, alone=True)
