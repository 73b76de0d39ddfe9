"""The node, the client, and what they share. Only this package and those built on it import ROS."""
