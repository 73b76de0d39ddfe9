"""Gymnasium environments under the governor that the robot has, and a wrapper that runs them on the live arm.

- `reach` and `pick` are the tasks, and `arm_env` is what they share.
- `actions` says what an action means, and `observations` packs what a policy sees.
- A backend moves the arm: `backend` kinematically, `physics_backend` in MuJoCo, and `live_backend` through a node.
- `live` is the wrapper. `live_scene` reads its sensors, by way of `ros_access`, and `same_arm` checks its robot.
- `experts` has a scripted policy for each task.
"""

from ur5e_ik.errors import Error, missing_extra

try:
    import gymnasium  # noqa: F401
except ImportError:
    raise Error(missing_extra("gymnasium", "gym")) from None

from ur5e_ik.envs.experts import PickExpert, ReachExpert
from ur5e_ik.envs.live import LiveArm
from ur5e_ik.envs.pick import PickEnv
from ur5e_ik.envs.reach import ReachEnv
from ur5e_ik.gym_registry import register_environments

__all__ = ["LiveArm", "PickEnv", "PickExpert", "ReachEnv", "ReachExpert"]

register_environments()
