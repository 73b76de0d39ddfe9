import ast
import re
import subprocess
import sys

from support import ROOT

from ur5e_ik.errors import Code
from ur5e_ik.motion.status import Activity, Reason

LAYERS = ["errors", "unity", "kernels", "model", "ik", "settings", "safety", "robot", "motion", "planning"]
LAYERS += ["controller", "control", "ros", "sim", "cli"]
GENERATED = ("action", "msg", "srv")


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}".removeprefix("cython.cimports.") for alias in node.names)


def test_each_folder_imports_only_from_those_before_it():
    paths = [path for path in (ROOT / "ur5e_ik").rglob("*.py") if not path.match("ur5e_ik/__*__.py")]
    assert len(paths) > 40
    for path in paths:
        own = LAYERS.index(path.relative_to(ROOT / "ur5e_ik").parts[0].removesuffix(".py"))
        for name in imports(path):
            package, _, rest = name.partition(".")
            if re.fullmatch(r"rclpy|tf2_ros|launch.*|ament.*|\w+_(msgs|srvs|interfaces)", package):
                assert own >= LAYERS.index("ros"), f"{path} imports {name}"
            elif package == "ur5e_ik":
                layer = rest.partition(".")[0]
                assert LAYERS.index("ros" if layer in GENERATED else layer) <= own, f"{path} imports {name}"


def test_the_library_loads_no_ros_and_its_kernels_are_compiled(tmp_path):
    script = (
        "import sys, ur5e_ik, ur5e_ik.planning, ur5e_ik.controller\n"
        "assert 'rclpy' not in sys.modules\n"
        "assert not ur5e_ik.kernels.solver.__file__.endswith('.py')"
    )
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == 0


def test_interface_constants_match_the_enums():
    for path in [*ROOT.glob("action/*.action"), *ROOT.glob("srv/*.srv")]:
        assert dict(re.findall(r"int32 (\w+)=(\d+)", path.read_text())) == {c.name: str(c.value) for c in Code}, path
    constants = re.findall(r"string (\w+)=(\w+)", (ROOT / "msg" / "Status.msg").read_text())
    assert constants == [(member.name, member.name.lower()) for member in (*Activity, *Reason)]
