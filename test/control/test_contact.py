"""The force limit, guarded moves and compliance, on a spring wall with lag, noise and a bias."""

import copy
import math

import contact_tasks as tasks
import numpy as np
import pytest
from contact_rig import BIAS, Wall
from scipy.spatial.transform import Rotation
from storms.arms import SINGLE_ARMS
from support import H, distance, shifted

from ur5e_ik import Code, ConfigError, Controller, Error, InputError, MoveError
from ur5e_ik.control.contact.contact_point import Probe
from ur5e_ik.planning import MoveJ, MoveL
from ur5e_ik.safety.step_filter import StepFilter

FREE = [0] * 6


@pytest.fixture
def contact():
    """Makes rigs whose sensor has been zeroed, and afterwards holds their commands to the governor's promises."""
    made = []

    def make(**options):
        made.append(tasks.ready_rig(**options))
        return made[-1]

    yield make
    for each in made:
        each.check()


def down(depth, **options):
    return MoveL([0, 0, -depth], relative=True, **options)


def failure_of(rig, handle):
    with pytest.raises(MoveError) as failure:
        rig.finish(handle)
    return failure.value


# The wrench


def test_the_wrench_is_zeroed_by_itself_and_shown(contact):
    rig = contact()
    rig.reading = BIAS + [0, 0, 20, 1, 0, 0]  # noqa: RUF005
    rig.tick()
    for wrench in (rig.arm.wrench, rig.arm.observe().wrench, rig.arm.status.wrench):
        assert wrench == pytest.approx([0, 0, 20, 1, 0, 0], abs=0.4)
    rig.run(0.2)
    rig.arm.zero_wrench()
    assert rig.arm.wrench == pytest.approx(np.zeros(6), abs=1e-9)
    assert (Controller().wrench, Controller().status.wrench) == (None, ())


def test_a_large_first_wrench_is_no_bias():
    arm = Controller()
    arm.step(wrench=[0, 0, 8, 0, 0, 0])
    assert arm.wrench == pytest.approx([0, 0, 8, 0, 0, 0])


def test_the_bias_turns_with_the_flange_and_the_torque_is_about_the_tool_point():
    arm = Controller(tools={"long": {"point": [0, 0, 0.2]}})
    bias = np.array([3.0, 0, 0])

    def step(force=(0, 0, 0)):
        arm.step(wrench=[*(arm.tool_pose[:3, :3] @ bias + force), 0, 0, 0])

    step()
    motion = arm.move_j(H + 0.5, wait=False)
    while not motion.done():
        step()
    step()
    assert arm.wrench == pytest.approx(np.zeros(6), abs=1e-9)
    step((0, 10, 0))
    flange = arm.tool_pose[:3, 3]
    arm.set_tool("long")
    arm.step()
    assert arm.wrench == pytest.approx([0, 10, 0, *np.cross(flange - arm.tool_pose[:3, 3], (0, 10, 0))])


@pytest.mark.parametrize("fault", ["silent", math.nan, math.inf, 1e5])
@pytest.mark.parametrize("behaviour", ["guarded", "pressing", "limited"])
def test_a_stale_or_absurd_wrench_ends_what_needs_it(contact, behaviour, fault):
    rig = contact(max_tool_force=30 * (behaviour == "limited"))
    if behaviour == "pressing":
        rig.arm.set_compliance(force=tasks.DOWNWARD)
    motion = rig.arm.move_l(
        [0, 0, -0.1], relative=True, speed=0.02, until_force=10 * (behaviour == "guarded"), wait=False
    )
    rig.run(0.2)
    rig.is_silent = fault == "silent"
    rig.reading = None if rig.is_silent else np.full(6, fault)
    height = rig.positions[-1][2]
    assert failure_of(rig, motion).code == Code.SENSOR_FAULT
    assert ("no wrench" if rig.is_silent else "absurd") in rig.arm.status.message
    with pytest.raises(MoveError, match=r"wrench|absurd"):
        rig.arm.set_compliance()
    rig.is_silent = False
    rig.reading = None
    rig.run(0.6)
    assert height - rig.positions[-1][2] < 0.007
    assert (rig.arm.status.state, rig.positions[-1]) == ("idle", pytest.approx(rig.positions[-50], abs=1e-7))


def test_with_a_force_limit_nothing_moves_without_the_sensor(contact):
    rig = contact(max_tool_force=30)
    rig.is_silent = True
    rig.run(0.5, lambda time: time > 0.2 and rig.arm.set_pose(shifted(rig.arm.tool_pose, (0, 0, 0.1))))
    assert np.array_equal(rig.arm.observe().commanded_joints, H)
    assert (rig.arm.status.state, rig.arm.status.reason) == ("blocked", "force_sensor")
    assert failure_of(rig, rig.arm.move_j(H + 0.1, wait=False)).code == Code.SENSOR_FAULT
    rig.arm.configure({"max_tool_force": 0})
    rig.finish(rig.arm.move_j(H + 0.01, wait=False))


