"""The names, types and QoS that the node and its clients must agree on."""

from geometry_msgs.msg import PointStamped, PoseStamped, TwistStamped
from nav_msgs.msg import Path
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory
from visualization_msgs.msg import Marker

from ur5e_ik.action import MoveC, MoveJ, MoveL, MovePath, MoveSequence

# A subscriber that comes later still gets the last message.
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)

# The type of each topic and action, by its name.
SETPOINT_TYPES = {
    "setpoint_pose": PoseStamped,
    "setpoint_position": PointStamped,
    "setpoint_twist": TwistStamped,
    "setpoint_joints": JointState,
    "setpoint_trajectory": Path,
    "joint_trajectory": JointTrajectory,
}
# Those that each hand of a robot with several has too, as `<hand>/<topic>`.
HAND_SETPOINT_TOPICS = ("setpoint_pose", "setpoint_position", "setpoint_twist", "setpoint_trajectory")
ABOVE_SETPOINT_TOPIC = "setpoint_above"  # a PointStamped
GRIPPER_SETPOINT_TOPIC = "setpoint_gripper"  # a Float64
CLOUD_TOPIC = "obstacle_cloud"  # a PointCloud2
CHUNK_TOPIC = "setpoint_chunk"
CHUNK_QOS = QoSProfile(depth=100)  # deep, since each must be answered
CHUNK_STATE_TOPIC = "chunk_state"
# Latched, so that an answer is not lost while a new sender's subscription is being discovered.
CHUNK_STATE_QOS = QoSProfile(depth=200, durability=DurabilityPolicy.TRANSIENT_LOCAL)
MOVE_ACTIONS = {"move_j": MoveJ, "move_l": MoveL, "move_c": MoveC, "move_path": MovePath, "move_sequence": MoveSequence}

# Keywords for action clients and servers.
# ROS keeps ten requests and ten replies by default, and silently drops the rest of a burst.
QUEUE_DEPTH = 1000
DEEP_QUEUES = {f"{name}_service_qos_profile": QoSProfile(depth=QUEUE_DEPTH) for name in ("goal", "result", "cancel")}
_RESULT_SECONDS = 10  # for which a server keeps the result of a goal that has ended
SERVER_OPTIONS = {"result_timeout": _RESULT_SECONDS, **DEEP_QUEUES}

MARKER_TYPES = {"box": Marker.CUBE, "sphere": Marker.SPHERE, "cylinder": Marker.CYLINDER}  # by the shape's name
RUN_MARK = "<!-- run "  # in `model`, before the identity of the controller's run
STANDBY = "standby"  # the `reason` in the status of a controller that stands by
