"""The robots that storms run on, as their parameters."""

from support import FIVE, SEVEN, H
from two_arm_cell import SEVEN_HOME, two_arms, two_sevens

BALL = [0, 0, 0, 0, 0, 0, 0.03]
SEVEN_SHAPES = {f"link{number}": BALL for number in (1, 3, 5, 6)}
SEVEN_SHAPES |= {
    "link2": [0, 0, 0.08, 0, 0, 0.24, 0.04],
    "link4": [0, 0, 0, -0.07, 0, 0.29, 0.035],
    "link7": [*BALL[:5], -0.07, 0.03],
}
FIVE_SHAPES = {
    "link2": [0, 0, 0.03, 0, 0, 0.13, 0.02],
    "link3": [0.03, 0, 0, 0.12, 0, 0, 0.02],
    "link5": [0, 0, 0, 0.06, 0, 0, 0.015],
}
SINGLE_ARMS = {
    "UR5e": {"initial_joints": H.tolist()},
    "seven joints": {"urdf": str(SEVEN), "initial_joints": SEVEN_HOME, "link_capsules": SEVEN_SHAPES},
    "five joints": {"urdf": str(FIVE), "initial_joints": [0, 0.2, 0, 0.6, 0], "link_capsules": FIVE_SHAPES},
}
PAIRS_OF_ARMS = {
    "two UR5es": two_arms() | {"hand_offsets.right": [0, 0, 0.15]},
    "two of seven joints": two_sevens(SEVEN_SHAPES),
}
ARMS = SINGLE_ARMS | PAIRS_OF_ARMS