# Guarded moves


@pytest.mark.parametrize("options", [{}, {"lag": "dead time", "ramps": False}, {"gives_joints": False}, {"rate": 125}])
def test_a_guarded_move_finds_the_contact(options):
    error, peak = tasks.guarded_move(seed=3, **options)
    assert (error < 3e-4, peak < 25) == (True, True)


def test_no_contact_is_a_result_too():
    result = Controller().move_l([0, 0, -0.02], relative=True, until_force=10)
    assert (result.contact, result.message) == (None, "arrived, with no contact")


def test_a_sequence_goes_on_from_its_contacts(contact):
    rig = contact()
    rig.wall_below(0.004, 10e3)
    probe = down(0.03, speed=0.01, until_force=10)
    result = rig.finish(rig.arm.move_sequence([probe, down(-0.005, until_force=10), probe, down(-0.02)], wait=False))
    rig.run(0.2)
    assert list(result.contacts) == [0, 2]
    assert result.contact[:3, 3] == pytest.approx(rig.wall.point, abs=3e-4)
    assert rig.positions[-1][2] == pytest.approx(min(each[2] for each in rig.positions[-600:]) + 0.02, abs=1e-4)


def test_leaving_a_surface_that_is_pressed_hard_is_no_contact(contact):
    rig = contact()
    rig.wall_below(0.001, 10e3)
    rig.finish(rig.arm.move_l([0, 0, -0.005], relative=True, speed=0.02, wait=False))
    rig.run(0.2)
    assert rig.arm.wrench[2] > 35
    assert rig.finish(rig.arm.move_l([0, 0, 0.006], relative=True, until_force=10, wait=False)).contact is None


def test_a_contact_is_found_after_leaving_a_harder_one():
    """From 4 mm deep in a floor, up to a ceiling 10 mm above the start. Both have 10 kN/m."""
    probe = Probe(np.array([0.0, 0.0, 1.0]), threshold=10.0, period=0.02)
    for height in np.arange(0.0, 0.0115, 0.0002):
        push = 10e3 * (max(0.004 - height, 0.0) - max(height - 0.01, 0.0))
        probe.add(shifted(np.eye(4), (0, 0, height)), np.array([0.0, 0.0, push]))
    assert probe.has_touched
    assert probe.contact()[2, 3] == pytest.approx(0.01, abs=1e-5)


def test_a_guarded_move_that_is_paused_at_any_moment_still_finds_its_contact(contact):
    rig = contact()
    rig.wall_below(0.003, 10e3)
    motion = rig.arm.move_sequence([down(0.03, speed=0.01, until_force=10), down(-0.01)], wait=False)
    while not motion.done():
        rig.arm.pause()
        rig.run(0.1)
        rig.arm.resume()
        rig.run(0.16)
    assert motion.wait().contact[:3, 3] == pytest.approx(rig.wall.point, abs=3e-4)
    assert max(rig.pushes) < 25


def test_a_rest_that_cannot_be_made_from_the_contact_fails_by_its_step(contact):
    rig = contact(keep_out_planes={"roof": [0, 0, 1, -0.62]})
    rig.wall_below(0.002, 10e3)
    motion = rig.arm.move_sequence([down(0.1, speed=0.01, until_force=10), down(-0.1, name="up")], wait=False)
    assert "the rest cannot be made from its contact: step 1 (up): " in failure_of(rig, motion).message


# The force limit


@pytest.mark.parametrize("friction", [0.0, 0.3])
def test_a_setpoint_in_a_table_presses_no_harder_than_the_limit(friction):
    peak, least, most = tasks.setpoint_in_a_table(friction=friction)
    assert (30 < peak < 55, 20 < least <= most < 35) == (True, True)


@pytest.mark.parametrize("source", ["pose", "twist", "joints", "chunk"])
def test_whatever_drives_the_arm_it_only_eases_the_force_and_comes_away_at_once(contact, source):
    rig = contact(max_tool_force=30)
    arm = rig.arm
    rig.wall_below(0.003, 10e3)
    start = arm.tool_pose

    def drive(time):
        target = shifted(start, (0, 0, -0.02 * time))
        if source == "pose":
            arm.set_pose(target)
        elif source == "twist":
            arm.set_twist([0, 0, -0.02, 0, 0, 0])
        elif source == "joints":
            arm.set_joints(arm.robot.ik(target, H).q)
        elif time == 0.0:
            arm.follow_poses([2.0], [shifted(start, (0, 0, -0.04))])

    assert rig.run(1.5, drive).max() < 55
    assert rig.pushes[-1] < 35
    if source != "twist":
        assert (arm.status.state, arm.status.reason) == ("blocked", "force_limit")
    pressed = arm.tool_pose
    rig.finish(arm.move_l([0, 0, 0.01], relative=True, wait=False))
    rig.run(0.3)
    assert arm.tool_pose[2, 3] - pressed[2, 3] == pytest.approx(0.01, abs=1e-3)
    assert not arm._governors.are_apart


