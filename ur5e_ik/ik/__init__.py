"""Inverse kinematics: Levenberg-Marquardt for any robot, and the closed form of a UR arm."""
