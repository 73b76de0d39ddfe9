"""Lists the public names of the installed package, in the notation of name_lists.py.

As a script it prints the list for a new release, with only the Python members that the manual names. That needs
every extra. docs/api.md has the rule for what is public.
"""

import contextlib
import enum
import importlib
import inspect
import io
import os
import re
import runpy
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from unittest import mock

import name_lists
import numpy as np
import rclpy
import yaml
from ament_index_python.packages import get_package_prefix, get_package_share_directory
from launch_source import declared_arguments, parsed
from peer import LATCHED, Peer
from rcl_interfaces.srv import ListParameters
from rclpy.action import get_action_server_names_and_types_by_node
from std_msgs.msg import String
from support import ROOT, UR5E, H

import ur5e_ik
from ur5e_ik import planning, unity
from ur5e_ik.motion.steps import STEP_TYPES
from ur5e_ik.settings.parameters import PARAMETERS

# The nodes whose names are listed, by their labels: the command that starts each, and its parameters.
NODES = {
    "joint_states": (["controller"], {}),
    "position_controller": (["controller"], {"output": "position_controller"}),
    "trajectory_controller": (["controller"], {"output": "trajectory_controller"}),
    "stream_controller": (["controller"], {"output": "stream_controller"}),
    "servo": (["controller", "--servo"], {}),
    "two_hands": (["controller", "--config", "../two_hands.yaml"], {}),
    "sim": (["sim"], {}),
    "sim_physics": (["sim", "--physics", "--config", "lab"], {}),
    "sim_peg": (["sim", "--peg"], {}),
}
PAGES_FOR_CONTRIBUTORS = ("contributing.md", "benchmarks.md", "how-it-works.md")
# Users are handed these, and never construct them.
HANDED_OUT = ("Solution", "Job", "Trajectory", "Observation", "StepResult", "Episode", "Recorder", "HopperState")
# They inherit the moves' attributes, of which only those that their constructors take are public.
STEPS_WITH_FEWER_FIELDS = ("Attach", "Detach", "Remove", "SetOutput", "SetTool", "Wait", "WaitInput", "MoveCarry")
# Members that are not public, although the manual has the same word for something else.
PRIVATE_MEMBERS = {
    "ur5e_ik.Controller": ("workcell",),
    "<client>": ("markers", "workcell"),
    "<teleop>": ("setpoint",),
    "ur5e_ik.envs.ReachEnv": ("actions", "controller", "period"),
    "ur5e_ik.envs.PickEnv": ("actions", "cameras", "controller", "image_size", "period", "scene"),
}

# What passes only between parts of one release, as docs/api.md lists it.
PRIVATE_INTERFACES = ("CommandWindow", "StreamState", "/ur5e_ik_claims", "SetIO", "SetPayload", "IOStates", "msg/Pin")
MESSAGE_PARTS = {"msg": [""], "srv": ["Request", "Response"], "action": ["Goal", "Result", "Feedback"]}
# In the names of a service and a parameter that rclpy adds to every node.
ROS_OWN = "type_description"
WITH_MASSES = ROOT / "harness" / "data" / "iiwa.urdf"
SUPPORT = [[1, 1], [-1, 1], [0, -1]]  # m
PATIENCE = 60  # s
DISCOVERY_SECONDS = 3


def arguments(function):
    words = []
    for parameter in inspect.signature(function).parameters.values():
        if parameter.name == "self" or parameter.kind == parameter.VAR_KEYWORD:
            continue
        if parameter.kind == parameter.VAR_POSITIONAL:
            words += ["...", "*"]
            continue
        if parameter.kind == parameter.KEYWORD_ONLY and "*" not in words:
            words.append("*")
        name = "_" if parameter.kind == parameter.POSITIONAL_ONLY else parameter.name
        words.append(name if parameter.default is parameter.empty else f"{name}=")
    return words


