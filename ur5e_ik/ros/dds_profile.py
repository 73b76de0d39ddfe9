"""Keeps Fast DDS off shared memory, and makes its discovery quicker.

To open the shared-memory port of a process that it has just found, Fast DDS may hold up all of the sender's messages
for a third of a second. The UR driver publishes from its control loop, which then stands still for that long. So our
processes neither offer such a port, nor open those of others.
"""

import contextlib
import os
from collections.abc import Iterator

from ur5e_ik.formats.files import SHIPPED

_PROFILE = SHIPPED / "config" / "fastdds.xml"
_TRANSPORTS_VARIABLE = "FASTDDS_BUILTIN_TRANSPORTS"
_TRANSPORTS_FOR_PROFILE = ("UDPv4", "DEFAULT")  # it listens by UDPv4, and Fast DDS crashes without that transport


@contextlib.contextmanager
def our_dds_profile() -> Iterator[None]:
    """Nodes that are made within the block use config/fastdds.xml and UDP, unless the user has set up Fast DDS.

    Fast DDS reads a profile only for a process's first node, and keeps it for all later ones.
    """
    added = profile_variables()
    os.environ.update(added)
    try:
        yield
    finally:
        for name in added:
            os.environ.pop(name, None)


def profile_variables() -> dict[str, str]:
    """The environment variables that select our profile and UDP, or none if the user has chosen otherwise."""
    has_own_profile = any(
        f"{name}_DEFAULT_PROFILES_FILE" in os.environ or os.path.exists(f"DEFAULT_{name}_PROFILES.xml")
        for name in ("FASTRTPS", "FASTDDS")
    )
    if has_own_profile or os.environ.get(_TRANSPORTS_VARIABLE, "DEFAULT") not in _TRANSPORTS_FOR_PROFILE:
        return {}
    # Fast DDS 3, which came with Kilted, has the second name, and warns of the first.
    prefixes = os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep)
    name = "FASTDDS" if any(os.path.isdir(f"{prefix}/share/fastdds") for prefix in prefixes) else "FASTRTPS"
    variables = {f"{name}_DEFAULT_PROFILES_FILE": str(_PROFILE)}
    if _TRANSPORTS_VARIABLE not in os.environ:
        # In the profile, this would double the transport that ROS adds if discovery is kept to one computer.
        variables[_TRANSPORTS_VARIABLE] = "UDPv4"
    return variables
