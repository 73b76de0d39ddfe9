"""Our processes keep off shared memory, and leave a user's program and settings as they were."""

import os
import subprocess
import sys

import pytest

from ur5e_ik.ros.dds_profile import our_dds_profile, udp_only

TRANSPORTS = "FASTDDS_BUILTIN_TRANSPORTS"
PROFILES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
# Fast DDS holds an exclusive lock, in a file that ends so, on each shared-memory port at which it listens.
COUNT_PORTS_OF_A_NEW_NODE = """
import glob, os, rclpy
rclpy.init()
node = rclpy.create_node("plain")
print(sum("_port" in name and name.endswith("_el") for name in map(os.path.realpath, glob.glob("/proc/self/fd/*"))))
"""


@pytest.fixture(autouse=True)
def without_the_users_set_up(monkeypatch):
    for name in (TRANSPORTS, *PROFILES):
        monkeypatch.delenv(name, raising=False)


@pytest.mark.parametrize(
    ("program", "has_port"),
    [
        ("from ur5e_ik.cli.main import main; main(['status', '--namespace', 'nobody', '--timeout', '0.01'])", False),
        ("from ur5e_ik.ros.client.connection import Connection; Connection('', None, 1.0).close()", True),
    ],
    ids=["a command", "a user's client"],
)
def test_only_our_own_processes_give_up_shared_memory(program, has_port):
    rclpy = pytest.importorskip("rclpy", reason="ROS 2 is not installed")
    if "fastrtps" not in rclpy.get_rmw_implementation_identifier():
        pytest.skip("the middleware is not Fast DDS")
    command = [sys.executable, "-c", program + COUNT_PORTS_OF_A_NEW_NODE]
    count = int(subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()[-1])
    assert (count > 0) == has_port


@pytest.mark.parametrize("block", [our_dds_profile, udp_only])
def test_the_environment_is_as_before_after_the_block(block):
    before = dict(os.environ)
    with block():
        assert os.environ[TRANSPORTS] == "UDPv4"
    assert dict(os.environ) == before


@pytest.mark.parametrize("block", [our_dds_profile, udp_only])
@pytest.mark.parametrize(
    ("name", "value"),
    [(PROFILES[0], "mine.xml"), (PROFILES[1], "mine.xml"), (TRANSPORTS, "SHM"), (TRANSPORTS, "LARGE_DATA")],
)
def test_a_users_own_set_up_is_left_alone(monkeypatch, block, name, value):
    monkeypatch.setenv(name, value)
    before = dict(os.environ)
    with block():
        assert dict(os.environ) == before
