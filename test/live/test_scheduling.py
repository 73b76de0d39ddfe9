"""`realtime_priority` and `cpu_affinity`, as the kernel reports them of real processes, and the highest `rate`."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from peer import children
from std_srvs.srv import Trigger
from support import H
from ur5e_ik.action import MoveJ

from ur5e_ik import Code

CORES = os.sched_getaffinity(0)
ABSENT_CORE = 8000
# Neither the capability nor the limit then allows a real-time priority, even to root.
UNPRIVILEGED = ["prlimit", "--rtprio=0", *(["setpriv", "--bounding-set=-sys_nice"] if os.geteuid() == 0 else [])]


def may_be_real_time(priority):
    attempt = f"import os; os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param({priority}))"
    return subprocess.run([sys.executable, "-c", attempt], capture_output=True).returncode == 0


def scheduling_of(pid):
    """The real-time priority and the cores of each thread, by its id."""
    threads = [int(path.name) for path in Path(f"/proc/{pid}/task").iterdir()]
    return {thread: (os.sched_getparam(thread).sched_priority, os.sched_getaffinity(thread)) for thread in threads}


def test_only_the_tick_gets_the_priority_and_the_cores(peer):
    if not may_be_real_time(7):
        pytest.skip("this user may not have a real-time priority")
    core = max(CORES)
    peer.start(realtime_priority=7, cpu_affinity=[core])
    # These start what is only started when it is needed.
    assert peer.move(MoveJ.Goal(joints=H + 0.01, dry_run=True)).error_code == Code.SUCCESS
    assert peer.set("speed_override", 90.0).successful

    threads = scheduling_of(peer.process.pid)
    assert os.sched_getscheduler(peer.process.pid) & ~os.SCHED_RESET_ON_FORK == os.SCHED_FIFO
    assert threads.pop(peer.process.pid) == (7, {core})
    assert sorted(priority for priority, _ in threads.values())[-2:] == [0, 1]  # the one that waits for requests
    assert all(cores == CORES for _, cores in threads.values())
    planners = [scheduling_of(pid)[pid] for pid in children(peer.process)]
    assert planners == [(0, CORES), (0, CORES)]
    assert "WARN" not in peer.process.log.read_text()


def test_where_neither_is_allowed_the_node_says_why_and_runs_on(peer):
    if not (shutil.which("prlimit") and shutil.which("setpriv")):
        pytest.skip("util-linux is not installed")
    command = peer.command_line("controller", realtime_priority=7, cpu_affinity=[ABSENT_CORE])
    process = peer.spawn(*UNPRIVILEGED, *command)
    peer.watch()
    assert peer.move(MoveJ.Goal(joints=H + 0.01)).error_code == Code.SUCCESS

    assert all(scheduling == (0, CORES) for scheduling in scheduling_of(process.pid).values())
    priority, affinity = (line for line in process.log.read_text().splitlines() if "WARN" in line)
    assert "realtime_priority 7 is not allowed" in priority and "limits.conf" in priority
    assert f"may not use [{ABSENT_CORE}]" in affinity and f"choose among the cores {sorted(CORES)}" in affinity
    assert "restart" in peer.set("realtime_priority", 0).reason


def test_at_500_hz_requests_are_served_between_the_ticks(peer):
    peer.start(rate=500, depth=1)
    assert peer.set("max_joint_speed", 0.5).successful
    assert peer.move(MoveJ.Goal(joints=H + 0.02)).error_code == Code.SUCCESS
    handle = peer.send(MoveJ.Goal(joints=H + np.array([2.0, 0, 0, 0, 0, 0])))
    peer.until(lambda: peer.status.state == "moving")
    assert peer.call(Trigger, "stop", Trigger.Request()).success
    assert peer.resolve(handle.ending).result.error_code == Code.STOPPED
    peer.until(lambda: peer.status.state == "idle")
