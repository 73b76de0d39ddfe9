"""The real node working a gripper that, like Robotiq's, calls every grip stalled before its fingers have moved."""

import signal
import time

import numpy as np
import pytest
from oracle import Oracle
from support import H, official

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from rclpy.action import ActionClient, get_action_names_and_types
from rclpy.parameter import Parameter
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64
from std_srvs.srv import Trigger
from ur5e_ik.action import Gripper, MoveSequence
from ur5e_ik.msg import MoveStep, Observation, Status

import ur5e_ik
from ur5e_ik.errors import Code
from ur5e_ik.model.finger_linkage import linkage_of
from ur5e_ik.settings import Settings
from ur5e_ik.sim.fingers import FINGER_SPEED, STROKE, Fingers
from ur5e_ik.sim.gripper_server import GripperServer

KNUCKLE = "robotiq_85_left_knuckle_joint"
CLOSED = 0.7929  # rad
PAD_INSET = 0.02525865  # m from a fingertip's frame to the face of its pad, in Robotiq's mesh
ACTION = "robotiq_gripper_controller/gripper_cmd"
ROBOTIQ_TYPES = ["ParallelGripperCommand", "GripperCommand"]
CLOSE = Gripper.Goal(command="close")
CAN = 0.03  # m across
PERIOD = 0.002  # s
RESOLUTION = 5e-4  # m; one step of the reported position


def robotiq_action(kind):
    return getattr(pytest.importorskip("control_msgs.action", reason="control_msgs is not installed"), kind)


class Hand:
    """The simulated gripper on the peer's node, around an object. A `pace` below 1 slows its fingers."""

    def __init__(self, peer, kind=ROBOTIQ_TYPES[0], around=CAN, pace=1.0, **settings):
        if kind != "Gripper":
            robotiq_action(kind)
        self.around = around
        self.speed = pace * FINGER_SPEED
        self.width = STROKE
        self.fingers = Fingers()
        self._node = peer.add_node("hand", [Parameter("gripper_type", value=kind)])
        self._server = GripperServer(self._node, Settings(**settings), self.fingers)
        self._node.create_timer(5 * PERIOD, self._cycles)

    def _cycles(self):
        for _ in range(5):
            self.fingers.advance(self.width, PERIOD)
            # Like a real one, it leaves the object at once, and not when its target has ramped back through it.
            if self.fingers.wanted_width > self.around:
                self.fingers.target = max(self.fingers.target, self.around)
            max_travel = self.speed * PERIOD
            wanted = max(self.fingers.target, self.around)
            self.width = min(max(wanted, self.width - max_travel), self.width + max_travel)
            self._server.step(self.width)


@pytest.fixture
def peer(peer, ros):
    """One that can hold more nodes."""
    nodes = []

    def add_node(name, parameters):
        nodes.append(ros.create_node(name, namespace=peer.namespace, parameter_overrides=parameters))
        peer._executor.add_node(nodes[-1])
        return nodes[-1]

    peer.add_node = add_node
    yield peer
    for node in nodes:
        peer._executor.remove_node(node)
        node.destroy_node()


def start(peer, hand, **parameters):
    """With no robot, a gripper that has not been discovered yet is an imaginary one, so wait until the hand obeys."""
    peer.start(**parameters)
    peer.until(lambda: peer.move(Gripper.Goal(command="open", force=41.0)) and hand.fingers.force == 41.0)


def test_the_2f85s_width_is_that_between_the_pads_of_robotiqs_description():
    oracle = Oracle(official("others/ur5e_2f85_platform.urdf"))
    angles = np.linspace(0.0, CLOSED, 50)
    tips = [f"robotiq_85_{side}_finger_tip_link" for side in ("left", "right")]
    at_rest = {joint.get("name"): 0.0 * angles for joint in oracle.chain(tips[0])}
    left, right = (oracle.frames({**at_rest, KNUCKLE: angles}, tip)[tip][:, :3, 3] for tip in tips)
    gaps = np.linalg.norm(left - right, axis=1) - 2 * PAD_INSET
    widths = np.array([linkage_of(STROKE, CLOSED).width(angle) for angle in angles])
    assert widths == pytest.approx(gaps, abs=0.001)
    assert widths == pytest.approx(STROKE * (gaps - gaps[-1]) / (gaps[0] - gaps[-1]), abs=1e-9)


