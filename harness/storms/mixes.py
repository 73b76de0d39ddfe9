"""Which ingredients a storm has: one kind of event alone, or all together."""

from storms.arms import PAIRS_OF_ARMS
from storms.faults import Faults
from storms.forces import Forces
from storms.hosts import DrivenArm, PerfectArm
from storms.limits import Limits
from storms.moves import Moves
from storms.obstacles import Obstacles
from storms.programs import Programs
from storms.setpoints import Setpoints
from storms.storm import Storm
from storms.two_hands import TwoHands

INGREDIENTS = (Setpoints, Moves, Programs, Obstacles, Limits, Faults, Forces, TwoHands)
KINDS = {kind: ingredient for ingredient in INGREDIENTS for kind in ingredient.kinds}


def ingredients_for(arm):
    hands = 2 if arm in PAIRS_OF_ARMS else 1
    return [ingredient for ingredient in INGREDIENTS if hands in ingredient.hand_counts]


def make_storm(arm, seed, alone=None):
    """With all that suits the arm, or with the kind of event `alone`.

    A kind that does not move the arm comes with setpoints at even seeds, and with moves at odd ones. With all, every
    second storm has a robot and its faults, and two in three have no force sensor, which most cells lack.
    """
    if alone is not None:
        owner = KINDS[alone]
        ingredients = {owner: (alone,)}
        if not owner.moves_the_arm:
            mover = Moves if seed % 2 else Setpoints
            ingredients[mover] = mover.kinds
    else:
        left_out = [Faults] * (seed % 2) + [Forces] * (seed % 3)
        ingredients = {each: each.kinds for each in ingredients_for(arm) if each not in left_out}
    return Storm(arm, seed, ingredients, DrivenArm if Faults in ingredients else PerfectArm)
