"""How far an arm's tool goes for a turn of its joints, which sets what can be asked of it."""

from ur5e_ik.scene.workcell import Workcell

_LEVER_ARM = 0.25  # m
_FRACTION_OF_REACH = 1.0 / 7.0


def lever_arm(cell: Workcell) -> float:
    """The tool's travel in m for each rad of the fastest joint, in an awkward direction but far from singularities.

    Arms of fewer than six joints come in desktop sizes, so theirs goes by their reach.
    """
    _, reach = cell.multibody.reach
    if cell.orientation_yields and reach > 0.0:
        return min(_FRACTION_OF_REACH * reach, _LEVER_ARM)
    return _LEVER_ARM
