"""The pendant's handle, ghost, jog and Stop, without a page."""

import numpy as np
import pytest
from pendant_rig import PendantRig
from support import SEVEN, H, angle, distance
from two_arm_cell import SEVEN_HOME, two_arms

from ur5e_ik.errors import NoControllerError
from ur5e_ik.viewer.pendant.blame import blamed_in
from ur5e_ik.viewer.pendant.jog import Direction
from ur5e_ik.viewer.pendant.taught_points import is_standing_still

POST = {"post": [0.49, -0.08, 0.25, 0.06, 0.06, 0.5]}  # between the tool and a place 0.42 m along -y
UP = Direction(False, 2, 1)


@pytest.fixture
def pendant(tmp_path):
    return PendantRig(tmp_path)


def test_the_arm_follows_a_drag_and_the_handle_then_sits_on_the_tool(pendant):
    goal = pendant.drag_by([0, 0.1, -0.05])
    pendant.settle()
    assert distance(pendant.arm.tool_pose, goal) < 1e-5
    assert pendant.target.pose is None


def test_follow_returns_the_handle_to_the_tool_and_a_click_moves_nothing(pendant):
    pendant.do(pendant.target.set_following, False)
    pendant.drag_by([-0.2, -0.6, 0])
    pendant.do(pendant.target.set_following, True)
    assert pendant.target.handle_pose() == pytest.approx(pendant.arm.tool_pose)
    pendant.drag_by([0, 0, 0])
    pendant.run(0.4)
    assert pendant.arm.joints == pytest.approx(H, abs=1e-12)
    assert pendant.arm.target is None


def test_movej_goes_to_where_a_blocked_drag_was_left(tmp_path):
    pendant = PendantRig(tmp_path, keep_out_boxes={"wall": [0.49, -0.08, 0.3, 0.4, 0.04, 0.6]})
    goal = pendant.drag_by([0, -0.55, -0.1])
    pendant.settle()
    assert pendant.headline.state == "blocked"
    assert "wall" in pendant.blame()[0]
    assert pendant.ghost_joints() is not None
    pendant.do(pendant.target.move, linear=True)
    pendant.settle()
    assert (pendant.tone, "wall" in pendant.said) == ("refusal", True)
    pendant.do(pendant.target.move, linear=False)
    pendant.settle()
    assert distance(pendant.arm.tool_pose, goal) < 1e-6
    assert (pendant.tone, pendant.said) == ("success", "Arrived at the target.")


def test_a_success_is_not_left_standing_once_the_arm_moves_on(pendant):
    for move_on in (lambda: pendant.drag_by([1, 0, 0]), lambda: pendant.arm.set_pose([1.5, 0, 0.5])):
        pendant.do(pendant.target.move_home)
        pendant.settle()
        assert pendant.said == "Arrived at home."
        move_on()
        pendant.run(0.4)
        assert pendant.said is None


def test_a_move_without_a_target_is_refused(pendant):
    assert "no target" in pendant.do(pendant.target.move, linear=False)
    assert pendant.tone == "refusal"


def test_a_stopped_move_keeps_its_target_and_carries_on(pendant):
    pendant.do(pendant.target.set_following, False)
    goal = pendant.drag_by([0, -0.3, 0])
    pendant.do(pendant.target.move, linear=True)
    pendant.run(0.4)
    pendant.stop()
    pendant.settle()
    assert (pendant.tone, pendant.said) == ("neutral", "Stopped.")
    assert distance(pendant.arm.tool_pose, goal) > 0.1
    pendant.do(pendant.target.move, linear=True)
    pendant.settle()
    assert distance(pendant.arm.tool_pose, goal) < 1e-6


def test_stop_goes_first_and_cancels_what_was_asked_before_it(pendant):
    pendant.do(pendant.target.grab)
    far = pendant.arm.tool_pose.copy()
    far[1, 3] -= 0.3
    pendant.submit(lambda: pendant.target.drag(far))
    pendant.submit(lambda: pendant.grip("close"))
    pendant.stop()
    pendant.update()
    pendant.do(pendant.target.drag, far)  # the rest of that drag
    pendant.run(0.4)
    assert pendant.arm.joints == pytest.approx(H, abs=1e-12)
    assert pendant.arm.observe().gripper_width == pytest.approx(0.085)


def test_stop_is_sent_though_the_status_is_stale_and_says_if_it_failed(pendant):
    pendant.arm.move_l([0, -0.3, 0], relative=True, wait=False)
    pendant.run(0.2)
    pendant.arm.is_connected = False
    pendant.update()
    assert "controller is gone" in pendant.headline.message
    pendant.stop()
    pendant.arm.sleep(1.0)
    assert pendant.arm.tool_pose[1, 3] > 0.05

    def silent():
        raise NoControllerError("no controller answers")

    pendant.arm.stop = silent
    pendant.stop()
    pendant.update()
    assert (pendant.tone, "did not reach" in pendant.said) == ("refusal", True)


