"""Builds the C library from the Go source above this folder, into the wheel."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from setuptools import Distribution, setup
from setuptools.command.bdist_wheel import bdist_wheel
from setuptools.command.build_py import build_py

ROOT = Path(__file__).resolve().parent.parent


class BuildWithLibrary(build_py):
    def run(self):
        super().run()
        if shutil.which("go") is None:
            raise SystemExit("building fmmplan needs Go and a C compiler")
        package = ROOT / "python" / "fmmplan" if self.editable_mode else Path(self.build_lib, "fmmplan")
        library = package.resolve() / ("libfmm.dll" if os.name == "nt" else "libfmm.so")
        command = ["go", "build", "-trimpath", "-ldflags=-s", "-buildmode=c-shared", "-o", library, "."]
        subprocess.run(
            command, cwd=ROOT / "cmd" / "libfmm", env=os.environ | {"CGO_ENABLED": "1"}, check=True
        )
        library.with_suffix(".h").unlink(missing_ok=True)


class PlatformDistribution(Distribution):
    def has_ext_modules(self):
        return True


class AnyPythonWheel(bdist_wheel):
    """The library is called through ctypes, so one wheel serves every Python on a platform."""

    def get_tag(self):
        return "py3", "none", super().get_tag()[2]


setup(
    version=re.search(r'Release = "(.*)"', (ROOT / "internal/version/version.go").read_text())[1],
    distclass=PlatformDistribution,
    cmdclass={"build_py": BuildWithLibrary, "bdist_wheel": AnyPythonWheel},
)
