"""Every kind of setpoint, as single ones, streams at any rate, and timed paths. Each hand has a stream of its own."""

import contextlib
from functools import partial

import numpy as np
from hands import NOISE
from scipy.spatial.transform import Rotation

from storms.ingredient import Ingredient
from ur5e_ik import Error
from ur5e_ik.tracking.joint_stream import JointPath

MAX_STREAM_TICKS = 160
TICKS_BETWEEN_MESSAGES = (1, 1, 2, 5)
TICKS_BETWEEN_CHUNKS = 10
KNOTS = 4  # of a chunk


class Setpoints(Ingredient):
    """A kind has taken effect in each tick in which its stream was the newest, and the arm followed a setpoint."""

    kinds = (
        "pose_setpoint",
        "position_setpoint",
        "pose_stream",
        "noisy_pose_stream",
        "twist_stream",
        "clutched_stream",
        "pose_chunks",
        "joint_chunk",
        "joint_stream",
        "joint_jog",
    )
    weight = 5
    moves_the_arm = True

    def __init__(self, storm, chosen):
        super().__init__(storm, chosen)
        self._streams = {}  # by hand: for each tick to come, what to call or None
        self._newest = None

    def event(self):
        hand = self.pick(self.storm.hands)
        if self.chance(0.05):
            self._streams.pop(hand, None)
            self.controller.clear_setpoint(hand=hand)
            return
        if self.chance(0.1):
            self._streams[None] = self._stream(self.controller.set_gripper, self.spoilt(self.rng.uniform(0, 0.08, 10)))
        self._newest = self.pick(self.chosen)
        self._streams[hand] = getattr(self, self._newest)(hand)

    def before_tick(self):
        if self.storm.are_streams_paused or not self.controller.takes_setpoints:
            return
        for stream in self._streams.values():
            send = next(stream, None)
            if send is not None:
                with contextlib.suppress(Error):
                    send()

    def see_status(self, status):
        if self.storm.has_moved and status.state == status.TRACKING:
            self.storm.count(self._newest)

    def calm_down(self):
        self._streams = {}

    def pose_setpoint(self, hand):
        return self._stream(self.controller.set_pose, [self.pose(hand)], hand=hand)

    def position_setpoint(self, hand):
        return self._stream(self.controller.set_pose, [self.pose(hand)[:3, 3]], hand=hand)

    def pose_stream(self, hand):
        return self._stream(self.controller.set_pose, self._poses(hand), hand=hand, age=self.rng.uniform(0, 0.02))

    def noisy_pose_stream(self, hand):
        return self._stream(self.controller.set_pose, self._poses(hand, NOISE), hand=hand)

    def twist_stream(self, hand):
        twists = self.spoilt(np.tile(self._twist(), (len(self._times()), 1)))
        return self._stream(self.controller.set_twist, twists, hand=hand, frame=self.pick(["", "", "tcp"]))

    def clutched_stream(self, hand):
        teleop = self.controller.teleop(scale=self.pick([0.5, 1, 3]), hand=hand)
        return self._stream(teleop.update, self._poses(hand, NOISE))

    def pose_chunks(self, hand):
        times = self._knots()

        def send(_):
            poses = [self.pose() for _ in times]
            self.storm.watch(self.controller.follow_poses(times, poses, gripper=0.02))

        return self._stream(send, range(self.rng.integers(1, 8 * TICKS_BETWEEN_CHUNKS)), every=TICKS_BETWEEN_CHUNKS)

    def joint_chunk(self, hand):
        """It may begin later, or have begun already."""
        times = self._knots()
        path = JointPath(self.controller.workcell, times, [self.joints() for _ in times], None)
        return iter([lambda: self.storm.watch(self.controller.follow(path, self.rng.normal(0, 0.2)))])

    def joint_stream(self, hand):
        rows = self.joints() + np.outer(self._times(), self._velocities())
        return self._stream(self.controller.set_joints, self.spoilt(rows))

    def joint_jog(self, hand):
        rows = np.tile(self._velocities(), (len(self._times()), 1))
        return self._stream(self.controller.set_joint_velocities, self.spoilt(rows))

    def _stream(self, verb, values, every=None, **options):
        """Only every so many of the values are sent, each in its tick."""
        every = every or self.pick(TICKS_BETWEEN_MESSAGES)
        return (None if tick % every else partial(verb, value, **options) for tick, value in enumerate(values))

    def _times(self):
        return np.arange(self.rng.integers(1, MAX_STREAM_TICKS)) / self.storm.rate

    def _knots(self):
        return self.spoilt(np.cumsum(self.rng.uniform(0.01, 0.5, KNOTS)))

    def _twist(self):
        return self.rng.normal(0, self.pick([0.1, 0.6, 5]), 6)

    def _velocities(self):
        return self.rng.normal(0, self.pick([0.1, 2]), len(self.storm.home))

    def _poses(self, hand, noise=(0.0, 0.0)):
        """For each tick: a pose that swings to and fro, with noise in m and rad."""
        times = self._times()
        motion = np.outer(np.sin(3 * times) / 3, self._twist())
        motion += self.rng.normal(0, np.repeat(noise, 3), motion.shape)
        poses = np.tile(self.pose(hand), (len(times), 1, 1))
        poses[:, :3, 3] += motion[:, :3]
        poses[:, :3, :3] = Rotation.from_rotvec(motion[:, 3:]).as_matrix() @ poses[:, :3, :3]
        return poses
