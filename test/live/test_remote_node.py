"""A client of a controller that is renamed, and on a simulated clock."""

import itertools
import threading

import pytest
from support import H, distance, shifted

import ur5e_ik

START = 100.0  # s
STEP = 0.01  # s


def test_a_renamed_controller_on_a_simulated_clock(peer):
    from rosgraph_msgs.msg import Clock

    from ur5e_ik.ros.convert import to_time

    publisher = peer.node.create_publisher(Clock, "own_clock", 10)
    paused = threading.Event()
    sent = []

    def run_clock():
        for count in itertools.takewhile(lambda _: not paused.wait(STEP / 2), itertools.count()):
            sent.append(START + count * STEP)
            publisher.publish(Clock(clock=to_time(sent[-1])))

    clock = threading.Thread(target=run_clock)
    clock.start()
    try:
        remaps = ["--ros-args", "-r", "__node:=left_arm", "-r", "/clock:=own_clock"]
        peer.run("controller", *remaps, use_sim_time=True, joint_states_topic="'~/joints'")
        with ur5e_ik.connect(peer.namespace, timeout=20) as arm:
            peer.until(lambda: arm.now() > START)
            assert arm.now() <= sent[-1]
            arm.configure({"max_tcp_speed": 0.5})
            target = shifted(arm.tool_pose, (0, 0, -0.02))
            arm.follow_poses([0.3], [target])
            peer.until(lambda: distance(arm.tool_pose, target) < 1e-4)
            arm.follow_joints([0.4], [H], start=arm.now() + 0.1)
            peer.until(lambda: distance(arm.tool_pose, shifted(target, (0, 0, 0.02))) < 1e-4)
            arm.move_j(H + 0.01, wait=False).wait()

            paused.set()
            clock.join()
            peer.until(lambda: arm.now() == pytest.approx(sent[-1]))
            peer.wait(0.1)
            assert arm.joints == pytest.approx(H + 0.01)
    finally:
        paused.set()
        clock.join()
