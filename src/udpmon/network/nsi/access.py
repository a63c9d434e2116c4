"""nsi.json: this host's client certificate for each provider. A station list never holds one."""

from __future__ import annotations

import os
import ssl
from typing import NamedTuple, NoReturn

from udpmon.archive.config import checked_object
from udpmon.base import jsonfile
from udpmon.base.errors import InputError

SYSTEM_CONFIG = "/etc/udpmon/nsi.json"

_FILE_KEYS = {"schema": int, "providers": list}
_ENTRY_KEYS = {"url": str, "certificate": str, "key": str, "ca-file": str}


class _Files(NamedTuple):
    certificate: str | None = None
    key: str | None = None  # None if it is in the certificate's file
    ca_file: str | None = None


def config_path() -> str:
    """UDPMON_NSI_CONFIG, or the user's own file if there is one, or the system's."""
    home = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    own = os.path.join(home, "udpmon", "nsi.json")
    return os.environ.get("UDPMON_NSI_CONFIG") or (own if os.path.exists(own) else SYSTEM_CONFIG)


def tls_context(url: str) -> ssl.SSLContext:
    """It has a certificate only for exactly this URL, because a list may come from anybody."""
    path = config_path()
    try:
        return _context(_files(path, url))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, InputError) as error:
        raise InputError(f"mend {path}: {error}") from None


def _files(path: str, url: str) -> _Files:
    if path == SYSTEM_CONFIG and not os.path.exists(path):
        return _Files()
    settings = checked_object(jsonfile.read_strictly(path), _FILE_KEYS, "the file")
    if settings.get("schema", 1) != 1:
        raise InputError("this udpmon knows only schema 1")
    for number, item in enumerate(settings.get("providers", []), 1):
        entry = checked_object(item, _ENTRY_KEYS, f"provider {number}")
        if "url" not in entry or ("key" in entry and "certificate" not in entry):
            raise InputError(f'provider {number} needs a "url", and a "certificate" for its key')
        if entry["url"].rstrip("/") == url.rstrip("/"):
            names = (entry.get(key) for key in ("certificate", "key", "ca-file"))
            return _Files(*(name and os.path.join(os.path.dirname(path), name) for name in names))
    return _Files()


def _context(files: _Files) -> ssl.SSLContext:
    for name in filter(None, files):
        if not (os.path.isfile(name) and os.access(name, os.R_OK)):
            raise InputError(f"{name} is missing, or is closed to this user")
    try:
        context = ssl.create_default_context(cafile=files.ca_file)
    except ssl.SSLError:
        raise InputError(f"{files.ca_file} holds no certificate in PEM form") from None
    try:
        if files.certificate:
            context.load_cert_chain(files.certificate, files.key, _refuse_passphrase)
    except ssl.SSLError:
        raise InputError(
            f"{files.certificate} and its key are not a matching pair in PEM form"
        ) from None
    return context


def _refuse_passphrase() -> NoReturn:
    raise InputError("the key has a passphrase, which a timer cannot type; store it without one")
