"""A host for the doctor to examine, made of files in a folder and programs that print set text."""

import shlex

from udpmon.doctor import stream
from udpmon.doctor.host import Host
from udpmon.model.modes import parse_mode

ONE_GIG = stream.of_mode(parse_mode("VDIF_8000-1024-16-2"), 4)  # 16,000 packets a second
FOUR_GIG = stream.of_mode(parse_mode("VDIF_8000-4096-32-2"), 4)  # 64,000
DEFAULT = stream.of_mode(None, 4)


class FakeHost(Host):
    def __init__(self, root):
        super().__init__(root, str(root / "bin"))

    def write(self, name, text="", mode=0o644):
        path = self.path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{text}\n")
        path.chmod(mode)
        return path

    def program(self, name, answers):
        """``answers`` maps the arguments to what is printed, or to an exit status."""
        cases = "".join(
            f"{shlex.quote(arguments)}) "
            + (f"exit {text}" if isinstance(text, int) else f"printf '%s\\n' {shlex.quote(text)}")
            + ";;\n"
            for arguments, text in answers.items()
        )
        self.write(f"/bin/{name}", f'#!/bin/sh\ncase "$*" in\n{cases}*) exit 1;;\nesac', 0o755)

    def interface(self, name, **files):
        for file, value in files.items():
            self.write(f"/sys/class/net/{name}/{file}", value)

    def become_node(self):
        self.write("/etc/pscheduler/daemons/runner.conf")
        return self


def named(findings, check):
    """The one finding of that check."""
    (found,) = (finding for finding in findings if finding.check == check)
    return found
