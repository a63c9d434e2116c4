"""Plots and the web site need libraries that a measuring node goes without."""

from __future__ import annotations

from importlib.util import find_spec

from udpmon.base.errors import UdpmonError


def require(*modules: str) -> None:
    """Raise UdpmonError, saying what to install, unless these can be imported."""
    missing = [name for name in modules if find_spec(name) is None]
    if missing:
        raise UdpmonError(
            f"{missing[0]} is not installed; install the package udpmon-site, "
            "or run pip install '.[site]' in a checkout"
        )
