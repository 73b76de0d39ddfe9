"""`ArmEnv`: what every task shares. It turns actions into setpoints, and tells what the governor made of them."""

import difflib
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from ur5e_ik.control.controller import Controller
from ur5e_ik.control.observation import Observation
from ur5e_ik.control.verbs import ArmVerbs
from ur5e_ik.envs.actions import ActionType, Joints, PoseDeltas, Poses
from ur5e_ik.envs.backend import Backend, has_fault
from ur5e_ik.envs.observations import Bounds, ObservationPacker, arm_bounds
from ur5e_ik.errors import ConfigError, Error, InputError, choices
from ur5e_ik.numerics.checks import finite_vector, format_vector, non_negative, shape_of, vector
from ur5e_ik.settings import PARAMETERS
from ur5e_ik.status import Reason

ACTION_TYPES = ("pose_delta", "pose", "joints")

_MAX_DRAWS = 1000  # of a start or a goal, before the keep-outs are taken to leave none
_MISSPELT = 0.8  # difflib's ratio, from which an unknown keyword is taken for one of ours, not for a parameter
_ROUNDING = 1e-9  # s


class ActionOptions(NamedTuple):
    """What the actions of an environment mean. Each is a keyword of `gymnasium.make`."""

    action_type: str = "pose_delta"
    action_rate: float | None = None  # steps in a second; None is the task's own, or the controller's if that is less
    delta_speed: float = 0.25  # m/s, for a pose delta of 1
    delta_turn_speed: float = 1.0  # rad/s, likewise
    pose_range: float = 0.5  # m from the home pose, for a pose of 1

    @classmethod
    def taken_from(cls, keywords: dict[str, Any]) -> "ActionOptions":
        """Those among the keywords, from which they are removed. Raises InputError."""
        options = cls(**{name: keywords.pop(name) for name in cls._fields if name in keywords})
        for name in keywords:
            if name not in PARAMETERS and difflib.get_close_matches(name, cls._fields, cutoff=_MISSPELT):
                raise InputError(f"'{name:.80}' is not an option; {choices(name, cls._fields)}")
        if options.action_type not in ACTION_TYPES:
            given = str(options.action_type)
            raise InputError(f"the action_type '{given:.80}' is unknown; {choices(given, ACTION_TYPES)}")
        for name, value in options._asdict().items():
            is_number = name != "action_type" and not (name == "action_rate" and value is None)
            if is_number and non_negative(value, name) == 0.0:
                raise InputError(f"{name} must be above 0")
        return options

    def period(self, controller: Controller, default_rate: float) -> float:
        """The seconds of a step. Raises ConfigError if the controller cannot serve them."""
        settings = controller.workcell.settings
        rate = self.action_rate or min(default_rate, settings.rate)
        if rate > settings.rate:
            raise ConfigError(f"action_rate is {rate:g} Hz, above the controller's rate of {settings.rate:g}")
        if self.action_type == "pose_delta" and 1.0 / rate > settings.twist_timeout + _ROUNDING:
            raise ConfigError(
                f"a step of {1.0 / rate:.3g} s outlasts the twist_timeout of {settings.twist_timeout:g} s, so the arm "
                "would brake within each pose delta; raise action_rate or twist_timeout"
            )
        return 1.0 / rate


class Verdict(NamedTuple):
    """What a task makes of a step."""

    reward: float
    terminated: bool
    truncated: bool
    info: dict[str, Any]


