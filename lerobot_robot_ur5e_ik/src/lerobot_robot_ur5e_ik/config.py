"""The options of `--robot.type=ur5e_ik`."""

from dataclasses import dataclass, field

from lerobot.cameras import CameraConfig
from lerobot.robots import RobotConfig

_UR_JOINTS = ["shoulder_pan", "shoulder_lift", "elbow", "wrist_1", "wrist_2", "wrist_3"]


@RobotConfig.register_subclass("ur5e_ik")
@dataclass
class UR5eIKConfig(RobotConfig):
    # The ROS namespace of the running controller.
    namespace: str = ""
    # The controller's joints, from the base to the tool. LeRobot needs them before it connects.
    joint_names: list[str] = field(default_factory=lambda: [f"{name}_joint" for name in _UR_JOINTS])
    # What an action holds: "joints", in rad, or "pose", as x y z in m and a quaternion xyzw in `world`.
    action: str = "joints"
    # Whether observations and actions end with the gripper's width, in m.
    gripper: bool = True
    # How long the controller may take to answer, in s.
    timeout: float = 5.0
    cameras: dict[str, CameraConfig] = field(default_factory=dict)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.action not in ("joints", "pose"):
            raise ValueError(f"action must be 'joints' or 'pose', not {self.action!r}")
