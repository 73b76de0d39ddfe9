"""The controller beside a running Universal_Robots_ROS2_Driver, which publishes the model and the links' TF."""

from launch.actions import DeclareLaunchArgument, OpaqueFunction

from launch import Action, LaunchContext, LaunchDescription
from ur5e_ik.ros.launching import common_arguments, configuration, controller_and_rviz
from ur5e_ik.settings import ROBOT_OUTPUTS

# The driver starts with this controller active, so none has to be switched.
DEFAULT_OUTPUT = "trajectory_controller"


def start(context: LaunchContext) -> list[Action]:
    """The nodes to start, once the launch arguments have their values."""
    arguments = context.launch_configurations
    settings = configuration(context)
    if arguments["output"]:
        output = arguments["output"]
    elif settings.has_robot():
        output = settings.output
    else:
        output = DEFAULT_OUTPUT
    parameters = {"output": output, "joint_prefix": arguments["joint_prefix"]}
    # The driver publishes on /tf whatever its namespace, and tells arms apart by their prefix.
    return controller_and_rviz(context, parameters, own_tf=False)


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            *common_arguments(),
            DeclareLaunchArgument(
                "output",
                default_value="",
                choices=["", *ROBOT_OUTPUTS],
                description=f"stream_controller is recommended. Empty is the configuration's, or {DEFAULT_OUTPUT}",
            ),
            DeclareLaunchArgument("joint_prefix", default_value="", description="The driver's tf_prefix"),
            OpaqueFunction(function=start),
        ]
    )
