"""The soft joint limits that a URDF gives in <safety_controller>."""

import copy
from xml.etree.ElementTree import Element

from ur5e_ik.errors import ModelError
from ur5e_ik.model.multibody import Multibody
from ur5e_ik.model.urdf import Description, Joint, number

_BOUNDED_TYPES = ("revolute", "prismatic")


def with_soft_limits(hard: Multibody) -> Multibody:
    """The same chain, with the <limit> of each joint that it moves narrowed to that joint's soft limits.

    The description itself is rewritten, so that whoever is given the model has the same limits. A continuous joint
    stays unbounded, as it does whatever its <limit> says. Raises ModelError if that leaves a joint no range.
    """
    description = hard.description
    robot = copy.deepcopy(description.element)
    for element in robot.findall("joint"):
        joint = description.joints[element.attrib["name"].strip()]
        if joint.name in hard.joint_frames and joint.type in _BOUNDED_TYPES:
            try:
                _narrow(element, joint)
            except ModelError as error:
                raise _soft_limit_error(description, joint.name, str(error)) from None
    soft = Multibody(description.rewritten(robot), hard.base_link, hard.tip_link, hard.hands)

    # A Multibody disregards a mimic joint whose range misses its leader's, which would widen the leader's limits.
    for index, name in enumerate(soft.names):
        if soft.lower[index] < hard.lower[index] or soft.upper[index] > hard.upper[index]:
            raise _soft_limit_error(
                description, name, "the soft limits leave it no range in common with a joint that mimics it"
            )
    return soft


def _narrow(element: Element, joint: Joint) -> None:
    """Narrow the <limit> in a joint's element to its soft limits. A side that has none keeps its hard one."""
    safety = element.find("safety_controller")
    soft_lower = number(safety, "soft_lower_limit", joint.lower)
    soft_upper = number(safety, "soft_upper_limit", joint.upper)
    lower = max(joint.lower, soft_lower)
    upper = min(joint.upper, soft_upper)
    is_narrowed = lower > joint.lower or upper < joint.upper
    if is_narrowed and lower >= upper:
        raise ModelError(
            f"<safety_controller> gives {soft_lower:g} to {soft_upper:g}, "
            f"which leaves no range within its <limit> of {joint.lower:g} to {joint.upper:g}"
        )
    limit = element.findall("limit")[0]
    if lower > joint.lower:
        limit.set("lower", repr(lower))
    if upper < joint.upper:
        limit.set("upper", repr(upper))


def _soft_limit_error(description: Description, joint: str, problem: str) -> ModelError:
    return ModelError(f"{description.label}: joint '{joint}': {problem}; mend it, or turn soft_joint_limits off")
