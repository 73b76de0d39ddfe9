"""`LiveArm`: an environment's task, spaces and wrappers, on the arm of a running controller."""

import contextlib
from collections.abc import Callable, Mapping
from typing import Any, SupportsFloat

import gymnasium
import numpy as np
from numpy.typing import ArrayLike

from ur5e_ik.control.verbs import ArmVerbs
from ur5e_ik.envs.arm_env import ArmEnv
from ur5e_ik.envs.live_backend import LiveBackend
from ur5e_ik.envs.pick import PickEnv
from ur5e_ik.envs.same_arm import check_same_arm
from ur5e_ik.errors import Error, InputError
from ur5e_ik.numerics.checks import non_negative

# A topic's name, or a function that returns the present value.
Source = str | Callable[[], ArrayLike]


class LiveArm(gymnasium.Wrapper):
    """Has an environment drive the `arm` that `connect()` gave, in real time, in place of its simulated one.

    `reset` moves the arm to the start, around obstacles, at `reset_speed` rad/s. A `step` returns once its period is
    over, and the time that the policy took counts toward that. The arm brakes when an episode ends, when a step
    raises, and on `close`, which leaves the client open. `info["lateness"]` is the seconds by which an action came
    after its step should have ended.

    A `stop()`, a goal or a fault truncates the episode, with `info["stopped"]`, and no action is sent until `reset`.
    The environment itself refuses `reset` and `step` until `close`, which gives it its simulated arm back.

    The rest is for Pick, and its defaults are those of `ur5e_ik sim --physics` in the arm's namespace:

    can: the can's pose in `world`. It is a PoseStamped topic, or a function that returns a pose or a position.
    place_can: a function that gets a can to the position that it is given. With your own `can`, none is needed.
    cameras: by the camera's name, an Image topic, or a function that returns RGB bytes. They are cropped and scaled.
    """

    def __init__(
        self,
        env: gymnasium.Env,
        arm: ArmVerbs,
        *,
        reset_speed: float = 0.5,
        can: Source | None = None,
        place_can: Callable[[np.ndarray], object] | None = None,
        cameras: Mapping[str, Source] | None = None,
    ) -> None:
        """Raises ConfigError if the arm is another robot than the environment's. Other limits get a warning."""
        task = getattr(env, "unwrapped", None)
        if not isinstance(task, ArmEnv):
            raise InputError(f"LiveArm wraps one environment of ur5e_ik, not {env!s:.80}")
        if not isinstance(arm, ArmVerbs):
            raise InputError(f"the arm must be what ur5e_ik.connect() returns, not {arm!r:.60}")
        super().__init__(env)
        check_same_arm(task.controller, arm)
        self._backend = LiveBackend(arm, task.period, task.controller.period, non_negative(reset_speed, "reset_speed"))
        if isinstance(task, PickEnv):
            from ur5e_ik.envs.live_scene import LiveScene

            task.scene = LiveScene(task, self._backend, can, place_can, cameras)
        elif not (can is None and place_can is None and cameras is None):
            raise InputError("can, place_can and cameras are for Pick")
        task.use_backend(self._backend)
        self._task = task

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        self._check_open()
        self._brake()
        with self._backend.access():
            observation, info = self.env.reset(seed=seed, options=options)
        return observation, {**info, "lateness": 0.0, "stopped": False}

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        self._check_open()
        try:
            with self._backend.access():
                observation, reward, terminated, truncated, info = self.env.step(action)
        except BaseException:
            self._brake()
            raise
        if terminated or truncated:
            self._brake()
        info = {**info, "lateness": self._backend.lateness, "stopped": self._backend.is_stopped}
        return observation, reward, terminated, truncated, info

    def close(self) -> None:
        if self._is_open():
            self._task.use_simulation()
            self._brake()
            super().close()

    def _is_open(self) -> bool:
        return self._task.backend is self._backend

    def _check_open(self) -> None:
        if not self._is_open():
            raise Error("this LiveArm is closed, or a newer one has taken its environment over")

    def _brake(self) -> None:
        with contextlib.suppress(Error):  # a controller or a client that is gone must not hide the first error
            self._backend.arm.clear_setpoint()
