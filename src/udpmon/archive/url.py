"""An archive's URL: its one spelling, and the back end that it implies."""

from __future__ import annotations

import re
from urllib.parse import urlsplit

from udpmon.base.errors import InputError

_DEFAULT_PORTS = {"http": 80, "https": 443}
_PREFIX = re.compile(r"(esmond|opensearch)\+", re.IGNORECASE)
# The URLs that are accepted. The pattern is narrow, so that every URL parser reads them alike.
_URL = re.compile(
    r"https?://(?:[\w-]+(?:\.[\w-]+)*\.?|\[[0-9a-f:.]+\])(?::\d+)?(?:/[\w~-][\w.~-]*)*/?",
    re.IGNORECASE | re.ASCII,
)
_EXAMPLE = "https://archive.example.net/esmond/perfsonar/archive/"


def standard_url(location: str) -> str:
    """The URL without back-end prefix, default port or final slash.

    Errors never quote the location, which could hold a password.
    """
    prefix = _PREFIX.match(location)
    url = location[prefix.end() :] if prefix else location
    if "@" in url:
        raise InputError(
            "an archive's URL must not hold credentials; put them in /etc/udpmon/archives.json"
        )
    try:
        parts = urlsplit(url)
        if not _URL.fullmatch(url) or parts.port == 0:
            raise ValueError
    except ValueError:
        raise InputError(
            f"an archive's URL is http or https, a host and a plain path, such as {_EXAMPLE}"
        ) from None
    host = f"[{parts.hostname}]" if "[" in parts.netloc else parts.hostname
    port = "" if parts.port in (None, _DEFAULT_PORTS[parts.scheme]) else f":{parts.port}"
    return f"{parts.scheme}://{host}{port}{parts.path.rstrip('/')}"


def backend_of(location: str, named: str | None = None) -> str:
    """The back end of a URL: as named, as prefixed, or as its path suggests."""
    steps = urlsplit(standard_url(location)).path.split("/")
    prefix = _PREFIX.match(location)
    prefixed = prefix.group(1).lower() if prefix else None
    if named and prefixed and named != prefixed:
        raise InputError(f"the back end is {named}, but the URL begins with {prefixed}+")
    if steps[-1] == "logstash":
        raise InputError(
            "Logstash cannot be read, and takes runs from pScheduler's stock http archiver; "
            "give OpenSearch's URL, which on a perfSONAR archive ends in /opensearch"
        )
    return named or prefixed or ("esmond" if "esmond" in steps else "opensearch")
