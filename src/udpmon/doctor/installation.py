"""Is udpmon itself whole, and can its files be understood?"""

from __future__ import annotations

import importlib.util
import os
import platform
import pwd
import stat
from shlex import quote

from udpmon import __version__
from udpmon.archive.config import Config, config_path, load_config
from udpmon.base.errors import EXIT_BAD_INPUT, UdpmonError
from udpmon.base.formatting import format_count
from udpmon.doctor.finding import FAIL, OK, UNKNOWN, WARN, Finding, sentence
from udpmon.doctor.host import Host
from udpmon.run.engine import engine_path
from udpmon.safety import hold, secret
from udpmon.safety.policy import DEFAULT_PATH

# Each module's package on Debian, and on EL.
_LIBRARIES = {
    "jinja2": ("python3-jinja2", "python3-jinja2"),
    "jsonschema": ("python3-jsonschema", "python3-jsonschema"),
    "requests": ("python3-requests", "python3-requests"),
    "yaml": ("python3-yaml", "python3-pyyaml"),
}


def libraries(host: Host) -> Finding:
    for module, (debian, el) in _LIBRARIES.items():
        if importlib.util.find_spec(module) is None:
            fix = host.install(debian if host.is_debian() else el)
            return Finding("library", FAIL, f"Python lacks the module {module}.", fix)
    text = f"udpmon {__version__} on Python {platform.python_version()}, with its libraries."
    return Finding("library", OK, text)


def engine(host: Host) -> Finding:
    fix = host.install_ours("udpmon", again=True) if host.has("/usr/libexec/udpmon") else "make"
    try:
        path = engine_path()
    except UdpmonError as error:
        return Finding("engine", FAIL, f"{error}.", fix)
    # Run without arguments, the engine says what it is and exits.
    answer = host.run(path)
    if answer.status != EXIT_BAD_INPUT or "udpmon" not in answer.err:
        cause = answer.err or f"exit status {answer.status}"
        return Finding("engine", FAIL, f"{path} does not run: {cause}.", fix)
    return Finding("engine", OK, f"{path} runs.")


def closed_policy(path: str) -> Finding | None:
    """Check that every user can read the policy. Reading it as root would not show that."""
    if path != DEFAULT_PATH or not os.path.exists(path) or os.stat(path).st_mode & stat.S_IROTH:
        return None
    text = f"pScheduler and udpmon-serve.service cannot read {path}, and so refuse every test."
    return Finding("policy", FAIL, text, f"sudo chmod 644 {path}")


def held() -> Finding:
    reason, caveat = hold.active(), hold.caveat()
    if reason:
        text = f"{reason} No test runs meanwhile; release it only if nothing is being observed."
        return Finding("hold", WARN, text, "sudo udpmon hold --release")
    if caveat:
        text, _, fix = caveat.partition(" Run: ")
        return Finding(
            "hold", FAIL if fix else WARN, text, f"sudo {fix}" if fix else "unset UDPMON_HOLD"
        )
    return Finding("hold", OK, "The host is not held.")


def secrets() -> Finding | None:
    """The file of secrets, if this host has one."""
    try:
        found = secret.load()
    except UdpmonError as error:
        text, _, fix = sentence(error).partition(" Run: ")
        path = os.environ.get("UDPMON_SECRETS") or secret.DEFAULT_PATH
        return Finding(
            "secret", FAIL, text, f"sudo {fix[:-1]}" if fix else f"sudoedit {quote(path)}"
        )
    if not found.readable:
        text = f"This user cannot read {found.path}, so a server that asks for a secret refuses it."
        return Finding("secret", UNKNOWN, text)
    text = f"{found.path} has {format_count(len(found.keys), 'secret')}."
    return Finding("secret", OK, text) if found.keys else None


def archive(host: Host, account: str = "pscheduler") -> Finding:
    """The file of credentials and, on a node, whether the archiver can do its work."""
    try:
        config = load_config()
    except UdpmonError as error:
        return Finding("archive", FAIL, sentence(error), f"sudoedit {quote(config_path())}")
    if not config.readable:
        return Finding("archive", UNKNOWN, f"This user cannot read {config.path}; try with sudo.")
    secret = any(access.token or access.password for access in config.archives.values())
    if secret and os.stat(config.path).st_mode & stat.S_IROTH:
        text = f"{config.path} holds credentials, and every user can read it."
        return Finding("archive", WARN, text, f"sudo chmod o= {quote(config.path)}")
    text = f"Archives with credentials on this host: {len(config.archives) or 'none'}."
    if not host.is_node():
        return Finding("archive", OK, text)
    return _archiver_access(config, account) or Finding(
        "archive", OK, f"{text} The archiver can write {config.sqlite}."
    )


def _archiver_access(config: Config, account: str) -> Finding | None:
    try:
        user = pwd.getpwnam(account)
    except KeyError:
        return Finding("archive", UNKNOWN, f"There is no account {account}.")
    if config.archives and not _allows(config.path, user, stat.S_IROTH):
        text = f"The archiver cannot read its credentials in {config.path}."
        path = quote(config.path)
        return Finding(
            "archive", FAIL, text, f"sudo chgrp {account} {path} && sudo chmod 640 {path}"
        )
    folder = os.path.dirname(config.sqlite)
    if not os.path.isdir(folder):
        fix = f"sudo install -d -o {account} {quote(folder)}"
        return Finding("archive", WARN, f"The archiver's SQLite folder {folder} is missing.", fix)
    for path in filter(os.path.exists, (folder, config.sqlite)):
        if not _allows(path, user, stat.S_IWOTH):
            fix = f"sudo chown {account} {quote(path)} && sudo chmod u+w {quote(path)}"
            return Finding("archive", WARN, f"The archiver cannot write {path}.", fix)
    return None


def _allows(path: str, user: pwd.struct_passwd, bit: int) -> bool:
    """Whether the file's mode grants a permission. ``bit`` is that permission for others."""
    status = os.stat(path)
    if status.st_uid == user.pw_uid:
        bit <<= 6
    elif status.st_gid in os.getgrouplist(user.pw_name, user.pw_gid):
        bit <<= 3
    return bool(status.st_mode & bit)
