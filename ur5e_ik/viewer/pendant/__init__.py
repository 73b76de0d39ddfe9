"""What the pendant does, apart from how it looks. Nothing here imports viser or ROS, so a `Controller` can test it."""
