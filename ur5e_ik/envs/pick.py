"""`ur5e_ik/Pick-v0`: lift the can off the belt, in MuJoCo."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from ur5e_ik.control.hosted import HostedController
from ur5e_ik.control.observation import Observation
from ur5e_ik.envs.arm_env import ActionOptions, ArmEnv, Verdict
from ur5e_ik.envs.backend import CanScene
from ur5e_ik.envs.observations import Bounds, position_bounds
from ur5e_ik.errors import ConfigError, InputError, MoveError, choices
from ur5e_ik.formats.files import PathLike
from ur5e_ik.numerics.checks import finite_vector, format_vector
from ur5e_ik.numerics.poses import from_position_quaternion, inverse
from ur5e_ik.sim import can_cell

_ACTION_RATE = 25.0  # Hz
_HOME_HEIGHT = 0.24  # m of the fingers above the can's usual place
# How far to either side each is drawn from its usual place, in m along x, y and z.
_START_SPREAD = np.array([0.05, 0.05, 0.04])
_CAN_SPREAD = np.array([0.08, 0.08, 0.0])
_PROGRESS_REWARD = 5.0  # for each m that the fingers come nearer to the can, or that the can rises
_OUTCOME_REWARDS = {"success": 1.0, "pushed": -1.0, "tipped": -1.0}


class PickEnv(ArmEnv):
    """The can-pick cell, with the gripper somewhere above the can. `ur5e_ik demo pick` has the same rules.

    cameras: the names of those whose images are observed, as `<name>_image`.
    image_size: their height and width, in pixels.
    scene: where the can's state and the images come from.
    """

    metadata: dict[str, Any] = {"render_modes": ["rgb_array"], "render_fps": _ACTION_RATE}  # noqa: RUF012
    reset_options = ("joints", "can")

    def __init__(
        self,
        config: PathLike = "lab",
        *,
        cameras: Sequence[str] = (),
        image_size: tuple[int, int] = can_cell.DEFAULT_IMAGE_SIZE,
        render_mode: str | None = None,
        **keywords: Any,
    ) -> None:
        """`keywords` are the fields of `ActionOptions`, and parameters over `config`, as for `Controller`."""
        from ur5e_ik.envs.physics_backend import PhysicsBackend  # only now, since MuJoCo is optional

        if render_mode not in (None, *self.metadata["render_modes"]):
            raise InputError(f"the render_mode must be 'rgb_array' or None, not {render_mode!r:.60}")
        self.render_mode = render_mode
        self.cameras = _checked_cameras(cameras)
        self.image_size = can_cell.checked_image_size(image_size)
        options = ActionOptions.taken_from(keywords)
        controller = HostedController(config, **keywords)
        period = options.period(controller, _ACTION_RATE)
        self.metadata = {**self.metadata, "render_fps": 1.0 / period}

        self._grasp_at_origin = _grasp_at_origin(controller)
        self._home = self.grasp_pose(np.add(can_cell.CAN_PLACE, (0.0, 0.0, _HOME_HEIGHT)))
        try:
            self._home_joints = controller.solve_ik(self._home)
        except MoveError as error:
            raise ConfigError(
                f"the arm cannot get above the can at {format_vector(can_cell.CAN_PLACE)}: {error}; "
                "a configuration for Pick usually begins with `config: lab`"
            ) from None

        self._physics = PhysicsBackend(controller, period, self.cameras, self.image_size)
        self.scene: CanScene = self._physics
        bounds = {
            "gripper_width": Bounds.filled(1, 0.0, controller.workcell.settings.gripper_stroke),
            "can_position": position_bounds(controller.workcell),
            "can_tilt": Bounds.filled(1, 0.0, math.pi),
        }
        super().__init__(controller, self._physics, options, period, self._home, bounds, has_gripper=True)
        images = {f"{name}_image": spaces.Box(0, 255, (*self.image_size, 3), np.uint8) for name in self.cameras}
        self.observation_space = spaces.Dict({**self.observation_space.spaces, **images})

    def use_simulation(self) -> None:
        super().use_simulation()
        self.scene = self._physics

    def can_position(self) -> np.ndarray:
        """The can's centre now, in m in `world`. It serves as one of the `columns` of `record()`."""
        return self.scene.can().centre

    def grasp_pose(self, can_position: ArrayLike) -> np.ndarray:
        """The tool's 4x4 pose at which the fingers are around a can whose centre is at this point of `world`."""
        pose = self._grasp_at_origin.copy()
        pose[:3, 3] += finite_vector(can_position, 3, "the can's position")
        return pose

    def render(self) -> Any:
        """A picture of the whole simulated cell, if `render_mode` asks for one."""
        return None if self.render_mode is None else self._physics.overview()

    def _draw_start(self) -> np.ndarray:
        return self._draw(self._start_above_can, "start above the can")

    def _begin(self, joints: np.ndarray, options: Mapping[str, Any]) -> Observation:
        if "can" in options:
            centre = _checked_can(options["can"])
        else:
            centre = can_cell.CAN_PLACE + self.np_random.uniform(-_CAN_SPREAD, _CAN_SPREAD)
        self.scene.release_can()
        state = self.backend.reset(joints)
        self.scene.place_can(centre)
        self._can = self.scene.can()
        self._start_height = self._can.centre[2]
        self._supervisor = can_cell.Supervisor(self._can.centre)
        self._progress = self._progress_in(state)
        return state

    def _judge(self, state: Observation, seconds: float) -> Verdict:
        self._can = self.scene.can()
        was_open = self._supervisor.outcome is None
        self._supervisor.watch_can(seconds, *self._can)
        outcome = self._supervisor.outcome or "none"

        progress = self._progress_in(state)
        reward = _PROGRESS_REWARD * (progress - self._progress)
        self._progress = progress
        if was_open:
            reward += _OUTCOME_REWARDS.get(outcome, 0.0)
        info = {"is_success": outcome == "success", "outcome": outcome}
        return Verdict(reward, terminated=outcome in _OUTCOME_REWARDS, truncated=outcome == "timeout", info=info)

    def _task_vectors(self, state: Observation) -> dict[str, np.ndarray]:
        return {
            "gripper_width": np.array([state.gripper_width]),
            "can_position": self._can.centre,
            "can_tilt": np.array([self._can.tilt]),
        }

    def _observation(self, state: Observation, last_action: np.ndarray) -> dict[str, np.ndarray]:
        images = {f"{name}_image": self.scene.image(name) for name in self.cameras}
        return super()._observation(state, last_action) | images

    def _progress_in(self, state: Observation) -> float:
        """The can's lift, up to what is needed, less the distance to a grasp, in m.

        Only its change is rewarded, so neither lingering nor failing early pays.
        """
        distance = np.linalg.norm(self.grasp_pose(self._can.centre)[:3, 3] - state.tool_pose[:3, 3])
        lift = self._can.centre[2] - self._start_height
        return float(min(max(lift, 0.0), can_cell.MIN_LIFT) - distance)

    def _start_above_can(self) -> np.ndarray | None:
        pose = self._home.copy()
        pose[:3, 3] += self.np_random.uniform(-_START_SPREAD, _START_SPREAD)
        return self.controller.workcell.nearest_solution(pose, self._home_joints)


