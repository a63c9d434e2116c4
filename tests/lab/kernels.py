"""Runs tests of this checkout inside a stock kernel, under QEMU's emulation.

The guest sees this host's files, so it has the same Python, programs and checkout, but what it
writes stays in its memory. Its only NICs are two e1000e devices that are wired to each other.
docs/develop/kernels.md says more.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from lab.namespace import LabError, output_of
from support import live

VERSIONS = ("5.10", "6.1")
PROGRAMS = ("qemu-system-x86_64", "busybox", "cpio", "modprobe")
# Inside a guest, this is the version of its kernel. Elsewhere it is None.
GUEST = os.environ.get("UDPMON_GUEST_KERNEL")

_BOOT_MODULES = ("virtio_pci", "9pnet_virtio", "9p", "overlay", "e1000e")
_OFTEN_RUN = ("ip", "tc", "nft", "sh", "modprobe")
_PASSED_ON = ("PATH", "UDPMON_UNDER_TEST", "UDPMON_ENGINE", "UDPMON_TEST_SHIM")

_INIT = """#!/bin/busybox sh
/bin/busybox --install -s /bin
for module in /modules/*; do insmod "$module"; done
options=trans=virtio,version=9p2000.L,msize=512000,cache=loose
mkdir /lower /memory /host
mount -t 9p -o ro,$options host /lower
mount -t tmpfs tmpfs /memory
mkdir /memory/upper /memory/work
tar -xf /often-read.tar -C /memory/upper
mount -t overlay -o lowerdir=/lower,upperdir=/memory/upper,workdir=/memory/work overlay /host
mount -t proc proc /host/proc
mount -t sysfs sysfs /host/sys
mount -t devtmpfs devtmpfs /host/dev
mount -t tmpfs tmpfs /host/run
mkdir /host/run/shared /host/run/tmp
mount -t 9p -o $options shared /host/run/shared
touch /mounted
chroot /host /bin/sh /run/shared/job
sync
poweroff -f
"""

# The kernel runs this when it needs a module, as for the first VLAN.
_MODPROBE = """#!/bin/busybox sh
[ -e /mounted ] && exec /bin/chroot /host {modprobe} --dirname {kernel} "$@"
"""

_COMPILE_THE_PRODUCT = """
import compileall, encodings.ascii, encodings.idna, jsonschema, runpy, udpmon.cli
compileall.compile_dir(udpmon.__path__[0], quiet=1)
import udpmon.commands.run, udpmon.commands.serve
"""


class Outcome(NamedTuple):
    release: str  # what `uname -r` said in the guest
    passed: list
    not_passed: list  # the tests that failed or skipped
    console: str


def _on_the_way(path):
    """Every folder and symbolic link that is passed in opening a file, and then the file."""
    reached = Path("/")
    for part in Path(path).parts[1:]:
        reached = Path(os.path.normpath(reached / part))
        yield reached
        if reached.is_symlink():
            yield from _on_the_way(reached.parent / os.readlink(reached))
            reached = reached.resolve()


def _pack_often_read(bytecode, target):
    """Packs the files that every process opens. The guest reads this host's own very slowly."""
    programs = [sys.executable, *map(shutil.which, _OFTEN_RUN)]
    libraries = re.findall(r"(/\S+) \(0x", output_of(["ldd", *programs]))
    compiled = (Path("/", path.relative_to(bytecode)) for path in bytecode.rglob("*.pyc"))
    sources = [path.with_name(path.name.partition(".")[0] + ".py") for path in compiled]
    files = [*programs, *libraries, "/etc/ld.so.cache", *sources]
    with tarfile.open(target, "w", format=tarfile.GNU_FORMAT) as archive:
        archive.add(bytecode, "bytecode")
        for path in sorted({step for file in files for step in _on_the_way(file)}):
            if path.exists() and path != Path("/"):
                archive.add(path, recursive=False)


def _write_initramfs(kernel, release, bytecode, folder):
    tree = folder / "initramfs"
    for name in ("bin", "sbin", "modules"):
        (tree / name).mkdir(parents=True)
    shutil.copy(shutil.which("busybox"), tree / "bin/busybox")
    _pack_often_read(bytecode, tree / "often-read.tar")
    where = ["--dirname", kernel, "--set-version", release]
    steps = output_of(["modprobe", *where, "--show-depends", "--all", *_BOOT_MODULES])
    modules = [line.split()[1] for line in steps.splitlines() if line.startswith("insmod")]
    for number, module in enumerate(dict.fromkeys(modules)):
        shutil.copy(module, tree / f"modules/{number:02}.ko")
    modprobe = _MODPROBE.format(modprobe=shutil.which("modprobe"), kernel=shlex.quote(str(kernel)))
    for name, text in (("init", _INIT), ("sbin/modprobe", modprobe)):
        (tree / name).write_text(text)
        (tree / name).chmod(0o755)
    names = "\n".join(str(path.relative_to(tree)) for path in sorted(tree.rglob("*")))
    archive = folder / "initramfs.cpio"
    output_of(["cpio", "--create", "--format=newc", "--directory", tree, "-O", archive], names)
    return archive


def _write_job(version, arguments, bytecode, shared):
    """Writes the script that the guest runs, and compiles here the Python that it will import."""
    pytest = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "-p", "pytest_timeout"]
    pytest += ["--timeout=600", *arguments]
    env = {name: os.environ[name] for name in _PASSED_ON if name in os.environ}
    env.update(UDPMON_GUEST_KERNEL=version, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1", LANG="C.UTF-8")

    here = {**env, "PYTHONPYCACHEPREFIX": str(bytecode)}
    here["PYTHONPATH"] = str(live.UNDER_TEST / "src")
    for words in ([*pytest, "--collect-only"], [sys.executable, "-c", _COMPILE_THE_PRODUCT]):
        subprocess.run(words, cwd=live.ROOT, env=here, capture_output=True, timeout=300)

    env.update(PYTHONPYCACHEPREFIX="/bytecode", TMPDIR="/run/tmp", HOME="/run/tmp")
    settings = [f"{name}={value}" for name, value in env.items()]
    report = ["-v", "--color=no", "--durations=10", "--junitxml=/run/shared/results.xml"]
    lines = [
        "uname -r >/run/shared/release",
        shlex.join(["cd", str(live.ROOT)]),
        shlex.join(["env", *settings, *pytest, *report]),
    ]
    (shared / "job").write_text("\n".join(lines) + "\n")


def _qemu(image, initramfs, shared, console):
    share = "local,security_model=none,multidevs=remap"
    words = ["qemu-system-x86_64", "-accel", "tcg", "-m", "1024", "-nodefaults"]
    # The guest's clock counts its own instructions, so a busy host does not upset its deadlines.
    words += ["-icount", "shift=1"]
    words += ["-display", "none", "-no-reboot", "-serial", f"file:{console}"]
    words += ["-kernel", image, "-initrd", initramfs]
    words += ["-append", "console=ttyS0 quiet panic=-1 mitigations=off no_timer_check"]
    words += ["-virtfs", f"{share},path=/,mount_tag=host,readonly=on"]
    words += ["-virtfs", f"{share},path={shared},mount_tag=shared"]
    for nic in ("nic0", "nic1"):
        words += ["-netdev", f"hubport,id={nic},hubid=0"]
        words += ["-device", f"e1000e,netdev={nic},romfile="]
    return words


def run(kernels, version, arguments, folder, timeout):
    """Boots one kernel of the folder that .ci/kernels filled, and runs pytest in it."""
    kernel = Path(kernels, version).resolve()
    images = list(kernel.glob("boot/vmlinuz-*"))
    if not images:
        raise LabError(f"{kernel} holds no kernel. Run .ci/kernels to fetch it.")
    shared, console = folder / "shared", folder / "console.log"
    shared.mkdir()
    bytecode = folder / "bytecode"
    _write_job(version, arguments, bytecode, shared)
    initramfs = _write_initramfs(kernel, images[0].name[len("vmlinuz-") :], bytecode, folder)
    with live.process(_qemu(images[0], initramfs, shared, console)) as guest:
        try:
            complaint = guest.communicate(timeout=timeout)[1].decode()
        except subprocess.TimeoutExpired:
            complaint = f"It was still running after {timeout} s."
    said = console.read_text(errors="replace") if console.exists() else ""
    if not (shared / "results.xml").exists():
        raise LabError(f"The guest gave no results. {complaint}\n{said}")
    passed, not_passed = [], []
    for case in ElementTree.parse(shared / "results.xml").iter("testcase"):
        bad = any(child.tag in ("failure", "error", "skipped") for child in case)
        (not_passed if bad else passed).append(case.get("name"))
    return Outcome((shared / "release").read_text().strip(), passed, not_passed, said)