def test_a_tool_at_the_limit_slides_and_follows_its_setpoint_again_once_that_comes_out(contact):
    rig = contact(max_tool_force=30)
    rig.wall_below(0.003, 10e3)
    start = rig.arm.tool_pose

    def place(time):
        return shifted(start, (0, 0.02 * time, -0.02 * min(time, 2.0 - time)))

    assert rig.run(1.2, lambda time: rig.arm.set_pose(place(time))).max() < 55
    assert rig.positions[-1][1] - start[1, 3] == pytest.approx(0.023, abs=0.003)
    rig.run(2.0, lambda time: rig.arm.set_pose(place(min(1.2 + time, 2.5))))
    assert (distance(rig.arm.tool_pose, place(2.5)) < 1e-4, rig.arm._governors.are_apart) == (True, False)


def test_a_move_fails_at_the_limit_and_the_force_is_eased(contact):
    rig = contact(max_tool_force=30)
    rig.wall_below(0.003, 10e3)
    failure = failure_of(rig, rig.arm.move_l([0, 0, -0.05], relative=True, speed=0.02, wait=False))
    assert (failure.code, "max_tool_force is 30 N" in failure.message) == (Code.FORCE_LIMIT, True)
    assert (rig.run(1.0).max() < 55, rig.pushes[-1] < 30) == (True, True)


def test_a_push_beyond_the_limit_moves_no_arm_and_the_governor_itself_refuses_to_press(contact):
    rig = contact(max_tool_force=30)
    rig.hand = np.array([0, 0, 50.0, 0, 0, 0])
    rig.run(0.5, lambda _: rig.arm.set_pose(shifted(rig.arm.tool_pose, (0, 0, -0.05))))
    assert abs(rig.positions[-1][2] - rig.start[2]) < 2e-4
    governor = copy.copy(rig.arm._governor)
    step = np.linalg.solve(rig.arm.robot.jacobian(governor.q), [0, 0, 1e-4, 0, 0, 0])
    heights = [governor.tool_pose[2, 3]]
    for direction in (-1, -1, 1):
        StepFilter(governor).take_step(direction * step)
        heights.append(governor.tool_pose[2, 3])
    assert np.diff(heights) == pytest.approx([0, 0, 1e-4], abs=2e-5)


# Compliance


@pytest.mark.parametrize("stiffness", [1e3, 10e3, 100e3])
@pytest.mark.parametrize("options", [{}, {"lag": "dead time", "ramps": False}])
def test_pressing_settles_without_a_bounce_on_any_surface(stiffness, options):
    seconds, error, _, bounces = tasks.press(stiffness, **options)
    assert (seconds < 1.5, error < 1.5, bounces) == (True, True, 0)


@pytest.mark.parametrize(("stiffness", "slope", "friction"), [(1e3, 5, 0.0), (10e3, 5, 0.3), (10e3, -5, 0.0)])
def test_wiping_keeps_contact_and_its_force(stiffness, slope, friction):
    least, error = tasks.wipe(stiffness, slope, friction)
    assert (least > 0, error < 3) == (True, True)


def test_a_guided_tool_rests_when_it_is_let_go():
    travel, seconds, drift = tasks.let_go(3.0)
    assert (travel > 0.1, seconds < 0.5, drift < 1e-6) == (True, True, True)


@pytest.mark.parametrize("arm", SINGLE_ARMS)
def test_a_spring_gives_by_its_stiffness_along_the_axes_of_its_frame_and_comes_back(arm):
    controller = Controller(frames={"turned": [0, 0, 0, 0, 0, 0.5]}, **SINGLE_ARMS[arm])
    axes = Rotation.from_rotvec([0, 0, 0.5]).as_matrix()
    start = controller.tool_pose
    controller.set_compliance(stiffness=[500, math.inf, 2000, 0.1, 0.1, 0.1], frame="turned")
    for force, offset in (([10, 10, -10], [0.02, 0, -0.005]), ([0, 0, 0], [0, 0, 0])):
        for _ in range(100):
            result = controller.step(wrench=[*axes @ force, 0, 0, 0])
        tolerance = 4e-3 if arm == "five joints" else 2e-4
        assert axes.T @ (result.tool_pose[:3, 3] - start[:3, 3]) == pytest.approx(offset, abs=tolerance)


