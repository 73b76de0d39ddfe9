"""What `ur5e_ik.connect()` returns, and its way into ROS."""
