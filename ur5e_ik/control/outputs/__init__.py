"""What is sent to each kind of ros2_control controller, and when."""
