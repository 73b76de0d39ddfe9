"""Shows that the storms can fail: the governor's source is broken in several ways, and each must be caught.

Each broken governor is compiled into a copy of the installed package, and storms run on that until one fails. The
intact governor must pass that same storm.
"""

import logging
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import numpy as np
from report import publish
from storms import make_storm

import ur5e_ik

ROOT = Path(__file__).resolve().parent.parent
GOVERNOR = Path("ur5e_ik/safety/governor.py")
DIRECTIVES = "boundscheck=False,wraparound=False,cdivision=True,infer_types=True,auto_pickle=False"
MAX_STORMS = 500
EVENTS = 60
NOT_CAUGHT = "Nothing"
# What is wrong; the text that is replaced, and by what; and the kind of event whose storms are to find it.
FAULTS = {
    "Joints may go 1 % too fast": (
        "limits.speed[i] * limits.period",
        "1.01 * limits.speed[i] * limits.period",
        "joint_jog",
    ),
    "Joints may accelerate 1 % too hard": (
        "= limits.acceleration[i] *",
        "= 1.01 * limits.acceleration[i] *",
        "joint_jog",
    ),
    "The tool may go 1 % too fast": ("= limits.tcp_speed *", "= 1.01 * limits.tcp_speed *", "twist_stream"),
    "Only the next command is checked, and not its stop": (
        "        for row in range(length):\n            self.query,",
        "        for row in range(1):\n            self.query,",
        "box",
    ),
    "Nothing is checked between two commands": (
        "if self.step_check.tunnels(before, self.query):",
        "if False:",
        "held_rod",
    ),
    "A new obstacle is ignored": (
        "        if collision_model.can_replace(self.collision_model):",
        "        if self.collision_model is not None:\n            return\n"
        "        if collision_model.can_replace(self.collision_model):",
        "cloud",
    ),
    "Every command is refused": ("if length < 1 or not", "if length > 0 or not", "move_j"),
}


def install_broken(folder, old, new):
    """Copy the package into the folder, with this change to its governor."""
    shutil.copytree(Path(ur5e_ik.__file__).parent, folder / "ur5e_ik")
    source = folder / GOVERNOR
    text = source.read_text()
    assert text.count(old) == 1, f"{GOVERNOR} has changed: {old!r}"
    source.write_text(text.replace(old, new))
    shutil.copytree(ROOT / "ur5e_ik", folder / "ur5e_ik", ignore=_all_but_declarations, dirs_exist_ok=True)
    generated = folder / "governor.cpp"
    cython = [sys.executable, "-m", "cython", "-3", "--cplus", "-X", DIRECTIVES, "-I", folder]
    subprocess.run([*cython, source, "-o", generated], check=True, capture_output=True)
    includes = [f"-I{each}" for each in (folder, sysconfig.get_paths()["include"], np.get_include())]
    library = source.with_suffix(sysconfig.get_config_var("EXT_SUFFIX"))
    subprocess.run(["c++", "-O1", "-w", "-shared", "-fPIC", *includes, generated, "-o", library], check=True)


def _all_but_declarations(folder, names):
    return [name for name in names if Path(name).suffix not in (".pxd", ".h", ".hpp") and Path(folder, name).is_file()]


def first_failure(kind):
    """In a process that has the broken package: the number of storms and of ticks, and what the checker said."""
    ticks = 0
    for seed in range(MAX_STORMS):
        storm = make_storm("UR5e", seed, kind)
        try:
            ticks += storm.run(EVENTS)
        except AssertionError as error:
            complaint = re.sub(r"^tick \d+: ", "", str(error))
            return seed + 1, f"{ticks + len(storm.history):,}", complaint
    return MAX_STORMS, f"{ticks:,}", NOT_CAUGHT


def caught(old, new, kind):
    with tempfile.TemporaryDirectory() as folder:
        install_broken(Path(folder), old, new)
        environment = os.environ | {"PYTHONPATH": os.pathsep.join([folder, os.environ["PYTHONPATH"]])}
        printed = subprocess.check_output([sys.executable, __file__, kind], env=environment, text=True)
    storms, ticks, complaint = printed.splitlines()
    make_storm("UR5e", int(storms) - 1, kind).run(EVENTS)  # or the fault would not be to blame
    return storms, ticks, complaint


logging.disable()
if __name__ == "__main__" and len(sys.argv) > 1:
    print(*first_failure(sys.argv[1]), sep="\n")
elif __name__ == "__main__":
    rows = [[fault, *caught(*change)] for fault, change in FAULTS.items()]
    publish("broken governors", ["The fault", "Storms until caught", "Ticks", "The checker says"], rows)
    sys.exit(any(row[-1] == NOT_CAUGHT for row in rows))
