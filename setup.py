"""The pip route: drives CMakeLists.txt, and packs what it installs into a wheel."""

import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

ROOT = Path(__file__).parent.resolve()
MANIFEST = ElementTree.parse(ROOT / "package.xml")
HAS_ROS_WHEELS = 'sys_platform == "linux" and platform_machine == "x86_64" and python_version < "3.14"'


def requirements(name: str, marker: str = "") -> list[str]:
    lines = (ROOT / "requirements" / f"{name}.txt").read_text().splitlines()
    return [f"{line}; {marker}" if marker else line for line in lines if not line.startswith("#")]


def ros_prefix() -> Path | None:
    """Where the build's ROS is, or None on a platform that has none."""
    spec = importlib.util.find_spec("ament_package")
    return Path(spec.origin).parents[4] if spec and spec.origin else None


class CMakeBuild(build_ext):
    def run(self) -> None:
        # CMake's cache would remember an earlier build environment, which pip has deleted.
        work = Path(self.build_temp).resolve()
        shutil.rmtree(work, ignore_errors=True)
        staged, prefix = work / "staged", ros_prefix()
        environment = dict(os.environ)
        if prefix:
            environment.update(AMENT_PREFIX_PATH=str(prefix), CMAKE_PREFIX_PATH=str(prefix))
        options = {
            "CMAKE_INSTALL_PREFIX": staged,
            "PYTHON_INSTALL_DIR": "python",
            "Python3_EXECUTABLE": sys.executable,
            "UR5E_IK_ROS": "ON" if prefix else "OFF",
            "BUILD_TESTING": "OFF",
        }
        for arguments in (
            ["-S", ROOT, "-B", work, "-Wno-dev", *(f"-D{name}={value}" for name, value in options.items())],
            ["--build", work, "--config", "Release", "--parallel", str(os.cpu_count() or 1)],
            ["--install", work, "--config", "Release"],
        ):
            subprocess.run(["cmake", *arguments], check=True, env=environment)

        package = Path(self.build_lib) / "ur5e_ik"
        shutil.rmtree(package, ignore_errors=True)
        shutil.copytree(staged / "python" / "ur5e_ik", package, ignore=shutil.ignore_patterns("__pycache__"))
        # ROS opens type support by name, so it must land in the prefix's lib/.
        self.distribution.data_files[0][1].extend(str(library) for library in staged.glob("lib/lib*.so"))


setup(
    version=MANIFEST.findtext("version"),
    description=MANIFEST.findtext("description"),
    license=MANIFEST.findtext("license"),
    packages=[],
    ext_modules=[Extension("ur5e_ik.compiled", sources=[])],
    data_files=[("lib", [])],
    cmdclass={"build_ext": CMakeBuild},
    install_requires=requirements("library") + requirements("ros", HAS_ROS_WHEELS),
    extras_require={extra: requirements(extra) for extra in ("sim", "view")},
    setup_requires=requirements("library-build")
    + requirements("ros", HAS_ROS_WHEELS)
    + requirements("ros-build", HAS_ROS_WHEELS),
)