def members(subject, thing):
    """The public members of a class or an object, and the arguments of its methods."""
    kind = thing if inspect.isclass(thing) else type(thing)
    inherited = {name for base in kind.__mro__ if _is_foreign(base) for name in dir(base)}
    names = {*dir(thing), *getattr(kind, "__dataclass_fields__", ())} - inherited
    found = {subject: sorted(name for name in names if not name.startswith("_"))}
    for name in found[subject]:
        method = getattr(kind, name, None)
        if inspect.isroutine(method) and callable(method):
            found[f"{subject}.{name}()"] = arguments(method)
    return found


def _is_foreign(kind):
    return not kind.__module__.startswith("ur5e_ik")


def _new_two_arms():
    arm = ur5e_ik.Robot.ur5e()
    return planning.TwoArms([arm, arm], [np.zeros(6), [0, 1, 0, 0, 0, 0]], np.r_[H, H])


def samples():
    """Objects whose attributes no class shows, or whose class has no public name."""
    arm = ur5e_ik.Robot.ur5e()
    scene = planning.Scene(arm)
    chart = planning.Upright(arm, H, max_tilt=0.05)
    goal = H + np.array([0.05, 0, 0, 0, 0, 0])
    two_arms = _new_two_arms()
    with planning.Planner(arm) as planner:
        trajectory = planner.submit(H, planning.MoveJ(goal)).wait(PATIENCE)
    controller = ur5e_ik.Controller()
    return {
        "ur5e_ik.StepResult": controller.step(),
        "<status>": controller.status,
        "<teleop>": controller.teleop(),
        "<move result>": controller.move_j(H, dry_run=True),
        "<grip result>": controller.gripper("open"),
        "ur5e_ik.planning.Stability": planning.Stability(ur5e_ik.Robot.from_urdf(WITH_MASSES), SUPPORT),
        "ur5e_ik.MoveError": ur5e_ik.MoveError(ur5e_ik.Code.STOPPED, "stopped"),
        "ur5e_ik.Robot": arm,
        "ur5e_ik.planning.Trajectory": trajectory,
        "ur5e_ik.planning.TwoArms": two_arms,
        "ur5e_ik.planning.Upright": chart,
        "<carry>": two_arms.plan(goal),
        "<differentiable solution>": planning.DifferentiableIK(arm, arm.branch_of(H))(arm.fk(H)),
        "<grasp>": planning.choose_grasp(scene, planning.Grasps(lambda _: arm.fk(H), [0], [1]), H),
        "<path>": planning.find_path(scene, chart, chart.coordinates(H), chart.coordinates(goal)),
    }


def library():
    conversions = [name for name in dir(unity) if name.endswith("_unity")]
    found = _exported(ur5e_ik, ur5e_ik.__all__) | _exported(planning, planning.__all__) | _exported(unity, conversions)
    for subject, sample in samples().items():
        found |= members(subject, sample)
    return found


