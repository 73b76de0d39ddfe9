"""What must not set a tool moving or pressing unawares, and what the status says of contact."""

import contact_tasks as tasks
import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support import shifted

from ur5e_ik import Code, ConfigError, Controller, MoveError
from ur5e_ik.control.hosted import HostedController

NOTHING = np.zeros(6)
TOOLS = {"light": {"payload": [1, 0, 0, 0]}, "heavy": {"payload": [5, 0, 0, 0]}}


def sensing(**parameters):
    """A controller whose sensor has been zeroed, and which takes long steps."""
    arm = Controller(rate=25, **parameters)
    feel(arm, NOTHING, 0.5)
    return arm


def feel(arm, wrench, seconds):
    for _ in range(round(seconds / arm.period)):
        arm.step(wrench=wrench)


def in_a_table(is_compliant, **parameters):
    """A rig whose setpoint has come to stand 12 mm inside a table, and that setpoint. Rigid, that would be 120 N."""
    rig = tasks.ready_rig(**parameters)
    rig.wall_below(0.0, 10e3)
    start = rig.arm.tool_pose
    if is_compliant:
        rig.arm.set_compliance()
    rig.run(1.0, lambda time: rig.arm.set_pose(shifted(start, (0, 0, -min(0.02 * time, 0.012)))))
    return rig, shifted(start, (0, 0, -0.012))


@pytest.mark.parametrize(("cause", "reason"), [("sensor", "force_sensor"), ("stop", "none")])
def test_soft_teleoperation_does_not_go_on_rigid(cause, reason):
    rig, setpoint = in_a_table(is_compliant=True)
    arm = rig.arm
    assert (arm.status.position_error, "11 mm off" in arm.status.message) == (pytest.approx(0.011, abs=5e-4), True)
    if cause == "stop":
        arm.stop()
        arm.stop()
    rig.is_silent = cause == "sensor"
    rig.run(0.2, lambda _: arm.set_pose(setpoint))
    rig.is_silent = False
    assert rig.run(0.4, lambda _: arm.set_pose(setpoint)).max() < 15
    assert (arm.status.reason, "no longer compliant" in arm.status.message) == (reason, True)
    assert "until the move ends" not in arm.status.message
    with pytest.raises(MoveError, match="no longer compliant"):
        arm.follow_poses([1.0], [setpoint]).wait()
    (arm.clear_compliance if cause == "stop" else arm.set_compliance)()
    assert not arm.follow_poses([1.0], [setpoint]).done()


@pytest.mark.parametrize("has_goal", [False, True])
def test_a_fault_that_ends_compliance_fails_one_goal(has_goal):
    arm = sensing()
    arm.set_compliance()
    goals = [arm.move_l([0, 0, -0.1], relative=True, speed=0.01, wait=False)] if has_goal else []
    feel(arm, NOTHING, 0.1)
    feel(arm, np.full(6, np.nan), 0.1)
    feel(arm, NOTHING, 0.4)
    goals += [arm.move_l([0, 0, 0.001], relative=True, wait=False) for _ in range(2 - has_goal)]
    feel(arm, NOTHING, 0.5)
    assert [goal.outcome.code for goal in goals] == [Code.SENSOR_FAULT, Code.SUCCESS]


@pytest.mark.parametrize("is_compliant", [False, True])
def test_a_clutch_does_not_make_up_for_the_time_in_which_setpoints_were_ignored(is_compliant):
    arm = sensing(max_tool_force=0 if is_compliant else 30)
    start = arm.tool_pose
    if is_compliant:
        arm.set_compliance()
    feel(arm, None, 0.3)
    clutch = arm.teleop()
    for tick in range(20):
        if tick == 12 and is_compliant:
            arm.set_compliance()
        clutch.update(shifted(np.eye(4), (0, 0, -0.003 * min(tick, 9))), engaged=True)
        arm.step(wrench=None if tick < 10 else NOTHING)
    assert arm.tool_pose == pytest.approx(start, abs=1e-6)


def test_a_stop_of_hand_guiding_holds_nothing_back():
    arm = HostedController()
    arm.set_compliance(stiffness=NOTHING)
    arm.step()
    arm.stop()
    assert arm.takes_setpoints
    assert arm.move_l([0, 0, 0.001], relative=True).message == "arrived"


