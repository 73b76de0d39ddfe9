import pickle
import runpy
from xml.etree import ElementTree

import numpy as np
import pytest
from oracle import Oracle
from problems import length
from support import IIWA, ROOT, SEVEN, TORSO_ROBOT, assert_derivative

from ur5e_ik import InputError, ModelError, MoveError, Robot
from ur5e_ik.model.urdf import Description
from ur5e_ik.planning import Scene, Stability, find_path, optimise_path

SQUARE = [[0.2, 0.2], [-0.2, -0.2], [0.2, -0.2], [-0.2, 0.2], [0, 0.1]]  # in no order, and one is inside
FINGER = """<link name="finger"><inertial><origin xyz="0.1 0 0.02" rpy="1 0 0"/><mass value="2"/></inertial></link>
<joint name="slide" type="prismatic"><parent link="tool0"/><child link="finger"/>
<origin xyz="0 0.1 0" rpy="0 1 0"/><limit lower="0" upper="0.1"/></joint></robot>"""


def centres_of_mass(text, values, loads):
    """From the XML alone. `values` has a column for each joint, and `loads` a link, a mass and a centre for each."""
    masses = list(loads)
    for link in ElementTree.fromstring(text).iterfind("link[inertial]"):
        centre = np.array(link.find("inertial/origin").get("xyz").split(), float)
        masses.append((link.get("name"), float(link.find("inertial/mass").get("value")), centre))
    oracle = Oracle(text)
    moment = sum(
        mass * oracle.frames(values, link).get(link, np.eye(4)) @ [*centre, 1] for link, mass, centre in masses
    )
    return moment[:, :3] / moment[:, 3:]


def test_the_centre_of_mass_has_every_link_and_load():
    text = Description.load(IIWA).xml().replace("</robot>", FINGER)
    robot = Robot.from_urdf(text)
    stability = Stability(robot, SQUARE, loads={"tool0": [3, 0.1, 0.2, 0.3], "link3": 1.5}, margin=0.02)
    Q = np.random.default_rng(0).uniform(-2, 2, (10, 7))
    values = dict(zip(robot.joint_names, Q.T, strict=True), slide=np.zeros(len(Q)))
    expected = centres_of_mass(text, values, [("tool0", 3, (0.1, 0.2, 0.3)), ("link3", 1.5, (0, 0, 0))])
    assert stability.mass == pytest.approx(30.6 + 2 + 3 + 1.5)
    assert np.array([stability.centre_of_mass(q) for q in Q]) == pytest.approx(expected, abs=1e-12)
    assert [stability.clearance(q) for q in Q] == pytest.approx(0.18 - abs(expected[:, :2]).max(axis=1))
    assert_derivative(pickle.loads(pickle.dumps(stability.restrict())), Q[0])


def test_a_path_in_joint_space_stays_over_the_support():
    robot = Robot.from_urdf(IIWA)
    scene = Scene(robot)
    stability = Stability(robot, [[0.08, 0.4], [-0.08, 0.4], [0.08, -0.4], [-0.08, -0.4]], loads={"tool0": 5})
    start, goal = (np.array([pan, 0.8, 0, -1, 0, 0.5, 0]) for pan in (-1.57, 1.57))
    assert stability.clearance((start + goal) / 2) < -0.1
    chart = stability.restrict()
    found = find_path(scene, chart, start, goal)
    best = optimise_path(scene, chart, found)
    assert length(best.joints) < length(found.joints)
    for path in (found, best):
        assert path.joints[[0, -1]] == pytest.approx(np.array([start, goal]))
        values = dict(zip(robot.joint_names, path.joints.T, strict=True))
        centres = centres_of_mass(Description.load(IIWA).xml(), values, [("tool0", 5, (0, 0, 0))])
        assert abs(centres[:, 0]).max() <= 0.07 + 1e-9
    with pytest.raises(MoveError, match=r"goal is outside the chart's domain.*centre of mass is 0\.\d+ m too far out"):
        find_path(scene, chart, start, (start + goal) / 2)


def test_the_examples_lift_tips_without_the_constraint_and_not_with_it(capsys):
    example = runpy.run_path(str(ROOT / "examples" / "14_stable_lift.py"))
    assert [line.rpartition("so it ")[2] for line in capsys.readouterr().out.splitlines()] == ["tips over", "stands"]
    arms, stability, rows = example["arms"], example["stability"], example["carry"].positions
    values = dict(zip(arms.scene.robot.joint_names, rows.T, strict=True))
    centres = centres_of_mass(Description.load(TORSO_ROBOT).xml(), values, [("left_hand", 12, (0, 0, 0.2))])
    assert (abs(centres[:, :2]) <= np.array([0.19, 0.24]) + 1e-4).all()
    assert rows[-1, :10] == pytest.approx(example["STANDING"])
    assert_derivative(stability.restrict(arms), arms.coordinates(rows[len(rows) // 2]))
    with pytest.raises(MoveError, match=r"at the goal, the centre of mass is 0\.\d+ m too far out"):
        arms.plan([0.5, *example["STANDING"][1:]], stability=stability)


def test_mistakes_are_named(arm):
    robot = Robot.from_urdf(IIWA)
    for options, words in [
        ({"support": [[0, 0], [1, 1], [2, 2]]}, "not on one line"),
        ({"support": []}, "three or more"),
        ({"support": [[0, 0, 0]] * 3}, "rows of 2"),
        ({"margin": -1}, "margin"),
        ({"loads": 3}, "dict"),
        ({"loads": {"tool0": -1}}, "mass on 'tool0'"),
        ({"loads": {"tool0": [1, 2]}}, "load on 'tool0'"),
    ]:
        with pytest.raises(InputError, match=words):
            Stability(robot, **{"support": SQUARE, **options})
    with pytest.raises(ModelError, match="did you mean 'tool0'"):
        Stability(robot, SQUARE, loads={"tool": 1})
    with pytest.raises(ModelError, match="no link has a mass"):
        Stability(Robot.from_urdf(SEVEN), SQUARE)
    with pytest.raises(ModelError, match="link 'link1' has a mass of -5"):
        Stability(Robot.from_urdf(IIWA.read_text().replace('"5.8"', '"-5"')), SQUARE)
    with pytest.raises(InputError, match=r"make it from scene\.robot"):
        find_path(Scene(arm), Stability(robot, SQUARE).restrict(), np.zeros(7), np.zeros(7))
