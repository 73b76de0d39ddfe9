"""The rules of the package's structure."""

import ast
import re
import subprocess
import sys

from support import ROOT

from ur5e_ik.errors import Code
from ur5e_ik.status import Activity, Reason

PACKAGE = ROOT / "ur5e_ik"
# Each imports only from itself and those before it.
LAYERS = ["errors", "unity", "numerics", "formats", "model", "collision", "ik", "robot", "settings", "safety", "scene"]
LAYERS += ["status", "tracking", "motion", "planning", "control", "__init__", "ros", "sim", "viewer", "cli", "__main__"]
GENERATED = ("action", "msg", "srv")
ROS_PACKAGE = r"rclpy|tf2_ros|launch.*|ament.*|interactive_markers|\w+_(msgs|srvs|interfaces)"
# `connect` loads the client when it is called.
EXCEPTIONS = {("__init__.py", "ur5e_ik.ros.client.client.Client")}


def modules():
    """Each source file's path in the package, with the dotted names that it imports, anywhere in it."""
    for path in sorted(PACKAGE.rglob("*.pxd")):
        yield path.relative_to(PACKAGE), re.findall(r"^from (\S+) cimport", path.read_text(), re.M)
    for path in sorted(PACKAGE.rglob("*.py")):
        yield path.relative_to(PACKAGE), list(imports(path))


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}".removeprefix("cython.cimports.") for alias in node.names)


def layer_of(path):
    return path.parts[0].partition(".")[0]


def test_each_folder_imports_only_from_those_before_it():
    assert {layer_of(path) for path, _ in modules()} == set(LAYERS)
    for path, names in modules():
        own = LAYERS.index(layer_of(path))
        for name in names:
            package, _, rest = name.partition(".")
            if re.fullmatch(ROS_PACKAGE, package):
                assert own >= LAYERS.index("ros"), f"{path} imports {name}"
            elif package == "ur5e_ik" and (str(path), name) not in EXCEPTIONS:
                layer = rest.partition(".")[0]
                assert LAYERS.index("ros" if layer in GENERATED else layer) <= own, f"{path} imports {name}"


def test_the_node_and_the_client_do_not_import_each_other():
    for path, names in modules():
        for side in {"node", "client"} - {path.parts[1]} if layer_of(path) == "ros" else ():
            assert not [name for name in names if name.startswith(f"ur5e_ik.ros.{side}.")], path


def test_the_library_loads_no_ros_and_each_module_with_declarations_is_compiled(tmp_path):
    declared = [path.with_suffix("") for path, _ in modules() if path.suffix == ".pxd" and layer_of(path) != "ros"]
    script = f"""
import importlib, sys, ur5e_ik.control.controller
for name in {[".".join(["ur5e_ik", *path.parts]) for path in declared]}:
    assert not importlib.import_module(name).__file__.endswith(".py"), name
assert "rclpy" not in sys.modules
"""
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == 0


def test_interface_constants_match_the_enums():
    for path in [*ROOT.glob("action/*.action"), *ROOT.glob("srv/*.srv")]:
        assert dict(re.findall(r"int32 (\w+)=(\d+)", path.read_text())) == {c.name: str(c.value) for c in Code}, path
    constants = re.findall(r"string (\w+)=(\w+)", (ROOT / "msg" / "Status.msg").read_text())
    assert constants == [(member.name, member.name.lower()) for member in (*Activity, *Reason)]
