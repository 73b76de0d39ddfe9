"""Keeps Fast DDS off shared memory, and makes its discovery quicker.

To open the shared-memory port of a process that it has just found, Fast DDS may hold up all of the sender's messages
for a third of a second. The UR driver publishes from its control loop, which then stands still for that long.

Nothing here has an effect if the user has a profile, or has chosen other transports.
"""

import contextlib
import os
import sys
from collections.abc import Iterator

from ur5e_ik.formats.files import SHIPPED

_PROFILE = SHIPPED / "config" / "fastdds.xml"
_TRANSPORTS_VARIABLE = "FASTDDS_BUILTIN_TRANSPORTS"
_TRANSPORTS_FOR_PROFILE = ("UDPv4", "DEFAULT")  # it listens by UDPv4, and Fast DDS crashes without that transport


@contextlib.contextmanager
def our_dds_profile() -> Iterator[None]:
    """For a process of our own: it offers no shared-memory port, if its first node is made within the block.

    Fast DDS keeps the profile for all later nodes, so a user's program must not be given it.
    """
    suits_transports = os.environ.get(_TRANSPORTS_VARIABLE, "DEFAULT") in _TRANSPORTS_FOR_PROFILE
    if _has_profile() or not suits_transports:
        yield
        return
    # UDP is chosen by a variable: with LOCALHOST discovery, ROS would add a second transport to one in the profile.
    with udp_only(), _variable(_profile_variable(), str(_PROFILE)):
        yield


def udp_only() -> contextlib.AbstractContextManager[None]:
    """A ROS context whose first node is made within the block uses only UDP, unless discovery is LOCALHOST."""
    if _has_profile() or _TRANSPORTS_VARIABLE in os.environ:
        return contextlib.nullcontext()
    return _variable(_TRANSPORTS_VARIABLE, "UDPv4")


def _has_profile() -> bool:
    return any(
        f"{name}_DEFAULT_PROFILES_FILE" in os.environ or os.path.exists(f"DEFAULT_{name}_PROFILES.xml")
        for name in ("FASTRTPS", "FASTDDS")
    )


def _profile_variable() -> str:
    """The variable that names a profile. Fast DDS 3, which came with Kilted, renamed it, and warns of the old name."""
    prefixes = os.environ.get("AMENT_PREFIX_PATH", sys.prefix).split(os.pathsep)  # ROS's wheels are in sys.prefix
    is_version_3 = any(os.path.isdir(f"{prefix}/share/fastdds") for prefix in prefixes)
    return "FASTDDS_DEFAULT_PROFILES_FILE" if is_version_3 else "FASTRTPS_DEFAULT_PROFILES_FILE"


@contextlib.contextmanager
def _variable(name: str, value: str) -> Iterator[None]:
    """Sets an environment variable that was unset, for the length of the block."""
    os.environ[name] = value
    try:
        yield
    finally:
        os.environ.pop(name, None)
