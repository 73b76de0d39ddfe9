"""What the IK solvers are asked, and what they must know of the robot."""