def extras():
    """What only works with an extra, and the extras' own names."""
    import gymnasium

    from ur5e_ik import envs, episodes, hopper
    from ur5e_ik.envs.arm_env import ActionOptions

    found = {}
    for package in (episodes, envs, hopper):
        found |= _exported(package, package.__all__)
    with tempfile.TemporaryDirectory() as folder:
        arm = ur5e_ik.Controller()
        with arm.record(folder) as recorder:
            arm.sleep(0.1)
            found |= members("ur5e_ik.episodes.Recorder", recorder)
        dataset = episodes.Dataset(folder)
        found |= members("ur5e_ik.episodes.Dataset", dataset) | members("ur5e_ik.episodes.Episode", dataset[0])
        found["a dataset's columns"] = sorted(dataset.features)

    for name in filter(lambda name: name.startswith("ur5e_ik/"), gymnasium.registry):
        with gymnasium.make(name) as env:
            observation, _ = env.reset(seed=0)
            *_, info = env.step(np.zeros(env.action_space.shape, np.float32))
            found |= members(f"ur5e_ik.envs.{type(env.unwrapped).__name__}", env.unwrapped)
        found[f"{name} observes"] = sorted(observation)
        found[f"{name} informs of"] = sorted(info)
    found["gymnasium.make takes"] = list(ActionOptions._fields)

    robot = hopper.Hopper()
    standing = [0, 0, robot.leg_length]
    found |= members("<hop>", robot.plan(standing, standing, duration=1.0))
    with hopper.Chase(robot, standing) as chase:
        found |= members("ur5e_ik.hopper.Hopper", robot) | members("ur5e_ik.hopper.Chase", chase)
    roadmap = planning.Roadmap.build(planning.Scene(ur5e_ik.Robot.ur5e()), [H])
    found |= members("ur5e_ik.planning.Roadmap", roadmap) | members("<route>", roadmap.plan(H, H + 0.01))

    plug_in = next(ROOT.glob("lerobot_robot_ur5e_ik/src/*/config.py")).read_text()
    found["lerobot's --robot takes"] = re.findall(r"^    ([a-z]\w*):", plug_in, re.M)
    table = (ROOT / "docs" / "install.md").read_text().partition("| Extra |")[2]
    found["pip's extras"] = re.findall(r"`(\w+)`", " ".join(re.findall(r"^\| (`.*?) \|", table, re.M)))
    return found


def formats():
    """The keys of configurations and programs. A running node shows a family of parameters only once it is set."""
    found = {"a configuration": [name for name, declared in PARAMETERS.items() if not declared.is_family]}
    found["a configuration's families"] = [
        ".".join(filter(None, [name, "*", part]))
        for name, declared in PARAMETERS.items()
        if declared.is_family
        for part in declared.parts or [""]
    ]
    found["live parameters"] = [name for name, declared in PARAMETERS.items() if declared.is_live]
    return found | {f"the step {name}": list(step.file_fields) for name, step in STEP_TYPES.items()}


def c_interface():
    """Each function's declaration and each struct's fields, as one word with ~ for a space; and the C# names."""
    header = (ROOT / "c_interface" / "include" / "ur5e_ik.h").read_text()
    code = re.sub(r"/\*.*?\*/|//.*?$|^#.*?$", "", header, flags=re.S | re.M)
    declarations = {}
    for fields, name in re.findall(r"typedef struct \w+\s*\{(.*?)\} (\w+);", code, re.S):
        declarations[f"struct {name}"] = fields
    for result, name, parameters in re.findall(r"^(\w[\w *]*?) (\w+)\((.*?)\);", code, re.S | re.M):
        declarations[f"function {name}"] = f"{result}({parameters})"
    found = {subject: [_as_one_word(text)] for subject, text in declarations.items()}
    for source in ROOT.glob("c_interface/csharp/*.cs"):
        if source.name != "Native.cs":  # whose class is internal
            heads = re.findall(r"^\s*public ([^(={;:\n]*)", source.read_text().replace("[,]", "[]"), re.M)
            found[f"C# in {source.name}"] = sorted({part.split()[-1] for head in heads for part in head.split(",")})
    return found


def _as_one_word(declaration):
    return re.sub(r"\s*([^\w\s])\s*", r"\1", " ".join(declaration.split())).replace(" ", "~")


def _exported(module, names):
    found = {f"from {module.__name__} import": list(names)}
    for name in names:
        found |= _described(f"{module.__name__}.{name}", getattr(module, name))
    return found


def _described(subject, thing):
    if isinstance(thing, enum.EnumMeta):
        return {f"{subject} values": [f"{name}={value.value}" for name, value in thing.__members__.items()]}
    found = {}
    if thing.__name__ not in HANDED_OUT:
        with contextlib.suppress(ValueError):  # a plain exception has no signature
            found[f"{subject}()"] = arguments(thing)
    if inspect.isclass(thing):
        found |= members(subject, thing)
        if issubclass(thing, Exception):
            found[f"{subject} is caught as"] = [base.__name__ for base in thing.__mro__[1:] if _is_catchable(base)]
    return found


