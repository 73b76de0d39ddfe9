"""The can and the cameras of a live pick: those of `ur5e_ik sim`, or a user's own."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image, ImageOps

from ur5e_ik.envs.backend import CanScene
from ur5e_ik.envs.live_backend import LiveBackend
from ur5e_ik.envs.pick import PickEnv
from ur5e_ik.episodes.video import as_pixels
from ur5e_ik.errors import Code, Error, InputError, MoveError, WaitTimeoutError, choices
from ur5e_ik.motion.step_fields import to_pose
from ur5e_ik.sim import can_cell
from ur5e_ik.sim.can_cell import CanState

if TYPE_CHECKING:
    from ur5e_ik.envs.ros_access import RosAccess

_SIMULATOR = "ur5e_sim"  # its node
_SIMULATOR_ADVICE = "start `ur5e_ik sim --physics --config lab`, or give LiveArm your own can= and cameras="
_SETTLING_SECONDS = 0.2  # after the can was placed, until what is read shows it there
_HOLDING_DISTANCE = 0.05  # m from the grasp, within which the fingers may have the can
_MIN_LIFT = 0.005  # m, of a can that is put down before it is released
_CLEAR_DISTANCE = 0.18  # m from the grasp, beyond which the gripper is clear of the can
_NO_STRAIGHT_WAY = (Code.UNREACHABLE, Code.SINGULARITY, Code.JOINT_LIMIT, Code.KEEP_OUT)


class LiveScene(CanScene):
    """`LiveArm` describes the arguments."""

    def __init__(
        self, task: PickEnv, backend: LiveBackend, can: Any, place_can: Any, cameras: Mapping[str, Any] | None
    ) -> None:
        self._task = task
        self._backend = backend
        self._arm = backend.arm
        self._belt_height = can_cell.CAN_PLACE[2]  # m; of the can's centre, as the last episode began
        if not (place_can is None or callable(place_can)):
            raise InputError(f"place_can must be a function, not {place_can!r:.60}")
        given_cameras = _checked_cameras(cameras, task)
        if self._arm.observe().gripper_width is None:
            raise Error("Pick needs a gripper that tells its width, and the arm has none")

        self._place_can: Callable[[np.ndarray], object] | None = place_can
        if can is None and place_can is None:
            self._place_can = lambda centre: self._set_simulator("can", centre.tolist())
        self._read_can = self._reader(f"{_SIMULATOR}/can_pose" if can is None else can, "can", is_image=False)
        if set(task.cameras) - set(given_cameras):
            self._set_simulator("image_size", list(task.image_size))
        self._read_image = {
            name: self._reader(given_cameras.get(name, f"{_SIMULATOR}/{name}_image"), name, is_image=True)
            for name in task.cameras
        }
        try:
            self.can()
        except WaitTimeoutError as error:
            raise (WaitTimeoutError(f"{error}; {_SIMULATOR_ADVICE}") if can is None else error) from None

    def release_can(self) -> None:
        """Put down a can that is held, open the fingers, and rise clear."""
        self._backend.await_recovery()
        centre = self.can().centre
        distance = np.linalg.norm(self._task.grasp_pose(centre)[:3, 3] - self._arm.tool_pose[:3, 3])
        lift = centre[2] - self._belt_height
        if distance < _HOLDING_DISTANCE and lift > _MIN_LIFT:
            self._try_to_rise(-lift)
        self._arm.gripper("open")
        if distance < _CLEAR_DISTANCE:
            self._try_to_rise(_CLEAR_DISTANCE)

    def place_can(self, centre: np.ndarray) -> None:
        if self._place_can is not None:
            self._place_can(centre.copy())
            self._arm.sleep(_SETTLING_SECONDS)
        self._belt_height = self.can().centre[2]

    def can(self) -> CanState:
        try:
            pose, _ = to_pose(self._read_can())
        except InputError as error:
            raise InputError(f"the can's pose: {error}") from None
        return CanState.at(pose)

    def image(self, camera: str) -> np.ndarray:
        pixels = as_pixels(self._read_image[camera](), camera)
        if pixels.dtype != np.uint8 or pixels.ndim != 3 or pixels.shape[2] != 3 or pixels.size == 0:
            raise InputError(
                f"the camera '{camera}' must give uint8 of height x width x 3, not {pixels.dtype} of {pixels.shape}"
            )
        height, width = self._task.image_size
        if pixels.shape[:2] != (height, width):
            return np.array(ImageOps.fit(Image.fromarray(pixels), (width, height)))
        return pixels

    def _try_to_rise(self, height: float) -> None:
        """Move straight up by this many m, unless there is no such way."""
        try:
            self._arm.move_l([0.0, 0.0, height], relative=True)
        except MoveError as error:
            if error.code not in _NO_STRAIGHT_WAY:
                raise

    def _reader(self, source: Any, name: str, is_image: bool) -> Callable[[], Any]:
        if isinstance(source, str):
            return self._ros().image_reader(source) if is_image else self._ros().pose_reader(source)
        if not callable(source):
            raise InputError(f"'{name}' needs a topic's name or a function, not {source!r:.60}")
        return source

    def _set_simulator(self, parameter: str, value: Any) -> None:
        try:
            self._ros().set_parameter(_SIMULATOR, parameter, value)
        except WaitTimeoutError as error:
            raise WaitTimeoutError(f"{error}; {_SIMULATOR_ADVICE}") from None

    def _ros(self) -> "RosAccess":
        from ur5e_ik.envs.ros_access import RosAccess

        return RosAccess(self._arm)


def _checked_cameras(cameras: Any, task: PickEnv) -> Mapping[str, Any]:
    if cameras is None:
        return {}
    if not isinstance(cameras, Mapping):
        raise InputError(f"give LiveArm's cameras by name, not as {cameras!r:.60}")
    for name in cameras:
        if name not in task.cameras:
            raise InputError(
                f"the environment was made with no camera '{name!s:.80}'; {choices(str(name), task.cameras)}"
            )
    return cameras
