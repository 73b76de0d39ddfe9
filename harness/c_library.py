"""Builds the C interface alone, for this Python, and C programs against it."""

import subprocess
import sys
from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent / "c_interface"


def build_library(folder):
    """Build and install it as the manual says. Returns the prefix."""
    build = folder / "build"
    prefix = folder / "prefix"
    for arguments in (
        ["-S", SOURCE, "-B", build, f"-DPython3_EXECUTABLE={sys.executable}", "-DCMAKE_CXX_FLAGS=-Werror"],
        ["--build", build],
        ["--install", build, "--prefix", prefix],
    ):
        subprocess.run(["cmake", *arguments], check=True, stdout=subprocess.DEVNULL)
    return prefix


def build_program(source, prefix):
    """Returns the executable."""
    program = prefix / source.stem
    libraries = [f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-lur5e_ik_c", "-lm", "-pthread"]
    flags = ["-std=gnu11", "-Wall", "-Wextra", "-Werror", f"-I{prefix}/include"]
    subprocess.run(["cc", *flags, source, "-o", program, *libraries], check=True)
    return program
