"""Inverse kinematics: Levenberg-Marquardt for any robot, and the closed forms of a UR arm and of an iiwa."""
