"""The controller beside a running Universal_Robots_ROS2_Driver, which publishes the model and the links' TF."""

from launch.actions import DeclareLaunchArgument, OpaqueFunction

from launch import Action, LaunchContext, LaunchDescription
from ur5e_ik.ros.launching import common_arguments, controller_and_rviz


def start(context: LaunchContext) -> list[Action]:
    texts = {name: context.launch_configurations[name] for name in ("output", "joint_prefix")}
    return controller_and_rviz(context, texts)


def generate_launch_description() -> LaunchDescription:
    outputs = ["trajectory_controller", "position_controller"]
    return LaunchDescription(
        [
            *common_arguments(),
            DeclareLaunchArgument("output", default_value=outputs[0], choices=outputs, description="Where commands go"),
            DeclareLaunchArgument("joint_prefix", default_value="", description="The driver's tf_prefix"),
            OpaqueFunction(function=start),
        ]
    )