@pytest.mark.parametrize(
    ("stroke", "closed", "half_way"), [(0.085, CLOSED, 0.0452), (0.085, 0.8, 0.0452), (0.05, 0.025, 0.025)]
)
def test_width_and_position_are_each_others_inverse(stroke, closed, half_way):
    linkage = linkage_of(stroke, closed)
    assert (linkage.position(stroke), linkage.position(0.0)) == (0.0, closed)
    assert (linkage.width(-0.1), linkage.width(closed + 0.1)) == (stroke, 0.0)
    assert linkage.width(closed / 2) == pytest.approx(half_way, abs=1e-4)
    for width in np.linspace(0.0, stroke, 20):
        assert linkage.width(linkage.position(width)) == pytest.approx(width, abs=1e-12)


@pytest.mark.parametrize("kind", ["Gripper", *ROBOTIQ_TYPES])
def test_a_grip_ends_when_the_fingers_have_stopped(peer, kind):
    hand = Hand(peer, kind)
    start(peer, hand)
    for goal, width, holding in [
        (Gripper.Goal(width=0.05), 0.05, False),
        (CLOSE, CAN, True),
        (CLOSE, CAN, True),
        (Gripper.Goal(command="open"), STROKE, False),
    ]:
        result = peer.resolve(peer.send(goal).ending).result
        assert (result.error_code, result.holding) == (0, holding)
        assert (result.width, hand.width) == pytest.approx((width, width), abs=RESOLUTION)
    peer.until(lambda: peer.node.count_subscribers(f"{peer.namespace}/joint_states") == 1)  # the peer's own


def test_a_sequence_lifts_only_once_slow_fingers_have_closed(peer):
    hand = Hand(peer, pace=0.3)
    start(peer, hand)
    steps = [MoveStep(type="gripper", command="close"), MoveStep(type="move_j", joints=(H + 0.1).tolist())]
    feedback = []
    handle = peer.send(MoveSequence.Goal(steps=steps), feedback)
    peer.until(lambda: feedback and feedback[-1].step == 1)
    assert hand.width == CAN
    assert peer.resolve(handle.ending).result.error_code == 0


@pytest.mark.parametrize(
    ("kind", "how"),
    [("Gripper", "stop"), *((ROBOTIQ_TYPES[0], how) for how in ("stop", "cancel", "cancel sequence", "shut down"))],
)
def test_an_interrupted_grip_stops_the_fingers(peer, kind, how):
    hand = Hand(peer, kind, around=0.0, pace=0.2)
    start(peer, hand)
    sequence = MoveSequence.Goal(steps=[MoveStep(type="gripper", command="close")])
    handle = peer.send(sequence if how == "cancel sequence" else CLOSE)
    peer.until(lambda: hand.width < 0.075)
    if how == "stop":
        peer.call(Trigger, "stop", Trigger.Request())
    elif how == "shut down":
        peer.process.send_signal(signal.SIGINT)
    else:
        handle.cancel_goal_async()
    assert peer.resolve(handle.ending).result.error_code == (Code.CANCELED if "cancel" in how else Code.STOPPED)
    peer.until(hand.fingers.have_stopped)
    assert 0.02 < hand.width < 0.08


def test_a_newer_grip_takes_over(peer):
    hand = Hand(peer, around=0.0, pace=0.3)
    start(peer, hand)
    first = peer.send(CLOSE)
    peer.until(lambda: hand.width < 0.06)
    result = peer.move(Gripper.Goal(width=0.07))
    assert peer.resolve(first.ending).result.error_code == Code.PREEMPTED
    assert (result.error_code, result.width) == (0, pytest.approx(0.07, abs=RESOLUTION))


def test_fingers_that_stay_wide_open_hold_nothing(peer):
    start(peer, Hand(peer, around=STROKE))
    result = peer.move(CLOSE)
    assert (result.error_code, result.holding) == (Code.GRIPPER_FAULT, False)
    assert "did not move" in result.message


def test_fingers_that_do_not_open_fail_the_grip_unless_they_have_let_go(peer):
    hand = Hand(peer)
    start(peer, hand)
    assert peer.move(CLOSE).holding
    hand.speed = 0.0
    result = peer.move(Gripper.Goal(command="open"))
    assert result.error_code == Code.GRIPPER_FAULT
    assert "did not open from 30" in result.message
    peer.until(lambda: hand.fingers.target == pytest.approx(CAN, abs=RESOLUTION))  # so it does not drop the can later

    hand.speed = FINGER_SPEED
    assert peer.move(Gripper.Goal(width=0.05)).error_code == 0
    hand.speed = 0.0  # as inside a ring
    result = peer.move(Gripper.Goal(command="open"))
    assert (result.error_code, result.width) == (0, pytest.approx(0.05, abs=RESOLUTION))