def _is_catchable(base):
    return issubclass(base, Exception) and base is not Exception


def messages():
    found = {}
    for kind, parts in MESSAGE_PARTS.items():
        module = importlib.import_module(f"ur5e_ik.{kind}")
        for name in filter(re.compile("[A-Z][A-Za-z0-9]*").fullmatch, dir(module)):
            for part in parts:
                message = getattr(getattr(module, name), part) if part else getattr(module, name)
                subject = f"{kind}/{name} {part}".strip()
                constants = filter(re.compile("[A-Z][A-Z0-9_]*").fullmatch, dir(type(message)))
                found[subject] = [f"{field}:{type_}" for field, type_ in message.get_fields_and_field_types().items()]
                found[f"{subject} constants"] = [f"{each}={getattr(message, each)}" for each in constants]
    return found


def _help(*words):
    """What `python -m ur5e_ik ... --help` prints. In this process, since each new one would import numpy again."""
    printed = io.StringIO()
    with (
        mock.patch.object(sys, "argv", ["ur5e_ik", *words, "--help"]),
        contextlib.redirect_stdout(printed),
        contextlib.suppress(SystemExit),
    ):
        runpy.run_module("ur5e_ik", run_name="__main__")
    return printed.getvalue()


def commands():
    names = re.findall(r"^ {4}([a-z][\w-]*)", _help(), re.M)
    executables = Path(get_package_prefix("ur5e_ik"), "lib", "ur5e_ik")
    found = {"ur5e_ik": names, "ros2 run ur5e_ik": sorted(path.name for path in executables.iterdir())}
    for name in names:
        text = _help(name)
        found[f"ur5e_ik {name}"] = re.findall(r"^  (?:-[a-gi-z].*?, )?(--[a-z][\w-]*)", text, re.M)
        for flag, choices in re.findall(r"^  (--[\w-]+ )?\{(.*?)\}", text, re.M):
            found[f"ur5e_ik {name} {flag}takes"] = choices.split(",")
    return found


def launch_files():
    share = Path(get_package_share_directory("ur5e_ik"))
    found = {path.name: list(declared_arguments(parsed(path))) for path in sorted(share.glob("launch/*.launch.py"))}
    found["shipped configurations"] = sorted(path.stem for path in share.glob("config/*.yaml"))
    return found


class Nodes:
    """Some of `NODES`, each in a namespace of its own. By default, those that any release has listed."""

    def __init__(self, folder, labels=None):
        self._folder = folder
        self._labels = labels or _labels_of_releases()
        self._peers = {}

    def __enter__(self):
        with contextlib.ExitStack() as stack:
            for label in self._labels:
                words, parameters = NODES[label]
                if label == "two_hands":
                    two_arms = _new_two_arms().controller_parameters()
                    (self._folder / "two_hands.yaml").write_text(yaml.safe_dump(two_arms))
                (self._folder / label).mkdir()
                peer = stack.enter_context(contextlib.closing(Peer(self._folder / label)))
                self._peers[label] = peer
                peer.run(*words, **parameters)
                if "output" in parameters:
                    description = peer.node.create_publisher(String, "robot_description", LATCHED)
                    description.publish(String(data=UR5E.read_text()))
            self._parameters = {label: self._ask_for_parameters(label) for label in self._peers}
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._stack.close()

    def parameters(self):
        simulators = {label: names for label, names in self._parameters.items() if _is_simulator(label)}
        return {"controller": self._parameters["joint_states"], **simulators}

    def client(self):
        with ur5e_ik.connect(self._peers["joint_states"].namespace, timeout=PATIENCE) as arm:
            motion = arm.move_j(H, dry_run=True, wait=False)
            motion.wait()
            chunk = arm.follow_joints([0.1], [H])
            return members("<client>", arm) | members("<motion>", motion) | members("<chunk>", chunk)

    def graph(self):
        """Each topic, service and action that is discovered so far, and the nodes that have it."""
        found = defaultdict(list)
        for label, peer in self._peers.items():
            where = (self._node_name(label), peer.namespace)
            roles = {
                "publishes": peer.node.get_publisher_names_and_types_by_node(*where),
                "subscribes to": peer.node.get_subscriber_names_and_types_by_node(*where),
                "serves": peer.node.get_service_names_and_types_by_node(*where),
                "serves the action": get_action_server_names_and_types_by_node(peer.node, *where),
            }
            for role, entries in roles.items():
                for name, types in entries:
                    if "/_action/" not in name and ROS_OWN not in name:
                        found[f"{role} {name.removeprefix(peer.namespace + '/')} {types[0]}"].append(label)
        return dict(found)

    def wait(self, seconds):
        self._peers["sim"].wait(seconds)

    def _ask_for_parameters(self, label):
        """Once the node runs, by when it has declared them all."""
        peer = self._peers[label]
        service = f"{self._node_name(label)}/list_parameters"
        names = peer.call(ListParameters, service, ListParameters.Request()).result.names
        return sorted(name for name in names if ROS_OWN not in name)

    @staticmethod
    def _node_name(label):
        return "ur5e_sim" if _is_simulator(label) else "ur5e_ik"


