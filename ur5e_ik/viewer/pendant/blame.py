"""Which parts of the scene a message of the controller blames."""

import re

from ur5e_ik.model.mounting import TCP
from ur5e_ik.scene.attachments import OBJECT_PREFIX
from ur5e_ik.scene.obstacles import CLOUD_NAME
from ur5e_ik.scene.workcell import Workcell

_QUOTED = re.compile(r"(?<!\w)'(.+?)'(?!\w)")
_WORD = re.compile(r"[\w/.-]*\w")
_UNQUOTED_OBJECTS = {"the point cloud": CLOUD_NAME, "the tool is": TCP, "the tool would": TCP}


def blamed_in(message: str, cell: Workcell) -> set[str]:
    """The names of the links, obstacles and held objects in a message.

    Messages quote the names of objects, and give those of links and joints bare. A joint stands for its link.
    """
    words = set(_WORD.findall(_QUOTED.sub("", message)))
    joints = cell.multibody.description.joints
    names = {word for word in words if word in cell.multibody.links}
    names |= {joints[word].child for word in words if word in joints}
    names |= {prefix + name for name in _QUOTED.findall(message) for prefix in ("", OBJECT_PREFIX)}
    return names | {name for phrase, name in _UNQUOTED_OBJECTS.items() if phrase in message}
