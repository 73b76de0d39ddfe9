"""The controller with an arm that exists only as its joint states, robot_state_publisher and RViz2."""

from launch.actions import DeclareLaunchArgument, OpaqueFunction

from launch import Action, LaunchContext, LaunchDescription
from ur5e_ik.model.visual_links import with_one_material_per_link
from ur5e_ik.ros.launching import common_arguments, configuration, controller_and_rviz, is_on, node
from ur5e_ik.scene.robot_description import load_description


def start(context: LaunchContext) -> list[Action]:
    """The nodes to start, once the launch arguments have their values."""
    model = {name: context.launch_configurations[name] for name in ("urdf", "xacro_args")}
    nodes = controller_and_rviz(context, model)

    # robot_state_publisher gets the same model as the controller, unless that comes from another's topic.
    overrides = {name: value for name, value in model.items() if value}
    settings = configuration(context).updated(overrides, "launch")
    if is_on(context, "robot_state_publisher") and settings.urdf != "topic":
        description = {"robot_description": with_one_material_per_link(load_description(settings)).xml()}
        nodes.append(node(context, "robot_state_publisher", "robot_state_publisher", description))
    return nodes


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            *common_arguments(),
            DeclareLaunchArgument("urdf", default_value="", description="A URDF or xacro file; empty is the UR5e"),
            DeclareLaunchArgument("xacro_args", default_value="", description="Such as 'name:=ur ur_type:=ur10e'"),
            DeclareLaunchArgument("robot_state_publisher", default_value="true", description="Publish the links' TF"),
            OpaqueFunction(function=start),
        ]
    )