def test_without_a_force_a_compliant_move_is_the_rigid_one():
    rigid = Controller()
    soft = Controller()
    soft.set_compliance(stiffness=[0, 500, math.inf, 0, 30, math.inf])
    motions = [arm.move_sequence([MoveJ(H + 0.4), down(0.1)], wait=False) for arm in (rigid, soft)]
    while not motions[0].done():
        assert soft.step().joints == pytest.approx(rigid.step().joints, abs=2e-5)
    assert motions[1].done()


def test_hand_guiding_respects_the_keep_outs_and_ends_where_the_tool_is(contact):
    rig = contact(keep_out_planes={"floor": [0, 0, -1, 0.45]})
    rig.arm.set_compliance(stiffness=FREE)
    rig.hand = np.array([0, 15.0, -25, 0, 0, 0])
    rig.run(1.0)
    assert rig.positions[-1][2] == pytest.approx(0.45, abs=1e-3)
    assert rig.positions[-1][1] > rig.start[1] + 0.08
    assert (rig.arm.status.reason, "compliant" in rig.arm.status.message) == ("keep_out", True)
    twin = copy.deepcopy(rig.arm)
    assert np.array_equal(twin.step(rig.q).joints, copy.deepcopy(rig.arm).step(rig.q).joints)
    rig.arm.clear_compliance()
    motion = rig.arm.move_l([0, 0, 0.01], relative=True, wait=False)
    cleared_at = rig.positions[-1]
    rig.finish(motion)
    rig.run(0.3)
    assert rig.positions[-1] - cleared_at == pytest.approx([0, 0.007, 0.01], abs=0.006)


def test_a_stop_ends_pressing_and_a_compliant_goal_is_resumed_only_compliant(contact):
    rig = contact()
    rig.wall = Wall(rig.start - (0, 0, 0.002), 10e3)
    rig.arm.set_compliance(force=tasks.DOWNWARD)
    rig.run(0.6)
    rig.arm.move_sequence([MoveL([0, y, 0], relative=True, speed=0.03) for y in (0.02, 0.01)], wait=False)
    rig.run(0.3)
    rig.arm.stop()
    rig.wall = None
    rig.run(0.4)
    assert rig.positions[-1] == pytest.approx(rig.positions[-30], abs=1e-6)
    with pytest.raises(MoveError, match="set_compliance again"):
        rig.arm.resume()
    rig.wall = Wall(rig.start - (0, 0, 0.002), 10e3)
    rig.arm.set_compliance(force=tasks.DOWNWARD)
    rig.finish(rig.arm.resume())
    assert (max(rig.pushes) < 15, rig.pushes[-1]) == (True, pytest.approx(10, abs=1.5))
    assert rig.positions[-1][1] - rig.start[1] == pytest.approx(0.03, abs=0.002)


def test_the_sensors_noise_does_not_hasten_the_search_for_a_surface():
    rig = tasks.ready_rig()
    rig.arm.set_compliance(force=tasks.DOWNWARD)
    rig.run(0.5)
    height = rig.positions[-1][2]
    rig.run(1.0)
    assert height - rig.positions[-1][2] == pytest.approx(0.01, rel=0.02)  # contact_speed


def test_a_target_force_gives_up_where_there_is_no_surface():
    arm = Controller(contact_speed=0.05)
    arm.set_compliance(force=tasks.DOWNWARD)
    arm.sleep(3.0)
    assert arm.tool_pose[2, 3] == pytest.approx(0.3879, abs=0.002)
    assert "found no surface" in arm.status.message


def test_what_compliance_refuses():
    arm = Controller(frames={"jig": [0, 0, 0]}, tools={"pin": {"point": [0, 0, 0.1]}})
    for values, message in (
        ({"stiffness": [100] * 3}, "6 numbers"),
        ({"stiffness": [-1] * 6}, "from 0"),
        ({"damping": [math.nan] * 6}, "damping is"),
        ({"force": [0, 0, 1e4, 0, 0, 0]}, "from -200 to 200"),
        ({"force": tasks.DOWNWARD, "stiffness": [math.inf] * 6}, "rigid cannot exert"),
    ):
        with pytest.raises(InputError, match=message):
            arm.set_compliance(**values)
    with pytest.raises(MoveError, match="did you mean 'jig'"):
        arm.set_compliance(frame="jigg")
    arm.set_compliance(frame="jig")
    for change in ({"frames.jig": False}, {"tool": "pin"}):
        with pytest.raises(ConfigError, match="compliant"):
            arm.configure(change)
    with pytest.raises(MoveError, match="rigid and stands still"):
        arm.zero_wrench()
    with pytest.raises(InputError, match="no blend_radius"):
        arm.move_sequence([down(0.1, until_force=5, blend_radius=0.01)])
    arm.step(wrench=np.zeros(6))
    with pytest.raises(Error, match=r"step\(wrench="):
        arm.move_j(H)