def test_nothing_moves_while_moving_is_off_but_the_ghost(pendant):
    pendant.do(pendant.editor.teach)
    pendant.do(pendant.editor.add_step)
    pendant.do(pendant.allow_moving, False)
    pendant.drag_by([0, -0.1, 0])
    assert pendant.ghost_joints() is not None
    pendant.jog.step = "1 mm or 1°"
    actions = [pendant.target.move_home, pendant.editor.go_to_point, pendant.player.play, pendant.player.resume]
    actions += [lambda: pendant.target.move(linear=True), lambda: pendant.grip("close"), lambda: pendant.jog.click(UP)]
    for action in actions:
        assert "Moving is off" in pendant.do(action)
    pendant.jog.step = "While held"
    pendant.run(0.2, lambda: pendant.jog.hold(UP))
    pendant.do(pendant.allow_moving, True)
    assert pendant.target.pose is None  # Follow is back on, so the ghost's place must not become a setpoint
    pendant.run(0.2, lambda: pendant.jog.hold(UP))
    assert pendant.arm.joints == pytest.approx(H, abs=1e-12)


def test_each_solution_reaches_the_target_and_movej_takes_the_chosen_one(pendant):
    pendant.do(pendant.target.set_following, False)
    goal = pendant.drag_by([0, -0.1, 0])
    solutions = pendant.target.solutions
    assert len({each.name for each in solutions}) == 8
    assert solutions[0].name == "As the arm is now"
    for each in solutions:
        assert pendant.session.cell.robot.fk(each.joints) == pytest.approx(goal, abs=1e-8)
    chosen = next(each for each in solutions if each.name == "Flip shoulder, elbow")
    pendant.do(pendant.target.choose, chosen.name)
    assert pendant.ghost_joints() == pytest.approx(chosen.joints)
    pendant.do(pendant.target.move, linear=False)
    pendant.settle()
    assert pendant.arm.joints == pytest.approx(chosen.joints)


def test_an_arm_without_a_closed_form_has_solutions_too(tmp_path):
    pendant = PendantRig(tmp_path, urdf=SEVEN, initial_joints=SEVEN_HOME)
    pendant.do(pendant.target.set_following, False)
    goal = pendant.drag_by([0, 0.1, 0])
    assert len(pendant.target.solutions) > 1
    for each in pendant.target.solutions:
        assert pendant.session.cell.robot.fk(each.joints) == pytest.approx(goal, abs=1e-4)


def test_the_ghost_plays_the_way_that_the_arm_then_takes(tmp_path):
    pendant = PendantRig(tmp_path, keep_out_boxes=POST)
    pendant.do(pendant.target.set_following, False)
    goal = pendant.drag_by([0, -0.42, -0.1])
    assert "post" in pendant.do(pendant.target.preview, linear=True)
    assert "post" in pendant.blame()[1]
    assert pendant.preview.path is None

    assert "The way is clear" in pendant.do(pendant.target.preview, linear=False)
    path = pendant.preview.path
    assert path[-1] == pytest.approx(goal[:3, 3])
    pendant.run(0.6)
    assert 0.01 < np.abs(pendant.ghost_joints() - H).max() < np.abs(pendant.target.solution.joints - H).max()
    assert pendant.arm.joints == pytest.approx(H, abs=1e-12)

    visited = []
    pendant.do(pendant.target.move, linear=False)
    pendant.run(3.0, lambda: visited.append(pendant.arm.tool_pose[:3, 3]))
    assert max(np.linalg.norm(path - each, axis=1).min() for each in visited) < 0.01
    assert pendant.preview.path is None


def test_a_jog_goes_along_the_frames_axis_and_ends_when_the_page_falls_silent(tmp_path):
    pendant = PendantRig(tmp_path, frames={"turned": [0, 0, 0, 0, 0, np.pi / 2]})
    pendant.session.frame = "turned"
    start = pendant.arm.tool_pose
    pendant.run(1.0, lambda: pendant.jog.hold(Direction(False, 0, 1)))
    pendant.run(1.0)
    x, y, z = pendant.arm.tool_pose[:3, 3] - start[:3, 3]
    assert (x, z) == pytest.approx((0, 0), abs=1e-4)
    assert 0.05 <= y <= 0.05 * 1.3  # 50 mm/s, for a second and the time-out
    assert is_standing_still(pendant.session.seen)