def test_a_gap_in_the_joints_reports_does_not_pass_for_fingers_that_stay(peer):
    hand = Hand(peer)
    start(peer, hand)
    handle = peer.send(CLOSE)
    peer.until(lambda: hand.fingers.wanted_width == 0.0)
    hand.speed = 0.0
    pause(peer, 0.3)
    time.sleep(1.5)  # without the executor, the hand sends nothing
    hand.speed = FINGER_SPEED
    result = peer.resolve(handle.ending).result
    assert (result.error_code, result.width) == (0, pytest.approx(CAN, abs=RESOLUTION))


def test_another_gripper_is_taken_as_linear_and_may_have_the_prefix(peer):
    other = {"gripper_joint": "slide", "gripper_closed_position": 0.04, "joint_prefix": "left_"}
    hand = Hand(peer, **other)
    states = peer.listen(JointState, "joint_states")
    start(peer, hand, **other)
    assert peer.move(Gripper.Goal(width=STROKE / 2)).width == pytest.approx(STROKE / 2, abs=RESOLUTION)
    slide = [state.position[0] for state in states if state.name == ["left_slide"]]
    assert slide[-1] == pytest.approx(0.02, abs=2e-4)


def test_the_joint_may_come_in_the_arms_message(peer):
    hand = Hand(peer, joint_states_topic="unheard")
    publisher = peer.node.create_publisher(JointState, "joint_states", 10)

    def publish():
        knuckle = linkage_of(STROKE, CLOSED).position(hand.width)
        publisher.publish(JointState(name=["elbow_joint", KNUCKLE], position=[1.0, knuckle], velocity=[0.0, 0.0]))

    peer.node.create_timer(0.01, publish)
    start(peer, hand)
    result = peer.move(CLOSE)
    assert (result.error_code, result.holding, result.width) == (0, True, pytest.approx(CAN))


def test_a_gripper_whose_joint_is_not_published_is_taken_at_its_word(peer):
    start(peer, Hand(peer, joint_states_topic="unheard"))
    result = peer.move(CLOSE)
    assert (result.error_code, result.holding) == (0, True)
    assert "set gripper_joint" in peer.process.log.read_text()


def test_a_placeholder_for_the_joint_does_not_overrule_the_gripper(peer):
    hand = Hand(peer, joint_states_topic="unheard")
    publisher = peer.node.create_publisher(JointState, "joint_states", 10)
    peer.node.create_timer(0.02, lambda: publisher.publish(JointState(name=[KNUCKLE], position=[0.0])))
    start(peer, hand)
    hand.fingers.grip(0.0, 0.0)
    peer.until(hand.fingers.have_stopped)
    result = peer.move(CLOSE)
    assert (result.error_code, result.holding, result.width) == (0, True, pytest.approx(CAN))


@pytest.mark.alone
def test_the_simulator_stalls_falsely_and_the_controller_sees_through_it(peer):
    action = robotiq_action("GripperCommand")
    peer.run("sim", gripper_type="GripperCommand")
    peer.start(output="position_controller", depth=10)
    peer.until(lambda: peer.status.state == Status.IDLE)

    states = peer.listen(JointState, "joint_states", 10)

    def knuckle():
        return peer.until(lambda: next((state for state in reversed(states) if state.name == [KNUCKLE]), None))

    client = ActionClient(peer.node, action, ACTION)
    peer.until(client.server_is_ready)
    goal = action.Goal()
    goal.command.position = CLOSED
    result = peer.resolve(peer.resolve(client.send_goal_async(goal)).get_result_async()).result
    client.destroy()
    assert result.stalled
    assert result.position < CLOSED / 2
    peer.until(lambda: knuckle().position[0] == pytest.approx(CLOSED))
    assert not knuckle().velocity
    assert peer.move(Gripper.Goal(width=0.06)).width == pytest.approx(0.06, abs=RESOLUTION)


def test_the_simulator_serves_our_own_action_unless_told_otherwise(peer):
    code, output = peer.finish(peer.run("sim", gripper_type="Robotiq"))
    assert code != 0
    assert "GripperCommand" in output
    peer.run("sim")
    offered = peer.until(lambda: dict(get_action_names_and_types(peer.node)).get(f"{peer.namespace}/{ACTION}"))
    assert offered == ["ur5e_ik/action/Gripper"]


def test_a_gripper_on_the_same_topic_does_not_hide_the_arm_from_a_client(peer):
    from ur5e_ik.ros.client.client import remote_of

    peer.start(rate=10)
    publisher = peer.node.create_publisher(JointState, "joint_states", 100)
    with ur5e_ik.connect(peer.namespace, timeout=20) as arm:
        latest = remote_of(arm).joint_states()  # as the viewer polls it
        states = peer.listen(JointState, "joint_states")
        peer.until(lambda: latest._subscription.take_raw() and publisher.get_subscription_count() == 3)
        for _ in range(2):  # so that a state of the arm has come since that take
            peer.catch_up()
        for _ in range(20):
            publisher.publish(JointState(name=[KNUCKLE], position=[0.1]))
        peer.until(lambda: any(state.name == [KNUCKLE] for state in states))
        assert latest.peek().position == pytest.approx(H)
        assert arm.joints == pytest.approx(H)


