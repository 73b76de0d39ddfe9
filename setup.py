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
# An environment marker, for the platforms on which pip can install ROS.
HAS_ROS_WHEELS = 'sys_platform == "linux" and platform_machine == "x86_64" and python_version < "3.14"'
# `UR5E_IK_ROS=OFF pip install .` leaves ROS out on those too.
WANTS_ROS = os.environ.get("UR5E_IK_ROS", "ON").upper() not in ("OFF", "0", "NO", "FALSE")


def requirements(name: str) -> list[str]:
    """The lines of requirements/<name>.txt."""
    lines = (ROOT / "requirements" / f"{name}.txt").read_text().splitlines()
    return [line for line in lines if not line.startswith("#")]


def ros_requirements(name: str) -> list[str]:
    """The same, for the platforms that have ROS wheels."""
    return [f"{line}; {HAS_ROS_WHEELS}" for line in requirements(name)] if WANTS_ROS else []


def ros_prefix() -> Path | None:
    """Where the build's ROS is, or None if it has none."""
    spec = importlib.util.find_spec("ament_package")
    if not WANTS_ROS or spec is None or not spec.origin:
        return None
    # The origin is <prefix>/lib/python3.x/site-packages/ament_package/__init__.py.
    return Path(spec.origin).parents[4]


def cmake_install(build_folder: Path, install_folder: Path) -> None:
    """Configure, build and install the project, with its ROS interfaces if there is a ROS to build them."""
    prefix = ros_prefix()
    environment = dict(os.environ)
    if shutil.which("ninja"):
        environment.setdefault("CMAKE_GENERATOR", "Ninja")
    if prefix:
        environment["AMENT_PREFIX_PATH"] = str(prefix)
        environment["CMAKE_PREFIX_PATH"] = str(prefix)
    options = {
        "CMAKE_INSTALL_PREFIX": install_folder,
        "PYTHON_INSTALL_DIR": "python",
        "Python3_EXECUTABLE": sys.executable,
        "UR5E_IK_ROS": "ON" if prefix else "OFF",
        "UR5E_IK_CPP_MESSAGES": "OFF",  # a wheel has no headers to use them with
        "BUILD_TESTING": "OFF",
    }
    definitions = [f"-D{name}={value}" for name, value in options.items()]
    jobs = environment.get("CMAKE_BUILD_PARALLEL_LEVEL") or os.cpu_count() or 1

    def cmake(*arguments: str | Path) -> None:
        subprocess.run(["cmake", *arguments], check=True, env=environment)

    cmake("-S", ROOT, "-B", build_folder, "-Wno-dev", *definitions)
    cmake("--build", build_folder, "--config", "Release", "--parallel", str(jobs))
    cmake("--install", build_folder, "--config", "Release", "--strip")


class CMakeBuild(build_ext):
    """The step that builds extensions, replaced by one that has CMake build the whole package."""

    def run(self) -> None:
        # CMake's cache would remember an earlier build environment, which pip has deleted.
        build_folder = Path(self.build_temp).resolve()
        shutil.rmtree(build_folder, ignore_errors=True)
        staged = build_folder / "staged"
        cmake_install(build_folder, staged)

        package = Path(self.build_lib) / "ur5e_ik"
        shutil.rmtree(package, ignore_errors=True)
        shutil.copytree(staged / "python" / "ur5e_ik", package, ignore=shutil.ignore_patterns("__pycache__", "*.c"))
        # ROS opens type support by name, so it must land in the prefix's lib/.
        _, libraries = self.distribution.data_files[0]
        libraries.extend(str(library) for library in staged.glob("lib/lib*.so"))


EXTRAS = {extra: requirements(extra) for extra in ("sim", "view", "episodes", "gym", "meshes", "roadmap", "hopper")}

setup(
    version=MANIFEST.findtext("version"),
    description=MANIFEST.findtext("description"),
    license=MANIFEST.findtext("license"),
    packages=[],  # CMakeBuild supplies the package
    # A placeholder, so that CMakeBuild is run and the wheel is tagged with its platform.
    ext_modules=[Extension("ur5e_ik.compiled", sources=[])],
    data_files=[("lib", [])],  # CMakeBuild fills the list
    cmdclass={"build_ext": CMakeBuild},
    install_requires=requirements("library") + ros_requirements("ros"),
    extras_require=EXTRAS | {"all": sorted({line for lines in EXTRAS.values() for line in lines})},
    setup_requires=requirements("library-build") + ros_requirements("ros") + ros_requirements("ros-build"),
)