def test_stop_ends_a_jog_though_its_button_stays_down(pendant):
    def hold():
        pendant.jog.hold(Direction(True, 0, -1))

    pendant.run(0.4, hold)
    pendant.stop()
    pendant.run(0.4, hold)
    stopped = pendant.arm.joints
    assert stopped[0] < -0.04
    assert stopped[1:] == pytest.approx(H[1:])
    pendant.run(0.4, hold)
    assert pendant.arm.joints == pytest.approx(stopped, abs=1e-12)
    pendant.jog.release()
    pendant.run(0.4, hold)
    assert pendant.arm.joints[0] < stopped[0] - 0.02


def test_a_jog_says_why_an_override_of_zero_moves_nothing(pendant):
    pendant.do(pendant.set_speed_override, 0)
    pendant.run(0.1, lambda: pendant.jog.hold(UP))
    assert (pendant.tone, "override is 0" in pendant.said) == ("refusal", True)


def test_a_step_is_exact(pendant):
    start = pendant.arm.tool_pose
    pendant.jog.step = "10 mm or 5°"
    for direction in (UP, Direction(False, 5, 1)):
        pendant.do(pendant.jog.click, direction)
        pendant.settle()
    assert pendant.arm.tool_pose[:3, 3] - start[:3, 3] == pytest.approx([0, 0, 0.01], abs=1e-7)
    assert angle(pendant.arm.tool_pose, start) == pytest.approx(np.radians(5))
    before = pendant.arm.joints
    pendant.do(pendant.jog.click, Direction(True, 2, -1))
    pendant.settle()
    assert pendant.arm.joints - before == pytest.approx(np.radians([0, 0, -5, 0, 0, 0]))


def test_the_controls_are_for_the_chosen_hand(tmp_path):
    pendant = PendantRig(tmp_path, **two_arms())
    pendant.do(pendant.choose_hand, "right")
    for follows in (True, False):
        pendant.do(pendant.target.set_following, follows)
        goal = pendant.drag_by([0, 0, -0.05])
        if not follows:
            pendant.do(pendant.target.move, linear=False)
        pendant.settle()
        assert distance(pendant.arm.hand_poses["right"], goal) < 1e-5
    pendant.do(pendant.editor.teach)
    pendant.do(pendant.editor.add_step)
    pendant.run(0.4, lambda: pendant.jog.hold(UP))
    pendant.settle()
    assert pendant.arm.hand_poses["right"][2, 3] > goal[2, 3] + 0.01
    pendant.do(pendant.player.play)
    pendant.settle()
    assert distance(pendant.arm.hand_poses["right"], goal) < 1e-4
    assert pendant.arm.joints[:6] == pytest.approx(H)


def test_messages_blame_links_joints_and_quoted_names(pendant):
    cell = pendant.session.cell
    assert blamed_in("elbow_joint is held back by its upper limit of 3.142", cell) == {"forearm_link"}
    blamed = blamed_in("wrist_1_link is held back by the keep-out box 'Bob's base_link'; the tool's speed", cell)
    assert {name for name in blamed if "/" not in name} == {"wrist_1_link", "Bob's base_link"}


def test_speed_does_not_set_off_a_held_arm_while_moving_is_off(pendant):
    pendant.do(pendant.target.set_following, False)
    goal = pendant.drag_by([0, 0, 0.02])
    pendant.do(pendant.set_speed_override, 0)
    pendant.do(pendant.target.move, linear=True)
    pendant.run(0.2)
    pendant.session.may_move = False  # as after a reload, with a robot
    assert "Moving is off" in pendant.do(pendant.set_speed_override, 100)
    pendant.run(0.2)
    assert pendant.arm.joints == pytest.approx(H, abs=1e-12)
    pendant.do(pendant.allow_moving, True)
    pendant.do(pendant.set_speed_override, 100)
    pendant.settle()
    assert distance(pendant.arm.tool_pose, goal) < 1e-6


def test_turning_moving_off_does_not_wait_for_the_update(pendant):
    pendant.arm.move_j(joints=H + 0.5, wait=False)
    pendant.run(0.2)
    pendant.submit(pendant.target.move_home)
    pendant.forbid_moving()
    pendant.arm.sleep(2.0)
    stopped = pendant.arm.joints
    assert 0.0 < stopped[0] - H[0] < 0.3
    pendant.run(0.4)
    assert not pendant.session.may_move
    assert pendant.arm.joints == pytest.approx(stopped, abs=1e-12)


@pytest.mark.parametrize(("output", "stays_allowed"), [("stream_controller", False), ("joint_states", True)])
def test_a_reload_turns_a_robots_moving_off_even_if_the_old_page_leaves_last(tmp_path, output, stays_allowed):
    pendant = PendantRig(tmp_path, output=output)
    pendant.do(pendant.allow_moving, True)
    pendant.do(pendant.open_page)
    pendant.do(pendant.close_page, is_last=False)
    assert pendant.session.may_move == stays_allowed