@pytest.mark.parametrize(
    ("wrench", "compliance", "travel"),
    [
        ([0, 0, 5, 0, 0, 0], {"force": tasks.DOWNWARD}, [0, 0, -0.1, 0, 0, 0]),
        ([0, 0, -5, 0, 0, 0], {"force": tasks.DOWNWARD}, [0, 0, -0.1, 0, 0, 0]),
        ([0, 0, 10, 0, 0, 0], {"force": [0, 10, -10, 0, 0, 0]}, [0, 0.1, 0, 0, 0, 0]),
        (NOTHING, {"force": tasks.DOWNWARD, "stiffness": [1000, 1000, 10, 30, 30, 30]}, [0, 0, -0.1, 0, 0, 0]),
        (NOTHING, {"force": [0, 0, 0, 0, 0, 4]}, [0, 0, 0, 0, 0, 1]),
    ],
)
def test_every_search_for_a_surface_ends_and_a_bump_starts_no_other(wrench, compliance, travel):
    arm = sensing(contact_speed=0.2)
    start = arm.tool_pose
    arm.set_compliance(**compliance)
    feel(arm, wrench, 2.6)
    feel(arm, np.multiply(compliance["force"], -0.9), 0.1)
    feel(arm, wrench, 0.4)
    turn = Rotation.from_matrix(arm.tool_pose[:3, :3] @ start[:3, :3].T).as_rotvec()
    assert ((arm.tool_pose - start)[:3, 3], turn) == (
        pytest.approx(travel[:3], abs=0.015),
        pytest.approx(travel[3:], abs=0.06),
    )
    assert "found no surface" in arm.status.message


def test_a_new_spring_does_not_pull_a_guided_tool_back_to_an_old_setpoint():
    arm = sensing()
    arm.set_pose(arm.tool_pose)
    arm.set_compliance(stiffness=NOTHING)
    feel(arm, [0, 20, 0, 0, 0, 0], 0.4)
    assert (arm.status.state, "a force is moving the tool" in arm.status.message) == ("tracking", True)
    feel(arm, NOTHING, 0.5)
    left_at = arm.tool_pose
    arm.set_compliance()
    feel(arm, NOTHING, 0.4)
    assert arm.tool_pose == pytest.approx(left_at, abs=1e-5)
    arm.step(speed_scale=0.0, wrench=NOTHING)
    assert (arm.status.reason, "cannot yield" in arm.status.message) == ("speed_override", True)


def test_a_tool_that_the_limit_holds_back_is_not_let_in_by_a_new_zero_or_by_lifting_the_limit():
    rig, _ = in_a_table(is_compliant=False, max_tool_force=30, tools=TOOLS, tool="light")
    arm = rig.arm
    assert (arm.status.state, arm.status.reason) == ("blocked", "force_limit")
    arm.configure({"speed_override": 0})  # so that it stands quite still
    rig.run(0.1)
    with pytest.raises(MoveError, match="near its force limit"):
        arm.zero_wrench()
    with pytest.raises(ConfigError, match="near its force limit"):
        arm.set_tool("heavy")
    arm.configure({"speed_override": 100, "max_tool_force": 0})
    assert rig.run(0.4).max() < 30


def test_the_force_limit_does_not_refuse_a_harder_stop_for_a_new_keep_out():
    def travel(has_plane):
        """How far the tool goes on down, from when it meets too high a force."""
        arm = sensing(max_tool_force=30)
        for _ in range(12):
            arm.set_twist([0, 0, -0.5, 0, 0, 0])
            arm.step(wrench=NOTHING)
        push = [0, 0, 200, 0, 0, 0]
        start = arm.step(wrench=push).tool_pose[2, 3]
        assert arm.status.reason == "force_limit"
        if has_plane:
            arm.configure({"keep_out_planes": {"table": [0, 0, -1, start - 0.001]}})
        return start - min(arm.step(wrench=push).tool_pose[2, 3] for _ in range(15))

    assert 0.0 < travel(has_plane=True) < 0.8 * travel(has_plane=False)


def test_what_would_make_the_wrench_jump_cannot_change_under_compliance():
    arm = Controller(tools=TOOLS, tool="light")
    arm.set_compliance(stiffness=NOTHING)
    for change in (
        {"tools.light.payload": [3, 0, 0, 0]},
        {"force_sensor_feels_payload": True},
        {"force_sensor_pose": [0] * 6},
    ):
        with pytest.raises(ConfigError, match="cannot change while the tool is compliant"):
            arm.configure(change)
    arm.configure({"tools.heavy.payload": [3, 0, 0, 0]})


def test_a_tool_whose_weight_is_beyond_the_limit_can_be_chosen():
    arm = Controller(max_tool_force=30, tools={"long": {"point": [0, 0, 0.1], "payload": [4, 0, 0, 0]}})
    joints = arm.joints
    feel(arm, [0, 0, -40, 0, 0, 0], 0.1)
    assert (arm.status.reason, "has not been zeroed" in arm.status.message) == ("force_limit", True)
    arm.set_tool("long")
    feel(arm, [0, 0, -40, 0, 0, 0], 0.1)
    feel(arm, NOTHING, 0.1)
    assert (arm.status.reason, arm.joints) == ("none", pytest.approx(joints, abs=1e-12))


def test_a_guarded_move_is_slow_unless_it_is_given_a_speed():
    arm = Controller(contact_speed=0.02)
    for options, seconds in (({}, 5.0), ({"speed": 0.05}, 2.0), ({"duration": 1.0}, 1.0)):
        result = arm.move_l([0, 0, -0.1], relative=True, until_force=10, dry_run=True, **options)
        assert result.duration == pytest.approx(seconds, abs=0.3)
