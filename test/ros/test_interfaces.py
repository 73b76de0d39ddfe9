"""The declarations in interfaces/ are the real types, so that what passes with them holds on a robot."""

import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from ament_index_python.packages import get_package_share_directory

OUR_VERSION = "0.0.0"
# The Jazzy releases that the hashes and constants are from.
REAL_VERSIONS = {
    "control_msgs": "5.9.0",
    "controller_manager_msgs": "4.46.0",
    "moveit_msgs": "2.6.0",
    "ur_dashboard_msgs": "3.8.0",
    "ur_msgs": "2.0.0",  # with its changes of January 2023. Later ones add an inertia to SetPayload
}
# RIHS01. Each covers the names, types and order of the fields, nested ones too, but not the constants.
REAL_HASHES = {
    "control_msgs/action/FollowJointTrajectory": (  # from 5.8.0
        "738ebcb7a2d7cfa42f9f1001cc99ce3a4383d1cfe508015d9be8485e4b1c66f6"
    ),
    "control_msgs/action/GripperCommand": "e17c0e644eccf14bea84a0a93e0977182872c2eb7873ca6694900059b46dbc84",
    "control_msgs/action/ParallelGripperCommand": "adfd3c1ebe8abc38ebcc0e454b6423d291d4010dd5697d14eca5b9be4726ae18",
    "control_msgs/msg/JointJog": "ba249455a20f70168a1acb7bf43b776b72ff1f7eb5fc4cfea443f749e963c6e7",  # from 5.8.0
    "control_msgs/msg/JointTrajectoryControllerState": (
        "51d8dd89cc624cbe9daaeeb4d80d6de9b86168ffdc3be41fefc0953e3c26e480"
    ),
    "controller_manager_msgs/srv/ConfigureController": (
        "b5de498113f4eabc7b932e019ca0498d67304b1ca465fe8a426ea89644865ff9"
    ),
    "controller_manager_msgs/srv/ListControllers": "4f8e36bb1fa5afdeba45c2d56ae6a2097b1493a253f961dd6290c085033bd189",
    "controller_manager_msgs/srv/LoadController": "e37f7596c50c88cf8cb7a10cd376ff7579850cc63b5e787e9c8f11981f9ab4d2",
    "controller_manager_msgs/srv/SwitchController": "d4ad10aa5da7808bc522d55d4123d8ef79de73d049d165639d7663ac37cc9895",
    "moveit_msgs/msg/ServoStatus": "882a75f7648d6f8a9bf528e4787f51c58f2d5d88b702e450443d99f270e6936b",
    "moveit_msgs/srv/ServoCommandType": "2065f4daf271249330596d344ecd48f5c2d2a52e3b21b1fc56d99c52b8eeae22",
    "ur_dashboard_msgs/msg/SafetyMode": "9eb2716e6905f06e4eb60af26712660486e909026aa89c553dd633f1fb22f592",
    "ur_msgs/msg/IOStates": "7a62606d52c4b2aaa3fd3c5bc565cfda9c6fe8c2d69bbc7e3eadccde4cfc2a32",
    "ur_msgs/srv/SetIO": "5cb0c89ea4479b2947fccdac0f92dd6636c4b7fc3a312f79ec7fb68a1daa6cd5",
    "ur_msgs/srv/SetPayload": "df915561bb907314eb22eaa7ed5b748041d1fe70e560b952137298a486accd74",
}
# That of moveit_msgs/PlanningScene, which holds all other types of a scene, octomap_msgs' too.
REAL_SCENE_HASH = "0f58540ad5eab4b9ea827d53b763c793d8cabd202b3b301fcee25afa4ce1bd80"
REAL_STRICTNESS = {"BEST_EFFORT": 1, "STRICT": 2, "AUTO": 3, "FORCE_AUTO": 4}
REAL_SAFETY_MODES = {
    "NORMAL": 1,
    "REDUCED": 2,
    "PROTECTIVE_STOP": 3,
    "RECOVERY": 4,
    "SAFEGUARD_STOP": 5,
    "SYSTEM_EMERGENCY_STOP": 6,
    "ROBOT_EMERGENCY_STOP": 7,
    "VIOLATION": 8,
    "FAULT": 9,
    "VALIDATE_JOINT_ID": 10,
    "UNDEFINED_SAFETY_MODE": 11,
    "AUTOMATIC_MODE_SAFEGUARD_STOP": 12,
    "SYSTEM_THREE_POSITION_ENABLING_STOP": 13,
}


