"""Builds the engine into the wheel. Everything else is in pyproject.toml."""

from __future__ import annotations

import os
import shutil
import subprocess

from setuptools import Distribution, setup
from setuptools.command.build_py import build_py

try:
    from setuptools.command.bdist_wheel import bdist_wheel
except ImportError:  # before setuptools 70.1
    from wheel.bdist_wheel import bdist_wheel


class BuildWithEngine(build_py):
    def run(self) -> None:
        super().run()
        # An editable install looks for the engine in the checkout's own build folder.
        editable = getattr(self, "editable_mode", False)
        folder = os.path.abspath(os.path.join("build", "engine" if editable else "wheel-engine"))
        try:
            subprocess.run(
                ["make", "-C", "engine", f"BUILD=../{os.path.relpath(folder)}"], check=True
            )
        except (OSError, subprocess.CalledProcessError) as error:
            raise SystemExit(f"cannot build the engine ({error}); it needs make and cc") from None
        if not editable:
            shutil.copy(
                os.path.join(folder, "udpmon-engine"), os.path.join(self.build_lib, "udpmon")
            )


class PlatformWheel(bdist_wheel):
    """The engine is a program, not an extension: the wheel suits any Python on this platform."""

    def get_tag(self) -> tuple[str, str, str]:
        return "py3", "none", super().get_tag()[2]


class WithNativeCode(Distribution):
    def has_ext_modules(self) -> bool:
        return True


setup(
    distclass=WithNativeCode, cmdclass={"build_py": BuildWithEngine, "bdist_wheel": PlatformWheel}
)
