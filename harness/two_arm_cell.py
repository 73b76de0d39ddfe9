"""Robots of two arms for the controller, a carry for them, and an independent measure of its grip."""

import functools

import numpy as np
from oracle import Oracle
from support import SEVEN, UR5E, H, angle, distance

from ur5e_ik import Code, Robot
from ur5e_ik.model.mounting import side_by_side
from ur5e_ik.model.urdf import Description
from ur5e_ik.planning import TwoArms

HURDLE = [0, 0, 0.17, 0.04, 0.7, 0.34]
BOX = [0, 0, 0.08, 0.34, 0, 0.08, 0.06]
CARRY_MOUNTS = [[0, 0.65, 0, 0, 0, 0], [0, -0.65, 0, 0, 0, 0]]
CARRY_START = [[-1.17, -1.14, 1.83, -2.26, -1.57, -1.17], [0.71, -1.14, 1.83, -2.26, -1.57, 0.71]]
SEVEN_HOME = [0, 0.3, 0, -1.5, 0, 1.8, 0]


@functools.cache
def _urdf_of_two(path, apart):
    one = Description.load(path)
    mounts = {"left": (0, apart / 2, 0, 0, 0, 0), "right": (0, -apart / 2, 0, 0, 0, 0)}
    return side_by_side({name: (one, mount, one.joints) for name, mount in mounts.items()}).xml()


def two_arms(path=UR5E, home=H, apart=0.6):
    """The parameters of two like arms that stand side by side and face the same way. Their reaches overlap."""
    return {
        "robot_description": _urdf_of_two(path, apart),
        "hands": {"left": "left/tool0", "right": "right/tool0"},
        "initial_joints": np.tile(home, 2).tolist(),
    }


def on_a_torso():
    """The parameters of two UR5es that turn together on a waist."""
    waist = """<link name="torso"/><joint name="waist" type="revolute"><parent link="world"/><child link="torso"/>
        <axis xyz="0 0 1"/><limit lower="-2" upper="2" velocity="1"/></joint></robot>"""
    urdf = two_arms()["robot_description"].replace('<parent link="world" />', '<parent link="torso"/>')
    return {**two_arms(), "robot_description": urdf.replace("</robot>", waist), "initial_joints": [0, *H, *H]}


def two_sevens(shapes):
    capsules = {f"{side}/{link}": shape for side in ("left", "right") for link, shape in shapes.items()}
    return {**two_arms(SEVEN, SEVEN_HOME), "link_capsules": capsules}


@functools.cache
def carry_over_a_hurdle(speed=0.0, acceleration=0.0):
    """The controller's parameters for two UR5es that hold a box, and their carry."""
    ur5e = Robot.ur5e()
    world = {"keep_out_planes": {"floor": [0, 0, -1, 0]}, "keep_out_boxes": {"hurdle": HURDLE}}
    arms = TwoArms([ur5e, ur5e], CARRY_MOUNTS, CARRY_START, held_objects={"box": BOX}, **world)
    goal = arms.leader.fk(CARRY_START[0])
    goal[0, 3] -= 0.7
    return arms.controller_parameters(), arms.plan(goal, speed=speed, acceleration=acceleration)


def hand_poses(settings, names, rows):
    """Of each hand's link at each row, by the hand's name, from the URDF alone."""
    oracle = Oracle(settings.robot_description or settings.urdf)
    return {hand: oracle.fk(names, rows, link) for hand, link in settings.hands.items()}


def grip_errors(settings, names, rows):
    """The most by which one hand has shifted and turned in the other's frame since the first row, in m and rad."""
    one, other = hand_poses(settings, names, rows).values()
    grips = np.linalg.inv(one) @ other
    return distance(grips, grips[0]).max(), angle(grips, grips[0]).max()


# What may happen to a carry. Each takes a `Bench`, the goal's handle and the carry, and returns the handle to wait for.


def cancel(bench, goal, carry):
    goal.cancel()
    return goal


def stop_and_resume(bench, goal, carry):
    bench.controller.stop()
    assert bench.finish(goal).code == Code.STOPPED
    return bench.controller.resume()


def pause_and_resume(bench, goal, carry):
    assert bench.controller.pause()
    bench.settle()
    bench.controller.resume()
    return goal


def lower_the_limits(bench, goal, carry):
    bench.set(max_tcp_speed=0.1, max_joint_acceleration=2.0)
    return goal


def obstacle_ahead(bench, goal, carry):
    return _put_a_ball_in_the_way(bench, goal, carry.positions[-1])


def obstacle_in_the_stop(bench, goal, carry):
    """Too near to brake for. One arm alone would leave its path."""
    return _put_a_ball_in_the_way(bench, goal, np.vstack([bench.q, bench.controller._governor.stop_rows()])[-1])


def _put_a_ball_in_the_way(bench, goal, q):
    """It just touches the follower at the joints `q`, from ahead. Later it goes again."""
    wrist = bench.robot.fk(q, "follower/wrist_2_link")[:3, 3]
    heading = wrist - bench.robot.fk(bench.q, "follower/wrist_2_link")[:3, 3]
    heading /= np.linalg.norm(heading)
    cell = bench.controller.workcell
    for ahead in np.arange(0.3, 0.0, -0.001):
        ball = {"keep_out_spheres.ball": [*(wrist + ahead * heading), 0.02]}
        if cell.updated(cell.settings.updated(ball, "the test")).query.violations(q):
            break
    bench.set(**ball)
    assert bench.finish(goal).code == Code.KEEP_OUT
    bench.set(**{"keep_out_spheres.ball": False})
    return bench.controller.resume()


EVENTS = (cancel, stop_and_resume, pause_and_resume, lower_the_limits, obstacle_ahead, obstacle_in_the_stop)


def interrupted_carry(bench, carry, event, done):
    """Play a carry, with an event once that fraction of it is done. Returns its outcome and its `grip_errors`."""
    goal = bench.controller.move_carry(carry, wait=False)
    bench.tick(round(done * len(carry.times)))
    outcome = bench.finish(event(bench, goal, carry))
    return outcome, *grip_errors(bench.settings, bench.robot.joint_names, bench.commands)
