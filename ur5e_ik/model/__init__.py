"""From robot descriptions to forward kinematics."""
