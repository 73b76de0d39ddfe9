"""The options `free_orientation` and `free_spin`, by every way in."""

import json

import arms
import numpy as np
import pytest
from support import H, angle, distance, off_segment, pose, shifted

import ur5e_ik
from ur5e_ik import Code, ConfigError, Controller, InputError, MoveError
from ur5e_ik.cli.main import main
from ur5e_ik.motion.program import load_program
from ur5e_ik.planning import MoveC, MoveJ, MoveL

HIGH = (0.5, 0.3, 0.85)  # a UR5e cannot point down there
ARRIVED = (Code.SUCCESS, "arrived")


def move(kind, start, goal, **options):
    if kind is MoveC:
        return MoveC(0.5 * (start + goal)[:3, 3] + (-0.03, 0.03, 0), goal, **options)
    return kind(goal, **options)


@pytest.mark.parametrize("kind", [MoveJ, MoveL, MoveC])
def test_a_free_orientation_reaches_further(bench, kind):
    b = bench()
    start, goal = b.tool, pose(HIGH)
    assert b.move(move(kind, start, goal))[0] == Code.UNREACHABLE
    assert b.move(move(kind, start, goal, free_orientation=True)) == ARRIVED
    assert distance(b.tool, goal) < 1e-8
    assert kind is not MoveL or off_segment(b.tools()[:, :3, 3], start[:3, 3], goal[:3, 3]).max() < 1e-5


@pytest.mark.parametrize("kind", [MoveJ, MoveL, MoveC])
@pytest.mark.parametrize("arm", [{}, arms.SEVEN_JOINTS], ids=["UR5e", "seven joints"])
def test_a_free_spin_keeps_the_axis_and_spares_the_last_joint(bench, arm, kind):
    b = bench(**arm)
    start = b.tool
    tilted = shifted(start, (-0.1, 0.25, -0.1), (0.2, 0, 0))
    goal = shifted(tilted, turn=3.0 * tilted[:3, 2])
    assert b.move(move(kind, start, goal, free_spin=True)) == ARRIVED
    assert b.tool[:3, 2:] == pytest.approx(goal[:3, 2:], abs=1e-8)
    assert np.ptp(np.array(b.commands)[:, -1]) < 1e-3
    if kind is not MoveJ:  # the axis turns in one plane
        assert b.tools()[:, :3, 2] @ np.cross(start[:3, 2], goal[:3, 2]) == pytest.approx(0, abs=1e-5)


@pytest.mark.parametrize("kind", [MoveJ, MoveL])
def test_five_joints_meet_an_axis_that_they_have_at_any_spin(bench, kind):
    b = bench(**arms.FIVE_JOINTS)
    reachable = b.robot.fk([0.5, 0.3, -0.2, 1.2, 0])
    goal = shifted(reachable, turn=2.0 * reachable[:3, 2])
    assert b.move(kind(goal, free_spin=True))[0] == Code.SUCCESS
    assert distance(b.tool, goal) < 1e-8
    assert b.tool[:3, 2] == pytest.approx(goal[:3, 2], abs=0.01)
    assert angle(b.tool, goal) > 1.0


def test_a_way_around_ends_at_a_free_goal(bench):
    b = bench(keep_out_spheres={"ball": [0.5, -0.18, 0.45, 0.03]})
    goal = pose((0.3, -0.45, 0.45), (0, 0, 0, 1))
    assert b.move(MoveJ(goal, free_orientation=True))[0] == Code.KEEP_OUT
    assert b.move(MoveJ(goal, free_orientation=True, plan_around=True)) == ARRIVED
    assert distance(b.tool, goal) < 1e-8


def test_what_cannot_be_free_is_refused(tmp_path):
    arm = Controller()
    with pytest.raises(InputError, match="go with a pose"):
        arm.move_j(joints=H, free_spin=True)
    for verb in (arm.move_j, arm.move_l):
        with pytest.raises(MoveError, match="reach") as refusal:
            verb([1.5, 0, 0.4], free_orientation=True)
        assert "orientation" not in str(refusal.value)
    (tmp_path / "p.yaml").write_text("- move_j: {joints: [0, 0, 0, 0, 0, 0], free_spin: true}")
    with pytest.raises(ConfigError, match="give joints alone"):
        load_program(tmp_path / "p.yaml")


def test_programs_and_the_command_line(tmp_path, capsys):
    (tmp_path / "p.yaml").write_text(
        "- move_l: {position: [0.3, 0.4, 0.4], free_spin: true}\n"
        f"- move_j: {{position: {list(HIGH)}, free_orientation: true}}"
    )
    arm = Controller()
    arm.move_sequence(load_program(tmp_path / "p.yaml"))
    assert arm.tool_pose[:3, 3] == pytest.approx(HIGH)
    assert arm.joints[-1] == pytest.approx(0, abs=1e-3)

    assert main(["ik", *map(str, HIGH), "--free-orientation", "--json"]) == 0
    assert arm.robot.fk(json.loads(capsys.readouterr().out)["joints"])[:3, 3] == pytest.approx(HIGH, abs=1e-5)
    assert main(["ik", *map(str, HIGH), "--free-spin", "--all"]) == 1


def test_through_the_node(peer):
    peer.start()
    fast = {"speed": 2, "acceleration": 5}
    with ur5e_ik.connect(peer.namespace, timeout=20) as arm:
        offline = Controller()
        for goal, option in ((HIGH, "free_orientation"), ((0.3, 0.4, 0.4), "free_spin")):
            assert arm.solve_ik(goal, **{option: True}) == pytest.approx(offline.solve_ik(goal, **{option: True}))
        arm.configure({"rest_joints": [*H[:5], 0.1]})
        arm.move_l([0.4, 0.3, 0.45], free_spin=True, **fast)
        assert arm.joints[-1] == pytest.approx(0.1, abs=1e-3)
        arm.configure({"rest_joints": []})
        arm.move_sequence([MoveJ(HIGH, free_orientation=True, **fast)])
        assert arm.tool_pose[:3, 3] == pytest.approx(HIGH, abs=1e-4)
        assert arm.joints[-1] == pytest.approx(0, abs=1e-3)