class ArmEnv(gymnasium.Env[dict[str, np.ndarray], np.ndarray], ABC):
    """A task for an arm under the governor.

    controller: has the robot, its limits and its obstacles. It also moves the arm, until `LiveArm` takes over.
    backend: whatever moves the arm.
    period: the seconds of a step.
    actions: the meaning of the arm's part of an action. With a gripper, one more number follows, from closed to open.
    """

    action_space: spaces.Box
    observation_space: spaces.Dict
    reset_options: tuple[str, ...] = ("joints",)

    def __init__(
        self,
        controller: Controller,
        backend: Backend,
        options: ActionOptions,
        period: float,
        home: np.ndarray,
        task_bounds: Mapping[str, Bounds],
        has_gripper: bool,
    ) -> None:
        """`home` is the tool's pose that pose actions count from. `task_bounds` are of what `_task_vectors` gives."""
        self.controller = controller
        self.backend = backend
        self._own_backend = backend
        self.period = period
        self.actions = _action_type(options, controller, home, period)
        self._stroke = controller.workcell.settings.gripper_stroke if has_gripper else None
        self._action_size = self.actions.size + has_gripper
        self.action_space = spaces.Box(-1.0, 1.0, (self._action_size,))
        action_bounds = Bounds.filled(self._action_size, -1.0, 1.0)
        self._packer = ObservationPacker(
            {**arm_bounds(controller.workcell), **task_bounds, "last_action": action_bounds}
        )
        self.observation_space = spaces.Dict(self._packer.spaces())
        self._state: Observation | None = None  # None until a reset has succeeded
        self._steps = 0

    @property
    def arm(self) -> ArmVerbs:
        """The `Controller` or the client that gets the setpoints, to `record` or `configure`."""
        return self.backend.arm

    def use_backend(self, backend: Backend) -> None:
        """Have another backend move the arm, from the next `reset` on."""
        self.backend = backend
        self._state = None

    def use_simulation(self) -> None:
        """Have the simulated arm back, from the next `reset` on."""
        self.use_backend(self._own_backend)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        """Begin an episode. `options` fix what is otherwise drawn at random, by the names in `reset_options`."""
        self.backend.check_access()
        options = {} if options is None else options
        if not isinstance(options, Mapping):
            raise InputError(f"give reset's options by name, not as {options!r:.60}")
        for name in options:
            if name not in self.reset_options:
                raise InputError(f"'{name!s:.80}' is no option of reset; {choices(str(name), self.reset_options)}")
        super().reset(seed=seed)
        joints = self._checked_start(options["joints"]) if "joints" in options else self._draw_start()
        self._state = None
        state = self._begin(joints, options)
        self._state = state
        self._steps = 0
        staying = self._applied(state, state, gripper=1.0)
        info = self._info(state, staying, self._judge(state, 0.0).info)
        return self._observation(state, staying), info

    def step(self, action: ArrayLike) -> tuple[dict[str, np.ndarray], float, bool, bool, dict[str, Any]]:
        """An action beyond -1 or 1 is clipped. One that is mis-shaped or not finite raises InputError, unsent."""
        self.backend.check_access()
        if self._state is None:
            raise Error("reset the environment before it is stepped")
        values = self._checked_action(action)
        self._steps += 1
        seconds = self._steps * self.period
        before = self.backend.begin_step(self._state)
        if not self.backend.is_stopped:
            self._send(values, seconds)
        state = self.backend.advance()
        self._state = state

        verdict = self._judge(state, seconds)
        info = self._info(state, self._applied(before, state, gripper=values[-1]), verdict.info)
        is_truncated = verdict.truncated or self.backend.is_stopped or has_fault(state.status)
        return self._observation(state, values), verdict.reward, verdict.terminated, is_truncated, info

    def action_for(self, setpoint: ArrayLike, gripper_width: float | None = None) -> np.ndarray:
        """The action for a twist, a pose or joints in SI units, as the action type has it, and a width in m.

        It turns what was recorded into what a policy should learn. The gripper is open if no width is given.
        """
        action = self.actions.action_for(setpoint)
        if self._stroke is not None:
            width = self._stroke if gripper_width is None else non_negative(gripper_width, "gripper_width")
            action = np.append(action, 2.0 * width / self._stroke - 1.0)
        return action.clip(-1.0, 1.0).astype(np.float32)

    @abstractmethod
    def _draw_start(self) -> np.ndarray:
        """Random safe joints to begin at."""

    @abstractmethod
    def _begin(self, joints: np.ndarray, options: Mapping[str, Any]) -> Observation:
        """Set the task up, and reset the backend to these joints. Bad options must raise before the arm moves."""

    @abstractmethod
    def _judge(self, state: Observation, seconds: float) -> Verdict:
        """Of the arm in this state, so long after the reset."""

    @abstractmethod
    def _task_vectors(self, state: Observation) -> dict[str, np.ndarray]:
        """The task's part of an observation. It is called after `_judge`."""

    def _draw(self, attempt: Callable[[], np.ndarray | None], what: str) -> np.ndarray:
        """The first result of a random attempt that is not None."""
        for _ in range(_MAX_DRAWS):
            result = attempt()
            if result is not None:
                return result
        raise ConfigError(f"the limits and keep-outs left no {what} in {_MAX_DRAWS} draws; give one in reset's options")

    def _checked_start(self, given: ArrayLike) -> np.ndarray:
        joints = finite_vector(given, len(self.controller.joint_names), "the joints")
        violation = self.controller.workcell.keep_outs.violation(joints, "would be")
        if violation is not None:
            raise InputError(f"the arm cannot start at {format_vector(joints)}: {violation[1]}")
        return joints

    def _checked_action(self, action: ArrayLike) -> np.ndarray:
        shape = shape_of(action)
        if shape != (self._action_size,):
            raise InputError(f"an action must have the shape ({self._action_size},), not {shape}: {action!r:.80}")
        values = vector(action, self._action_size, "an action")
        if not all(map(math.isfinite, values.tolist())):
            raise InputError(f"an action must be finite, not {format_vector(values)}")
        return np.minimum(np.maximum(values, -1.0), 1.0)

    def _send(self, action: np.ndarray, seconds: float) -> None:
        """Give the arm the action of the step that ends so long after the reset."""
        arm = self.backend.arm
        self.actions.send(arm, action[: self.actions.size], self.backend.timing(seconds))
        if self._stroke is not None:
            arm.set_gripper(_width_of(action[-1], self._stroke))

    def _applied(self, before: Observation, after: Observation, gripper: float) -> np.ndarray:
        """The governor leaves the gripper's number alone."""
        action = self.actions.applied(before, after)
        return action if self._stroke is None else np.append(action, gripper)

    def _observation(self, state: Observation, last_action: np.ndarray) -> dict[str, np.ndarray]:
        vectors = self._task_vectors(state)
        vectors["joints"] = state.joints
        vectors["velocities"] = state.velocities
        vectors["tool_position"] = state.tool_pose[:3, 3]
        vectors["tool_rotation"] = state.tool_pose[:3, :3].ravel()
        vectors["last_action"] = last_action
        return self._packer.pack(vectors)

    def _info(self, state: Observation, applied: np.ndarray, task_info: dict[str, Any]) -> dict[str, Any]:
        status = state.status
        reason = str(status.reason)
        return {
            "applied_action": applied.astype(np.float32),
            "governed": reason != Reason.NONE,
            "state": str(status.state),
            "reason": reason,
            "message": status.message,
            **task_info,
        }


def _action_type(options: ActionOptions, controller: Controller, home: np.ndarray, period: float) -> ActionType:
    if options.action_type == "pose_delta":
        return PoseDeltas(controller.robot, options.delta_speed, options.delta_turn_speed)
    if options.action_type == "pose":
        return Poses(controller.robot, home, options.pose_range, period)
    return Joints(controller.robot, period)


def _width_of(number: float, stroke: float) -> float:
    """The gripper's width in m, for its number in an action."""
    return float(number + 1.0) / 2.0 * stroke
