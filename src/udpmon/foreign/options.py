"""`send` and `recv` each take some of the options of `udpmon run`, with the same meanings."""

from __future__ import annotations

import argparse

from udpmon.base.jsonio import Json
from udpmon.model import options


def raw_spec(args: argparse.Namespace) -> Json:
    """The spec that those options state. It has yet to be checked."""
    every = argparse.ArgumentParser()
    options.add_options(every)
    return options.spec_from_args(every.parse_args([], argparse.Namespace(**vars(args))))
