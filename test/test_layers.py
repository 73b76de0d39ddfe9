"""The rules of the package's structure."""

import ast
import functools
import re
import subprocess
import sys

from support import ROOT

from ur5e_ik.errors import Code
from ur5e_ik.status import Activity, Reason

PACKAGE = ROOT / "ur5e_ik"
# Each imports only from itself and those before it.
LAYERS = [
    "errors",
    "unity",
    "lazy_names",
    "numerics",
    "formats",
    "model",
    "collision",
    "ik",
    "robot",
    "settings",
    "safety",
    "scene",
    "status",
    "tracking",
    "motion",
    "planning",
    "episodes",
    "control",
    "gym_registry",
    "__init__",
    "ros",
    "sim",
    "envs",
    "hopper",
    "c_interface",
    "viewer",
    "cli",
    "__main__",
]
GENERATED = ("action", "msg", "srv")
ROS_PACKAGE = r"rclpy|tf2_ros|launch.*|ament.*|interactive_markers|\w+_(msgs|srvs|interfaces)"
# `connect` loads the client when it is called.
EXCEPTIONS = {("__init__.py", "ur5e_ik.ros.client.client.Client")}
# Public in spite of their underscore: a named tuple's own, and those of other libraries that have no other way in.
OUTSIDE_NAMES = {"_replace", "_asdict", "_fields", "_make", "_run_garbage_collector"}


@functools.cache
def modules():
    """Each source file's path in the package, with the dotted names that it imports, anywhere in it."""
    found = []
    for path in sorted(PACKAGE.rglob("*.pxd")):
        found.append((path.relative_to(PACKAGE), re.findall(r"^from (\S+) cimport", path.read_text(), re.M)))
    for path in sorted(PACKAGE.rglob("*.py")):
        found.append((path.relative_to(PACKAGE), list(imports(path))))
    return found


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


def test_nothing_imports_the_python_side_of_the_c_interface():
    for path, names in modules():
        if layer_of(path) != "c_interface":
            assert not [name for name in names if name.startswith("ur5e_ik.c_interface")], path


def test_the_node_and_the_client_do_not_import_each_other():
    for path, names in modules():
        for side in {"node", "client"} - {path.parts[1]} if layer_of(path) == "ros" else ():
            assert not [name for name in names if name.startswith(f"ur5e_ik.ros.{side}.")], path


def private_names_of_others(tree):
    """The private names that a module imports, or uses on something other than `self` without defining them."""
    own = set()
    used = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            own.add(node.name)
        elif isinstance(node, ast.ImportFrom) and "ur5e_ik" in node.module:
            used.update(alias.name for alias in node.names)
        elif isinstance(node, ast.Attribute):
            is_own = ast.unparse(node.value) in ("self", "cls", "super()")
            (own if is_own else used).add(node.attr)
    return {name for name in used - own - OUTSIDE_NAMES if re.match("_[^_]", name)}


def test_no_module_uses_the_private_members_of_another():
    assert private_names_of_others(ast.parse("from ur5e_ik.a import _b\nself._c = c._c + c._d")) == {"_b", "_d"}
    found = {path.name: private_names_of_others(ast.parse(path.read_text())) for path in PACKAGE.rglob("*.py")}
    assert {name: members for name, members in found.items() if members} == {}


def test_the_node_reaches_the_controller_only_through_its_public_interface():
    inner = ("sources", "arbiter", "active_workcell", "robot_link", "controller_status", "evasive_stop")
    forbidden = ("ur5e_ik.safety.governor.", *(f"ur5e_ik.control.{module}." for module in inner))
    for path, names in modules():
        if LAYERS.index(layer_of(path)) >= LAYERS.index("ros"):
            assert not [name for name in names if name.startswith(forbidden)], path


def test_the_library_loads_no_ros_and_each_module_with_declarations_is_compiled(tmp_path):
    declared = [path.with_suffix("") for path, _ in modules() if path.suffix == ".pxd" and layer_of(path) != "ros"]
    script = f"""
import importlib, sys, ur5e_ik.control.controller
for name in {[".".join(["ur5e_ik", *path.parts]) for path in declared]}:
    assert not importlib.import_module(name).__file__.endswith(".py"), name
assert "rclpy" not in sys.modules
"""
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == 0


def test_no_c_array_has_a_named_size_in_a_compiled_module():
    """Cython 3.0, which Jazzy's Ubuntu has, refuses that outside a .pxd."""
    for path in PACKAGE.rglob("*.pxd"):
        assert not re.findall(r"declare\(cython\.\w+\[[^]]*[A-Za-z]", path.with_suffix(".py").read_text()), path


def test_interface_constants_match_the_enums():
    services = [path for path in ROOT.glob("srv/*.srv") if "error_code" in path.read_text()]
    assert len(services) >= 2
    for path in [*ROOT.glob("action/*.action"), *services]:
        assert dict(re.findall(r"int32 (\w+)=(\d+)", path.read_text())) == {c.name: str(c.value) for c in Code}, path
    constants = re.findall(r"string (\w+)=(\w+)", (ROOT / "msg" / "Status.msg").read_text())
    assert constants == [(member.name, member.name.lower()) for member in (*Activity, *Reason)]