def our_build(package):
    """The share folder of our stand-in for a package. Skips where the real one, or none, is installed."""
    pytest.importorskip(package, reason=f"{package} is not built; `make test` does that")
    share = Path(get_package_share_directory(package))
    if ElementTree.parse(share / "package.xml").findtext("version") != OUR_VERSION:
        pytest.skip(f"the real {package} is installed")
    return share


def constants(message):
    return {name: getattr(message, name) for name in dir(type(message)) if name.isupper() and name[0] != "_"}


def hash_of(name):
    package, _, path = name.partition("/")
    description = json.loads((our_build(package) / f"{path}.json").read_text())
    hashes = {entry["type_name"]: entry["hash_string"] for entry in description["type_hashes"]}
    return hashes[name]


@pytest.mark.parametrize("name", REAL_HASHES)
def test_a_type_has_the_real_ones_hash(name):
    package, _, _ = name.partition("/")
    assert hash_of(name) == f"RIHS01_{REAL_HASHES[name]}", f"differs from {package} {REAL_VERSIONS[package]}"


def test_the_safety_modes_are_the_real_ones():
    our_build("ur_dashboard_msgs")
    from ur_dashboard_msgs.msg import SafetyMode

    assert constants(SafetyMode) == REAL_SAFETY_MODES


def test_the_strictness_of_a_switch_is_the_real_one():
    our_build("controller_manager_msgs")
    from controller_manager_msgs.srv import SwitchController

    assert constants(SwitchController.Request) == REAL_STRICTNESS


def test_the_error_codes_of_a_trajectory_are_the_real_ones():
    our_build("control_msgs")
    from control_msgs.action import FollowJointTrajectory

    assert constants(FollowJointTrajectory.Result) == {
        "SUCCESSFUL": 0,
        "INVALID_GOAL": -1,
        "INVALID_JOINTS": -2,
        "OLD_HEADER_TIMESTAMP": -3,
        "PATH_TOLERANCE_VIOLATED": -4,
        "GOAL_TOLERANCE_VIOLATED": -5,
    }


def test_a_scene_and_its_operations_are_the_real_ones():
    our_build("octomap_msgs")
    assert hash_of("moveit_msgs/msg/PlanningScene") == f"RIHS01_{REAL_SCENE_HASH}"
    from moveit_msgs.msg import CollisionObject

    assert constants(CollisionObject) == {"ADD": b"\0", "REMOVE": b"\1", "APPEND": b"\2", "MOVE": b"\3"}


def test_servos_constants_are_the_real_ones():
    our_build("moveit_msgs")
    from moveit_msgs.msg import ServoStatus
    from moveit_msgs.srv import ServoCommandType

    assert constants(ServoCommandType.Request) == {"JOINT_JOG": 0, "TWIST": 1, "POSE": 2}
    assert constants(ServoStatus) == {
        "INVALID": -1,
        "NO_WARNING": 0,
        "DECELERATE_FOR_APPROACHING_SINGULARITY": 1,
        "HALT_FOR_SINGULARITY": 2,
        "DECELERATE_FOR_LEAVING_SINGULARITY": 3,
        "DECELERATE_FOR_COLLISION": 4,
        "HALT_FOR_COLLISION": 5,
        "JOINT_BOUND": 6,
    }
