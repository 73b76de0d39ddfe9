import contextlib
import gc
import os
import signal

import pytest

# Before ROS loads: never reach a real robot, nor another run of these tests.
os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ["ROS_DOMAIN_ID"] = str(30 + os.getpid() % 60)
os.environ.pop("ROS_STATIC_PEERS", None)

from rig import CONTROLLERS, Rig
from support import Bench

from ur5e_ik import Robot
from ur5e_ik.numerics.lanes import instruction_sets


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail each test that would be skipped")
    parser.addoption("--may-skip", action="append", default=[], metavar="TEXT", help="unless its reason has this text")


def pytest_configure():
    """A shell script's background job ignores Ctrl-C, and the programs that the tests interrupt would inherit that."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


def fail_if_skipped(report, config):
    if report.skipped and config.getoption("no_skips"):
        _, _, reason = report.longrepr
        if not any(text in reason for text in config.getoption("may_skip")):
            report.outcome = "failed"
            report.longrepr = f"{reason} (and --no-skips forbids that)"


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report(collector):
    fail_if_skipped((yield).get_result(), collector.config)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item):
    fail_if_skipped((yield).get_result(), item.config)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "ros" in item.fixturenames or item.path.parent.name == "live":
            item.add_marker(pytest.mark.ros)


def pytest_collection_finish():
    """Searching all the collected tests for garbage would pause a test that keeps real time."""
    gc.freeze()


@pytest.fixture(scope="session")
def arm():
    return Robot.ur5e()


@pytest.fixture(params=instruction_sets.supported())
def each_instruction_set(request):
    """Has the kernels that are set up meanwhile use each of this processor's instruction sets in turn."""
    before = instruction_sets.chosen()
    instruction_sets.choose(request.param)
    yield
    instruction_sets.choose(before)


@pytest.fixture
def bench():
    """Makes controllers, and afterwards checks every command that they gave against the governor's promises."""
    made = []

    def make(config=None, **values):
        made.append(Bench(config, **values))
        return made[-1]

    yield make
    for each in made:
        each.check()


@pytest.fixture(params=CONTROLLERS)
def rig(request):
    """A controller behind each output in turn, on the simulated driver, whose step guard must never trip."""
    made = Rig(request.param)
    yield made
    assert made.driver.guard_trips == 0


@pytest.fixture(scope="session")
def ros():
    rclpy = pytest.importorskip("rclpy", reason="ROS 2 is not installed")
    from ur5e_ik.ros.dds_profile import our_dds_profile

    rclpy.init()
    # This process is older than the nodes that it starts. Without the profile, they would find it 3 s late, when a
    # test has begun, and be held up by its shared memory. The first node loads it; other processes do not inherit it.
    with our_dds_profile():
        rclpy.create_node("profile_loader").destroy_node()
    yield rclpy
    rclpy.shutdown()


@pytest.fixture
def peer(ros, tmp_path):
    """A node in a namespace of its own, which starts real processes there and talks to them over DDS."""
    from peer import Peer

    with contextlib.closing(Peer(tmp_path)) as made:
        yield made
