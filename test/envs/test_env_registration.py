"""However the imports are ordered, `gymnasium.make` knows the names, and `import ur5e_ik` pays nothing for it."""

import subprocess
import sys

import pytest

pytest.importorskip("gymnasium", reason="the gym extra is not installed")

KNOWN = "assert gymnasium.spec('ur5e_ik/Reach-v0').max_episode_steps == 200 and 'ur5e_ik/Pick-v0' in gymnasium.registry"
UNLOADED = "assert not {'gymnasium', 'mujoco', 'rclpy', 'ur5e_ik.envs'} & set(sys.modules)"
SCRIPTS = {
    "gymnasium first": f"import gymnasium, ur5e_ik; {KNOWN}; assert 'ur5e_ik.envs' not in sys.modules",
    "gymnasium last": f"""
import importlib.resources, importlib.util, ur5e_ik
assert importlib.util.find_spec('gymnasium').origin
{UNLOADED}
import gymnasium
{KNOWN}
assert type(gymnasium.__loader__).__name__ == 'SourceFileLoader'
assert importlib.resources.files('gymnasium').joinpath('core.py').is_file()
import ur5e_ik.envs
""",
    "by its module": """
import gymnasium
gymnasium.make('ur5e_ik.envs:ur5e_ik/Reach-v0').reset()
assert not {'mujoco', 'rclpy'} & set(sys.modules)
""",
}


def run(script, folder):
    command = [sys.executable, "-W", "error::UserWarning", "-c", f"import sys\n{script}"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


@pytest.mark.parametrize("order", SCRIPTS)
def test_the_names_are_known(order, tmp_path):
    ended = run(SCRIPTS[order], tmp_path)
    assert ended.returncode == 0, ended.stderr


@pytest.mark.parametrize(("missing", "extra"), [("gymnasium", "gym"), ("mujoco", "sim")])
def test_a_missing_extra_is_named(missing, extra, tmp_path):
    ended = run(f"sys.modules['{missing}'] = None; import ur5e_ik.envs; ur5e_ik.envs.PickEnv()", tmp_path)
    assert f"pip install '.[{extra}]'" in ended.stderr.splitlines()[-1]
