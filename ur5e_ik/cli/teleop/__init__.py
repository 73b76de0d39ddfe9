"""`ur5e_ik teleop`: jogging by keyboard or gamepad, through the public client."""