def _is_simulator(label):
    words, _ = NODES[label]
    return words[0] == "sim"


def _labels_of_releases():
    graphs = [name_lists.read(path)["graph"] for path in ROOT.glob("test/released/*/names.txt")]
    listed = {label for graph in graphs for labels in graph.values() for label in labels}
    return [label for label in NODES if label in listed]


def documented(section):
    """Without the members of classes and objects that neither the manual's code nor their constructor names."""
    pages = [page for page in ROOT.glob("docs/*.md") if page.name not in PAGES_FOR_CONTRIBUTORS]
    manual = "".join(page.read_text() for page in pages)
    named = set(re.findall(r"\w+", " ".join(re.findall(r"```.*?```|`.*?`", manual, re.S))))
    kept = {}
    for subject, words in section.items():
        owner, _, method = subject.removesuffix("()").rpartition(".")
        if subject.endswith("()") and owner in section:
            if method in kept[owner]:
                kept[subject] = words
        elif re.fullmatch(r"[\w.]+|<.*>", subject):
            given = {word.rstrip("=") for word in section.get(f"{subject}()", ())}
            public = given if subject.endswith(STEPS_WITH_FEWER_FIELDS) else named | given
            public -= set(PRIVATE_MEMBERS.get(subject, ()))
            kept[subject] = [word for word in words if word in public]
        else:
            kept[subject] = words
    return kept


def without_private_interfaces(section):
    return {
        subject: words for subject, words in section.items() if not any(name in subject for name in PRIVATE_INTERFACES)
    }


# The sections that need no running node, by their titles.
OFFLINE_SECTIONS = {
    listing.__name__: listing for listing in (library, extras, formats, c_interface, messages, commands, launch_files)
}


def main():
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    rclpy.init()
    sections = {title: without_private_interfaces(listing()) for title, listing in OFFLINE_SECTIONS.items()}
    for title in ("library", "extras"):
        sections[title] = documented(sections[title])
    with tempfile.TemporaryDirectory() as folder, Nodes(Path(folder), list(NODES)) as nodes:
        sections["client"] = documented(nodes.client())
        sections["parameters"] = nodes.parameters()
        nodes.wait(DISCOVERY_SECONDS)
        sections["graph"] = without_private_interfaces(nodes.graph())
    rclpy.shutdown()
    print("# Written by public_names.py, in the notation of name_lists.py. A release's list never changes.")
    for title, section in sections.items():
        print(f"\n[{title}]")
        for subject, words in sorted(section.items()):
            if words or subject.endswith("()"):
                print(" ".join([f"{subject}:", *words]))


if __name__ == "__main__":
    main()
