import os
import subprocess
import sys

import pytest

from ur5e_ik.ros.dds_profile import our_dds_profile

# Fast DDS holds an exclusive lock, in a file that ends so, on each shared-memory port at which it listens.
COUNT_PORTS = """
import glob, os
print(sum("_port" in name and name.endswith("_el") for name in map(os.path.realpath, glob.glob("/proc/self/fd/*"))))
"""


def shared_memory_ports(program):
    """How many a new process listens at, after it has run this."""
    done = subprocess.run([sys.executable, "-c", program + COUNT_PORTS], capture_output=True, text=True, check=True)
    return int(done.stdout.split()[-1])


def test_a_client_has_no_shared_memory_port_whose_opening_would_stall_the_driver():
    rclpy = pytest.importorskip("rclpy", reason="ROS 2 is not installed")
    if "fastrtps" not in rclpy.get_rmw_implementation_identifier():
        pytest.skip("the middleware is not Fast DDS")
    plain_node = "import rclpy; rclpy.init(); node = rclpy.create_node('plain')"
    client = "from ur5e_ik.ros.client.connection import Connection; connection = Connection('', None, 1.0)"
    assert shared_memory_ports(plain_node) > 0
    assert shared_memory_ports(client) == 0


def test_the_environment_is_as_before_after_the_block():
    before = dict(os.environ)
    with our_dds_profile():
        assert os.environ["FASTDDS_BUILTIN_TRANSPORTS"] == "UDPv4"
    assert dict(os.environ) == before


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("FASTRTPS_DEFAULT_PROFILES_FILE", "mine.xml"),
        ("FASTDDS_DEFAULT_PROFILES_FILE", "mine.xml"),
        ("FASTDDS_BUILTIN_TRANSPORTS", "SHM"),
        ("FASTDDS_BUILTIN_TRANSPORTS", "LARGE_DATA"),
    ],
)
def test_a_users_own_set_up_is_left_alone(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    before = dict(os.environ)
    with our_dds_profile():
        assert dict(os.environ) == before
