"""A robot with a torso lifts a heavy box from a stool with both hands, and does not tip over. It needs no ROS."""

from pathlib import Path

from ur5e_ik.planning import Stability, TwoArms

URDF = Path(__file__).with_name("14_torso_robot.urdf.xacro")
WHEELS = [[0.2, 0.25], [0.2, -0.25], [-0.2, -0.25], [-0.2, 0.25]]  # x and y where they touch the floor
STOOL = [0.5, 0, 0.22, 0.3, 0.3, 0.44]  # its centre and its size
BOX = [0, 0, 0.2, 0.2, 0.2, 0.38]  # likewise, in the left hand
BOX_MASS = 12.0  # kg

# The torso's three joints, the left arm's seven, and the right arm's seven.
CROUCHED = [-0.8, 1.7, 1.6, -2.26, 0.65, -1.16, 2.18, 0.82, 0.86, 1.71, 2.26, 0.65, 1.16, 2.18, -0.82, 0.86, -1.71]
# The right arm follows, so the goal leaves it out.
STANDING = [0, 0, 0, -0.53, 0.98, -0.74, 1.25, 0.66, 1.16, 1.83]

arms = TwoArms.from_urdf(
    URDF, ["left_hand", "right_hand"], CROUCHED, held_boxes={"box": BOX}, keep_out_boxes={"stool": STOOL}
)
stability = Stability(arms.scene.robot, WHEELS, loads={"left_hand": [BOX_MASS, *BOX[:3]]})
front = max(x for x, _ in WHEELS)

for name, constraint in (("without the constraint", None), ("with it", stability)):
    carry = arms.plan(STANDING, optimise=True, stability=constraint)
    farthest = max(stability.centre_of_mass(q)[0] for q in carry.positions)
    outcome = "tips over" if farthest > front else "stands"
    print(f"{name}: the centre of mass gets {farthest:.3f} m ahead, and the wheels are at {front} m, so it {outcome}")
