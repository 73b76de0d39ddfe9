"""LeRobot's `--robot.type=ur5e_ik`. Importing this package registers it."""

from lerobot_robot_ur5e_ik.config import UR5eIKConfig
from lerobot_robot_ur5e_ik.robot import UR5eIK

__all__ = ["UR5eIK", "UR5eIKConfig"]
