"""The ROS 2 node. Only this package and the ones built on it import ROS."""
