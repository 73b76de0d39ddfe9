"""The controller's node. It translates between ROS and `Controller`."""
