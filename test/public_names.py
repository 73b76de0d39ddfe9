"""Lists the public names of the installed package, and finds those that a release had and it has lost.

A list maps subjects to words, and is stored as `subject: word word` lines under `[section]` headings. The words of a
subject that ends in `()` are its arguments in order, with `=` after an optional one and `*` before the keyword-only.

As a script it prints the list for a new release, with only the Python members that the manual names.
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

import numpy as np
import rclpy
from ament_index_python.packages import get_package_prefix, get_package_share_directory
from launch_source import declared_arguments, parsed
from peer import LATCHED, Peer
from rcl_interfaces.srv import ListParameters
from rclpy.action import get_action_server_names_and_types_by_node
from std_msgs.msg import String
from support import ROOT, UR5E, H

import ur5e_ik
from ur5e_ik import planning, unity

OUTPUTS = ("joint_states", "position_controller", "trajectory_controller")
MANUAL = (
    "library.md",
    "planning.md",
    "client.md",
    "learning.md",
    "episodes.md",
    "teleoperation.md",
    "joints.md",
    "constrained-planning.md",
)
# Users are handed these, and never construct them.
HANDED_OUT = ("Solution", "Job", "Trajectory")
MESSAGE_PARTS = {"msg": [""], "srv": ["Request", "Response"], "action": ["Goal", "Result", "Feedback"]}
# In the names of a service and a parameter that rclpy adds to every node.
ROS_OWN = "type_description"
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
    inherited = {name for base in kind.__mro__ if base.__module__ == "builtins" for name in dir(base)}
    names = {*dir(thing), *getattr(kind, "__dataclass_fields__", ())} - inherited
    found = {subject: sorted(name for name in names if not name.startswith("_"))}
    for name in found[subject]:
        method = getattr(kind, name, None)
        if inspect.isroutine(method) and callable(method):
            found[f"{subject}.{name}()"] = arguments(method)
    return found


def samples():
    """Objects whose attributes no class shows, or whose class has no public name."""
    arm = ur5e_ik.Robot.ur5e()
    scene = planning.Scene(arm)
    chart = planning.Upright(arm, H, max_tilt=0.05)
    goal = H + np.array([0.05, 0, 0, 0, 0, 0])
    two_arms = planning.TwoArms([arm, arm], [np.zeros(6), [0, 1, 0, 0, 0, 0]], np.r_[H, H])
    with planning.Planner(arm) as planner:
        trajectory = planner.submit(H, planning.MoveJ(goal)).wait(PATIENCE)
    return {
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
    found = {}
    conversions = [name for name in dir(unity) if name.endswith("_unity")]
    for module, names in ((ur5e_ik, ur5e_ik.__all__), (planning, planning.__all__), (unity, conversions)):
        found[f"from {module.__name__} import"] = list(names)
        for name in names:
            found |= _described(f"{module.__name__}.{name}", getattr(module, name))
    for subject, sample in samples().items():
        found |= members(subject, sample)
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
    """A controller for each output and the simulator, each in a namespace of its own."""

    def __init__(self, folder):
        self._folder = folder
        self._peers = {}

    def __enter__(self):
        with contextlib.ExitStack() as stack:
            for label in (*OUTPUTS, "sim"):
                (self._folder / label).mkdir()
                peer = stack.enter_context(contextlib.closing(Peer(self._folder / label)))
                self._peers[label] = peer
                if label == "sim":
                    peer.run("sim")
                else:
                    peer.run("controller", output=label)
                    description = peer.node.create_publisher(String, "robot_description", LATCHED)
                    description.publish(String(data=UR5E.read_text()))
            self._parameters = {label: self._ask_for_parameters(label) for label in self._peers}
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._stack.close()

    def parameters(self):
        return {"controller": self._parameters["joint_states"], "sim": self._parameters["sim"]}

    def client(self):
        with ur5e_ik.connect(self._peers["joint_states"].namespace, timeout=PATIENCE) as arm:
            motion = arm.move_j(H, dry_run=True, wait=False)
            motion.wait()
            return members("<client>", arm) | members("<motion>", motion)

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
        return "ur5e_sim" if label == "sim" else "ur5e_ik"


def read(path):
    """A stored list, by section."""
    sections = {}
    for line in path.read_text().splitlines():
        if line.startswith("["):
            section = sections.setdefault(line.strip("[]"), {})
        elif line and not line.startswith("#"):
            subject, _, words = line.partition(":")
            section[subject] = words.split()
    return sections


def lost(released, today):
    """A line for each thing in the released section that would not work with today's."""
    losses = []
    for subject, words in released.items():
        if subject not in today:
            losses.append(subject)
        elif subject.endswith("()"):
            losses += [f"{subject}: {word}" for word in _lost_arguments(words, today[subject])]
        else:
            losses += [f"{subject}: {word}" for word in words if word not in today[subject]]
    return losses


def _lost_arguments(released, today):
    """Those that are gone, have moved, or are now required."""
    positional = released[: released.index("*")] if "*" in released else released
    positions_today = today[: today.index("*")] if "*" in today else today
    for place, word in enumerate(released):
        rivals = positions_today[place : place + 1] if place < len(positional) else today
        if word != "*" and word not in rivals and f"{word}=" not in rivals:
            yield word
    known = {word.rstrip("=") for word in released} | {"*", "..."}
    yield from (f"now needs {word}" for word in today if not word.endswith("=") and word not in known)


def documented(section):
    """Without the members of classes and objects that neither the manual's code nor their constructor names."""
    manual = "".join((ROOT / "docs" / page).read_text() for page in MANUAL)
    named = set(re.findall(r"\w+", " ".join(re.findall(r"```.*?```|`.*?`", manual, re.S))))
    kept = {}
    for subject, words in section.items():
        owner, _, method = subject.removesuffix("()").rpartition(".")
        if subject.endswith("()") and owner in section:
            if method in kept[owner]:
                kept[subject] = words
        elif re.fullmatch(r"[\w.]+|<.*>", subject):
            given = {word.rstrip("=") for word in section.get(f"{subject}()", ())}
            kept[subject] = [word for word in words if word in named | given]
        else:
            kept[subject] = words
    return kept


def main():
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    rclpy.init()
    sections = {
        "library": documented(library()),
        "messages": messages(),
        "commands": commands(),
        "launch_files": launch_files(),
    }
    with tempfile.TemporaryDirectory() as folder, Nodes(Path(folder)) as nodes:
        sections["client"] = documented(nodes.client())
        sections["parameters"] = nodes.parameters()
        nodes.wait(DISCOVERY_SECONDS)
        sections["graph"] = nodes.graph()
    rclpy.shutdown()
    print("# Written by public_names.py, which explains the notation. A release's list never changes.")
    for title, section in sections.items():
        print(f"\n[{title}]")
        for subject, words in sorted(section.items()):
            if words or subject.endswith("()"):
                print(" ".join([f"{subject}:", *words]))


if __name__ == "__main__":
    main()
