"""What the launch files share. Only they import this, since it needs launch and launch_ros.

Users copy the launch files, so the functions here keep their names and arguments.
"""

import posixpath
from pathlib import Path

from ament_index_python.packages import get_package_share_directory
from launch.actions import DeclareLaunchArgument, Shutdown
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from launch import Action, LaunchContext
from ur5e_ik.settings import Settings, load_config

# Under a namespace each arm has a TF tree of its own, since both call their links by the same names.
_OWN_TF_REMAPPINGS = [("/tf", "tf"), ("/tf_static", "tf_static")]


def common_arguments() -> list[Action]:
    """The launch arguments that the other functions here read, which every launch file must declare."""
    return [
        DeclareLaunchArgument("rviz", default_value="true", description="Open RViz2"),
        DeclareLaunchArgument("config", default_value="", description="A configuration file, or a shipped one's name"),
        DeclareLaunchArgument("namespace", default_value="", description="Of every node, topic and action"),
        DeclareLaunchArgument("servo", default_value="false", description="Have MoveIt Servo's topics and services"),
    ]


def is_on(context: LaunchContext, argument: str) -> bool:
    """Whether a launch argument is `true` or 1."""
    return context.launch_configurations[argument].lower() in ("true", "1")


def configuration(context: LaunchContext) -> Settings:
    """What the `config` argument holds for the controller in the `namespace` argument."""
    arguments = context.launch_configurations
    if not arguments["config"]:
        return Settings()
    # An including launch file may have pushed a namespace, which a relative one is under.
    namespace = posixpath.join("/", arguments.get("ros_namespace", ""), arguments["namespace"])
    return load_config(arguments["config"], namespace=namespace)


def node(
    context: LaunchContext,
    package: str,
    executable: str,
    texts: dict[str, str],
    *,
    own_tf: bool = True,
    switches: tuple[str, ...] = (),
    **options: object,
) -> Node:
    """The action that starts a node in the `namespace` argument, on the clock that the configuration asks for.

    `texts` are parameters that must stay text, whatever they look like to YAML. Empty ones are left out.
    `switches` are parameters to set to true.
    `own_tf` moves TF's topics into the namespace. `options` go to launch_ros's `Node`.
    """
    parameters = {name: ParameterValue(text, value_type=str) for name, text in texts.items() if text}
    parameters.update({name: ParameterValue(True, value_type=bool) for name in switches})
    if executable != "controller" and configuration(context).use_sim_time:  # the controller reads the file itself
        parameters["use_sim_time"] = ParameterValue(True, value_type=bool)
    return Node(
        package=package,
        executable=executable,
        namespace=context.launch_configurations["namespace"] or None,
        parameters=[parameters] if parameters else None,
        remappings=_OWN_TF_REMAPPINGS if own_tf else None,
        output="screen",
        **options,
    )


def controller_and_rviz(context: LaunchContext, texts: dict[str, str], *, own_tf: bool = True) -> list[Action]:
    """The controller, whose exit ends the launch, and if the `rviz` argument is on, RViz2 and its handle on the tool.

    `texts` are parameters of the controller, and `own_tf` is as for `node`.
    """
    parameters = {"config": context.launch_configurations["config"], **texts}
    switches = ("servo",) if "servo" in context.launch_configurations and is_on(context, "servo") else ()
    nodes = [node(context, "ur5e_ik", "controller", parameters, own_tf=own_tf, switches=switches, on_exit=Shutdown())]
    if is_on(context, "rviz"):
        rviz_config = Path(get_package_share_directory("ur5e_ik"), "rviz", "ur5e_ik.rviz")
        nodes.append(node(context, "ur5e_ik", "handle", {}, own_tf=own_tf))
        nodes.append(node(context, "rviz2", "rviz2", {}, own_tf=own_tf, arguments=["-d", str(rviz_config)]))
    return nodes