def test_a_recording_holds_the_arm_alone(peer):
    Hand(peer)
    peer.start()
    assert peer.command("record", "run.csv", "--seconds", "2", "--timeout", "20")[0] == 0
    table = np.genfromtxt(peer.folder / "run.csv", delimiter=",", names=True, deletechars="")
    assert len(table) > 1
    assert table["elbow_joint/position"] == pytest.approx(H[2])


def count_goals(hand):
    """The widths that the hand is sent from now on."""
    sent = []
    grip = hand.fingers.grip
    hand.fingers.grip = lambda width, force: (sent.append(width), grip(width, force))
    return sent


def pause(peer, seconds):
    """While a goal of the hand's is open, `peer.wait` would run nothing but that goal's task."""
    end = time.monotonic() + seconds
    peer.until(lambda: time.monotonic() > end)


def stream(peer, widths):
    for width in widths:
        peer.publish("setpoint_gripper", Float64(data=float(width)))
        pause(peer, 0.02)


@pytest.mark.parametrize("kind", ["Gripper", *ROBOTIQ_TYPES])
def test_streamed_widths_become_few_goals_and_the_width_is_observed(peer, kind):
    hand = Hand(peer, kind)
    start(peer, hand)
    seen = peer.listen(Observation, "observation")
    assert peer.until(lambda: seen)[0].gripper_width == pytest.approx(STROKE, abs=RESOLUTION)
    sent = count_goals(hand)
    stream(peer, np.linspace(STROKE, 0.05, 25))
    peer.until(lambda: seen[-1].gripper_width == pytest.approx(0.05, abs=RESOLUTION))
    assert 2 <= len(sent) <= 1 + len(seen) / 5
    assert hand.fingers.force == 40

    # A trembling trigger squeezes the can, and a stop must not let it go.
    peer.until(lambda: stream(peer, [0, 0.001] * 3) or hand.width == CAN)
    stream(peer, [0, 0.001, 0.001] * 12)
    peer.call(Trigger, "stop", Trigger.Request())
    pause(peer, 0.3)
    assert hand.fingers.wanted_width < 0.002
    assert (seen[-1].gripper_width, seen[-1].status.reason) == (pytest.approx(CAN, abs=RESOLUTION), "none")


@pytest.mark.parametrize("kind", ["Gripper", ROBOTIQ_TYPES[0]])
def test_stop_halts_streamed_fingers_and_a_bad_width_is_dropped(peer, kind):
    hand = Hand(peer, kind, around=0.0, pace=0.2)
    start(peer, hand)
    stream(peer, [0.0])
    peer.until(lambda: hand.width < 0.075)
    peer.call(Trigger, "stop", Trigger.Request())
    stream(peer, [40.0])
    peer.until(lambda: "setpoint_gripper" in peer.status.message and "millimetres" in peer.status.message)
    peer.until(hand.fingers.have_stopped)
    assert 0.02 < hand.width < 0.08


def test_the_client_streams_to_an_imaginary_gripper_during_a_move(peer):
    peer.start()
    with ur5e_ik.connect(peer.namespace, timeout=20) as arm:
        assert arm.observe().gripper_width == STROKE
        with pytest.raises(ur5e_ik.InputError, match=r"from 0 to 0\.085"):
            arm.set_gripper(0.1)
        arm.move_j(H + 0.4, speed=0.02, wait=False)
        peer.until(lambda: arm.observe().velocities.any())
        arm.set_gripper(0.02)
        peer.until(lambda: arm.observe().gripper_width == 0.02)
        seen = arm.observe()
        assert (seen.status.state, seen.commanded_gripper_width) == ("moving", 0.02)
        assert seen.tool_pose == pytest.approx(ur5e_ik.Controller().robot.fk(seen.joints))
        assert 0 <= arm.now() - seen.time < 1.5
        arm.stop()


@pytest.mark.alone
def test_a_robot_without_a_gripper_has_no_width_and_says_so(peer):
    peer.run("sim")
    peer.start(output="position_controller", depth=10, gripper_action="absent")
    with ur5e_ik.connect(peer.namespace, timeout=20) as arm:
        seen = arm.observe()
        assert (seen.gripper_width, seen.joints) == (None, pytest.approx(H))
        arm.set_gripper(0.02)
        peer.until(lambda: "no gripper serves" in arm.status.message)