def _grasp_at_origin(controller: HostedController) -> np.ndarray:
    """The tool's pose for a can at the origin of `world`. The tool point need not be the flange's."""
    flange = controller.robot.fk(controller.joints, controller.workcell.settings.tip_link)
    flange_to_tool = inverse(flange) @ controller.tool_pose
    flange_at_grasp = from_position_quaternion((-can_cell.GRASP_DEPTH, 0.0, 0.0), can_cell.GRASP_ORIENTATION)
    return flange_at_grasp @ flange_to_tool


def _checked_cameras(cameras: Any) -> tuple[str, ...]:
    names = tuple(cameras) if isinstance(cameras, list | tuple) else (cameras,)
    for name in names:
        if not isinstance(name, str) or name not in can_cell.CAMERAS:
            raise InputError(f"the camera '{name!s:.80}' is unknown; {choices(str(name), can_cell.CAMERAS)}")
    return tuple(dict.fromkeys(names))


def _checked_can(given: Any) -> np.ndarray:
    """The centre of a can that stands on the belt at this x and y."""
    place = finite_vector(given, 2, "the can's x and y")
    belt = can_cell.BOXES["belt"]
    room = np.divide(belt.size[:2], 2) - can_cell.CAN_RADIUS
    if (np.abs(place - belt.centre[:2]) > room).any():
        low = format_vector(belt.centre[:2] - room)
        high = format_vector(belt.centre[:2] + room)
        raise InputError(f"the can must stand on the belt, from {low} to {high} m, not at {format_vector(place)}")
    return np.append(place, can_cell.CAN_PLACE[2])
