"""A LeRobot robot whose actions are the setpoints of a running ur5e_ik controller."""

import contextlib
import logging
import math
import time
from typing import Any

import numpy as np
from lerobot.cameras import make_cameras_from_configs
from lerobot.robots import Robot
from lerobot.utils.decorators import check_if_already_connected, check_if_not_connected

from lerobot_robot_ur5e_ik.config import UR5eIKConfig

try:
    import ur5e_ik
    from ur5e_ik.episodes.layout import GRIPPER_NAME, POSE_NAMES, POSITION_SUFFIX
    from ur5e_ik.numerics.poses import from_position_quaternion, pose_distance
except ImportError as error:
    raise ImportError("the plug-in needs ur5e_ik in this environment: run pip install . in its clone") from error

_PAUSE_SECONDS = 1.0  # without an action, after which the next one begins a new stream
# A stream that begins further from the arm than this is approached by a planned move.
_FAR_JOINT_ANGLE = 0.1  # rad
_FAR_DISTANCE = 0.05  # m
_FAR_TOOL_ANGLE = 0.2  # rad


class UR5eIK(Robot):
    """Its features are named as in the datasets of `record()`, so either's episodes and policies suit the other."""

    config_class = UR5eIKConfig
    name = "ur5e_ik"

    def __init__(self, config: UR5eIKConfig) -> None:
        super().__init__(config)
        self.config = config
        self.cameras = make_cameras_from_configs(config.cameras)
        self._joint_keys = [name + POSITION_SUFFIX for name in config.joint_names]
        self._arm_action_keys = POSE_NAMES if config.action == "pose" else self._joint_keys
        self._gripper_keys = [GRIPPER_NAME] if config.gripper else []
        self._arm: Any = None
        self._closers = contextlib.ExitStack()
        self._has_gripper = False
        self._last_action_at = -math.inf  # s, on the monotonic clock

    @property
    def observation_features(self) -> dict[str, type | tuple]:
        features: dict[str, type | tuple] = dict.fromkeys([*self._joint_keys, *self._gripper_keys], float)
        for name, camera in self.cameras.items():
            if getattr(camera, "use_rgb", True):
                features[name] = (camera.height, camera.width, 3)
            if getattr(camera, "use_depth", False):
                features[f"{name}_depth"] = (camera.height, camera.width, 1)
        return features

    @property
    def action_features(self) -> dict[str, type]:
        return dict.fromkeys([*self._arm_action_keys, *self._gripper_keys], float)

    @property
    def is_connected(self) -> bool:
        return self._arm is not None

    @property
    def is_calibrated(self) -> bool:
        return True

    @check_if_already_connected
    def connect(self, calibrate: bool = True) -> None:
        """To the controller, which must be running, and to the cameras. Raises ur5e_ik.Error."""
        with contextlib.ExitStack() as closers:
            arm = closers.enter_context(ur5e_ik.connect(self.config.namespace, timeout=self.config.timeout))
            if arm.joint_names != list(self.config.joint_names):
                raise ur5e_ik.ConfigError(
                    f"the controller has other joints: give --robot.joint_names='[{', '.join(arm.joint_names)}]'"
                )
            self._has_gripper = arm.observe().gripper_width is not None
            for camera in self.cameras.values():
                camera.connect()
                closers.callback(camera.disconnect)
            self._closers = closers.pop_all()
        if self.config.gripper and not self._has_gripper:
            logging.warning("the controller reports no gripper's width, so %s reads 0 until it does", GRIPPER_NAME)
        self._arm = arm
        self._last_action_at = -math.inf

    def calibrate(self) -> None:
        """The controller's own configuration holds any calibration."""

    def configure(self) -> None:
        """The controller's own configuration holds the limits."""

    @check_if_not_connected
    def get_observation(self) -> dict[str, Any]:
        state = self._arm.observe()
        self._has_gripper = self._has_gripper or state.gripper_width is not None
        observation: dict[str, Any] = dict(zip(self._joint_keys, state.joints.tolist(), strict=True))
        if self.config.gripper:
            observation[GRIPPER_NAME] = state.gripper_width or 0.0
        for name, camera in self.cameras.items():
            if getattr(camera, "use_rgb", True):
                observation[name] = camera.read_latest()
            if getattr(camera, "use_depth", False):
                observation[f"{name}_depth"] = camera.read_latest_depth()
        return observation

    @check_if_not_connected
    def send_action(self, action: dict[str, Any]) -> dict[str, Any]:
        """Send a setpoint, and return it as it was sent. The governor decides how the arm follows.

        The first of a stream blocks while the arm moves there, if that is far. Raises ur5e_ik.Error for a bad action.
        """
        missing = [key for key in self._arm_action_keys if key not in action]
        if missing:
            raise ur5e_ik.InputError(f"the action lacks {', '.join(missing)}; it has {', '.join(action)}")
        sent = {key: float(action[key]) for key in self._arm_action_keys}
        setpoint = np.array(list(sent.values()))
        if time.monotonic() - self._last_action_at > _PAUSE_SECONDS:
            self._approach(setpoint)
        if self.config.action == "pose":
            self._arm.set_pose(setpoint)
        else:
            self._arm.set_joints(setpoint)
        if self.config.gripper and GRIPPER_NAME in action:
            sent[GRIPPER_NAME] = float(np.clip(float(action[GRIPPER_NAME]), 0.0, self._arm.gripper_stroke))
            if self._has_gripper:
                self._arm.set_gripper(sent[GRIPPER_NAME])
        self._last_action_at = time.monotonic()
        return sent

    @check_if_not_connected
    def disconnect(self) -> None:
        """The arm settles at its last setpoint."""
        self._arm = None
        self._closers.close()

    def _approach(self, setpoint: np.ndarray) -> None:
        """A far setpoint would be chased straight, at the arm's limits. A move is slow, and goes around obstacles."""
        state = self._arm.observe()
        if self.config.action == "pose":
            distance, angle = pose_distance(state.tool_pose, from_position_quaternion(setpoint[:3], setpoint[3:]))
            if distance > _FAR_DISTANCE or angle > _FAR_TOOL_ANGLE:
                self._arm.move_j(pose=setpoint, plan_around=True)
        elif np.abs(setpoint - state.joints).max() > _FAR_JOINT_ANGLE:
            self._arm.move_j(joints=setpoint, plan_around=True)
