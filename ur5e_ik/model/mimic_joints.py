"""Which independent joint drives a mimic joint, through any other mimic joints between them."""

from ur5e_ik.model.urdf import Description, Joint, Mimic

_MEMO_KEY = "mimic leaders"


def leader_of(description: Description, joint: Joint) -> Mimic:
    """The independent joint that drives this one, and how. That is the joint itself, unless it mimics.

    Results are kept with the description, so that a long chain of mimic joints is walked once.
    """
    known: dict[str, Mimic] = description.memo.setdefault(_MEMO_KEY, {})
    followers = []
    while joint.mimic and joint.name not in known:
        followers.append((joint.name, joint.mimic))
        joint = description.joints[joint.mimic.joint]
    leader = known.get(joint.name, Mimic(joint.name, multiplier=1.0, offset=0.0))
    for name, mimic in reversed(followers):
        multiplier = mimic.multiplier * leader.multiplier
        offset = mimic.multiplier * leader.offset + mimic.offset
        leader = Mimic(leader.joint, multiplier, offset)
        known[name] = leader
    return leader
