"""The link from the controller to a robot, without ROS: what is sent to each kind of robot controller, and when."""
